/**
 * Links the SPIR-V of an OpenGL program and lowers it to Vulkan's dialect, which the front end
 * translates. Declarations are edited as objects, and function bodies are streamed as words.
 */
@NullMarked
package dev.kiln.opengl;

import org.jspecify.annotations.NullMarked;
