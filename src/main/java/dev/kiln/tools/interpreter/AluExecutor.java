package dev.kiln.tools.interpreter;

import dev.kiln.ir.Op;
import java.util.Arrays;

/**
 * Executes an arithmetic instruction: once if its operands are uniform, and otherwise the results
 * of all lanes and then their error bounds.
 */
final class AluExecutor {
  private static final LaneVector ABSENT_OPERAND = LaneVector.ofUniform(0, ErrorBound.EXACT);

  private final Subgroup subgroup;
  private final ScalarOperation operation;
  private final LaneVector[] operands = new LaneVector[ScalarOperation.MAX_OPERANDS];
  private int operandCount;

  /** Whether the instruction compares a value with itself. */
  private boolean testsForNan;

  AluExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
    operation = subgroup.operation;
  }

  void executeInstruction(InstructionSnapshot inst) {
    operandCount = inst.operandCount();
    boolean isUniform = true;
    for (int i = 0; i < operands.length; i++) {
      operands[i] = i < operandCount ? subgroup.getVector(inst.operand(i)) : ABSENT_OPERAND;
      isUniform &= operands[i].isUniform();
    }
    int source = subgroup.snapshot.instruction(inst.operand(0)).type();
    operation.setOperation(inst.op(), inst.type(), source, inst.flags());
    testsForNan =
        operandCount == 2 && inst.op().result() == Op.Result.BOOL && operands[0] == operands[1];

    LaneVector result = subgroup.getVector(inst.index());
    if (isUniform) {
      loadOperands(0);
      operation.computeResult();
      subgroup.tracker.recordResult(inst, operation.errorBound);
      result.fill(operation.result, operation.errorBound);
      return;
    }
    int active = subgroup.activeMask;
    int laneCount = LaneVector.MAX_LANES - Integer.numberOfLeadingZeros(active);
    result.markVarying();
    evaluateLanes(active, laneCount, result.bits);
    if (!subgroup.tracker.isEnabled() || (operation.isTotal() && areOperandsExact(active))) {
      Arrays.fill(result.errorBounds, 0, laneCount, ErrorBound.EXACT);
    } else {
      computeErrorBounds(inst, active, laneCount, result);
    }
    result.collapseIfUniform(active);
  }

  private void evaluateLanes(int active, int laneCount, long[] results) {
    long[] a = operands[0].broadcastBits();
    long[] b = operands[1].broadcastBits();
    long[] c = operands[2].broadcastBits();
    if (LaneEvaluator.tryEvaluate(operation, a, b, c, laneCount, results)) {
      return;
    }
    for (int lane = 0; lane < laneCount; lane++) {
      if (LaneVector.hasLane(active, lane)) {
        results[lane] = operation.evaluate(a[lane], b[lane], c[lane], operands[3].bits(lane));
      }
    }
  }

  private boolean areOperandsExact(int active) {
    for (int i = 0; i < operandCount; i++) {
      if (operands[i].computeInexactMask(active) != 0) {
        return false;
      }
    }
    return true;
  }

  private void computeErrorBounds(
      InstructionSnapshot inst, int active, int laneCount, LaneVector result) {
    int remaining =
        operation.floatErrors.computeNormalBounds(
            operands[0], operands[1], operands[2], active, laneCount, result);
    for (int lane = 0; remaining != 0 && lane < laneCount; lane++) {
      if (LaneVector.hasLane(remaining, lane)) {
        loadOperands(lane);
        operation.result = result.bits[lane];
        result.errorBounds[lane] = operation.computeErrorBound();
        subgroup.tracker.recordResult(inst, result.errorBounds[lane]);
      }
    }
  }

  private void loadOperands(int lane) {
    for (int i = 0; i < operandCount; i++) {
      long errorBound = operands[i].errorBound(lane);
      operation.bits[i] = operands[i].bits(lane);
      // A value compares equal to itself regardless of its error bound.
      operation.errorBounds[i] =
          testsForNan && ErrorBound.isBounded(errorBound) ? ErrorBound.EXACT : errorBound;
    }
  }
}
