package dev.kiln.sim;

import dev.kiln.intel.isa.DataType;

/** The bfloat16 format, which is the upper half of a 32-bit float. */
final class Bfloat {
  private Bfloat() {}

  /** Decodes a float of any {@code type}, including {@link DataType#BF}. */
  static double decodeFloat(long bits, DataType type) {
    return type == DataType.BF
        ? Float.intBitsToFloat((int) bits << Short.SIZE)
        : FloatControlState.decodeFloat(bits, type.bytes());
  }

  /** Returns the bits of the bfloat16 nearest to {@code value}, with ties to even. */
  static long round(float value) {
    int bits = Float.floatToIntBits(value);
    int truncated = bits >>> Short.SIZE;
    return 2 * (char) bits + (truncated & 1) > 1 << Short.SIZE ? truncated + 1 : truncated;
  }
}
