package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.sim.LaneOps.IntegerOp;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * Computes an instruction with integer sources. As in the hardware, each source is extended
 * according to its own type, and the result is truncated only when it is stored.
 */
final class IntegerUnit {
  static final long[] ZEROS = createConstant(0);
  static final long[] ALL_BITS = createConstant(-1);
  private static final long[] SIGN_BITS = createConstant(Long.MIN_VALUE);
  private static final long[] DWORD_MASKS = createConstant(0xffff_ffffL);
  private static final long[] DWORD_COUNT_MASKS = createConstant(Integer.SIZE - 1);
  private static final LaneOps OPS = LaneOps.PREFERRED;

  private final DeviceInfo deviceInfo;
  private final ThreadRegisters registers;
  private final FloatUnit floatUnit;
  private final long[] source0Values = new long[Integer.SIZE];
  private final long[] source1Values = new long[Integer.SIZE];
  private final long[] source2Values = new long[Integer.SIZE];
  private final long[] temporaries = new long[Integer.SIZE];

  /** The lanes whose last result was outside the range of the destination type. */
  private int overflowMask;

  IntegerUnit(DeviceInfo deviceInfo, ThreadRegisters registers, FloatUnit floatUnit) {
    this.deviceInfo = deviceInfo;
    this.registers = registers;
    this.floatUnit = floatUnit;
  }

  /** Clamps the signed {@code value} to the range of {@code type}. */
  static long clampToType(long value, DataType type) {
    int unusedBits = Long.SIZE - Byte.SIZE * type.bytes();
    if (type.isSignedInteger()) {
      return Math.clamp(value, Long.MIN_VALUE >> unusedBits, Long.MAX_VALUE >> unusedBits);
    }
    return type == DataType.UQ ? Math.max(0, value) : Math.clamp(value, 0, -1L >>> unusedBits);
  }

  /** Reads the source operands of {@code lanes}. The per-lane methods use these values. */
  void loadSources(PredecodedInstruction instruction, int lanes) {
    loadSource(instruction, instruction.source0, lanes, source0Values);
    loadSource(instruction, instruction.source1, lanes, source1Values);
    loadSource(instruction, instruction.source2, lanes, source2Values);
  }

  private void loadSource(
      PredecodedInstruction instruction, OperandRegion source, int lanes, long[] values) {
    if (source.isNull) {
      return;
    }
    int count = instruction.execSize;
    source.loadLanes(registers, lanes, count, values);
    boolean isLogic = instruction.opcode.isLogic();
    if (source.absolute && source.type.isSignedInteger() && !isLogic) {
      for (int lane = 0; lane < count; lane++) {
        values[lane] = Math.abs(values[lane]);
      }
    }
    if (source.negate) {
      OPS.combineIntegers(
          isLogic ? IntegerOp.XOR : IntegerOp.MULTIPLY, values, ALL_BITS, count, values);
    }
  }

  /**
   * Stores the results of {@code lanes}, before truncation to the destination size, in {@code
   * results}. A predicated {@code sel} selects source 0 in the lanes of {@code predicate}.
   */
  void computeLanes(PredecodedInstruction instruction, int lanes, int predicate, long[] results) {
    evaluateOpcode(instruction, lanes, predicate, results);
    DataType type = instruction.destination.type;
    if (!instruction.saturate
        && !type.isFloat()
        && instruction.condition != ConditionalModifier.OV) {
      return;
    }
    boolean is64Bit =
        instruction.source0.size == Long.BYTES || instruction.source1.size == Long.BYTES;
    overflowMask = 0;
    for (int lane = 0; lane < instruction.execSize; lane++) {
      if (!BitExtraction.isBitSet(lanes, lane)) {
        continue;
      }
      long result = results[lane];
      if (type.isFloat()) {
        results[lane] =
            is64Bit
                ? convert64BitResult(instruction, lane)
                : floatUnit.convertResult(instruction, (double) result, 0);
        continue;
      }
      long clamped = clampToType(result, type);
      overflowMask |= result != clamped ? 1 << lane : 0;
      if (instruction.saturate) {
        results[lane] = is64Bit ? convert64BitResult(instruction, lane) : clamped;
      }
    }
  }

  /** Returns the lanes where the comparison of sources 0 and 1 is true. */
  int compareLanes(PredecodedInstruction instruction) {
    int count = instruction.execSize;
    boolean isUnsigned =
        instruction.source0.type == DataType.UQ || instruction.source1.type == DataType.UQ;
    if (isUnsigned) {
      invertSignBits(count);
    }
    int conditionMask = compareLanes(instruction.condition, source0Values, source1Values, count);
    if (isUnsigned) {
      invertSignBits(count);
    }
    return conditionMask;
  }

  private static int compareLanes(
      ConditionalModifier condition, long[] left, long[] right, int count) {
    return ConditionEvaluator.evaluateLanes(
        condition,
        OPS.findLessIntegers(left, right, count),
        OPS.findLessIntegers(right, left, count));
  }

