package dev.kiln.intel.validate;

import static dev.kiln.intel.isa.DataType.DF;
import static dev.kiln.intel.isa.DataType.F;
import static dev.kiln.intel.isa.DataType.HF;
import static dev.kiln.intel.isa.DataType.Q;
import static dev.kiln.intel.isa.DataType.UQ;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import java.util.List;

/**
 * Checks the type combinations of arithmetic instructions and the layout of narrow destinations.
 */
final class TypeRules {
  private static final int MIXED_FLOAT_CHANNELS = 8;
  private static final int PACKED_HALF_ALIGNMENT = 16;

  private TypeRules() {}

  static void check(DecodedInstruction instruction) {
    DeviceInfo device = instruction.device();
    for (DecodedOperand operand : instruction.getOperands()) {
      instruction.require(
          device.has(DeviceFeature.INT64) || !operand.isOneOf(Q, UQ),
          operand,
          "is a 64-bit integer, which this device does not support");
      instruction.require(
          device.has(DeviceFeature.FLOAT64) || !operand.isOneOf(DF),
          operand,
          "is a 64-bit float, which this device does not support");
    }
    for (int index = 0; index < instruction.sources().size(); index++) {
      DecodedOperand source = instruction.source(index);
      instruction.require(
          !source.isNull() || instruction.opcode() == Opcode.MOVI, source, "must not be null");
      instruction.require(index == 0 || source.bytes() > 1, source, "must not be bytes");
      checkConversion(instruction, source);
    }
    if (BfloatRules.appliesTo(instruction)) {
      BfloatRules.check(instruction);
    } else if (!instruction.isTernary() && instruction.execSize() > 1) {
      if (mixesFloats(instruction)) {
        checkMixedPrecision(instruction);
      } else {
        checkNarrowDestination(instruction);
      }
    }
  }

  private static void checkConversion(DecodedInstruction instruction, DecodedOperand source) {
    DecodedOperand destination = instruction.destination();
    boolean isUnsupported =
        (isByteOrHalf(source) && destination.bytes() == Long.BYTES)
            || (isByteOrHalf(destination) && source.bytes() == Long.BYTES);
    instruction.require(
        !isUnsupported,
        "there is no direct conversion between a 64-bit type and a byte or half-float type");
    boolean halfAndInteger =
        source.isFloat() != destination.isFloat()
            && (source.isOneOf(HF) || destination.isOneOf(HF));
    if (halfAndInteger && instruction.execSize() > 1) {
      instruction.require(
          destination.byteStride() == Integer.BYTES && destination.offset() % Integer.BYTES == 0,
          destination,
          "of a conversion between half float and integer must have a stride and an alignment of 4"
              + " bytes");
    }
  }

  private static boolean isByteOrHalf(DecodedOperand operand) {
    return operand.bytes() == 1 || operand.isOneOf(HF);
  }

  private static boolean mixesFloats(DecodedInstruction instruction) {
    List<DecodedOperand> operands = instruction.getOperands();
    return operands.stream().anyMatch(operand -> operand.isOneOf(F))
        && operands.stream().anyMatch(operand -> operand.isOneOf(HF));
  }

  private static void checkMixedPrecision(DecodedInstruction instruction) {
    DecodedOperand destination = instruction.destination();
    boolean wide = instruction.execSize() > MIXED_FLOAT_CHANNELS;
    for (DecodedOperand source : instruction.sources()) {
      instruction.require(
          !source.isIndirect(), source, "of mixed-precision arithmetic must be direct");
      if (instruction.opcode() == Opcode.MATH && source.isOneOf(HF)) {
        instruction.require(
            source.byteStride() > Short.BYTES,
            source,
            "of mixed-precision math must not be packed");
      }
    }
    if (destination.isOneOf(F) && !instruction.device().has(DeviceFeature.WIDE_MIXED_FLOAT)) {
      instruction.require(
          !wide || instruction.opcode() == Opcode.MOV,
          "mixed-precision arithmetic supports at most 8 channels");
    } else if (destination.isOneOf(HF) && destination.byteStride() != Integer.BYTES) {
      boolean packed =
          destination.byteStride() == Short.BYTES
              && destination.offset() % PACKED_HALF_ALIGNMENT == 0;
      instruction.require(
          packed && !wide,
          destination,
          "of a conversion to half float must have a stride of 2, or be 8 aligned packed channels");
    }
  }

  private static void checkNarrowDestination(DecodedInstruction instruction) {
    DecodedOperand destination = instruction.destination();
    int executionBytes = instruction.computeExecutionBytes();
    if (executionBytes <= destination.bytes() || copiesBytes(instruction)) {
      return;
    }
    instruction.require(
        destination.byteStride() == executionBytes,
        destination,
        "must have the stride of the execution type");
    int maxMisalignment = destination.bytes() == 1 ? 1 : 0;
    instruction.require(
        destination.isIndirect() || destination.offset() % executionBytes <= maxMisalignment,
        destination,
        "must be aligned to the execution type");
  }

  private static boolean copiesBytes(DecodedInstruction instruction) {
    DecodedOperand source = instruction.source(0);
    return instruction.opcode() == Opcode.MOV
        && source.bytes() == 1
        && !source.hasModifier()
        && !instruction.has(InstructionControl.SATURATE);
  }
}
