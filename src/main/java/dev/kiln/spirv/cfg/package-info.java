/** Converts SPIR-V control flow to structured IR, and inlines functions. */
@NullMarked
package dev.kiln.spirv.cfg;

import org.jspecify.annotations.NullMarked;