  /** Converts sources 0 and 1 between the unsigned order and the signed order. */
  private void invertSignBits(int count) {
    OPS.combineIntegers(IntegerOp.XOR, source0Values, SIGN_BITS, count, source0Values);
    OPS.combineIntegers(IntegerOp.XOR, source1Values, SIGN_BITS, count, source1Values);
  }

  /**
   * Returns the value that {@code instruction} writes to the accumulator in addition to {@code
   * result}.
   */
  long computeAccumulatorValue(PredecodedInstruction instruction, int lane, long result) {
    return switch (instruction.opcode) {
      case ADDC, SUBB -> result >>> Integer.SIZE & 1;
      case MACH, MACL -> computeFullProduct(instruction, lane);
      default -> result;
    };
  }

  /** Returns whether the unsaturated result is outside the range of the destination type. */
  boolean hasOverflow(int lane) {
    return BitExtraction.isBitSet(overflowMask, lane);
  }

  private void evaluateOpcode(
      PredecodedInstruction instruction, int lanes, int predicate, long[] results) {
    int count = instruction.execSize;
    long[] a = source0Values;
    long[] b = source1Values;
    long[] c = source2Values;
    switch (instruction.opcode) {
      case MOV -> System.arraycopy(a, 0, results, 0, count);
      case NOT -> OPS.combineIntegers(IntegerOp.XOR, a, ALL_BITS, count, results);
      case AND -> OPS.combineIntegers(IntegerOp.AND, a, b, count, results);
      case OR -> OPS.combineIntegers(IntegerOp.OR, a, b, count, results);
      case XOR -> OPS.combineIntegers(IntegerOp.XOR, a, b, count, results);
      case ADD, ADDC -> OPS.combineIntegers(IntegerOp.ADD, a, b, count, results);
      case ADD3 -> {
        OPS.combineIntegers(IntegerOp.ADD, a, b, count, results);
        OPS.combineIntegers(IntegerOp.ADD, results, c, count, results);
      }
      case MUL -> {
        requireMultiplierOperands(instruction, instruction.source0, instruction.source1);
        OPS.combineIntegers(IntegerOp.MULTIPLY, a, b, count, results);
      }
      case MAD -> {
        requireMultiplierOperands(instruction, instruction.source1, instruction.source2);
        OPS.combineIntegers(IntegerOp.MULTIPLY, b, c, count, results);
        OPS.combineIntegers(IntegerOp.ADD, a, results, count, results);
      }
      case SEL ->
          OPS.selectIntegers(
              instruction.condition == ConditionalModifier.NONE
                  ? predicate
                  : compareLanes(instruction),
              a,
              b,
              count,
              results);
      case CSEL ->
          OPS.selectIntegers(
              compareLanes(instruction.condition, c, ZEROS, count), a, b, count, results);
      case SHL, SHR, ASR -> shiftLanes(instruction, results);
      default -> {
        for (int lane = 0; lane < count; lane++) {
          if (BitExtraction.isBitSet(lanes, lane)) {
            results[lane] = evaluateLane(instruction, lane);
          }
        }
      }
    }
  }

  /**
   * The shift count has 6 bits for qwords and otherwise 5, because bytes and words are shifted as
   * dwords.
   */
  private void shiftLanes(PredecodedInstruction instruction, long[] results) {
    int count = instruction.execSize;
    OperandRegion source = instruction.source0;
    long[] values = source0Values;
    long[] shiftCounts = source1Values;
    if (source.size < Long.BYTES && instruction.destination.size < Long.BYTES) {
      shiftCounts = temporaries;
      OPS.combineIntegers(IntegerOp.AND, source1Values, DWORD_COUNT_MASKS, count, shiftCounts);
    }
    if (instruction.opcode == Opcode.SHR && source.size < Long.BYTES) {
      values = results;
      OPS.combineIntegers(IntegerOp.AND, source0Values, DWORD_MASKS, count, values);
    }
    IntegerOp op =
        instruction.opcode == Opcode.SHL
            ? IntegerOp.SHIFT_LEFT
            : instruction.opcode == Opcode.ASR && source.type != DataType.UQ
                ? IntegerOp.SHIFT_RIGHT_ARITHMETIC
                : IntegerOp.SHIFT_RIGHT_LOGICAL;
    OPS.combineIntegers(op, values, shiftCounts, count, results);
  }

  private long evaluateLane(PredecodedInstruction instruction, int lane) {
    long a = source0Values[lane];
    long b = source1Values[lane];
    return switch (instruction.opcode) {
      case SUBB -> a - b;
      case AVG -> (a + b + 1) >> 1;
      case MAC -> readAccumulator(instruction, lane) + a * b;
      case MACL -> computeFullProduct(instruction, lane);
      case MACH ->
          computeFullProduct(instruction, lane)
              >> (returnsHighHalf(instruction) ? Integer.SIZE : 0);
      case DP4A -> a + computeByteDotProduct(instruction, b, source2Values[lane]);
      case MATH -> executeDivision(instruction, a, b);
      default -> BitOperations.computeResult(instruction, a, b, source2Values[lane]);
    };
  }

