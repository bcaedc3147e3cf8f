/**
 * Fuzz targets for each input parser, and tests that run them and the compiler on seeded mutations.
 */
@NullMarked
package dev.kiln.fuzz;

import org.jspecify.annotations.NullMarked;
