package dev.kiln.intel.mir.validate;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Systolic;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;

/** The program under validation, with the bytes and registers that each operand accesses. */
record MachineProgram(DeviceInfo device, MachineInstructionList code, VirtualRegisters registers) {
  /** The operand index of the destination. Lower indices are the sources. */
  static final int DESTINATION = MachineBuilder.MAX_SOURCES;

  static MachineProgram of(MachineBuilder machine) {
    return new MachineProgram(machine.device(), machine.code(), machine.registers());
  }

  long getOperand(int inst, int operandIndex) {
    return operandIndex == DESTINATION ? code.destination(inst) : code.source(inst, operandIndex);
  }

  /** Returns the end of the accessed bytes, relative to the operand's first register. */
  int computeEndOffset(int inst, int operandIndex) {
    long operand = getOperand(inst, operandIndex);
    Opcode opcode = code.opcode(inst);
    if (opcode.isSend() || (opcode == Opcode.MOVI && operandIndex == 0)) {
      return getMessageLength(inst, operandIndex) * device.registerBytes();
    }
    if (opcode == Opcode.DPAS) {
      return Operand.offset(operand)
          + Systolic.countOperandBytes(code.control(inst), operandIndex, operand);
    }
    return Operand.offset(operand) + Operand.computeSpanBytes(operand, code.execSize(inst));
  }

  /** Returns the length in registers of a send's operand, or of a gather's table. */
  int getMessageLength(int inst, int operandIndex) {
    return switch (operandIndex) {
      case 0 -> code.payloadLength(inst);
      case 1 -> code.secondPayloadLength(inst);
      case DESTINATION -> code.responseLength(inst);
      default -> 0;
    };
  }

  /** Returns the register number of the operand, which is its first vreg if it is virtual. */
  int getFirstVreg(int inst, int operandIndex) {
    return Operand.number(getOperand(inst, operandIndex));
  }

  /** Returns how many consecutive vregs the operand accesses; 0 if it is not virtual. */
  int countVregs(int inst, int operandIndex) {
    return Operand.isVirtual(getOperand(inst, operandIndex))
        ? device.countRegisters(computeEndOffset(inst, operandIndex))
        : 0;
  }

  boolean isIncoming(int vreg) {
    return registers.hasFlag(vreg, VirtualRegisters.INCOMING);
  }

  static String formatOperandName(int operandIndex) {
    return operandIndex == DESTINATION ? "the destination" : "source " + operandIndex;
  }

  InvalidMachineIrException createError(int inst, String reason) {
    String text = AssemblyPrinter.formatInstruction(device, code, inst);
    return new InvalidMachineIrException(
        "invalid machine IR at instruction %d (%s): %s".formatted(inst, text, reason));
  }
}