  /**
   * Verifies that the 32-by-16-bit multiplier supports the operand sizes. A 32-by-32-bit product
   * requires a 64-bit destination.
   */
  private static void requireMultiplierOperands(
      PredecodedInstruction instruction, OperandRegion left, OperandRegion right) {
    if (left.size >= Integer.BYTES
        && right.size >= Integer.BYTES
        && (instruction.destination.size < Long.BYTES || left.size == Long.BYTES)) {
      throw new SimulationException(
          "multiplier operands are %d by %d bits, but the limit is 32 by 16 bits"
              .formatted(left.size * Byte.SIZE, right.size * Byte.SIZE));
    }
  }

  /**
   * Adds the product with the upper word of source 1 to the partial product that a preceding {@code
   * mul} wrote to the accumulator.
   */
  private long computeFullProduct(PredecodedInstruction instruction, int lane) {
    long upperWord = source1Values[lane] & ~0xffffL;
    return readAccumulator(instruction, lane) + source0Values[lane] * upperWord;
  }

  /** Before Xe2, {@code macl} is encoded as a {@code mach} that does not write the accumulator. */
  private boolean returnsHighHalf(PredecodedInstruction instruction) {
    return !deviceInfo.has(DeviceFeature.ACCUMULATOR_WRITE)
        || instruction.hasOption(InstructionControl.ACCUMULATOR_WRITE);
  }

  private static long computeByteDotProduct(
      PredecodedInstruction instruction, long left, long right) {
    long sum = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      sum +=
          extendToLong(left >> shift, 1, instruction.source1.type)
              * extendToLong(right >> shift, 1, instruction.source2.type);
    }
    return sum;
  }

  private long executeDivision(PredecodedInstruction instruction, long dividend, long divisor) {
    MathFunction function = InstructionControl.mathFunction(instruction.control);
    if (!deviceInfo.has(DeviceFeature.INTEGER_DIVIDE)
        || (function != MathFunction.IQOT && function != MathFunction.IREM)) {
      throw SimulationException.ofUnsupported(function + " of integers on " + deviceInfo);
    }
    if (divisor == 0) {
      return clampToType(
          dividend < 0 ? Long.MIN_VALUE : Long.MAX_VALUE, instruction.destination.type);
    }
    return function == MathFunction.IQOT ? dividend / divisor : dividend % divisor;
  }

  /** Saturates or rounds a 64-bit result, which needs more range than a {@code long} has. */
  private long convert64BitResult(PredecodedInstruction instruction, int lane) {
    BigInteger result =
        switch (instruction.opcode) {
          case MOV -> read64BitSource(instruction.source0, lane);
          case ADD ->
              read64BitSource(instruction.source0, lane)
                  .add(read64BitSource(instruction.source1, lane));
          default ->
              throw SimulationException.ofUnsupported(
                  "saturation or float conversion of a 64-bit " + instruction.opcode.mnemonic());
        };
    DataType type = instruction.destination.type;
    if (type.isFloat()) {
      double nearestDouble = result.doubleValue();
      return floatUnit.convertResult(
          instruction,
          nearestDouble,
          new BigDecimal(result).compareTo(new BigDecimal(nearestDouble)));
    }
    if (type == DataType.UQ && result.signum() > 0) {
      return result.bitLength() > Long.SIZE ? -1 : result.longValue();
    }
    long nearest = result.signum() < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    return clampToType(result.bitLength() < Long.SIZE ? result.longValue() : nearest, type);
  }

  private BigInteger read64BitSource(OperandRegion source, int lane) {
    long bits = extendToLong(source.readBits(registers, lane), source.size, source.type);
    BigInteger value = BigInteger.valueOf(bits);
    if (source.type == DataType.UQ && bits < 0) {
      value = value.add(BigInteger.ONE.shiftLeft(Long.SIZE));
    }
    value = source.absolute ? value.abs() : value;
    return source.negate ? value.negate() : value;
  }

  private long readAccumulator(PredecodedInstruction instruction, int lane) {
    return registers.getAccumulator(
        instruction.getAccumulatorOffset(lane), instruction.destination.size);
  }

  private static long[] createConstant(long value) {
    long[] values = new long[LaneOps.MAX_LANES];
    Arrays.fill(values, value);
    return values;
  }

  static long extendToLong(long bits, int size, DataType signedness) {
    return signedness.isSignedInteger()
        ? BitExtraction.signExtend(bits, size)
        : BitExtraction.zeroExtend(bits, size);
  }
}
