package dev.kiln.tools.check;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.tools.interpreter.IrSnapshot;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/** Runs the target-independent phases and captures copies of the IR for the interpreter. */
public final class IrSnapshotCollector {
  private static final ApiAccess ACCESS = ApiAccess.get();

  private IrSnapshotCollector() {}

  /**
   * Returns the front end's output without rules or lowerings, which defines the reference
   * semantics.
   */
  public static IrSnapshot captureUnoptimized(
      Compiler compiler, byte[] spirv, CompileOptions options) {
    return ACCESS.runPhases(
        compiler,
        MemorySegment.ofArray(spirv),
        ACCESS.getPipelineOptions(options).withoutSimplification(),
        pipeline -> {
          pipeline.translate();
          return new IrSnapshot(pipeline.shader());
        });
  }

  /** Returns the IR after each target-independent pass that ran, keyed by the pass name. */
  public static SequencedMap<String, IrSnapshot> captureAfterEachPass(
      Compiler compiler, byte[] spirv, CompileOptions options) {
    return ACCESS.runPhases(
        compiler,
        MemorySegment.ofArray(spirv),
        ACCESS.getPipelineOptions(options),
        IrSnapshotCollector::optimizeWithSnapshots);
  }

  private static SequencedMap<String, IrSnapshot> optimizeWithSnapshots(CompilerPipeline pipeline) {
    SequencedMap<String, IrSnapshot> snapshots = new LinkedHashMap<>();
    pipeline.addObserver(pass -> {
      String name =
          snapshots.containsKey(pass) ? pass + " (pass " + (snapshots.size() + 1) + ")" : pass;
      snapshots.put(name, new IrSnapshot(pipeline.shader()));
    });
    pipeline.translate();
    pipeline.optimize();
    return snapshots;
  }
}
