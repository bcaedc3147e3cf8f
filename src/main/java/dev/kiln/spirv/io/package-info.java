/** Translates stage inputs, stage outputs and execution modes. */
@NullMarked
package dev.kiln.spirv.io;

import org.jspecify.annotations.NullMarked;
