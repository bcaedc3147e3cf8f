package dev.kiln.intel.isa.timing;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Links the sources and predicates of register-allocated code to their last writers in program
 * order. It ignores control flow and indirect writes, so it is suitable only for estimates.
 */
final class ReachingDefinitions {
  static final int NONE = -1;

  /** The operand index of the flag that predicates an instruction. */
  static final int PREDICATE = 2;

  private static final int OPERAND_COUNT = 3;

  // The last write of each entire register, and the last write of part of one, by dword.
  private final IntColumn registerWriters;
  private final IntColumn dwordWriters;
  private final IntColumn flagWriters;
  private final IntColumn definitions;
  private int registerShift;

  ReachingDefinitions(ColumnArena arena) {
    registerWriters = arena.newIntColumn();
    dwordWriters = arena.newIntColumn();
    flagWriters = arena.newIntColumn();
    definitions = arena.newIntColumn();
  }

  void reset(DeviceInfo device, int instCount) {
    registerShift = device.registerShift();
    registerWriters.reset(DeviceInfo.MAX_REGISTER_COUNT, NONE);
    dwordWriters.reset((DeviceInfo.MAX_REGISTER_COUNT << registerShift) / Integer.BYTES, NONE);
    flagWriters.reset(Arf.MAX_FLAGS, NONE);
    definitions.reset(OPERAND_COUNT * instCount, NONE);
  }

  /** Adds {@code inst}, which must follow the previously added instruction. */
  void addInstruction(MachineInstructionList code, int inst) {
    long control = code.control(inst);
    Opcode opcode = InstructionControl.opcode(control);
    if (InstructionControl.isPredicated(control)) {
      definitions.set(
          OPERAND_COUNT * inst + PREDICATE, flagWriters.get(InstructionControl.flag(control)));
    }
    if (opcode == Opcode.MOV || opcode == Opcode.ADD || opcode == Opcode.CMP) {
      for (int index = 0; index < opcode.sourceCount(); index++) {
        definitions.set(OPERAND_COUNT * inst + index, findLastWriter(code.source(inst, index)));
      }
    }
    if (InstructionControl.writesFlag(control)) {
      flagWriters.set(InstructionControl.flag(control), inst);
    }
    long destination = code.destination(inst);
    if (isDirectRegister(destination)) {
      recordWrite(
          inst,
          Operand.computeByteAddress(destination, registerShift),
          opcode.isSend()
              ? code.responseLength(inst) << registerShift
              : InstructionControl.execSize(control) << Operand.typeShift(destination));
    }
  }

  /**
   * Returns the writer of source {@code index} of a {@code mov}, {@code add} or {@code cmp}, or of
   * the {@link #PREDICATE} of any instruction; or {@link #NONE}.
   */
  int getDefinition(int inst, int index) {
    return definitions.get(OPERAND_COUNT * inst + index);
  }

  /** Returns the last added instruction that writes the first element of {@code operand}. */
  int findLastWriter(long operand) {
    return isDirectRegister(operand)
        ? Math.max(
            registerWriters.get(Operand.number(operand)),
            dwordWriters.get(Operand.computeByteAddress(operand, registerShift) / Integer.BYTES))
        : NONE;
  }

  private void recordWrite(int inst, int address, int bytes) {
    boolean isPartial = bytes >> registerShift == 0;
    IntColumn writers = isPartial ? dwordWriters : registerWriters;
    int unitBytes = isPartial ? Integer.BYTES : 1 << registerShift;
    int limit = Math.min(Math.ceilDiv(address + bytes, unitBytes), writers.size());
    for (int index = address / unitBytes; index < limit; index++) {
      writers.set(index, inst);
    }
  }

  private static boolean isDirectRegister(long operand) {
    return Operand.isGrf(operand) && !Operand.isIndirect(operand);
  }
}
