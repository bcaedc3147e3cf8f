package dev.kiln.sim;

import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import java.util.Arrays;

/**
 * Executes single-precision instructions on whole registers with the host's arithmetic. That equals
 * the result of {@link FloatUnit} if the rounding is to nearest and no result is a NaN or a
 * denormal. In the other cases this unit changes nothing, and the caller uses {@link FloatUnit}.
 */
final class SinglePrecisionUnit {
  private static final int SIGN_BIT = Integer.MIN_VALUE;
  private static final int[] ZEROS = createConstant(0);
  private static final int[] NEGATIVE_ZEROS = createConstant(SIGN_BIT);
  private static final int[] ONES = createConstant(floatToRawIntBits(1));
  private static final int[] NEGATIVE_ONES = createConstant(floatToRawIntBits(-1));
  private static final int[] ALL_BITS = createConstant(-1);
  private static final LaneOps OPS = LaneOps.PREFERRED;

  private final ThreadRegisters registers;
  private final int[] a = new int[LaneOps.MAX_LANES];
  private final int[] b = new int[LaneOps.MAX_LANES];
  private final int[] c = new int[LaneOps.MAX_LANES];
  private final int[] results = new int[LaneOps.MAX_LANES];

  SinglePrecisionUnit(ThreadRegisters registers) {
    this.registers = registers;
  }

  /** Returns whether this unit implements the opcode and the operand types of an instruction. */
  static boolean supportsInstruction(PredecodedInstruction instruction) {
    OperandRegion destination = instruction.destination;
    boolean hasComparison =
        instruction.condition != ConditionalModifier.NONE
            && instruction.condition != ConditionalModifier.OV;
    int sourceCount =
        switch (instruction.opcode) {
          case MOV, FRC, RNDD, RNDU, RNDE, RNDZ -> 1;
          case ADD, MUL -> 2;
          case SEL -> instruction.condition == ConditionalModifier.OV ? 0 : 2;
          case CMP -> hasComparison ? 2 : 0;
          case MAD -> 3;
          case CSEL -> hasComparison ? 3 : 0;
          case MATH ->
              switch (InstructionControl.mathFunction(instruction.control)) {
                case INV, LOG, EXP, SQT, RSQT, SIN, COS -> 1;
                default -> 0;
              };
          default -> 0;
        };
    return sourceCount > 0
        && isSingleSource(instruction.source0, true)
        && isSingleSource(instruction.source1, sourceCount > 1)
        && isSingleSource(instruction.source2, sourceCount > 2)
        && (destination.isNull || destination.isDirect())
        && (instruction.opcode == Opcode.CMP
            ? destination.size == Float.BYTES
            : destination.type == DataType.F)
        && (hasComparison || !instruction.writesFlag)
        && !instruction.writesAccumulator;
  }

  private static boolean isSingleSource(OperandRegion source, boolean isUsed) {
    return source.isNull ? !isUsed : source.type == DataType.F;
  }

  /**
   * Executes {@code instruction} in {@code enabledLanes}, or returns false. A predicated {@code
   * sel} selects source 0 in the lanes of {@code predicate}.
   */
  boolean tryExecute(PredecodedInstruction instruction, int enabledLanes, int predicate) {
    int cr0 = registers.getInt(ThreadRegisters.CONTROL);
    FloatControlState.requireSupportedMode(cr0);
    if (!FloatControlState.roundsToNearest(cr0)) {
      return false;
    }
    int count = instruction.execSize;
    boolean isRawMove = isRawMove(instruction);
    int denormalMask =
        isMove(instruction) || FloatControlState.preservesSingleDenormals(cr0) ? -1 : SIGN_BIT;
    loadSource(instruction.source0, enabledLanes, count, denormalMask, a);
    loadSource(instruction.source1, enabledLanes, count, denormalMask, b);
    loadSource(instruction.source2, enabledLanes, count, denormalMask, c);
    int conditionMask = 0;
    int[] values = results;
    if (instruction.opcode == Opcode.CMP) {
      conditionMask = compareLanes(instruction.condition, a, b, count);
      if (!instruction.destination.isNull) {
        OPS.selectFloats(conditionMask, ALL_BITS, ZEROS, count, values);
      }
    } else {
      values = computeLanes(instruction, predicate);
      if (!isRawMove && (OPS.findSpecialFloats(values, count) & enabledLanes) != 0) {
        return false;
      }
      if (instruction.saturate) {
        saturateLanes(values, count);
      }
      if (instruction.writesFlag) {
        conditionMask = compareLanes(instruction.condition, values, ZEROS, count);
      }
    }
    storeResults(instruction.destination, enabledLanes, count, values);
    if (instruction.writesFlag) {
      FlagRegisters.writeFlags(instruction, registers, enabledLanes, conditionMask & enabledLanes);
    }
    return true;
  }

