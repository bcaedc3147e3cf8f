/**
 * Runs compute shaders on an Intel GPU through Level Zero, or on the simulator. The entry point is
 * {@link dev.kiln.runtime.ComputeDevice}.
 */
@NullMarked
package dev.kiln.runtime;

import org.jspecify.annotations.NullMarked;
