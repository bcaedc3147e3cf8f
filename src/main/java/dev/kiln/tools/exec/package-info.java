/**
 * The interface for executing one shader stage, implemented by the simulator for machine code and
 * by the interpreter for IR. {@link dev.kiln.tools.exec.ExecutableShader} is the entry point.
 */
@NullMarked
package dev.kiln.tools.exec;

import org.jspecify.annotations.NullMarked;
