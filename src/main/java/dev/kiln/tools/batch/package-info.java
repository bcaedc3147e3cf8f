/** Compiles many shader files through the public API. */
@NullMarked
package dev.kiln.tools.batch;

import org.jspecify.annotations.NullMarked;
