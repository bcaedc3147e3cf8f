/** Lowers and selects the inputs and outputs of the vertex, tessellation and geometry stages. */
@NullMarked
package dev.kiln.intel.stage.vertex;

import org.jspecify.annotations.NullMarked;
