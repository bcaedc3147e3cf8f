/** Translates arithmetic, image, atomic and subgroup instructions. */
@NullMarked
package dev.kiln.spirv.ops;

import org.jspecify.annotations.NullMarked;
