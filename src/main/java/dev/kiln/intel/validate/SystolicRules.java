package dev.kiln.intel.validate;

import static dev.kiln.intel.isa.DataType.B;
import static dev.kiln.intel.isa.DataType.BF;
import static dev.kiln.intel.isa.DataType.D;
import static dev.kiln.intel.isa.DataType.F;
import static dev.kiln.intel.isa.DataType.HF;
import static dev.kiln.intel.isa.DataType.UB;
import static dev.kiln.intel.isa.DataType.UD;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Systolic;
import java.util.List;

/** Checks the restrictions of {@code dpas}. */
final class SystolicRules {
  private static final int ROW_BYTES = Systolic.DEPTH * Integer.BYTES;

  private SystolicRules() {}

  static void check(DecodedInstruction instruction) {
    instruction.require(
        instruction.execSize() == instruction.device().minSimdWidth(),
        "dpas must have one channel for each dword of a register");
    instruction.require(
        !instruction.isPredicated() && !instruction.has(InstructionControl.SATURATE),
        "dpas cannot have a predicate or saturate");
    checkRegisters(instruction, instruction.destination(), Systolic.DESTINATION);
    for (int index = instruction.source(0).isNull() ? 1 : 0;
        index < Systolic.DESTINATION;
        index++) {
      checkRegisters(instruction, instruction.source(index), index);
    }
    if (instruction.destination().isFloat()) {
      checkFloatTypes(instruction);
    } else {
      checkIntegerTypes(instruction);
    }
    if (instruction.has(InstructionControl.ATOMIC)) {
      List<DecodedInstruction> program = instruction.program().instructions();
      instruction.require(
          instruction.index() + 1 < program.size()
              && program.get(instruction.index() + 1).opcode() == Opcode.DPAS,
          "an atomic dpas must precede another dpas");
    }
  }

  private static void checkRegisters(
      DecodedInstruction instruction, DecodedOperand operand, int index) {
    instruction.require(operand.isGrf(), operand, "of dpas must be a general register");
    instruction.require(
        operand.offset() % (index == 2 ? ROW_BYTES : operand.registerBytes()) == 0,
        operand,
        index == 2 ? "of dpas must be aligned to 32 bytes" : "of dpas must start at a register");
    int end =
        operand.computeAddress(0)
            + Systolic.countOperandBytes(instruction.control(), index, operand.operand());
    instruction.require(
        end <= instruction.device().registerCount() * operand.registerBytes(),
        operand,
        "of dpas extends past the last register");
  }

  private static void checkFloatTypes(DecodedInstruction instruction) {
    DataType factorType = instruction.source(1).type();
    instruction.require(
        instruction.source(1).isOneOf(HF, BF) && instruction.source(2).isOneOf(factorType),
        "the factors of a float dpas must both be half floats or both be bfloats");
    DataType narrowType =
        instruction.device().has(DeviceFeature.NARROW_ACCUMULATORS) ? factorType : F;
    for (DecodedOperand sum : List.of(instruction.destination(), instruction.source(0))) {
      instruction.require(
          sum.isOneOf(F, narrowType),
          sum,
          "of dpas has a type that this device cannot accumulate the factors in");
    }
  }

  private static void checkIntegerTypes(DecodedInstruction instruction) {
    instruction.require(
        instruction.destination().isOneOf(D, UD)
            && instruction.source(0).isOneOf(D, UD)
            && instruction.source(1).isOneOf(B, UB)
            && instruction.source(2).isOneOf(B, UB),
        "an integer dpas must add products of bytes to dwords");
    instruction.require(
        instruction.destination().isOneOf(D)
            || instruction.sources().stream().allMatch(source -> source.isOneOf(UD, UB)),
        "an unsigned dpas must have unsigned sources");
  }
}
