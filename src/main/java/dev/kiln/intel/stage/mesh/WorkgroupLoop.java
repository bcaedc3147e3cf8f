package dev.kiln.intel.stage.mesh;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;

/** Emits a loop whose iterations are interleaved among the invocations of a workgroup. */
final class WorkgroupLoop {
  private final IrBuilder builder;
  private final ShaderInfo.Compute workgroup;

  /** The loop phi, or NONE if each invocation runs at most one iteration. */
  private int counter;

  private boolean isConditional;

  WorkgroupLoop(Shader shader) {
    builder = shader.builder();
    workgroup = shader.info().compute;
  }

  /**
   * Begins a loop of {@code count} iterations and returns the iteration's index. The IR value
   * {@code count} is at most {@code maxCount}.
   */
  int beginLoop(int localIndex, int count, int maxCount) {
    int invocationCount = workgroup.countInvocations();
    if (maxCount <= invocationCount) {
      counter = NONE;
      isConditional =
          !builder.ir().isConstant(count) || builder.ir().constantBits(count) < invocationCount;
      if (isConditional) {
        builder.beginIf(builder.emit(Op.ULT, localIndex, count));
      }
      return localIndex;
    }
    builder.beginLoop(LoopHint.NONE);
    counter = builder.emitLoopPhi(localIndex);
    builder.emitBreakIf(builder.emit(Op.UGE, counter, count));
    return counter;
  }

  void endLoop() {
    if (counter != NONE) {
      builder.setBackEdgeValue(
          counter, builder.emitWithConstant(Op.IADD, counter, workgroup.countInvocations()));
      builder.endLoop();
    } else if (isConditional) {
      builder.endIf();
    }
  }

  /**
   * Emits a barrier that orders the workgroup's accesses to the {@link BarrierFlags} {@code
   * storage}.
   */
  void emitBarrier(int storage) {
    builder.emit(Op.BARRIER, BarrierFlags.SYNCHRONIZE_WORKGROUP | storage);
  }
}
