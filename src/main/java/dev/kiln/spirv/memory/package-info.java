/** Translates variables, pointers, loads and stores. */
@NullMarked
package dev.kiln.spirv.memory;

import org.jspecify.annotations.NullMarked;
