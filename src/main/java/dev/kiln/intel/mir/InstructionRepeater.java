package dev.kiln.intel.mir;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;

/**
 * Finds a recent instruction of the current basic block, and emits it again with another
 * destination or execution mode. The original is removed if its result has no other use.
 */
public final class InstructionRepeater {
  private static final int MAX_SEARCH_DISTANCE = 16;

  private InstructionRepeater() {}

  /** Returns the last instruction that writes {@code vreg}, or -1 if it is not recent. */
  static int findProducer(MachineInstructionList code, int vreg) {
    for (int inst = code.size() - 1, first = Math.max(0, inst - MAX_SEARCH_DISTANCE);
        inst >= first;
        inst--) {
      Opcode opcode = code.opcode(inst);
      long destination = code.destination(inst);
      if (opcode.isBranch() || opcode.isPseudo() || Operand.isArf(destination, Arf.CONTROL)) {
        break;
      }
      if (Operand.isVirtual(destination) && Operand.number(destination) == vreg) {
        return inst;
      }
    }
    return -1;
  }

  /**
   * Returns the recent instruction that computes all lanes of {@code vector} unconditionally, or
   * -1. The caller must know that its sources still have their values.
   */
  public static int findVectorProducer(MachineBuilder machine, long vector) {
    MachineInstructionList code = machine.code();
    int inst = findProducer(code, Operand.number(vector));
    if (inst < 0) {
      return -1;
    }
    long control = code.control(inst) & ~InstructionControl.SATURATE;
    return control == InstructionControl.of(code.opcode(inst), machine.width())
            && Operand.withType(code.destination(inst), Operand.type(vector)) == vector
        ? inst
        : -1;
  }

  /** Emits the operation of {@code inst} to {@code destination}, in the mode of {@code control}. */
  public static void repeatInstruction(
      MachineBuilder machine, int inst, long control, long destination) {
    MachineInstructionList code = machine.code();
    machine.emit(
        InstructionControl.withOpcode(control, code.opcode(inst))
            | (code.control(inst) & InstructionControl.SATURATE),
        Operand.withType(destination, Operand.type(code.destination(inst))),
        code.source(inst, 0),
        code.source(inst, 1),
        code.source(inst, 2));
  }
}
