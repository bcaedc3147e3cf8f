package dev.kiln.sim;

/** Extracts bit fields, identified by their highest and lowest bit as in the hardware manuals. */
final class BitExtraction {
  private BitExtraction() {}

  static int extractUnsigned(int dword, int high, int low) {
    return dword << (31 - high) >>> (31 - high + low);
  }

  static int extractSigned(int dword, int high, int low) {
    return dword << (31 - high) >> (31 - high + low);
  }

  static boolean isBitSet(int dword, int index) {
    return (dword >>> index & 1) != 0;
  }

  /** Returns a mask with the low {@code count} bits set; {@code count} is at most 32. */
  static int createLowMask(int count) {
    return (int) ((1L << count) - 1);
  }

  static long zeroExtend(long value, int bytes) {
    return value & -1L >>> (Long.SIZE - Byte.SIZE * bytes);
  }

  static long signExtend(long value, int bytes) {
    int unusedBits = Long.SIZE - Byte.SIZE * bytes;
    return value << unusedBits >> unusedBits;
  }
}
