/** Target-independent lowering passes. */
@NullMarked
package dev.kiln.pass.lower;

import org.jspecify.annotations.NullMarked;
