/**
 * Runs piglit's {@code .shader_test} files on the reference pipeline. {@link
 * dev.kiln.tools.piglit.ShaderTestRunner} is the entry point.
 */
@NullMarked
package dev.kiln.tools.piglit;

import org.jspecify.annotations.NullMarked;
