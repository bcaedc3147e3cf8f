package dev.kiln.sim;

/**
 * Reads and writes unsigned little-endian values of 1, 2, 4 or 8 bytes in an array of dwords.
 * Before the optimizing JIT runs, this is several times as fast as a view of a byte array.
 */
final class DwordArrays {
  private DwordArrays() {}

  static long get(int[] dwords, int byteOffset, int size) {
    int index = byteOffset >> 2;
    int firstByte = byteOffset & 3;
    if (firstByte + size <= Integer.BYTES) {
      return (dwords[index] >>> (firstByte << 3)) & ((1L << (size << 3)) - 1);
    }
    int half = size >> 1;
    return get(dwords, byteOffset, half) | get(dwords, byteOffset + half, half) << (half << 3);
  }

  static void set(int[] dwords, int byteOffset, int size, long value) {
    int index = byteOffset >> 2;
    int firstByte = byteOffset & 3;
    if (firstByte + size <= Integer.BYTES) {
      int mask = (int) ((1L << (size << 3)) - 1) << (firstByte << 3);
      dwords[index] = (dwords[index] & ~mask) | ((int) value << (firstByte << 3) & mask);
      return;
    }
    int half = size >> 1;
    set(dwords, byteOffset, half, value);
    set(dwords, byteOffset + half, half, value >>> (half << 3));
  }
}
