package dev.kiln.sim;

/** Implements the rounding and denormal modes of {@code cr0.0}. Intermediate values are doubles. */
final class FloatControlState {
  private static final int ALTERNATE_MODE_BIT = 0;
  private static final int DOUBLE_DENORMALS_BIT = 6;
  private static final int SINGLE_DENORMALS_BIT = 7;
  private static final int HALF_DENORMALS_BIT = 10;
  private static final int ROUNDED_INTEGERS_BIT = 12;
  private static final int NEAREST = 0;
  private static final int UP = 1;
  private static final int DOWN = 2;

  private FloatControlState() {}

  static void requireSupportedMode(int cr0) {
    if (BitExtraction.isBitSet(cr0, ALTERNATE_MODE_BIT)
        || BitExtraction.isBitSet(cr0, ROUNDED_INTEGERS_BIT)) {
      throw SimulationException.ofUnsupported("the float mode 0x" + Integer.toHexString(cr0));
    }
  }

  static boolean roundsToNearest(int cr0) {
    return getRoundingMode(cr0) == NEAREST;
  }

  static boolean preservesSingleDenormals(int cr0) {
    return BitExtraction.isBitSet(cr0, SINGLE_DENORMALS_BIT);
  }

  static boolean roundsDown(int cr0) {
    return getRoundingMode(cr0) == DOWN;
  }

  static double decodeFloat(long bits, int size) {
    return switch (size) {
      case 2 -> Float.float16ToFloat((short) bits);
      case 4 -> Float.intBitsToFloat((int) bits);
      default -> Double.longBitsToDouble(bits);
    };
  }

  /**
   * Flushes a denormal to a zero of the same sign, unless {@code cr0} preserves denormals of {@code
   * size} bytes.
   */
  static long flushDenormal(int cr0, long bits, int size) {
    return switch (size) {
      case 2 ->
          flushDenormal(bits, 0x7c00, 0x8000, BitExtraction.isBitSet(cr0, HALF_DENORMALS_BIT));
      case 4 -> flushDenormal(bits, 0x7f80_0000, 1L << 31, preservesSingleDenormals(cr0));
      default ->
          flushDenormal(
              bits, 0x7ffL << 52, 1L << 63, BitExtraction.isBitSet(cr0, DOUBLE_DENORMALS_BIT));
    };
  }

  private static long flushDenormal(
      long bits, long exponent, long sign, boolean preservesDenormals) {
    return preservesDenormals || (bits & exponent) != 0 ? bits : bits & sign;
  }

  /**
   * Returns the bits of the float of {@code size} bytes that is nearest to {@code value},
   * regardless of the rounding mode.
   */
  static long roundToNearest(double value, int size) {
    return roundToSize(NEAREST, value, 0, size);
  }

  /**
   * Rounds a real number once to a float of {@code size} bytes.
   *
   * @param nearestDouble the double nearest to the real number
   * @param error has the sign of the real number minus {@code nearestDouble}
   */
  static long roundToSize(int cr0, double nearestDouble, double error, int size) {
    if (size == Float.BYTES && error == 0 && roundsToNearest(cr0)) {
      return Integer.toUnsignedLong(Float.floatToRawIntBits((float) nearestDouble));
    }
    boolean negative = Double.doubleToRawLongBits(nearestDouble) < 0;
    if (size == Double.BYTES) {
      return applyDirectedRounding(cr0, Double.doubleToRawLongBits(nearestDouble), negative, error);
    }
    // Rounding to odd keeps a sticky bit for inexact values, which prevents double-rounding errors.
    double wide =
        Double.longBitsToDouble(
            roundToOdd(Double.doubleToRawLongBits(nearestDouble), negative, error));
    float single = (float) wide;
    long bits = Integer.toUnsignedLong(Float.floatToRawIntBits(single));
    if (size == Short.BYTES) {
      float odd = Float.intBitsToFloat((int) roundToOdd(bits, negative, wide - single));
      bits = Short.toUnsignedLong(Float.floatToFloat16(odd));
    }
    return applyDirectedRounding(cr0, bits, negative, wide - decodeFloat(bits, size));
  }

  private static long roundToOdd(long bits, boolean negative, double error) {
    return (bits & 1) == 0 ? bits + getUlpStep(negative, error) : bits;
  }

  /**
   * Moves the nearest float {@code bits} by one ULP if the rounding mode of {@code cr0} rounds in
   * the other direction.
   */
  private static long applyDirectedRounding(int cr0, long bits, boolean negative, double error) {
    int rounding = getRoundingMode(cr0);
    if (rounding == NEAREST) {
      return bits;
    }
    int step = getUlpStep(negative, error);
    boolean awayFromZero = rounding == (negative ? DOWN : UP);
    return (step > 0) == awayFromZero ? bits + step : bits;
  }

  /**
   * Returns the increment of a float's bits that moves it toward the real number, or 0 for a NaN.
   */
  private static int getUlpStep(boolean negative, double error) {
    int direction = (int) Math.signum(error);
    return negative ? -direction : direction;
  }

  private static int getRoundingMode(int cr0) {
    return BitExtraction.extractUnsigned(cr0, 5, 4);
  }
}
