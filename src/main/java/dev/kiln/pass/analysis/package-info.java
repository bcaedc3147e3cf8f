/** Target-independent analyses of the IR. */
@NullMarked
package dev.kiln.pass.analysis;

import org.jspecify.annotations.NullMarked;
