/** Target-independent analysis, optimization and lowering. */
@NullMarked
package dev.kiln.pass;

import org.jspecify.annotations.NullMarked;
