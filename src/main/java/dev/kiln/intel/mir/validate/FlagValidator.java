package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Operand;

/**
 * Checks that each flag access is inside one existing flag register, and that the flag bits that an
 * instruction reads are written on every path to it. A set of flag bits is an {@code int} with one
 * bit for each byte of the flag file.
 */
final class FlagValidator {
  private final MachineProgram program;
  private final MachineInstructionList code;
  // For each open IF, the defined bytes on the path that does not execute the current branch.
  private final int[] definedOnOtherPath;
  private int depth;
  private int definedBytes;

  FlagValidator(MachineProgram program) {
    this.program = program;
    code = program.code();
    definedOnOtherPath = new int[code.size()];
  }

  void validate() {
    for (int inst = 0; inst < code.size(); inst++) {
      long control = code.control(inst);
      int readBytes = InstructionControl.isPredicated(control) ? computeChannelBytes(inst) : 0;
      for (int sourceIndex = 0; sourceIndex < DESTINATION; sourceIndex++) {
        // A flag source has at least 16 bits, and a SIMD8 ballot masks off the undefined ones.
        readBytes |= Integer.lowestOneBit(computeOperandBytes(inst, sourceIndex));
      }
      int undefinedBytes = readBytes & ~definedBytes;
      if (undefinedBytes != 0) {
        int flag = Integer.numberOfTrailingZeros(undefinedBytes) / Short.BYTES;
        throw program.createError(
            inst, "f%d.%d is read but is not written on every path".formatted(flag / 2, flag % 2));
      }
      definedBytes |= InstructionControl.writesFlag(control) ? computeChannelBytes(inst) : 0;
      definedBytes |= computeOperandBytes(inst, DESTINATION);
      applyControlFlow(inst);
    }
  }

  private void applyControlFlow(int inst) {
    switch (code.opcode(inst)) {
      case IF -> definedOnOtherPath[depth++] = definedBytes;
      case ELSE -> {
        int definedInThenBranch = definedBytes;
        definedBytes = definedOnOtherPath[depth - 1];
        definedOnOtherPath[depth - 1] = definedInThenBranch;
      }
      case ENDIF -> definedBytes &= definedOnOtherPath[--depth];
      default -> {}
    }
  }

  /** Returns the flag bytes that the predicate or the conditional modifier accesses. */
  private int computeChannelBytes(int inst) {
    long control = code.control(inst);
    int firstBit =
        InstructionControl.flag(control) * Short.SIZE + InstructionControl.channelOffset(control);
    return computeByteMask(inst, firstBit, code.execSize(inst));
  }

  private int computeOperandBytes(int inst, int operandIndex) {
    long operand = program.getOperand(inst, operandIndex);
    if (!Operand.isArf(operand, Arf.FLAG)) {
      return 0;
    }
    int firstByte = (Operand.number(operand) - Arf.FLAG) * Integer.BYTES + Operand.offset(operand);
    return computeByteMask(
        inst,
        firstByte * Byte.SIZE,
        Operand.computeSpanBytes(operand, code.execSize(inst)) * Byte.SIZE);
  }

  private int computeByteMask(int inst, int firstBit, int bitCount) {
    int lastBit = firstBit + bitCount - 1;
    int register = firstBit / Integer.SIZE;
    int registerCount = program.device().flagRegisterCount();
    if (register >= registerCount) {
      throw program.createError(
          inst, "flag register %d is out of range [0, %d)".formatted(register, registerCount));
    }
    if (lastBit / Integer.SIZE != register) {
      throw program.createError(
          inst,
          "%d flag bits from bit %d extend past the end of f%d"
              .formatted(bitCount, firstBit % Integer.SIZE, register));
    }
    return (2 << (lastBit / Byte.SIZE)) - (1 << (firstBit / Byte.SIZE));
  }
}
