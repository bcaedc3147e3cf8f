/**
 * Validates encoded programs, to find code that would fail on hardware but pass a functional
 * simulation.
 */
@NullMarked
package dev.kiln.intel.validate;

import org.jspecify.annotations.NullMarked;
