package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.mask;
import static dev.kiln.intel.isa.EncodingPreconditions.require;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.Operand;

/** Encodes the bit fields of one operand. */
final class OperandEncoder {
  private final int registerShift;
  private final int registerCount;
  private final int subregisterShift;

  OperandEncoder(DeviceInfo device) {
    registerShift = device.registerShift();
    registerCount = device.registerCount();
    subregisterShift = EncodingLayout.of(device.encoding()).subregisterShift();
  }

  /** Returns the 14 bits that encode the register and subregister of {@code operand}. */
  int encodeRegister(long operand) {
    if (!Operand.isGrf(operand)) {
      return encodeNonGrfRegister(operand);
    }
    int offset = Operand.offset(operand);
    int number = Operand.number(operand) + (offset >> registerShift);
    require(
        number >= 0 && number < registerCount,
        "register number %d is out of range [0, %d)",
        number,
        registerCount);
    int subregister = (offset & ((1 << registerShift) - 1)) >> subregisterShift;
    return (int)
        (mask(EncodingFields.IS_GRF)
            | encodeDirect(number, subregister | Operand.macroAccumulator(operand)));
  }

  /**
   * Returns whether {@code operand} has an odd byte offset that the subregister field cannot
   * encode.
   */
  boolean hasOddByte(long operand) {
    return (Operand.offset(operand) & subregisterShift) != 0;
  }

  /** Returns the 24 bits that encode a register source of a unary or binary instruction. */
  int encodeSource(long operand) {
    boolean extra = subregisterShift == 0 ? Operand.hasAddressPerRow(operand) : hasOddByte(operand);
    return (int)
        (encodeField(EncodingFields.SOURCE_HORIZONTAL, Operand.horizontalCode(operand))
            | encodeField(EncodingFields.SOURCE_REGISTER, encodeRegister(operand))
            | encodeField(EncodingFields.SOURCE_INDIRECT, Operand.isIndirect(operand))
            | encodeField(EncodingFields.SOURCE_WIDTH, Operand.widthCode(operand))
            | encodeField(EncodingFields.SOURCE_VERTICAL, Operand.verticalCode(operand))
            | encodeField(EncodingFields.SOURCE_EXTRA, extra));
  }

  /**
   * Returns the 16 bits of a ternary source: its register and horizontal stride, or its immediate
   * value.
   */
  int encodeTernarySource(long operand, int horizontalCode) {
    if (Operand.isImmediate(operand)) {
      DataType type = Operand.type(operand);
      require(
          type.bytes() == Short.BYTES && !type.isPackedVector(),
          "a ternary immediate has type %s, but must have 16 bits",
          type);
      return Operand.immediateBits(operand);
    }
    return (int)
        (encodeField(EncodingFields.SOURCE_HORIZONTAL, encodeHorizontalStride(horizontalCode))
            | encodeField(EncodingFields.SOURCE_REGISTER, encodeTernaryRegister(operand)));
  }

  int encodeTernaryRegister(long operand) {
    require(!Operand.isIndirect(operand), "a ternary operand cannot be indirect");
    require(
        !hasOddByte(operand),
        "a ternary operand has byte offset %d, but the offset must be even",
        Operand.offset(operand));
    return encodeRegister(operand);
  }

  /** Returns the 2-bit vertical stride field of the ternary source {@code operand}. */
  static int encodeTernaryVerticalStride(long operand) {
    return switch (Operand.verticalStride(operand)) {
      case 0 -> 0;
      case 1 -> 1;
      case 4 -> 2;
      case 8 -> 3;
      default ->
          throw new InvalidInstructionException(
              "ternary vertical stride "
                  + Operand.verticalStride(operand)
                  + " is not 0, 1, 4 or 8");
    };
  }

  /** Returns the 2-bit horizontal stride field for the stride code {@code code}. */
  static int encodeHorizontalStride(int code) {
    require(
        code <= Operand.encodeStride(4),
        "horizontal stride %d exceeds the maximum of 4",
        Operand.decodeStride(code));
    return code;
  }

  static int encodeImmediate(long operand) {
    DataType type = Operand.type(operand);
    require(type.bytes() > 1, "an immediate cannot have the byte type %s", type);
    int bits = Operand.immediateBits(operand);
    return type.bytes() == Short.BYTES && !type.isPackedVector()
        ? Compaction.replicateWord(bits)
        : bits;
  }

  private int encodeNonGrfRegister(long operand) {
    int offset = Operand.offset(operand) >> subregisterShift;
    return (int)
        switch (Operand.file(operand)) {
          case NULL -> 0;
          case ARF -> {
            require(
                offset >> Bitfield.width(EncodingFields.SUBREGISTER) == 0,
                "subregister %d is out of range [0, %d)",
                offset,
                1 << Bitfield.width(EncodingFields.SUBREGISTER));
            yield encodeDirect(Operand.number(operand), offset);
          }
          case INDIRECT -> {
            int limit = 1 << (Bitfield.width(EncodingFields.ADDRESS_OFFSET) - 1);
            require(
                offset >= -limit && offset < limit,
                "indirect offset %1$d is out of range [-%2$d, %2$d)",
                offset,
                limit);
            yield encodeField(EncodingFields.ADDRESS_WORD, Operand.number(operand))
                | encodeField(EncodingFields.ADDRESS_OFFSET, offset);
          }
          default ->
              throw new InvalidInstructionException(
                  "expected a physical register, but the operand's file is "
                      + Operand.file(operand));
        };
  }

  private static long encodeDirect(int number, int subregister) {
    return encodeField(EncodingFields.NUMBER, number)
        | encodeField(EncodingFields.SUBREGISTER, subregister);
  }
}
