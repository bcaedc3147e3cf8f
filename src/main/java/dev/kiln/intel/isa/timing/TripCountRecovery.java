package dev.kiln.intel.isa.timing;

import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;

/**
 * Recovers a loop's constant trip count from machine code, so that every compiler's loops are
 * weighted alike. It recognizes an exit that compares constants and induction variables with a
 * constant start and step, through short chains of {@code mov} and {@code add}.
 */
final class TripCountRecovery {
  static final int UNKNOWN = -1;

  private static final int MAX_CHAIN_LENGTH = 8;

  /** The loop header to pass to follow a chain to an immediate, wherever it is. */
  private static final int NO_LOOP = 0;

  private final ReachingDefinitions definitions;

  private DataType comparedType = DataType.D;

  // The result of followSource: the value is `offset`, plus `base` on entry to the iteration unless
  // it is null. `baseDefinition` is the last writer of `base` before the loop.
  private long base;
  private int baseDefinition;
  private double offset;

  // The result of evaluateSource: the value in iteration i is start + i * step.
  private double start;
  private double step;

  TripCountRecovery(ReachingDefinitions definitions) {
    this.definitions = definitions;
  }

  /**
   * Returns the number of iterations before the one in which {@code test} sets its flag to {@code
   * exitValue}, or {@link #UNKNOWN}. The definitions must end at the back edge to {@code header}.
   */
  int countIterations(MachineInstructionList code, int header, int test, boolean exitValue) {
    if (code.opcode(test) == Opcode.MOV) {
      // A comparison's result in a general register is moved to the flag.
      int source = definitions.getDefinition(test, 0);
      if (source >= header && code.opcode(source) == Opcode.CMP) {
        boolean isInverted =
            InstructionControl.condition(code.control(test)) == ConditionalModifier.EQ;
        return solveComparison(code, header, source, exitValue != isInverted);
      }
    }
    return solveComparison(code, header, test, exitValue);
  }

  private int solveComparison(MachineInstructionList code, int header, int test, boolean result) {
    Opcode opcode = code.opcode(test);
    if ((opcode != Opcode.CMP && opcode != Opcode.ADD && opcode != Opcode.MOV)
        || !evaluateSource(code, header, test, 0)) {
      return UNKNOWN;
    }
    // The condition compares `difference + i * slope` with zero.
    double difference = start;
    double slope = step;
    if (opcode != Opcode.MOV) {
      if (!evaluateSource(code, header, test, 1)) {
        return UNKNOWN;
      }
      difference += opcode == Opcode.CMP ? -start : start;
      slope += opcode == Opcode.CMP ? -step : step;
    }
    if (slope == 0) {
      // No compiler leaves a constant test, so the operand has other writers on other paths.
      return UNKNOWN;
    }
    ConditionalModifier condition = InstructionControl.condition(code.control(test));
    if (compareWithZero(condition, difference) == result) {
      return 0;
    }
    // The result can change only where the difference reaches or passes zero.
    double root = Math.floor(-difference / slope);
    if (!(root >= 0 && root < Integer.MAX_VALUE)) {
      return UNKNOWN;
    }
    return compareWithZero(condition, difference + root * slope) == result
        ? (int) root
        : compareWithZero(condition, difference + (root + 1) * slope) == result
            ? (int) root + 1
            : UNKNOWN;
  }

  /** Computes {@link #start} and {@link #step} of a source, and returns whether it has them. */
  private boolean evaluateSource(MachineInstructionList code, int header, int inst, int index) {
    comparedType = Operand.type(code.source(inst, index));
    offset = 0;
    if (!followSource(code, header, inst, index)) {
      return false;
    }
    start = offset;
    step = 0;
    if (Operand.isNull(base)) {
      return true;
    }
    int update = definitions.findLastWriter(base);
    if (!followResult(code, NO_LOOP, baseDefinition)) {
      return false;
    }
    start = offset;
    if (update < header) {
      return true;
    }
    offset = 0;
    boolean isInduction =
        followResult(code, header, update) && definitions.findLastWriter(base) == update;
    step = offset;
    return isInduction;
  }

  /** Follows a source to an immediate or to a register that was written before {@code header}. */
  private boolean followSource(MachineInstructionList code, int header, int user, int sourceIndex) {
    int inst = user;
    int index = sourceIndex;
    for (int length = 0; length < MAX_CHAIN_LENGTH; length++, index = 0) {
      long source = code.source(inst, index);
      if (Operand.isImmediate(source)) {
        base = Operand.NULL;
        return addImmediate(source);
      }
      inst = definitions.getDefinition(inst, index);
      if (inst == ReachingDefinitions.NONE || Operand.hasModifier(source)) {
        return false;
      }
      if (inst < header) {
        base = source;
        baseDefinition = inst;
        return true;
      }
      if (!addIncrement(code, inst)) {
        return false;
      }
    }
    return false;
  }

  private boolean followResult(MachineInstructionList code, int header, int inst) {
    return addIncrement(code, inst) && followSource(code, header, inst, 0);
  }

  /** If {@code inst} computes source 0 plus a constant, adds that constant and returns true. */
  private boolean addIncrement(MachineInstructionList code, int inst) {
    Opcode opcode = code.opcode(inst);
    if ((opcode != Opcode.MOV && opcode != Opcode.ADD)
        || InstructionControl.isPredicated(code.control(inst))
        || Operand.type(code.destination(inst)).isFloat()
            != Operand.type(code.source(inst, 0)).isFloat()) {
      return false;
    }
    return opcode == Opcode.MOV
        || (Operand.isImmediate(code.source(inst, 1)) && addImmediate(code.source(inst, 1)));
  }

  /** Copies may have any type of their size, so the comparison determines their meaning. */
  private boolean addImmediate(long immediate) {
    int bits = Operand.immediateBits(immediate);
    DataType type = Operand.type(immediate);
    switch (type) {
      case W, UW, HF -> {
        int integer = type == DataType.W ? (short) bits : bits & 0xffff;
        offset += comparedType == DataType.HF ? Float.float16ToFloat((short) bits) : integer;
      }
      case D, UD, F ->
          offset += comparedType.isFloat() ? (double) Float.intBitsToFloat(bits) : (double) bits;
      default -> {
        return false;
      }
    }
    return true;
  }

  private static boolean compareWithZero(ConditionalModifier condition, double value) {
    return switch (condition) {
      case EQ -> value == 0;
      case NE -> value != 0;
      case GT -> value > 0;
      case GE -> value >= 0;
      case LT -> value < 0;
      case LE -> value <= 0;
      case NONE, OV, UN -> false;
    };
  }
}
