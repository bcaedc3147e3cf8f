package dev.kiln.ir;

import java.math.BigDecimal;

/**
 * Encodes, decodes and correctly rounds IEEE 754 values of 16, 32 and 64 bits, represented as
 * doubles.
 */
public final class FloatEncoding {
  private static final int HALF_FRACTION_BITS = 10;
  private static final int HALF_MAX_EXPONENT = 15;
  private static final int BFLOAT_QUIET_BIT = 1 << 6;

  private FloatEncoding() {}

  /** Returns the exact value of {@code bits} as a float of {@code type}. */
  public static double decode(int type, long bits) {
    return switch (type) {
      case Type.B16 -> Float.float16ToFloat((short) bits);
      case Type.B32 -> Float.intBitsToFloat((int) bits);
      default -> Double.longBitsToDouble(bits);
    };
  }

  /** Returns the bits of the float of {@code type} nearest to {@code value}, with ties to even. */
  public static long encode(int type, double value) {
    return encode(type, value, false);
  }

  /**
   * Returns the bits of {@code value} after one rounding to {@code type}. Every NaN becomes the
   * positive quiet NaN.
   */
  public static long encode(int type, double value, boolean towardZero) {
    if (type == Type.B64) {
      return Double.doubleToLongBits(value);
    }
    float rounded = (float) roundToType(type, value, towardZero);
    if (type == Type.B32) {
      return Integer.toUnsignedLong(Float.floatToIntBits(rounded));
    }
    return Short.toUnsignedLong(Float.floatToFloat16(Float.isNaN(rounded) ? Float.NaN : rounded));
  }

  /** Returns the bfloat16 nearest to the 32-bit float {@code bits}. A NaN becomes quiet. */
  public static int roundToBfloat(int bits) {
    int upperHalf = bits >>> Short.SIZE;
    return Float.isNaN(Float.intBitsToFloat(bits))
        ? upperHalf | BFLOAT_QUIET_BIT
        : (bits + Short.MAX_VALUE + (upperHalf & 1)) >>> Short.SIZE;
  }

  /** Returns the bits of the bfloat16 nearest to {@code value}, with ties to even. */
  public static int encodeBfloat(double value) {
    int truncated = (int) encode(Type.B32, value, true);
    return roundToBfloat(Float.intBitsToFloat(truncated) == value ? truncated : truncated | 1);
  }

  /** Returns the number of stored significand bits of {@code type}. */
  public static int fractionBitCount(int type) {
    return switch (type) {
      case Type.B16 -> HALF_FRACTION_BITS;
      case Type.B32 -> Float.PRECISION - 1;
      default -> Double.PRECISION - 1;
    };
  }

  /** Returns the maximum exponent of a finite value of {@code type}, which is also the bias. */
  public static int maxExponent(int type) {
    return switch (type) {
      case Type.B16 -> HALF_MAX_EXPONENT;
      case Type.B32 -> Float.MAX_EXPONENT;
      default -> Double.MAX_EXPONENT;
    };
  }

  public static long getSignMask(int type) {
    return 1L << (Type.bitSize(type) - 1);
  }

  /** Returns a zero of the same sign if {@code bits} is denormal, otherwise {@code bits}. */
  public static long flushDenormal(int type, long bits) {
    long sign = bits & getSignMask(type);
    return (bits ^ sign) >>> fractionBitCount(type) == 0 ? sign : bits;
  }

  /** Returns {@code a * b + c} with one rounding. */
  static long multiplyAdd(int type, double a, double b, double c, boolean towardZero) {
    double nearest = Math.fma(a, b, c);
    if (type == Type.B64) {
      return encode(type, towardZero ? multiplyAddTowardZero(a, b, c, nearest) : nearest);
    }
    // The product of two narrow floats is exact, so Knuth's two-sum computes the error exactly.
    double product = a * b;
    double addend = nearest - product;
    double error = (product - (nearest - addend)) + (c - addend);
    return encode(
        type, Double.isFinite(nearest) ? roundToOdd(nearest, error) : nearest, towardZero);
  }

  /**
   * Converts an integer, given as a sign and an unsigned {@code magnitude}, to a float with one
   * rounding.
   */
  static long encodeInteger(int type, boolean negative, long magnitude, boolean towardZero) {
    int droppedBitCount =
        Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(magnitude) - Double.PRECISION);
    long significand = magnitude >>> droppedBitCount;
    long droppedBits = magnitude - (significand << droppedBitCount);
    if (type != Type.B64) {
      significand |= droppedBits == 0 ? 0 : 1;
    } else if (!towardZero && 2 * droppedBits + (significand & 1) > 1L << droppedBitCount) {
      significand++;
    }
    double value = Math.scalb((double) significand, droppedBitCount);
    return encode(type, negative ? -value : value, towardZero);
  }

  /** Returns {@code value * 2^exponent} with one rounding. */
  static long scaleByPowerOfTwo(int type, double value, int exponent, boolean towardZero) {
    // Beyond four times the maximum exponent, every result overflows or underflows to zero.
    int clampedExponent = Math.clamp(exponent, -4 * maxExponent(type), 4 * maxExponent(type));
    double nearest = Math.scalb(value, clampedExponent);
    boolean wasRoundedAway = Math.abs(Math.scalb(nearest, -clampedExponent)) > Math.abs(value);
    return encode(
        type, towardZero && wasRoundedAway ? stepTowardZero(nearest) : nearest, towardZero);
  }

  private static double roundToType(int type, double value, boolean towardZero) {
    if (!Double.isFinite(value) || (type == Type.B32 && !towardZero)) {
      return value;
    }
    int max = maxExponent(type);
    int ulpExponent = Math.max(Math.getExponent(value), 1 - max) - fractionBitCount(type);
    double ulpCount = Math.scalb(Math.abs(value), -ulpExponent);
    double rounded =
        Math.scalb(towardZero ? Math.floor(ulpCount) : Math.rint(ulpCount), ulpExponent);
    double maxFinite = Math.scalb(2 - Math.scalb(1.0, -fractionBitCount(type)), max);
    double overflow = towardZero ? maxFinite : Double.POSITIVE_INFINITY;
    return Math.copySign(rounded > maxFinite ? overflow : rounded, value);
  }

  /** Sets the last bit of an inexact double (round to odd), which avoids double-rounding errors. */
  private static double roundToOdd(double nearest, double error) {
    if (error == 0 || (Double.doubleToRawLongBits(nearest) & 1) != 0) {
      return nearest;
    }
    return error > 0 ? Math.nextUp(nearest) : Math.nextDown(nearest);
  }

  private static double multiplyAddTowardZero(double a, double b, double c, double nearest) {
    if (!Double.isFinite(a) || !Double.isFinite(b) || !Double.isFinite(c)) {
      return nearest;
    }
    BigDecimal exact = new BigDecimal(a).multiply(new BigDecimal(b)).add(new BigDecimal(c));
    boolean wasRoundedAway =
        Double.isInfinite(nearest) || new BigDecimal(nearest).abs().compareTo(exact.abs()) > 0;
    return wasRoundedAway ? stepTowardZero(nearest) : nearest;
  }

  private static double stepTowardZero(double value) {
    return Math.copySign(Math.nextDown(Math.abs(value)), value);
  }
}
