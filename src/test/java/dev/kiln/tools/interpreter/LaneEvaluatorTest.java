package dev.kiln.tools.interpreter;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.FloatControls;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.testing.EdgeValues;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Compares the operations on all lanes with {@link ScalarOperation} on each lane. */
final class LaneEvaluatorTest {
  private static final int LANES = LaneVector.MAX_LANES;

  private final SplittableRandom random = new SplittableRandom(1);
  private int comparedResultCount;
  private int comparedBoundCount;

  @Test
  void equalsScalarOperation() {
    for (Op op : Op.values()) {
      for (int i = 0; op.isArithmetic() && op.operandCount() <= 3 && i < 60; i++) {
        compareLanes(op, i % 4 == 0 ? random.nextInt(Type.B16, Type.B64 + 1) : Type.B32);
      }
    }
    assertTrue(comparedResultCount > 20_000, comparedResultCount + " results");
    assertTrue(comparedBoundCount > 10_000, comparedBoundCount + " error bounds");
  }

  private void compareLanes(Op op, int sourceType) {
    int controls = FloatControls.withMode(0, Type.B32, 1 << random.nextInt(8) & 0x1f);
    var operation = new ScalarOperation(controls, true);
    int type =
        switch (op.result()) {
          case BOOL -> Type.BOOL;
          case B32 -> Type.B32;
          case GIVEN -> random.nextInt(Type.B16, Type.B64 + 1);
          default -> sourceType;
        };
    operation.setOperation(op, type, sourceType, random.nextInt() & InstructionFlags.STRICT_FLOAT);
    var operands = new LaneVector[3];
    Arrays.setAll(
        operands, i -> i < op.operandCount() ? createOperand(sourceType) : new LaneVector());
    var results = new LaneVector();
    boolean isEvaluated =
        LaneEvaluator.tryEvaluate(
            operation, operands[0].bits, operands[1].bits, operands[2].bits, LANES, results.bits);
    for (int lane = 0; lane < LANES; lane++) {
      long expected =
          operation.evaluate(
              operands[0].bits(lane), operands[1].bits(lane), operands[2].bits(lane), 0);
      if (isEvaluated) {
        assertEquals(expected, results.bits[lane], op.name());
        comparedResultCount++;
      }
      results.bits[lane] = expected;
    }
    int remaining =
        operation.floatErrors.computeNormalBounds(
            operands[0], operands[1], operands[2], -1, LANES, results);
    for (int lane = 0; lane < LANES; lane++) {
      if (!LaneVector.hasLane(remaining, lane)) {
        for (int i = 0; i < operands.length; i++) {
          operation.bits[i] = operands[i].bits(lane);
          operation.errorBounds[i] = operands[i].errorBound(lane);
        }
        operation.computeResult();
        assertEquals(operation.errorBound, results.errorBounds[lane], op.name());
        comparedBoundCount++;
      }
    }
  }

  private LaneVector createOperand(int type) {
    var operand = new LaneVector();
    for (int lane = 0; lane < LANES; lane++) {
      long errorBound =
          switch (random.nextInt(10)) {
            case 0 -> ErrorBound.UNKNOWN;
            case 1 -> ErrorBound.SAME_NUMBER;
            case 2, 3, 4 ->
                ErrorBound.ofError(Math.scalb(random.nextDouble(), -random.nextInt(30)));
            default -> ErrorBound.EXACT;
          };
      operand.set(lane, EdgeValues.nextDword(random, 4) & Type.bitMask(type), errorBound);
    }
    return operand;
  }
}