  /** A move flushes only the sources that have a modifier, so its denormals are special results. */
  private static boolean isMove(PredecodedInstruction instruction) {
    return instruction.opcode == Opcode.MOV
        || (instruction.opcode == Opcode.SEL && instruction.condition == ConditionalModifier.NONE);
  }

  private static boolean isRawMove(PredecodedInstruction instruction) {
    return isMove(instruction)
        && !instruction.source0.hasModifier()
        && !instruction.source1.hasModifier()
        && !instruction.saturate
        && !instruction.writesFlag;
  }

  private void loadSource(
      OperandRegion source, int enabledLanes, int count, int denormalMask, int[] values) {
    if (source.isNull) {
      return;
    }
    int andMask = source.absolute ? ~SIGN_BIT : -1;
    int xorMask = source.negate ? SIGN_BIT : 0;
    if (source.hasDwordStride) {
      OPS.loadFloats(
          registers.dwords(),
          source.getDwordIndex(),
          denormalMask,
          andMask,
          xorMask,
          count,
          values);
      return;
    }
    if (source.isScalar) {
      int bits = (int) source.readBits(registers, 0);
      Arrays.fill(
          values, 0, count, ScalarLaneOps.modifyFloat(bits, denormalMask, andMask, xorMask));
      return;
    }
    for (int lane = 0; lane < count; lane++) {
      if (BitExtraction.isBitSet(enabledLanes, lane)) {
        values[lane] = (int) source.readBits(registers, lane);
      }
    }
    OPS.loadFloats(values, 0, denormalMask, andMask, xorMask, count, values);
  }

  /** Returns the array that contains the results. */
  private int[] computeLanes(PredecodedInstruction instruction, int predicate) {
    int count = instruction.execSize;
    ConditionalModifier condition = instruction.condition;
    switch (instruction.opcode) {
      case MOV -> {
        return a;
      }
      case ADD -> OPS.multiplyAddFloats(a, ONES, b, count, results);
      case MUL -> OPS.multiplyAddFloats(a, b, NEGATIVE_ZEROS, count, results);
      case MAD -> OPS.multiplyAddFloats(b, c, a, count, results);
      case CSEL -> OPS.selectFloats(compareLanes(condition, c, ZEROS, count), a, b, count, results);
      case SEL -> {
        if (condition == ConditionalModifier.NONE) {
          OPS.selectFloats(predicate, a, b, count, results);
        } else {
          selectMinMax(condition, count);
        }
      }
      case FRC -> {
        roundLanes(Opcode.RNDD, count);
        OPS.multiplyAddFloats(results, NEGATIVE_ONES, a, count, results);
      }
      case MATH -> evaluateMath(InstructionControl.mathFunction(instruction.control), count);
      default -> roundLanes(instruction.opcode, count);
    }
    return results;
  }

  private void selectMinMax(ConditionalModifier condition, int count) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] =
          floatToRawIntBits(
              (float)
                  FloatUnit.selectMinMax(
                      condition, intBitsToFloat(a[lane]), intBitsToFloat(b[lane])));
    }
  }

  private void roundLanes(Opcode opcode, int count) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] =
          floatToRawIntBits((float) FloatUnit.roundToIntegral(opcode, intBitsToFloat(a[lane])));
    }
  }

  private void evaluateMath(MathFunction function, int count) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] =
          floatToRawIntBits((float) FloatUnit.evaluateFunction(function, intBitsToFloat(a[lane])));
    }
  }

  /** Floats that are not NaN and not negative are ordered like their bits. */
  private static void saturateLanes(int[] values, int count) {
    for (int lane = 0; lane < count; lane++) {
      values[lane] = Math.min(Math.max(values[lane], 0), ONES[0]);
    }
  }

  private static int compareLanes(
      ConditionalModifier condition, int[] left, int[] right, int count) {
    return switch (condition) {
      case EQ -> OPS.findEqualFloats(left, right, count);
      case NE -> ~OPS.findEqualFloats(left, right, count);
      case LT -> OPS.findLessFloats(left, right, count);
      case GT -> OPS.findLessFloats(right, left, count);
      case LE -> OPS.findLessFloats(left, right, count) | OPS.findEqualFloats(left, right, count);
      case GE -> OPS.findLessFloats(right, left, count) | OPS.findEqualFloats(left, right, count);
      default ->
          ~(OPS.findEqualFloats(left, left, count) & OPS.findEqualFloats(right, right, count));
    };
  }

  private void storeResults(OperandRegion destination, int enabledLanes, int count, int[] values) {
    if (destination.hasDwordStride) {
      OPS.storeFloats(values, enabledLanes, count, registers.dwords(), destination.getDwordIndex());
    } else if (!destination.isNull) {
      for (int lane = 0; lane < count; lane++) {
        if (BitExtraction.isBitSet(enabledLanes, lane)) {
          registers.setInt(destination.getOffset(lane), values[lane]);
        }
      }
    }
  }

  private static int[] createConstant(int bits) {
    int[] values = new int[LaneOps.MAX_LANES];
    Arrays.fill(values, bits);
    return values;
  }
}
