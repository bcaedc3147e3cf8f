package dev.kiln.intel.isa.timing;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;

/** The functional unit of an EU that executes an instruction. */
public enum FunctionalUnit {
  /** Float arithmetic, and integer arithmetic on devices with a single ALU pipe. */
  FLOAT,
  INTEGER,
  /** Arithmetic with a 64-bit float result. */
  LONG,
  MATH,
  MESSAGE,
  /** The matrix engine, which executes {@code dpas}. */
  SYSTOLIC,
  /** Branches and synchronization instructions. */
  CONTROL;

  private static final FunctionalUnit[] ALL = values();

  public static final int COUNT = ALL.length;

  public static FunctionalUnit of(DeviceInfo device, long control, long destination) {
    if (!InstructionControl.isAnyOf(control, OpcodeSet.ARITHMETIC)) {
      Opcode opcode = InstructionControl.opcode(control);
      return opcode.isSend() ? MESSAGE : opcode == Opcode.DPAS ? SYSTOLIC : CONTROL;
    }
    if (InstructionControl.is(control, Opcode.MATH)) {
      return MATH;
    }
    if (!device.has(DeviceFeature.SPLIT_PIPES)) {
      return FLOAT;
    }
    DataType type = Operand.type(destination);
    if (type == DataType.DF) {
      return LONG;
    }
    return type.isFloat() ? FLOAT : INTEGER;
  }

  /**
   * Returns whether the scoreboard tracks this unit's instructions by token instead of by distance.
   */
  public boolean usesToken(DeviceInfo device) {
    return this == MESSAGE
        || this == SYSTOLIC
        || (this == MATH && !device.has(DeviceFeature.IN_ORDER_MATH));
  }
}
