/**
 * The Java half of {@code scripts/fake-gpu}: decodes the dispatches that Intel's Level Zero driver
 * programs, and executes them in the simulator. It never sees an ELF file.
 */
@NullMarked
package dev.kiln.tools.fakegpu;

import org.jspecify.annotations.NullMarked;
