/** Target-independent optimization passes. */
@NullMarked
package dev.kiln.pass.opt;

import org.jspecify.annotations.NullMarked;
