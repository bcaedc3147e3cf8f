/**
 * The operations that Level Zero and the simulator each implement, below validation and lifetime
 * tracking.
 */
@NullMarked
package dev.kiln.runtime.backend;

import org.jspecify.annotations.NullMarked;
