package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.isSet;
import static dev.kiln.intel.isa.EncodingPreconditions.require;

import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.Operand;

/** Decodes the bit fields of one operand. */
final class OperandDecoder {
  private static final int[] TERNARY_VERTICAL_STRIDES = {0, 1, 4, 8};
  private static final int MAX_REGION_WIDTH = 16;

  private final EncodingLayout layout;

  OperandDecoder(EncodingLayout layout) {
    this.layout = layout;
  }

  /**
   * Decodes a direct operand from its 14 {@code bits}. If {@code macro} is true, the subregister
   * field is a macro accumulator.
   */
  long decodeDirect(int bits, DataType type, boolean macro) {
    int number = getField(bits, EncodingFields.NUMBER);
    int subregister = getField(bits, EncodingFields.SUBREGISTER);
    int offset = subregister << layout.subregisterShift();
    if (!isSet(bits, EncodingFields.IS_GRF)) {
      return number == 0 ? Operand.ofNull(type) : Operand.ofArf(number, offset, type);
    }
    return macro
        ? Operand.withMacroAccumulator(Operand.ofGrf(number, type), subregister)
        : Operand.ofGrf(number, offset, type);
  }

  long decodeRegister(int bits, DataType type, boolean indirect, boolean extra, boolean macro) {
    long operand = indirect ? decodeIndirect(bits, type) : decodeDirect(bits, type, macro);
    return extra && layout.hasOddByteBits() ? Operand.addByteOffset(operand, 1) : operand;
  }

  /** Decodes a register source of a unary or binary instruction from its 24 {@code bits}. */
  long decodeSource(int bits, DataType type, boolean macro) {
    boolean indirect = isSet(bits, EncodingFields.SOURCE_INDIRECT);
    boolean extra = isSet(bits, EncodingFields.SOURCE_EXTRA);
    int vertical = getField(bits, EncodingFields.SOURCE_VERTICAL);
    int width = getField(bits, EncodingFields.SOURCE_WIDTH);
    boolean perRow = vertical == Operand.PER_ROW_ADDRESS_CODE;
    require(
        layout.hasOddByteBits() || extra == perRow,
        "vertical stride encoding 0x%x is reserved",
        extra ? vertical + 8 : vertical);
    require(indirect || !perRow, "a direct source cannot have a VxH region");
    require(
        1 << width <= MAX_REGION_WIDTH,
        "region width %d exceeds the maximum of %d",
        1 << width,
        MAX_REGION_WIDTH);
    long operand =
        decodeRegister(
            getField(bits, EncodingFields.SOURCE_REGISTER), type, indirect, extra, macro);
    return Operand.withRegionCodes(
        operand, vertical, width, getField(bits, EncodingFields.SOURCE_HORIZONTAL));
  }

  /** Decodes the register and horizontal stride of a ternary source from its 16 {@code bits}. */
  long decodeTernarySource(int bits, DataType type, boolean macro) {
    long operand = decodeDirect(getField(bits, EncodingFields.SOURCE_REGISTER), type, macro);
    return Operand.withStride(
        operand, Operand.decodeStride(getField(bits, EncodingFields.SOURCE_HORIZONTAL)));
  }

  /**
   * Returns the ternary {@code source} with the vertical stride in {@code verticalBits} and the
   * width that both strides imply.
   */
  static long withTernaryRegion(long source, int verticalBits, int execSize) {
    int vertical = TERNARY_VERTICAL_STRIDES[verticalBits];
    int horizontal = Operand.stride(source);
    int width;
    if (horizontal == 0) {
      width = Math.max(vertical, 1);
    } else {
      width = vertical == 0 ? execSize : Math.max(vertical / horizontal, 1);
    }
    return Operand.withRegion(source, vertical, width, horizontal);
  }

  private long decodeIndirect(int bits, DataType type) {
    int unused = Integer.SIZE - Bitfield.width(EncodingFields.ADDRESS_OFFSET);
    int offset = getField(bits, EncodingFields.ADDRESS_OFFSET) << unused >> unused;
    return Operand.ofIndirect(
        getField(bits, EncodingFields.ADDRESS_WORD), offset << layout.subregisterShift(), type);
  }
}
