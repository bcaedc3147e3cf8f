package dev.kiln.sim;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;

/** Executes arithmetic instructions. Every lane reads its sources before any result is stored. */
final class Alu {
  private static final LaneOps OPS = LaneOps.PREFERRED;

  private final ThreadRegisters registers;
  private final FloatUnit floatUnit;
  private final IntegerUnit integerUnit;
  private final SinglePrecisionUnit singlePrecisionUnit;
  private final long[] results = new long[Integer.SIZE];
  private final long[] accumulatorResults = new long[Integer.SIZE];

  Alu(DeviceInfo deviceInfo, ThreadRegisters registers) {
    this.registers = registers;
    this.floatUnit = new FloatUnit(registers);
    this.integerUnit = new IntegerUnit(deviceInfo, registers, floatUnit);
    this.singlePrecisionUnit = new SinglePrecisionUnit(registers);
  }

  /**
   * Executes {@code instruction} on the lanes of {@code activeLanes} that its predicate enables.
   */
  void execute(PredecodedInstruction instruction, int activeLanes) {
    int predicate = FlagRegisters.evaluatePredicate(instruction, registers);
    int enabledLanes = instruction.opcode == Opcode.SEL ? activeLanes : activeLanes & predicate;
    if (enabledLanes != 0
        && !(instruction.isSinglePrecision
            && singlePrecisionUnit.tryExecute(instruction, enabledLanes, predicate))) {
      executeGeneralCase(instruction, enabledLanes, predicate);
    }
  }

  /** Executes any instruction, without {@link SinglePrecisionUnit}. */
  void executeGeneralCase(PredecodedInstruction instruction, int enabledLanes, int predicate) {
    if (instruction.isFloat) {
      floatUnit.loadSources(instruction, enabledLanes);
    } else {
      integerUnit.loadSources(instruction, enabledLanes);
    }
    int conditionMask;
    if (instruction.opcode == Opcode.CMP || instruction.opcode == Opcode.CMPN) {
      conditionMask = compareLanes(instruction, enabledLanes);
    } else {
      if (instruction.isFloat) {
        floatUnit.computeLanes(instruction, enabledLanes, predicate, results);
      } else {
        integerUnit.computeLanes(instruction, enabledLanes, predicate, results);
      }
      conditionMask = instruction.writesFlag ? evaluateConditions(instruction, enabledLanes) : 0;
    }
    for (int lane = 0; instruction.writesAccumulator && lane < instruction.execSize; lane++) {
      if (BitExtraction.isBitSet(enabledLanes, lane)) {
        accumulatorResults[lane] =
            integerUnit.computeAccumulatorValue(instruction, lane, results[lane]);
      }
    }
    storeResults(instruction, enabledLanes);
    if (instruction.writesFlag) {
      FlagRegisters.writeFlags(instruction, registers, enabledLanes, conditionMask);
    }
  }

  private int compareLanes(PredecodedInstruction instruction, int enabledLanes) {
    int conditionMask =
        instruction.isFloat
            ? floatUnit.compareLanes(instruction, enabledLanes)
            : integerUnit.compareLanes(instruction) & enabledLanes;
    if (!instruction.destination.isNull || instruction.writesAccumulator) {
      OPS.selectIntegers(
          conditionMask, IntegerUnit.ALL_BITS, IntegerUnit.ZEROS, instruction.execSize, results);
    }
    return conditionMask;
  }

  private int evaluateConditions(PredecodedInstruction instruction, int enabledLanes) {
    int conditionMask = 0;
    for (int lane = 0; lane < instruction.execSize; lane++) {
      if (BitExtraction.isBitSet(enabledLanes, lane)
          && evaluateCondition(instruction, lane, results[lane])) {
        conditionMask |= 1 << lane;
      }
    }
    return conditionMask;
  }

  /**
   * Evaluates the conditional modifier on {@code result} as it is stored: converted, saturated and
   * truncated to the destination size.
   */
  private boolean evaluateCondition(PredecodedInstruction instruction, int lane, long result) {
    OperandRegion destination = instruction.destination;
    if (instruction.isMacroStart()) {
      return floatUnit.endsMacroEarly(instruction, lane);
    }
    if (destination.type.isFloat()) {
      long bits =
          FloatControlState.flushDenormal(
              registers.getInt(ThreadRegisters.CONTROL), result, destination.size);
      return ConditionEvaluator.evaluateCondition(
          instruction.condition, FloatControlState.decodeFloat(bits, destination.size), 0);
    }
    if (instruction.condition == ConditionalModifier.OV) {
      return integerUnit.hasOverflow(lane);
    }
    long value = IntegerUnit.extendToLong(result, destination.size, destination.type);
    int sign = destination.type == DataType.UQ && value != 0 ? 1 : Long.signum(value);
    return ConditionEvaluator.evaluateCondition(instruction.condition, sign);
  }

  private void storeResults(PredecodedInstruction instruction, int enabledLanes) {
    OperandRegion destination = instruction.destination;
    if (!instruction.writesAccumulator) {
      if (destination.isNull) {
        return;
      }
      if (destination.isDirect() && destination.hasDwordStride) {
        OPS.storeIntegers(
            results,
            enabledLanes,
            destination.getFirstBit(),
            destination.size * Byte.SIZE,
            instruction.execSize,
            registers.dwords(),
            destination.getDwordIndex());
        return;
      }
    }
    for (int lane = 0; lane < instruction.execSize; lane++) {
      if (!BitExtraction.isBitSet(enabledLanes, lane)) {
        continue;
      }
      if (destination.isAccumulator) {
        registers.setAccumulator(destination.getOffset(lane), destination.size, results[lane]);
      } else if (!destination.isNull) {
        registers.set(destination.resolveOffset(registers, lane), destination.size, results[lane]);
      }
      if (instruction.writesAccumulator) {
        registers.setAccumulator(
            instruction.getAccumulatorOffset(lane), destination.size, accumulatorResults[lane]);
      }
    }
  }
}
