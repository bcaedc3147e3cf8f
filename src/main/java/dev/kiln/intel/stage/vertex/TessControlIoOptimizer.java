package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.Rewriter;
import java.util.Arrays;

/**
 * Removes redundant URB messages from a tessellation control shader: forwards stores to loads,
 * turns a select between loads of two vertices into one load, and removes barriers that order
 * nothing.
 *
 * <p>Runs before inputs and outputs are lowered. Costs one copy of the shader.
 */
final class TessControlIoOptimizer extends Rewriter {
  /** For each {@link VaryingSlot} address, the last store to it. */
  private final int[] lastStores = new int[VaryingSlot.COUNT * VaryingSlot.COMPONENT_COUNT];

  /** No store before this instruction may be forwarded. */
  private int forwardingBoundary;

  /** A barrier before this instruction has no access to order. */
  private int firstSharedWrite;

  TessControlIoOptimizer(SelectionContext selection) {
    super(selection.arena, selection.shader);
  }

  @Override
  protected void emitPrologue() {
    Arrays.fill(lastStores, NONE);
    forwardingBoundary = NONE;
    firstSharedWrite =
        source.contains(Op.LOAD_OUTPUT) || IoUsageAnalysis.writesMemory(source)
            ? NONE
            : findFirstPatchStore();
  }

  /**
   * Returns the first instruction at which invocations may write the same output, or NONE if that
   * is unknown.
   */
  private int findFirstPatchStore() {
    int first = source.size();
    for (int inst = source.findOpcode(Op.STORE_OUTPUT, Ir.FIRST);
        inst < source.size();
        inst = source.findOpcode(Op.STORE_OUTPUT, inst + 1)) {
      int vertex = source.operand(inst, 0);
      if (vertex == NONE) {
        first = Math.min(first, inst);
      } else if (source.op(vertex) != Op.SYSTEM_VALUE
          || source.immediate(vertex, 0) != SystemValue.INVOCATION_ID.code()) {
        return NONE;
      }
    }
    return first;
  }

  @Override
  protected int visitInstruction(int inst) {
    if (source.op(inst).isControl()) {
      forwardingBoundary = inst;
    }
    return super.visitInstruction(inst);
  }

  @Override
  protected int rewriteInstruction(int inst) {
    return switch (source.op(inst)) {
      case SELECT -> rewriteSelect(inst);
      case STORE_OUTPUT -> rewriteStore(inst);
      case LOAD_OUTPUT -> rewriteLoad(inst);
      case BARRIER -> rewriteBarrier(inst);
      default -> copyInstruction(inst);
    };
  }

  /**
   * Merges a select of two input loads, which results when an HLSL compiler copies the input patch
   * to an array and indexes it.
   */
  private int rewriteSelect(int inst) {
    Ir ir = builder.ir();
    int first = getMappedOperand(inst, 1);
    int second = getMappedOperand(inst, 2);
    if (ir.op(first) != Op.LOAD_INPUT
        || ir.op(second) != Op.LOAD_INPUT
        || ir.src1(first) != ir.src1(second)
        || ir.immediate(first, 0) != ir.immediate(second, 0)) {
      return copyInstruction(inst);
    }
    int vertex =
        builder.emit(Op.SELECT, getMappedOperand(inst, 0), ir.src0(first), ir.src0(second));
    return builder.emitTyped(
        Op.LOAD_INPUT, Type.B32, vertex, ir.src1(first), ir.immediate(first, 0));
  }

  private int rewriteStore(int inst) {
    lastStores[source.immediate(inst, 0)] = inst;
    if (source.operand(inst, 1) != NONE) {
      forwardingBoundary = inst;
    }
    return copyInstruction(inst);
  }

  private int rewriteLoad(int inst) {
    int store = lastStores[source.immediate(inst, 0)];
    boolean canForward =
        store > forwardingBoundary
            && source.src1(inst) == NONE
            && getMappedOperand(store, 0) == getMappedOperand(inst, 0);
    return canForward ? getMappedOperand(store, 2) : copyInstruction(inst);
  }

  private int rewriteBarrier(int inst) {
    forwardingBoundary = inst;
    return inst < firstSharedWrite && source.region(inst) == NONE ? NONE : copyInstruction(inst);
  }
}
