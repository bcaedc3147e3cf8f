/** Runs compute shaders through {@link dev.kiln.runtime}, on a GPU or on its simulator device. */
@NullMarked
package dev.kiln.tools.exec.device;

import org.jspecify.annotations.NullMarked;
