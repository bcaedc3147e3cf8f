/** Generates seeded GLSL shaders whose results Vulkan defines. */
@NullMarked
package dev.kiln.tools.check.generate;

import org.jspecify.annotations.NullMarked;
