/** Reads {@code .shader_test} files and OpenGL's GLSL, and builds linked programs from them. */
@NullMarked
package dev.kiln.tools.opengl;

import org.jspecify.annotations.NullMarked;
