package dev.kiln.intel.isa;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.isSet;
import static dev.kiln.intel.isa.Bitfield.mask;
import static dev.kiln.intel.isa.Bitfield.ofBit;
import static dev.kiln.intel.isa.Bitfield.ofBits;
import static dev.kiln.intel.isa.Bitfield.withField;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

/**
 * An instruction operand, packed into one {@code long}.
 *
 * <p>The same representation is used for sources and destinations. A linear stride is stored as the
 * region {@code <stride;1,0>}, and the emitter chooses its hardware encoding. A byte offset may
 * extend past the end of a virtual or physical register into the following registers.
 */
public final class Operand {
  private static final int FILE = ofBits(2, 0);
  private static final int TYPE = ofBits(6, 3);
  private static final int ABSOLUTE = ofBit(7);
  private static final int NEGATE = ofBit(8);
  // Strides use the hardware encoding: 0 for a zero stride, otherwise log2(stride) + 1.
  private static final int HORIZONTAL = ofBits(10, 9);
  private static final int WIDTH = ofBits(13, 11);
  private static final int VERTICAL = ofBits(16, 14);
  private static final int REGION = ofBits(16, 9);
  private static final int MACRO = ofBits(20, 17);
  private static final int OFFSET = ofBits(41, 26);
  private static final int NUMBER = ofBits(63, 42);
  private static final int VALUE = ofBits(63, 32);

  public static final int PER_ROW_ADDRESS_CODE = 7;

  public static final int MAX_VIRTUAL_NUMBER = (1 << 22) - 1;

  /** The absent operand, and the null register as {@code ud}. */
  public static final long NULL = ofNull(DataType.UD);

  private static final int EXEC_SIZE_CODE_COUNT = 6;

  /** The element count that a region spans, indexed by execution size code and then region. */
  private static final short[] SPAN_ELEMENTS = tabulateSpans();

  private Operand() {}

  private static short[] tabulateSpans() {
    int regionCount = 1 << Bitfield.width(REGION);
    short[] spans = new short[EXEC_SIZE_CODE_COUNT * regionCount];
    for (int index = 0; index < spans.length; index++) {
      // The type of this operand has one byte.
      long region = encodeField(REGION, index);
      spans[index] = (short) computeSpanBytes(region, 1 << (index / regionCount));
    }
    return spans;
  }

  /**
   * Returns the null register. Its {@code type} is significant as the destination of a comparison.
   */
  public static long ofNull(DataType type) {
    return ofRegister(RegisterFile.NULL, 0, 0, type);
  }

  /** Returns consecutive elements from the start of general register {@code number}. */
  public static long ofGrf(int number, DataType type) {
    return ofRegister(RegisterFile.GRF, number, 0, type);
  }

  public static long ofGrf(int number, int byteOffset, DataType type) {
    return ofRegister(RegisterFile.GRF, number, byteOffset, type);
  }

  /** Returns consecutive elements from the start of virtual register {@code number}. */
  public static long ofVirtual(int number, DataType type) {
    return ofRegister(RegisterFile.VIRTUAL, number, 0, type);
  }

  /** Returns consecutive elements of architecture register {@code number}; see {@link Arf}. */
  public static long ofArf(int number, int byteOffset, DataType type) {
    return ofRegister(RegisterFile.ARF, number, byteOffset, type);
  }

  public static long ofAccumulator(DataType type) {
    return ofArf(Arf.ACCUMULATOR, 0, type);
  }

  /** Returns the address register, starting at its 16-bit subregister {@code word}. */
  public static long ofAddress(int word, DataType type) {
    return ofArf(Arf.ADDRESS, word * Short.BYTES, type);
  }

  /**
   * Returns {@code flag} as a scalar. Flags are numbered by 16-bit subregister: 0 is f0.0, 1 is
   * f0.1, 2 is f1.0.
   */
  public static long ofFlag(int flag, DataType type) {
    return toScalar(ofArf(Arf.FLAG + flag / 2, flag % 2 * Short.BYTES, type));
  }

  /**
   * Returns consecutive elements at the address in {@code a0.addressWord} plus the signed {@code
   * byteOffset}.
   */
  public static long ofIndirect(int addressWord, int byteOffset, DataType type) {
    return ofRegister(RegisterFile.INDIRECT, addressWord, byteOffset, type);
  }

