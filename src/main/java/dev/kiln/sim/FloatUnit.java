package dev.kiln.sim;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import java.math.BigDecimal;

/** Computes an instruction with floating-point sources of any size, one lane at a time. */
final class FloatUnit {
  /**
   * The maximum exponent magnitude for which the division and square-root macros do not need
   * extended range.
   */
  private static final int MACRO_SAFE_EXPONENT = 30;

  private static final double LN_2 = Math.log(2);

  private final ThreadRegisters registers;
  private final long[] loadedBits = new long[Integer.SIZE];
  private final double[] source0Values = new double[Integer.SIZE];
  private final double[] source1Values = new double[Integer.SIZE];
  private final double[] source2Values = new double[Integer.SIZE];

  FloatUnit(ThreadRegisters registers) {
    this.registers = registers;
  }

  /** Reads the source operands of {@code lanes}. The per-lane methods use these values. */
  void loadSources(PredecodedInstruction instruction, int lanes) {
    FloatControlState.requireSupportedMode(readControlRegister());
    loadSource(instruction.source0, lanes, instruction.execSize, source0Values);
    loadSource(instruction.source1, lanes, instruction.execSize, source1Values);
    loadSource(instruction.source2, lanes, instruction.execSize, source2Values);
  }

  private void loadSource(OperandRegion source, int lanes, int count, double[] values) {
    if (source.isNull) {
      return;
    }
    int cr0 = readControlRegister();
    source.loadLanes(registers, lanes, count, loadedBits);
    for (int lane = 0; lane < count; lane++) {
      values[lane] = applyModifiers(source, flushSource(cr0, source, loadedBits[lane]));
    }
  }

  /** Stores the destination bits of {@code lanes} in {@code results}. */
  void computeLanes(PredecodedInstruction instruction, int lanes, int predicate, long[] results) {
    for (int lane = 0; lane < instruction.execSize; lane++) {
      if (BitExtraction.isBitSet(lanes, lane)) {
        results[lane] = computeLane(instruction, lane, BitExtraction.isBitSet(predicate, lane));
      }
    }
  }

  /** Returns the lanes of {@code lanes} for which the comparison is true. */
  int compareLanes(PredecodedInstruction instruction, int lanes) {
    int conditionMask = 0;
    for (int lane = 0; lane < instruction.execSize; lane++) {
      if (BitExtraction.isBitSet(lanes, lane) && compareLane(instruction, lane)) {
        conditionMask |= 1 << lane;
      }
    }
    return conditionMask;
  }

  /**
   * Returns the destination bits of {@code lane}. A predicated {@code sel} selects source 0 if
   * {@code predicateBit} is true.
   */
  private long computeLane(PredecodedInstruction instruction, int lane, boolean predicateBit) {
    return switch (instruction.opcode) {
      case MOV -> executeMove(instruction, instruction.source0, lane);
      case SEL ->
          instruction.condition == ConditionalModifier.NONE
              ? executeMove(
                  instruction, predicateBit ? instruction.source0 : instruction.source1, lane)
              : convertExactResult(
                  instruction,
                  selectMinMax(instruction.condition, source0Values[lane], source1Values[lane]));
      case CSEL -> {
        boolean conditionIsTrue =
            ConditionEvaluator.evaluateCondition(instruction.condition, source2Values[lane], 0);
        yield convertExactResult(
            instruction, conditionIsTrue ? source0Values[lane] : source1Values[lane]);
      }
      case ADD -> fuseMultiplyAdd(instruction, source0Values[lane], 1, source1Values[lane]);
      case MUL -> multiplyFloats(instruction, source0Values[lane], source1Values[lane]);
      case MAD, MADM ->
          fuseMultiplyAdd(
              instruction, source1Values[lane], source2Values[lane], source0Values[lane]);
      case MAC ->
          fuseMultiplyAdd(
              instruction,
              source0Values[lane],
              source1Values[lane],
              readAccumulator(instruction, lane));
      case FRC ->
          fuseMultiplyAdd(instruction, Math.floor(source0Values[lane]), -1, source0Values[lane]);
      case RNDD, RNDU, RNDE, RNDZ ->
          convertExactResult(instruction, roundToIntegral(instruction.opcode, source0Values[lane]));
      case MATH -> executeMath(instruction, lane);
      default ->
          throw new SimulationException(
              instruction.opcode.mnemonic() + " does not support floating-point sources");
    };
  }

