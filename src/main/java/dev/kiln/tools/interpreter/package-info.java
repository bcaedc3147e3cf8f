/**
 * Executes IR on the CPU and computes the error that a correct implementation may have in each
 * result. The entry point is {@link dev.kiln.tools.interpreter.Interpreter}.
 */
@NullMarked
package dev.kiln.tools.interpreter;

import org.jspecify.annotations.NullMarked;