  /**
   * Returns a VxH indirect source, with one address per channel starting at {@code a0.addressWord}.
   */
  public static long ofGather(int addressWord, int byteOffset, DataType type) {
    return withField(ofIndirect(addressWord, byteOffset, type), VERTICAL, PER_ROW_ADDRESS_CODE);
  }

  /**
   * Returns an immediate. A 16-bit type uses the low half of {@code bits}; for 64 bits see {@link
   * MachineInstructionList#setImmediate64}.
   */
  public static long ofImmediate(DataType type, int bits) {
    boolean half = type.bytes() == Short.BYTES && !type.isPackedVector();
    return encodeField(FILE, RegisterFile.IMMEDIATE.ordinal())
        | encodeField(TYPE, type.ordinal())
        | encodeField(VALUE, half ? bits & 0xffff : bits);
  }

  public static long ofUd(int value) {
    return ofImmediate(DataType.UD, value);
  }

  public static long ofD(int value) {
    return ofImmediate(DataType.D, value);
  }

  public static long ofUw(int value) {
    return ofImmediate(DataType.UW, value);
  }

  public static long ofW(int value) {
    return ofImmediate(DataType.W, value);
  }

  public static long ofF(float value) {
    return ofImmediate(DataType.F, Float.floatToRawIntBits(value));
  }

  private static long ofRegister(RegisterFile file, int number, int byteOffset, DataType type) {
    return encodeField(FILE, file.ordinal())
        | encodeField(TYPE, type.ordinal())
        | encodeField(VERTICAL, 1)
        | encodeField(OFFSET, byteOffset)
        | encodeField(NUMBER, number);
  }

  public static RegisterFile file(long operand) {
    return RegisterFile.ofOrdinal(getField(operand, FILE));
  }

  public static boolean isNull(long operand) {
    return getField(operand, FILE) == RegisterFile.NULL.ordinal();
  }

  public static boolean isGrf(long operand) {
    return getField(operand, FILE) == RegisterFile.GRF.ordinal();
  }

  public static boolean isArf(long operand) {
    return getField(operand, FILE) == RegisterFile.ARF.ordinal();
  }

  /**
   * Returns whether {@code operand} is an architecture register of {@code kind}, a constant of
   * {@link Arf}.
   */
  public static boolean isArf(long operand, int kind) {
    return isArf(operand) && Arf.kind(number(operand)) == kind;
  }

  public static boolean isImmediate(long operand) {
    return getField(operand, FILE) == RegisterFile.IMMEDIATE.ordinal();
  }

  public static boolean isIndirect(long operand) {
    return getField(operand, FILE) == RegisterFile.INDIRECT.ordinal();
  }

  public static boolean isVirtual(long operand) {
    return getField(operand, FILE) == RegisterFile.VIRTUAL.ordinal();
  }

  /** Returns whether any of four operands is an architecture register or is indirect. */
  public static boolean isAnyArfOrIndirect(long destination, long a, long b, long c) {
    int files =
        1 << getField(destination, FILE)
            | 1 << getField(a, FILE)
            | 1 << getField(b, FILE)
            | 1 << getField(c, FILE);
    return (files & (1 << RegisterFile.ARF.ordinal() | 1 << RegisterFile.INDIRECT.ordinal())) != 0;
  }

  public static DataType type(long operand) {
    return DataType.ofOrdinal(getField(operand, TYPE));
  }

  public static boolean hasType(long operand, DataType type) {
    return getField(operand, TYPE) == type.ordinal();
  }

  /** Returns the register number, or the address subregister for an indirect operand. */
  public static int number(long operand) {
    return getField(operand, NUMBER);
  }

  /**
   * Returns the byte offset from the start of the register, or from the address of an indirect
   * operand.
   */
  public static int offset(long operand) {
    return (short) (operand >>> OFFSET);
  }

  /** Returns the bits of an immediate. A 16-bit immediate is zero-extended. */
  public static int immediateBits(long operand) {
    return getField(operand, VALUE);
  }

  public static boolean isNegated(long operand) {
    return isSet(operand, NEGATE);
  }

  public static boolean isAbsolute(long operand) {
    return isSet(operand, ABSOLUTE);
  }

