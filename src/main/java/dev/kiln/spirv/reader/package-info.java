/** Validates the layout of a SPIR-V module and indexes its instructions. */
@NullMarked
package dev.kiln.spirv.reader;

import org.jspecify.annotations.NullMarked;
