/** The geometry that ray queries trace, and its encoding as Intel's BVH. */
@NullMarked
package dev.kiln.tools.exec.scene;

import org.jspecify.annotations.NullMarked;
