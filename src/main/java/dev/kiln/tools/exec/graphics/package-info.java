/**
 * A reference implementation of the fixed-function stages of the Vulkan graphics pipeline. It runs
 * shaders on the simulator or the interpreter. {@link dev.kiln.tools.exec.graphics.Renderer} is the
 * entry point.
 */
@NullMarked
package dev.kiln.tools.exec.graphics;

import org.jspecify.annotations.NullMarked;
