package dev.kiln.testing;

import java.util.random.RandomGenerator;

/** Random dwords among which the edge cases of both floats and integers are frequent. */
public final class EdgeValues {
  private static final int[] MAGNITUDES = {
    0,
    1,
    31,
    32,
    0x7f_ffff,
    0x80_0000,
    0x80_0001,
    0x3f00_0000,
    0x3f80_0000,
    0x4020_0000,
    0x7f7f_ffff,
    0x7f80_0000,
    0x7f80_0001,
    0x7fc0_0000,
    0x7fff_ffff
  };

  private EdgeValues() {}

  /** Returns an edge case with a probability of {@code 1 / rarity}, and else an ordinary float. */
  public static int nextDword(RandomGenerator random, int rarity) {
    if (random.nextInt(rarity) != 0) {
      return Float.floatToRawIntBits(
          random.nextBoolean() ? random.nextInt(-4, 5) : random.nextFloat(-8, 8));
    }
    return random.nextBoolean()
        ? random.nextInt()
        : MAGNITUDES[random.nextInt(MAGNITUDES.length)] | random.nextInt(2) << 31;
  }
}
