package dev.kiln.sim;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Deterministic pseudorandom data for values that the hardware leaves undefined. */
final class PoisonPattern {
  private static final byte[] BYTES = new byte[1 << 16];
  private static final int[] DWORDS = new int[BYTES.length / Integer.BYTES];

  static {
    new SplittableRandom(1).nextBytes(BYTES);
    ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(DWORDS);
  }

  private PoisonPattern() {}

  static byte[] createBytes(int length) {
    byte[] bytes = new byte[length];
    for (int byteOffset = 0; byteOffset < length; byteOffset += BYTES.length) {
      System.arraycopy(BYTES, 0, bytes, byteOffset, Math.min(BYTES.length, length - byteOffset));
    }
    return bytes;
  }

  /** Returns the start of the pattern; {@code count} is at most 16,384. */
  static int[] createDwords(int count) {
    return Arrays.copyOf(DWORDS, count);
  }

  static long createValue(long seed) {
    return (seed + 1) * 0x9e3779b97f4a7c15L;
  }
}
