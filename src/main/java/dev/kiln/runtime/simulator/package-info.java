/** The backend that executes commands in the simulator. */
@NullMarked
package dev.kiln.runtime.simulator;

import org.jspecify.annotations.NullMarked;
