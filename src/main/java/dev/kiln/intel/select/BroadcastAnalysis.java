package dev.kiln.intel.select;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Marks a uniform value as divergent if its only use would broadcast it, into an output message or
 * a phi. Computing it in every lane then replaces a scalar instruction and a move.
 */
final class BroadcastAnalysis {
  private BroadcastAnalysis() {}

  static void markBroadcastValues(SelectionContext selection) {
    Ir ir = selection.ir();
    for (int phi = ir.findOpcode(Op.IF_PHI, Ir.FIRST);
        phi < ir.size();
        phi = ir.findOpcode(Op.IF_PHI, phi + 1)) {
      if (selection.divergence.isDivergent(phi)) {
        markValue(selection, ir.src0(phi));
        markValue(selection, ir.src1(phi));
      }
    }
    // The lane groups of a workgroup's output share one copy of a uniform value.
    if (selection.shader.info().stage.hasWorkgroup()) {
      return;
    }
    for (int inst = ir.findOpcode(Op.TARGET_EFFECT, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(Op.TARGET_EFFECT, inst + 1)) {
      TargetOp op = TargetOp.of(ir, inst);
      if (op == TargetOp.RENDER_TARGET_WRITE
          || op == TargetOp.URB_WRITE
          || op == TargetOp.URB_WRITE_EOT) {
        for (int i = ir.operandCount(inst) - 1; i >= 0; i--) {
          markValue(selection, ir.operand(inst, i));
          markSample(selection, inst, ir.operand(inst, i));
        }
      }
    }
  }

  private static void markValue(SelectionContext selection, int value) {
    Ir ir = selection.ir();
    if (value == Ir.NONE
        || selection.divergence.isDivergent(value)
        || selection.uses.useCount(value) != 1
        || !isCheapPerLane(ir, value)) {
      return;
    }
    selection.divergence.markDivergent(value);
    if (ir.op(value) == Op.FSAT && ir.op(ir.src0(value)) != Op.FSAT) {
      markValue(selection, ir.src0(value));
    }
  }

  /**
   * Marks the uniform sample that has the component {@code value}, if only {@code write} uses it.
   * The sampler returns a register per component in either case.
   */
  private static void markSample(SelectionContext selection, int write, int value) {
    Ir ir = selection.ir();
    int sample = ir.op(value) == Op.COMPONENT ? ir.src0(value) : Ir.NONE;
    if (TargetOp.of(ir, sample) != TargetOp.SAMPLE || selection.divergence.isDivergent(sample)) {
      return;
    }
    int writtenCount = 0;
    for (int i = ir.operandCount(write) - 1; i >= 0; i--) {
      int operand = ir.operand(write, i);
      writtenCount +=
          isComponentOf(ir, operand, sample) && selection.uses.useCount(operand) == 1 ? 1 : 0;
    }
    if (writtenCount < selection.uses.useCount(sample)) {
      return;
    }
    selection.divergence.markDivergent(sample);
    for (int i = ir.operandCount(write) - 1; i >= 0; i--) {
      if (isComponentOf(ir, ir.operand(write, i), sample)) {
        selection.divergence.markDivergent(ir.operand(write, i));
      }
    }
  }

  private static boolean isComponentOf(Ir ir, int value, int vector) {
    return ir.op(value) == Op.COMPONENT && ir.src0(value) == vector;
  }

  private static boolean isCheapPerLane(Ir ir, int value) {
    return switch (ir.op(value)) {
      case CONST, UNDEF, IMUL, IMUL_HIGH, UMUL_HIGH, IDIV, UDIV, IREM, UMOD -> false;
      default ->
          ir.op(value).isArithmetic()
              && ir.type(value) == Type.B32
              && (ir.type(ir.src0(value)) == Type.B32 || ir.type(ir.src0(value)) == Type.BOOL);
    };
  }
}
