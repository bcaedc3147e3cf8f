package dev.kiln.intel.validate;

import static dev.kiln.intel.isa.DataType.BF;
import static dev.kiln.intel.isa.DataType.F;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Opcode;

/** Checks arithmetic with bfloat16 operands, which executes in 32-bit floats. */
final class BfloatRules {
  private BfloatRules() {}

  static boolean appliesTo(DecodedInstruction instruction) {
    return instruction.getOperands().stream().anyMatch(operand -> operand.isOneOf(BF));
  }

  static void check(DecodedInstruction instruction) {
    instruction.require(
        instruction.device().has(DeviceFeature.SYSTOLIC), "this device does not support bfloat16");
    instruction.require(
        instruction.getOperands().stream().anyMatch(operand -> operand.isOneOf(F)),
        "an instruction with a bfloat16 operand must also have a 32-bit float operand");
    instruction.require(
        instruction.execSize() <= instruction.device().minSimdWidth(),
        "bfloat16 arithmetic supports one register of 32-bit channels");
    for (int index = 0; index < instruction.sources().size(); index++) {
      DecodedOperand source = instruction.source(index);
      boolean isMultiplier =
          (instruction.opcode() == Opcode.MUL && index == 1)
              || (instruction.opcode() == Opcode.MAD && index == 2);
      if (source.isOneOf(BF)) {
        instruction.require(!isMultiplier, source, "is the multiplier and cannot be a bfloat16");
        instruction.require(
            isPacked(source) || (instruction.execSize() == 1 && source.isScalar()),
            source,
            "is a bfloat16 and must be packed in one half of a register");
      }
    }
    DecodedOperand destination = instruction.destination();
    instruction.require(
        !destination.isOneOf(BF)
            || isPacked(destination)
            || (destination.byteStride() == Integer.BYTES && destination.offset() < Integer.BYTES),
        destination,
        "is a bfloat16 and must be packed in one half of a register, or be in every dword");
  }

  private static boolean isPacked(DecodedOperand operand) {
    return operand.byteStride() == Short.BYTES
        && operand.offset() % (operand.registerBytes() / 2) == 0;
  }
}
