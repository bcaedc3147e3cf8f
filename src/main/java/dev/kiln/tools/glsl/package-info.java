/** Compiles GLSL, HLSL and SPIR-V assembly to SPIR-V with shaderc. */
@NullMarked
package dev.kiln.tools.glsl;

import org.jspecify.annotations.NullMarked;
