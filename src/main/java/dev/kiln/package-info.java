/** Kiln's public API. Create a {@link dev.kiln.Compiler} and pass it SPIR-V. */
@NullMarked
package dev.kiln;

import org.jspecify.annotations.NullMarked;
