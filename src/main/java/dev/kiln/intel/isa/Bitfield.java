package dev.kiln.intel.isa;

/**
 * A bit range of a long, described by one constant int so that the JIT folds every access into a
 * shift and a mask. Positions above 63 wrap, so the fields of a 128-bit instruction keep the bit
 * numbers of the hardware manuals.
 */
public final class Bitfield {
  private Bitfield() {}

  /**
   * Returns the field from bit {@code high} down to bit {@code low}, which is at most 32 bits wide.
   */
  public static int ofBits(int high, int low) {
    return (high - low + 1) << 8 | low;
  }

  public static int ofBit(int position) {
    return ofBits(position, position);
  }

  public static int lowBit(int field) {
    return field & 0xff;
  }

  public static int width(int field) {
    return field >> 8;
  }

  public static long mask(int field) {
    return ((1L << (field >> 8)) - 1) << field;
  }

  public static int getField(long word, int field) {
    return (int) (word >>> field) & (int) ((1L << (field >> 8)) - 1);
  }

  public static boolean isSet(long word, int field) {
    return (word & mask(field)) != 0;
  }

  /** Returns {@code value} shifted to the position of {@code field} and truncated to its width. */
  public static long encodeField(int field, int value) {
    return ((long) value << field) & mask(field);
  }

  public static long encodeField(int field, boolean value) {
    return value ? mask(field) : 0;
  }

  public static long withField(long word, int field, int value) {
    return (word & ~mask(field)) | encodeField(field, value);
  }

  static long withField(long word, int field, boolean value) {
    return value ? word | mask(field) : word & ~mask(field);
  }
}