  public static boolean hasModifier(long operand) {
    return isNegated(operand) || isAbsolute(operand);
  }

  /** Returns the distance between region rows, in elements. */
  public static int verticalStride(long operand) {
    return decodeStride(getField(operand, VERTICAL));
  }

  /** Returns the number of elements in a region row. */
  public static int width(long operand) {
    return 1 << getField(operand, WIDTH);
  }

  /** Returns the distance between channels within a region row, in elements. */
  public static int horizontalStride(long operand) {
    return decodeStride(getField(operand, HORIZONTAL));
  }

  /**
   * Returns whether each region row has its own address subregister (VxH) instead of a vertical
   * stride.
   */
  public static boolean hasAddressPerRow(long operand) {
    return getField(operand, VERTICAL) == PER_ROW_ADDRESS_CODE;
  }

  /**
   * Returns the distance between channels in elements, for a destination or another linear region.
   */
  public static int stride(long operand) {
    return decodeStride(linearStrideCode(operand));
  }

  /** Returns whether all channels are {@link #stride} elements apart. */
  public static boolean isLinear(long operand) {
    return !hasAddressPerRow(operand)
        && (width(operand) == 1
            || verticalStride(operand) == width(operand) * horizontalStride(operand));
  }

  /** Returns whether the channels are consecutive elements. */
  public static boolean isPacked(long operand) {
    return hasDefaultRegion(operand) || (stride(operand) == 1 && isLinear(operand));
  }

  /**
   * Returns whether the region is {@code <1;1,0>}, as it is in a newly created register operand.
   */
  public static boolean hasDefaultRegion(long operand) {
    return (operand & mask(REGION)) == encodeField(VERTICAL, 1);
  }

  /** Returns whether every channel reads the same element, which includes immediates. */
  public static boolean isScalar(long operand) {
    return (operand & (mask(VERTICAL) | mask(HORIZONTAL))) == 0;
  }

  /**
   * Returns the byte offset of the element of {@code channel} from the first element of {@code
   * operand}.
   */
  public static int computeChannelOffset(long operand, int channel) {
    int row = channel >> getField(operand, WIDTH);
    int column = channel & (width(operand) - 1);
    int elements = row * verticalStride(operand) + column * horizontalStride(operand);
    return elements << typeShift(operand);
  }

  /**
   * Returns the byte count from the first element of the direct {@code operand} to the end of its
   * last element.
   */
  public static int computeSpanBytes(long operand, int execSize) {
    return computeChannelOffset(operand, execSize - 1) + (1 << typeShift(operand));
  }

  /** As {@link #computeSpanBytes}, for the execution size of {@code control}. */
  public static int getAccessedBytes(long operand, long control) {
    int index =
        InstructionControl.execSizeCode(control) << Bitfield.width(REGION)
            | getField(operand, REGION);
    return SPAN_ELEMENTS[index] << typeShift(operand);
  }

  /**
   * Returns the macro accumulator of a {@code madm} or macro {@code math} operand, or 8 for none.
   */
  public static int macroAccumulator(long operand) {
    return getField(operand, MACRO);
  }

  /** Returns {@code operand} reinterpreted as {@code type}, with the same offset and region. */
  public static long withType(long operand, DataType type) {
    return withField(operand, TYPE, type.ordinal());
  }

  public static long withOffset(long operand, int byteOffset) {
    return withField(operand, OFFSET, byteOffset);
  }

  /**
   * Returns the byte address of a direct operand in a file of {@code 1 << registerShift}-byte
   * registers.
   */
  public static int computeByteAddress(long operand, int registerShift) {
    return (number(operand) << registerShift) + offset(operand);
  }

  /**
   * Returns {@code operand} advanced by {@code bytes}. An immediate or null operand is unchanged.
   */
  public static long addByteOffset(long operand, int bytes) {
    return isImmediate(operand) || isNull(operand)
        ? operand
        : withOffset(operand, offset(operand) + bytes);
  }

  /**
   * Returns {@code operand} advanced to the element of {@code channel}, for splitting a wide
   * instruction.
   */
  public static long advanceToChannel(long operand, int channel) {
    return addByteOffset(operand, computeChannelOffset(operand, channel));
  }

