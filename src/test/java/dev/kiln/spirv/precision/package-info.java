/** Compares the machine code of the GLSL.std.450 functions with Vulkan's precision table. */
@NullMarked
package dev.kiln.spirv.precision;

import org.jspecify.annotations.NullMarked;
