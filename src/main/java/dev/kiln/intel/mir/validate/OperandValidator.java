package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.intel.mir.validate.MachineIrValidator.Form;

/** Checks that each operand is inside its register block and agrees with the vreg's attributes. */
final class OperandValidator {
  private final MachineProgram program;
  private final DeviceInfo device;
  private final MachineInstructionList code;
  private final VirtualRegisters registers;
  private final Form form;

  OperandValidator(MachineProgram program, Form form) {
    this.program = program;
    this.form = form;
    device = program.device();
    code = program.code();
    registers = program.registers();
  }

  void validate() {
    for (int inst = 0; inst < code.size(); inst++) {
      if (!code.opcode(inst).isPseudo() && !code.opcode(inst).isSupportedBy(device)) {
        throw program.createError(inst, device + " does not have the opcode");
      }
      if (Operand.isImmediate(code.destination(inst))) {
        throw program.createError(inst, "the destination is an immediate");
      }
      for (int operandIndex = 0; operandIndex <= DESTINATION; operandIndex++) {
        long operand = program.getOperand(inst, operandIndex);
        if (Operand.isVirtual(operand)) {
          checkVirtualOperand(inst, operandIndex, operand);
        } else if (Operand.isGrf(operand)) {
          checkPhysicalOperand(inst, operandIndex, operand);
        }
      }
      if (form == Form.SELECTED || form == Form.VIRTUAL) {
        checkUnmaskedWrite(inst);
      }
      if (form != Form.ASSIGNED && code.has(inst, MachineInstructionFlags.COPY)) {
        checkCopy(inst);
      }
    }
  }

  private void checkVirtualOperand(int inst, int operandIndex, long operand) {
    int vreg = Operand.number(operand);
    if (form == Form.ASSIGNED) {
      throw createError(inst, operandIndex, "is virtual after register assignment");
    }
    if (vreg >= registers.count()) {
      throw createError(
          inst, operandIndex, "is v%d, out of range [0, %d)".formatted(vreg, registers.count()));
    }
    int offset = Operand.offset(operand);
    if (offset < 0 || offset >= device.registerBytes()) {
      throw createError(
          inst,
          operandIndex,
          "has byte offset %d, out of range [0, %d)".formatted(offset, device.registerBytes()));
    }
    int blockEnd = registers.blockStart(vreg) + registers.blockLength(vreg);
    int operandEnd = vreg + program.countVregs(inst, operandIndex);
    if (operandEnd > blockEnd) {
      throw createError(
          inst,
          operandIndex,
          "extends to v%d, but its register block ends at v%d"
              .formatted(operandEnd - 1, blockEnd - 1));
    }
    if (registers.hasFlag(vreg, VirtualRegisters.SCALAR) && !code.opcode(inst).isPseudo()) {
      int size = registers.hasFlag(vreg, VirtualRegisters.WIDE_SCALAR) ? Long.BYTES : Integer.BYTES;
      int endOffset = program.computeEndOffset(inst, operandIndex);
      if (endOffset > size) {
        throw createError(
            inst,
            operandIndex,
            "accesses %d bytes of the %d-byte scalar v%d".formatted(endOffset, size, vreg));
      }
    }
  }

  private void checkPhysicalOperand(int inst, int operandIndex, long operand) {
    if (form != Form.ASSIGNED) {
      throw createError(inst, operandIndex, "is physical before register assignment");
    }
    int operandEnd =
        Operand.number(operand)
            + device.countRegisters(program.computeEndOffset(inst, operandIndex));
    if (operandEnd > device.registerCount()) {
      throw createError(
          inst,
          operandIndex,
          "extends to r%d, but there are %d registers"
              .formatted(operandEnd - 1, device.registerCount()));
    }
  }

  /** The coalescer reasons per lane about every vreg that does not have {@code UNMASKED}. */
  private void checkUnmaskedWrite(int inst) {
    if (!code.has(inst, InstructionControl.NO_MASK) || code.opcode(inst).isPseudo()) {
      return;
    }
    int firstVreg = program.getFirstVreg(inst, DESTINATION);
    for (int i = program.countVregs(inst, DESTINATION) - 1; i >= 0; i--) {
      if (!registers.hasFlag(firstVreg + i, VirtualRegisters.UNMASKED)) {
        throw program.createError(
            inst, "v%d is written without the mask but is not UNMASKED".formatted(firstVreg + i));
      }
    }
  }

  /** Register assignment deletes a coalesced copy, so a copy must have no other effect. */
  private void checkCopy(int inst) {
    long control = code.control(inst);
    long source = code.source(inst, 0);
    long destination = code.destination(inst);
    boolean isRawMove =
        code.opcode(inst) == Opcode.MOV
            && Operand.isVirtual(source)
            && Operand.isVirtual(destination)
            && !Operand.hasModifier(source)
            && !InstructionControl.has(control, InstructionControl.SATURATE)
            && !InstructionControl.writesFlag(control)
            && program.computeEndOffset(inst, 0) == program.computeEndOffset(inst, DESTINATION);
    if (!isRawMove) {
      throw program.createError(inst, "it has the COPY flag but is not a raw move between vregs");
    }
  }

  private InvalidMachineIrException createError(int inst, int operandIndex, String reason) {
    return program.createError(inst, MachineProgram.formatOperandName(operandIndex) + " " + reason);
  }
}
