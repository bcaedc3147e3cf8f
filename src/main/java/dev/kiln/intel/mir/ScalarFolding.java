package dev.kiln.intel.mir;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;

/**
 * Replaces a move from a recently computed scalar by a copy of its defining instruction that writes
 * the move's destination. The cost is the same, and the original is removed if it has no other use.
 * Uniform values therefore reach payloads and headers without an extra instruction.
 */
final class ScalarFolding {
  private static final long SCALAR_CONTROL =
      InstructionControl.of(Opcode.ILLEGAL, 1) | InstructionControl.NO_MASK;

  private ScalarFolding() {}

  /**
   * Emits the definition of {@code source} with {@code destination} if possible, and returns
   * whether it did.
   */
  static boolean tryFoldMove(MachineBuilder machine, long control, long destination, long source) {
    if (!Operand.isVirtual(source)
        || !Operand.isScalar(source)
        || !Operand.isVirtual(destination)
        || Operand.type(source).bytes() != Integer.BYTES
        || !Legalizer.isRawMove(control, destination, source)
        || InstructionControl.isPredicated(control)
        || InstructionControl.has(control, MachineInstructionFlags.PHI)
        || !machine.registers().hasFlag(Operand.number(source), VirtualRegisters.SCALAR)) {
      return false;
    }
    MachineInstructionList code = machine.code();
    int inst = InstructionRepeater.findProducer(code, Operand.number(source));
    if (inst < 0
        || !isRematerializable(machine, inst, source, InstructionControl.execSize(control) == 1)) {
      return false;
    }
    InstructionRepeater.repeatInstruction(machine, inst, control, destination);
    return true;
  }

  private static boolean isRematerializable(
      MachineBuilder machine, int inst, long result, boolean intoScalar) {
    MachineInstructionList code = machine.code();
    long control = code.control(inst);
    boolean simple =
        switch (InstructionControl.opcode(control)) {
          case MOV, ADD, MUL, AND, OR, XOR, SHL, SHR, ASR -> true;
          // A three-source instruction cannot write every dword of a header.
          case MAD -> !intoScalar;
          default -> false;
        };
    long written = code.destination(inst);
    if (!simple
        || InstructionControl.withOpcode(control & ~InstructionControl.SATURATE, Opcode.ILLEGAL)
            != SCALAR_CONTROL
        || Operand.type(written).bytes() != Integer.BYTES
        || Operand.offset(written) != Operand.offset(result)) {
      return false;
    }
    for (int slot = 0; slot < MachineBuilder.MAX_SOURCES; slot++) {
      long source = code.source(inst, slot);
      if (Operand.isVirtual(source)
          ? InstructionRepeater.findProducer(code, Operand.number(source)) >= inst
          : !Operand.isImmediate(source) && !Operand.isNull(source)) {
        return false;
      }
    }
    return true;
  }
}
