/** Operations between the lanes of a thread: votes, shuffles, reductions and derivatives. */
@NullMarked
package dev.kiln.intel.subgroup;

import org.jspecify.annotations.NullMarked;