  private boolean compareLane(PredecodedInstruction instruction, int lane) {
    double left = source0Values[lane];
    double right = source1Values[lane];
    if (instruction.opcode == Opcode.CMPN && Double.isNaN(right)) {
      return instruction.condition != ConditionalModifier.NE;
    }
    return ConditionEvaluator.evaluateCondition(instruction.condition, left, right);
  }

  /**
   * Returns whether {@code invm} or {@code rsqtm} produces the final result, so that the rest of
   * its macro is skipped.
   */
  boolean endsMacroEarly(PredecodedInstruction instruction, int lane) {

    return InstructionControl.mathFunction(instruction.control) == MathFunction.INVM
        ? !(isMacroSafe(source0Values[lane]) && isMacroSafe(source1Values[lane]))
        : !(isMacroSafe(source0Values[lane]) && source0Values[lane] > 0);
  }

  /**
   * Converts a real number, represented as in {@link FloatControlState#roundToSize}, to destination
   * bits.
   */
  long convertResult(PredecodedInstruction instruction, double nearestDouble, double error) {
    OperandRegion destination = instruction.destination;
    if (!destination.type.isFloat()) {
      return toInteger(nearestDouble, destination.type);
    }
    if (destination.type == DataType.BF) {
      if (instruction.saturate || !FloatControlState.roundsToNearest(readControlRegister())) {
        throw SimulationException.ofUnsupported("a saturated or directed rounding to bfloat16");
      }
      return Bfloat.round(
          Float.intBitsToFloat(
              (int)
                  FloatControlState.roundToSize(
                      readControlRegister(), nearestDouble, error, Float.BYTES)));
    }
    long bits =
        FloatControlState.flushDenormal(
            readControlRegister(),
            FloatControlState.roundToSize(
                readControlRegister(), nearestDouble, error, destination.size),
            destination.size);
    return saturateResult(instruction, bits);
  }

  private long convertExactResult(PredecodedInstruction instruction, double value) {
    return convertResult(instruction, value, 0);
  }

  private long executeMove(PredecodedInstruction instruction, OperandRegion source, int lane) {
    OperandRegion destination = instruction.destination;
    long bits = source.readBits(registers, lane);
    boolean resized = destination.type.isFloat() && destination.size != source.size;
    if (!resized) {
      boolean raw = destination.type.isFloat() && !source.hasModifier() && !instruction.saturate;
      return raw ? bits : convertExactResult(instruction, readSource(source, lane));
    }
    // Widening is exact in every mode, and a conversion to half precision preserves denormal
    // results.
    double value =
        destination.size > source.size ? applyModifiers(source, bits) : readSource(source, lane);
    return destination.size == Float.BYTES || destination.type == DataType.BF
        ? convertExactResult(instruction, value)
        : saturateResult(
            instruction,
            FloatControlState.roundToSize(readControlRegister(), value, 0, destination.size));
  }

  private long multiplyFloats(PredecodedInstruction instruction, double left, double right) {
    // Adding a zero with the sign of the product is an identity in every rounding mode.
    return fuseMultiplyAdd(instruction, left, right, Math.copySign(0, left * right));
  }

  private long fuseMultiplyAdd(
      PredecodedInstruction instruction, double left, double right, double addend) {
    if (!(Double.isFinite(left) && Double.isFinite(right) && Double.isFinite(addend))) {
      return convertExactResult(instruction, Math.fma(left, right, addend));
    }
    double nearestDouble;
    double error;
    if (instruction.source0.size < Double.BYTES) {
      double product = left * right;
      nearestDouble = product + addend;
      double addendPart = nearestDouble - product;
      error = (product - (nearestDouble - addendPart)) + (addend - addendPart);
    } else {
      nearestDouble = Math.fma(left, right, addend);
      error =
          FloatControlState.roundsToNearest(readControlRegister())
              ? 0
              : computeDoubleError(left, right, addend, nearestDouble);
    }
    if (nearestDouble == 0 && error == 0 && FloatControlState.roundsDown(readControlRegister())) {
      nearestDouble = -Math.fma(-left, right, -addend);
    }
    return convertResult(instruction, nearestDouble, error);
  }