  public static long withNumber(long operand, int number) {
    return withField(operand, NUMBER, number);
  }

  public static long addToNumber(long operand, int amount) {
    return operand + ((long) amount << NUMBER);
  }

  /**
   * Returns the physical operand for a virtual {@code operand} that was allocated at {@code
   * byteOffset} in register {@code grfNumber}.
   */
  public static long toPhysical(long operand, int grfNumber, int byteOffset) {
    long unassigned = operand & ~(mask(FILE) | mask(NUMBER));
    return (unassigned | RegisterFile.GRF.ordinal() | (long) grfNumber << NUMBER)
        + ((long) byteOffset << OFFSET);
  }

  /**
   * Returns {@code operand} with channels {@code stride} elements apart: 0 or a power of two up to
   * 32.
   */
  public static long withStride(long operand, int stride) {
    return (operand & ~mask(REGION)) | encodeField(VERTICAL, encodeStride(stride));
  }

  public static long withRegion(long operand, int vertical, int width, int horizontal) {
    return (operand & ~mask(REGION))
        | encodeField(VERTICAL, encodeStride(vertical))
        | encodeField(WIDTH, Integer.numberOfTrailingZeros(width))
        | encodeField(HORIZONTAL, encodeStride(horizontal));
  }

  /** Returns a region that broadcasts the first element of {@code operand} to every channel. */
  public static long toScalar(long operand) {
    return operand & ~mask(REGION);
  }

  /** Returns a region that broadcasts the element of {@code channel} to every channel. */
  public static long selectElement(long operand, int channel) {
    return toScalar(advanceToChannel(operand, channel));
  }

  /**
   * Returns subelement {@code index}, of the narrower {@code partType}, of each element of the
   * linear register {@code operand}.
   */
  public static long selectSubelement(long operand, DataType partType, int index) {
    int stride = stride(operand) * type(operand).bytes() / partType.bytes();
    return addByteOffset(withStride(withType(operand, partType), stride), index * partType.bytes());
  }

  /** Toggles the negate modifier of a register operand. Immediates cannot have modifiers. */
  public static long negate(long operand) {
    return operand ^ mask(NEGATE);
  }

  /** Sets the absolute-value modifier of a register operand and clears its negate modifier. */
  public static long withAbsolute(long operand) {
    return (operand | mask(ABSOLUTE)) & ~mask(NEGATE);
  }

  public static long withModifiers(long operand, boolean negate, boolean absolute) {
    return withField(withField(operand, NEGATE, negate), ABSOLUTE, absolute);
  }

  public static long withMacroAccumulator(long operand, int accumulator) {
    return withField(operand, MACRO, accumulator);
  }

  /**
   * Returns the base-2 logarithm of the type size. Like {@link #typeEncoding}, it avoids enum field
   * loads on hot paths.
   */
  public static int typeShift(long operand) {
    return (int) (DataType.SHIFTS >>> getTypeNibbleShift(operand)) & 0xf;
  }

  public static int typeEncoding(long operand) {
    return (int) (DataType.ENCODINGS >>> getTypeNibbleShift(operand)) & 0xf;
  }

  /** Returns four times the ordinal of the type. */
  private static int getTypeNibbleShift(long operand) {
    return ((int) operand & (int) mask(TYPE)) >>> (Bitfield.lowBit(TYPE) - 2);
  }

  public static int verticalCode(long operand) {
    return getField(operand, VERTICAL);
  }

  public static int widthCode(long operand) {
    return getField(operand, WIDTH);
  }

  public static int horizontalCode(long operand) {
    return getField(operand, HORIZONTAL);
  }

  public static long withRegionCodes(long operand, int vertical, int width, int horizontal) {
    return toScalar(operand)
        | encodeField(VERTICAL, vertical)
        | encodeField(WIDTH, width)
        | encodeField(HORIZONTAL, horizontal);
  }

  public static int linearStrideCode(long operand) {
    return getField(operand, WIDTH) == 0
        ? getField(operand, VERTICAL)
        : getField(operand, HORIZONTAL);
  }

  public static int encodeStride(int stride) {
    return computeBitLength(stride);
  }

  public static int decodeStride(int code) {
    return (1 << code) >> 1;
  }
}
