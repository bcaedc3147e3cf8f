package dev.kiln.intel.isa;

/**
 * The elements of a {@link DataType#VF} immediate: floats with a sign, 3 exponent bits with a bias
 * of 3, and 4 fraction bits. There are no denormals, but an element with no other bit than the sign
 * is zero.
 */
public final class VectorFloat {
  /** The number of elements in an immediate. */
  public static final int COUNT = 4;

  private static final int SIGN = 0x80;
  private static final int SIGN_SHIFT = 24;
  private static final int DROPPED_BITS = 19;

  /** The bits of 0.125, whose exponent and fraction fields would be zero. */
  private static final int BASE = 124 << 23;

  private VectorFloat() {}

  /** Returns whether an element can represent the 32-bit float {@code bits}. */
  public static boolean isExact(int bits) {
    return decode(encode(bits)) == bits;
  }

  /** Returns the element for the 32-bit float {@code bits}, which should be {@link #isExact}. */
  public static int encode(int bits) {
    int magnitude = Math.max(0, (bits & Integer.MAX_VALUE) - BASE) >> DROPPED_BITS;
    return (bits >>> SIGN_SHIFT & SIGN) | (magnitude & (SIGN - 1));
  }

  /** Returns the bits of the 32-bit float that the low 8 bits of {@code element} represent. */
  public static int decode(int element) {
    int magnitude = element & (SIGN - 1);
    return (element & SIGN) << SIGN_SHIFT
        | (magnitude == 0 ? 0 : BASE + (magnitude << DROPPED_BITS));
  }
}