  private static double computeDoubleError(
      double left, double right, double addend, double nearestDouble) {
    if (Double.isInfinite(nearestDouble)) {
      return -nearestDouble;
    }
    BigDecimal exact = new BigDecimal(left).multiply(new BigDecimal(right));
    return exact.add(new BigDecimal(addend)).compareTo(new BigDecimal(nearestDouble));
  }

  /**
   * Returns the correctly rounded result of a math function. The hardware has an error of a few
   * ULPs.
   */
  private long executeMath(PredecodedInstruction instruction, int lane) {
    double x = source0Values[lane];
    MathFunction function = InstructionControl.mathFunction(instruction.control);
    double result =
        switch (function) {
          case INVM -> (endsMacroEarly(instruction, lane) ? x : 1) / source1Values[lane];
          case RSQTM -> endsMacroEarly(instruction, lane) ? Math.sqrt(x) : 1 / Math.sqrt(x);
          default -> evaluateFunction(function, x);
        };
    int size = instruction.destination.size;
    return convertExactResult(
        instruction,
        FloatControlState.decodeFloat(FloatControlState.roundToNearest(result, size), size));
  }

  /** Evaluates a math function of one operand. */
  static double evaluateFunction(MathFunction function, double x) {
    return switch (function) {
      case INV -> 1 / x;
      case LOG -> Math.log(x) / LN_2;
      case EXP -> Math.pow(2, x);
      case SQT -> Math.sqrt(x);
      case RSQT -> 1 / Math.sqrt(x);
      case SIN -> Math.sin(x);
      case COS -> Math.cos(x);
      default -> throw new SimulationException(function + " requires integer sources");
    };
  }

  private static boolean isMacroSafe(double value) {
    return Math.abs(Math.getExponent(value)) <= MACRO_SAFE_EXPONENT;
  }

  /**
   * Returns the minimum or maximum. If one operand is NaN, returns the other; -0 is less than +0.
   */
  static double selectMinMax(ConditionalModifier condition, double left, double right) {
    if (Double.isNaN(left) || Double.isNaN(right)) {
      return Double.isNaN(left) ? right : left;
    }
    return switch (condition) {
      case LT -> Math.min(left, right);
      case GE -> Math.max(left, right);
      default -> ConditionEvaluator.evaluateCondition(condition, left, right) ? left : right;
    };
  }

  /** Evaluates one of the four rounding opcodes. */
  static double roundToIntegral(Opcode opcode, double value) {
    return switch (opcode) {
      case RNDD -> Math.floor(value);
      case RNDU -> Math.ceil(value);
      case RNDE -> Math.rint(value);
      default -> value < 0 ? Math.ceil(value) : Math.floor(value);
    };
  }

  private static long toInteger(double value, DataType type) {
    if (type != DataType.UQ) {
      return IntegerUnit.clampToType((long) value, type);
    }
    return value < 0x1p63 ? Math.max(0, (long) value) : convertUpperUnsignedRange(value);
  }

  private static long convertUpperUnsignedRange(double value) {
    return Double.isNaN(value) ? 0 : (long) (value - 0x1p63) | Long.MIN_VALUE;
  }

  private static long saturateResult(PredecodedInstruction instruction, long bits) {
    if (!instruction.saturate) {
      return bits;
    }
    double value = FloatControlState.decodeFloat(bits, instruction.destination.size);
    return value > 1
        ? FloatControlState.roundToNearest(1, instruction.destination.size)
        : value > 0 ? bits : 0;
  }

  private double readAccumulator(PredecodedInstruction instruction, int lane) {
    int size = instruction.destination.size;
    return FloatControlState.decodeFloat(
        registers.get(instruction.getAccumulatorOffset(lane), size), size);
  }

  private double readSource(OperandRegion source, int lane) {
    return applyModifiers(
        source, flushSource(readControlRegister(), source, source.readBits(registers, lane)));
  }

  private static long flushSource(int cr0, OperandRegion source, long bits) {
    return source.type == DataType.BF
        ? bits
        : FloatControlState.flushDenormal(cr0, bits, source.size);
  }

  private static double applyModifiers(OperandRegion source, long bits) {
    double value = Bfloat.decodeFloat(bits, source.type);
    double magnitude = source.absolute ? Math.abs(value) : value;
    return source.negate ? -magnitude : magnitude;
  }

  private int readControlRegister() {
    return registers.getInt(ThreadRegisters.CONTROL);
  }
}
