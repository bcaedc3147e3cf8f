package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import java.util.List;

/** Checks the register region restrictions of arithmetic instructions. */
final class RegionRules {
  private static final int PACKED_VECTOR_ALIGNMENT = 16;
  private static final int XE_LP_TERNARY_ALIGNMENT = 8;

  private RegionRules() {}

  static void check(DecodedInstruction instruction) {
    checkChannels(instruction);
    for (DecodedOperand operand : instruction.getOperands()) {
      checkRegisterRange(instruction, operand);
    }
    checkDestination(instruction);
    for (DecodedOperand source : instruction.sources()) {
      if (source.isImmediate()) {
        checkPackedVector(instruction, source);
      } else if (!source.isNull() && !InstructionControl.isMacro(instruction.control())) {
        if (!instruction.isTernary()) {
          checkSourceRegion(instruction, source);
        }
        if (instruction.device().has(DeviceFeature.FLOAT_REGION_RESTRICTION)) {
          checkFloatPipeRegion(instruction, source);
        }
      }
    }
    if (instruction.isTernary() && instruction.execSize() > 1) {
      checkTernarySource2(instruction, instruction.source(2));
    }
    if (instruction.device().has(DeviceFeature.SUB_DWORD_REGION_RESTRICTION)) {
      for (int index = 0; index < Math.min(instruction.sources().size(), 2); index++) {
        checkSubDwordRegion(instruction, instruction.source(index), index);
      }
    }
  }

  private static void checkChannels(DecodedInstruction instruction) {
    long control = instruction.control();
    int offset = InstructionControl.channelOffset(control);
    instruction.require(
        offset % instruction.execSize() == 0,
        "the channel offset must be a multiple of the execution size");
    if (instruction.isPredicated() || InstructionControl.writesFlag(control)) {
      int lastBit =
          InstructionControl.flag(control) % 2 * Short.SIZE + offset + instruction.execSize();
      instruction.require(
          lastBit <= Integer.SIZE, "the channels' flag bits must be within one flag register");
    }
  }

  private static void checkRegisterRange(DecodedInstruction instruction, DecodedOperand operand) {
    if (operand.isGrf()) {
      instruction.require(
          operand.offset() % operand.bytes() == 0, operand, "must be aligned to its type");
      instruction.require(
          operand.computeLastRegister() - operand.number() < 2,
          operand,
          "must span at most two registers");
      instruction.require(
          operand.computeLastRegister() < instruction.device().registerCount(),
          operand,
          "must not extend past the register file");
    }
  }

  private static void checkDestination(DecodedInstruction instruction) {
    DecodedOperand destination = instruction.destination();
    instruction.require(
        destination.isNull() || destination.byteStride() != 0,
        destination,
        "must not have a stride of 0");
    if (instruction.isTernary()
        && !instruction.device().has(DeviceFeature.UNALIGNED_TERNARY_DESTINATION)) {
      instruction.require(
          destination.offset() % XE_LP_TERNARY_ALIGNMENT == 0,
          destination,
          "of a ternary instruction must be aligned to 8 bytes");
    }
    if (instruction.opcode() == Opcode.MATH
        && destination.isGrf()
        && destination.computeLastRegister() > destination.number()) {
      int half = instruction.execSize() / 2;
      boolean even =
          half > 0 && destination.computeRegister(half - 1) < destination.computeRegister(half);
      instruction.require(even, destination, "of math must be split evenly between its registers");
    }
  }

  private static void checkSourceRegion(DecodedInstruction instruction, DecodedOperand source) {
    long operand = source.operand();
    int width = Operand.width(operand);
    int horizontal = Operand.horizontalStride(operand);
    instruction.require(
        width <= instruction.execSize(), source, "must not be wider than the execution size");
    instruction.require(
        width > 1 || horizontal == 0, source, "of width 1 must have a horizontal stride of 0");
    if (Operand.hasAddressPerRow(operand)) {
      return;
    }
    if (width == instruction.execSize() && horizontal != 0) {
      instruction.require(
          Operand.isLinear(operand),
          source,
          "of one row must have a vertical stride of that row's length");
    }
    instruction.require(
        instruction.execSize() > 1 || source.isScalar(),
        source,
        "of a single channel must be scalar");
    instruction.require(
        !source.isScalar() || width == 1, source, "with no strides must have a width of 1");
    for (int first = 0; source.isGrf() && first + width <= instruction.execSize(); first += width) {
      instruction.require(
          source.computeRegister(first) == source.computeRegister(first + width - 1),
          source,
          "must not cross registers within a row");
    }
  }

