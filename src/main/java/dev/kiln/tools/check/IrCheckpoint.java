package dev.kiln.tools.check;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.interpreter.Interpreter;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.UndefinedValueTracker;

/**
 * The compilation points at which the interpreter can execute a shader in place of compiled code.
 */
public enum IrCheckpoint {
  /** The unoptimized output of the front end. */
  TRANSLATED,
  /** After the target-independent passes. */
  OPTIMIZED;

  private static final int DEFAULT_WIDTH = 16;
  static final long STEP_LIMIT = 4_000_000_000L;

  public ExecutableShader loadShader(Compiler compiler, byte[] spirv, CompileOptions options) {
    IrSnapshot snapshot =
        this == TRANSLATED
            ? IrSnapshotCollector.captureUnoptimized(compiler, spirv, options)
            : IrSnapshotCollector.captureAfterEachPass(compiler, spirv, options)
                .lastEntry()
                .getValue();
    int width = chooseSimdWidth(snapshot, options);
    return new Interpreter(snapshot, width, UndefinedValueTracker.ofDisabled(STEP_LIMIT))
        .createExecutable();
  }

  /**
   * Returns the SIMD width for interpreting {@code snapshot} when no compiled code determines it.
   */
  static int chooseSimdWidth(IrSnapshot snapshot, CompileOptions options) {
    int requiredSize = snapshot.info().requiredSubgroupSize;
    if (requiredSize != 0) {
      return requiredSize;
    }
    return options.simd() == 0 ? DEFAULT_WIDTH : options.simd();
  }
}
