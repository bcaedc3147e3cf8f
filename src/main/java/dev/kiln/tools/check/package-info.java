/**
 * Compares machine code in the simulator with unoptimized IR in the interpreter, on seeded inputs.
 * The entry point is {@link dev.kiln.tools.check.ShaderCheck}.
 */
@NullMarked
package dev.kiln.tools.check;

import org.jspecify.annotations.NullMarked;
