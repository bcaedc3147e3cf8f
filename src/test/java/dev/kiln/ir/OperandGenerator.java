package dev.kiln.ir;

import java.util.random.RandomGenerator;

/** Generates operands for tests: the integer and float edge values of a type, and random values. */
final class OperandGenerator {
  private static final double[] FLOAT_EDGE_VALUES = {
    0,
    1,
    0.5,
    1.5,
    2,
    2.5,
    3,
    4,
    0.1,
    255,
    65504,
    65520,
    0x1p-14,
    0x1p-24,
    0x1p-25,
    0x1p-126,
    0x1p-149,
    0x1p31,
    0x1p32,
    0x1p52,
    0x1p63,
    Double.POSITIVE_INFINITY,
    Double.NaN
  };

  private OperandGenerator() {}

  static long generateBits(RandomGenerator random, int type, boolean preferFloats) {
    boolean isFloat = type >= Type.B16 && random.nextInt(8) < (preferFloats ? 7 : 1);
    return (isFloat ? generateFloat(random, type) : generateInteger(random, type))
        & Type.bitMask(type);
  }

  /**
   * Returns a float with a magnitude between 1/4 and 4, for which reassociation causes only small
   * errors.
   */
  static long generateModerateFloat(RandomGenerator random, int type) {
    return FloatEncoding.encode(type, random.nextDouble(0.25, 4) * (random.nextBoolean() ? 1 : -1));
  }

  private static long generateInteger(RandomGenerator random, int type) {
    int bitSize = Type.bitSize(type);
    return switch (random.nextInt(8)) {
      case 0 -> random.nextInt(-3, 4);
      case 1 -> random.nextInt(bitSize + 2);
      case 2 -> Byte.SIZE * random.nextLong(4);
      case 3 -> (1L << random.nextInt(bitSize)) + random.nextInt(-1, 2);
      case 4 -> -(1L << random.nextInt(bitSize)) + random.nextInt(-1, 2);
      case 5 -> random.nextLong() >>> (Long.SIZE - 1 - random.nextInt(bitSize));
      case 6 -> random.nextLong() << random.nextInt(bitSize);
      default -> random.nextLong();
    };
  }

  private static long generateFloat(RandomGenerator random, int type) {
    int fractionBitCount = FloatEncoding.fractionBitCount(type);
    long magnitude =
        switch (random.nextInt(7)) {
          case 0, 1 ->
              FloatEncoding.encode(
                  type, FLOAT_EDGE_VALUES[random.nextInt(FLOAT_EDGE_VALUES.length)]);
          case 2 ->
              FloatEncoding.encode(
                      type, FLOAT_EDGE_VALUES[random.nextInt(FLOAT_EDGE_VALUES.length)])
                  + random.nextInt(-2, 3);
          case 3 -> random.nextLong() >>> (Long.SIZE - 1 - random.nextInt(fractionBitCount + 2));
          case 4 ->
              FloatEncoding.encode(type, Math.scalb(random.nextDouble(), random.nextInt(-30, 70)));
          case 5 -> generateModerateFloat(random, type) & -1L << random.nextInt(fractionBitCount);
          default -> random.nextLong();
        };
    return random.nextBoolean() ? magnitude : magnitude ^ FloatEncoding.getSignMask(type);
  }
}