  private static void checkTernarySource2(DecodedInstruction instruction, DecodedOperand source) {
    instruction.require(
        !source.isGrf() || source.isScalar() || source.hasSameLayout(instruction.destination()),
        source,
        "of a ternary instruction must be scalar or have the destination's layout");
  }

  private static void checkPackedVector(DecodedInstruction instruction, DecodedOperand source) {
    if (source.type().isPackedVector()) {
      DecodedOperand destination = instruction.destination();
      instruction.require(
          destination.offset() % PACKED_VECTOR_ALIGNMENT == 0,
          destination,
          "of a vector immediate must be aligned to 16 bytes");
      instruction.require(
          destination.byteStride() == source.bytes(),
          destination,
          "must have the stride of the vector immediate's elements");
    }
  }

  /**
   * Checks the restriction of Xe-HPG and later that the float and 64-bit pipes cannot move data
   * between channel positions.
   */
  private static void checkFloatPipeRegion(DecodedInstruction instruction, DecodedOperand source) {
    DecodedOperand destination = instruction.destination();
    if (Operand.hasAddressPerRow(source.operand())) {
      instruction.require(
          !source.isFloat() && source.bytes() < Long.BYTES,
          source,
          "with an address per row must be a narrow integer");
      instruction.require(
          source.bytes() > 1 || instruction.device().has(DeviceFeature.BYTE_GATHER),
          source,
          "with an address per row must not be bytes");
    }
    if (!destination.isFloat()
        && destination.bytes() < Long.BYTES
        && instruction.computeExecutionBytes() < Long.BYTES) {
      return;
    }
    if (!source.isScalar() && !source.isIndirect() && instruction.execSize() > 1) {
      instruction.require(
          source.hasSameLayout(destination),
          source,
          "of a float or 64-bit operation must be scalar or have the destination's stride and"
              + " offset");
    }
    for (DecodedOperand operand : List.of(source, destination)) {
      instruction.require(
          !Operand.isArf(operand.operand())
              || operand.isArf(Arf.ACCUMULATOR)
              || operand.isArf(Arf.SCALAR),
          operand,
          "of a float or 64-bit operation must not be an architecture register");
    }
  }

  /**
   * Checks the Xe2 restrictions on the source offset when 8-bit or 16-bit elements are packed to a
   * smaller stride.
   */
  private static void checkSubDwordRegion(
      DecodedInstruction instruction, DecodedOperand source, int index) {
    DecodedOperand destination = instruction.destination();
    boolean packs = destination.byteStride() < Integer.BYTES && source.bytes() < Integer.BYTES;
    if (!packs || !source.isGrf() || source.isScalar()) {
      return;
    }
    instruction.require(
        Operand.isLinear(source.operand()) || destination.offset() % Integer.BYTES == 0,
        destination,
        "must be aligned to 4 bytes when a narrow source is not linear");
    instruction.require(
        source.bytes() == 1 || destination.byteStride() > 1,
        destination,
        "must not be packed bytes when a source is words");
    boolean isStrided =
        source.byteStride() >= (destination.byteStride() == 1 ? Short.BYTES : Integer.BYTES);
    // A destination stride of 0 is reported by another rule.
    if (isStrided && destination.byteStride() != 0) {
      int ratio = source.byteStride() / destination.byteStride();
      int period = instruction.device().registerBytes() / ratio;
      int unit = source.bytes() == Short.BYTES ? destination.bytes() : 1;
      boolean offsetMatches =
          destination.offset() % period / unit == source.offset() / ratio / unit;
      boolean isSupported =
          Operand.isLinear(source.operand())
              && ratio <= (source.bytes() == 1 && index == 0 ? 4 : 2);
      instruction.require(
          isSupported && offsetMatches,
          source,
          "must start at the element that matches the packed destination's offset");
    }
  }
}
