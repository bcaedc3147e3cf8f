package dev.kiln.intel.isa;

/** The type of an operand's elements. */
public enum DataType {
  UB(1, 0b0000),
  UW(2, 0b0001),
  UD(4, 0b0010),
  UQ(8, 0b0011),
  B(1, 0b0100),
  W(2, 0b0101),
  D(4, 0b0110),
  Q(8, 0b0111),
  HF(2, 0b1001),
  F(4, 0b1010),
  DF(8, 0b1011),
  /** A bfloat16: the upper half of an {@link #F}. */
  BF(2, 0b1101),
  /** An immediate of eight unsigned 4-bit integers, which execute as {@link #UW}. */
  UV(2, 0b0000),
  /** An immediate of eight signed 4-bit integers, which execute as {@link #W}. */
  V(2, 0b0100),
  /** An immediate of four 8-bit floats, which execute as {@link #F}. */
  VF(4, 0b1000);

  private static final DataType[] ALL = values();
  private static final int SIGNED_BIT = 0b0100;
  private static final int FLOAT_BIT = 0b1000;

  /**
   * The {@link #encoding} and the base-2 logarithm of the size of each type, one nibble per
   * ordinal.
   */
  static final long ENCODINGS;

  static final long SHIFTS;

  static {
    long encodings = 0;
    long shifts = 0;
    for (DataType type : ALL) {
      encodings |= (long) type.encoding << (4 * type.ordinal());
      shifts |= (long) Integer.numberOfTrailingZeros(type.bytes) << (4 * type.ordinal());
    }
    ENCODINGS = encodings;
    SHIFTS = shifts;
  }

  private final int bytes;
  private final int encoding;

  DataType(int bytes, int encoding) {
    this.bytes = bytes;
    this.encoding = encoding;
  }

  static DataType ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  /** Returns the register operand type with the 4-bit {@code encoding}. */
  public static DataType of(int encoding) {
    return switch (encoding) {
      case 0b1001 -> HF;
      case 0b1010 -> F;
      case 0b1011 -> DF;
      case 0b1101 -> BF;
      default -> {
        EncodingPreconditions.require(encoding < FLOAT_BIT, "unknown data type 0x%x", encoding);
        yield ALL[encoding];
      }
    };
  }

  /**
   * Returns the immediate type with the 4-bit {@code encoding}. The byte encodings denote packed
   * vectors.
   */
  public static DataType ofImmediate(int encoding) {
    return switch (encoding) {
      case 0b0000 -> UV;
      case 0b0100 -> V;
      case 0b1000 -> VF;
      default -> of(encoding);
    };
  }

  public static DataType ofUnsigned(int bytes) {
    return ALL[UB.ordinal() + Integer.numberOfTrailingZeros(bytes)];
  }

  public static DataType ofSigned(int bytes) {
    return ALL[B.ordinal() + Integer.numberOfTrailingZeros(bytes)];
  }

  public static DataType ofFloat(int bytes) {
    return switch (bytes) {
      case 2 -> HF;
      case 4 -> F;
      case 8 -> DF;
      default -> throw new IllegalArgumentException("no float type has " + bytes + " bytes");
    };
  }

  public int encoding() {
    return encoding;
  }

  /** Returns the size of one element in bytes. */
  public int bytes() {
    return bytes;
  }

  public boolean isFloat() {
    return (encoding & FLOAT_BIT) != 0;
  }

  public boolean isSignedInteger() {
    return (encoding & (FLOAT_BIT | SIGNED_BIT)) == SIGNED_BIT;
  }

  public boolean isPackedVector() {
    return compareTo(UV) >= 0;
  }
}
