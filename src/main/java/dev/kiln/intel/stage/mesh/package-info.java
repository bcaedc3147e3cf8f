/** The lowering of task and mesh shaders. */
@NullMarked
package dev.kiln.intel.stage.mesh;

import org.jspecify.annotations.NullMarked;
