package dev.kiln.tools.interpreter;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Type;

/**
 * The permitted difference between a correct implementation's value and the interpreter's, packed
 * in a long. A bound is exact, equal up to the encoding of a zero or NaN, an absolute
 * floating-point error, or unknown. A value that packs two floats has a bound for each half.
 */
public final class ErrorBound {
  public static final long EXACT = 0;

  /** The same floating-point value, except for the sign of a zero and the payload of a NaN. */
  public static final long SAME_NUMBER = 1;

  public static final long UNKNOWN = Integer.MAX_VALUE;

  // An error is stored as the high dword of its double, rounded up, so bounds are ordered as
  // integers.
  private static final long MIN_ERROR = 2;
  private static final long PAIR = Long.MIN_VALUE;

  private ErrorBound() {}

  static long ofError(double error) {
    if (error == 0) {
      return EXACT;
    }
    return error < 0x1p1000
        ? (Double.doubleToRawLongBits(error) >>> Integer.SIZE) + MIN_ERROR
        : UNKNOWN;
  }

  /** Returns the maximum absolute difference that {@code errorBound} permits between two floats. */
  public static double toAbsoluteError(long errorBound) {
    if (!isBounded(errorBound)) {
      return Double.POSITIVE_INFINITY;
    }
    return errorBound < MIN_ERROR ? 0 : Double.longBitsToDouble(errorBound << Integer.SIZE);
  }

  /** Returns whether {@code errorBound} describes a single float with a finite error. */
  static boolean isBounded(long errorBound) {
    return errorBound >= 0 && errorBound < UNKNOWN;
  }

  static long ofExactness(boolean isExact) {
    return isExact ? EXACT : UNKNOWN;
  }

  static long ofPair(long low, long high) {
    long first = isPair(low) ? UNKNOWN : low;
    long second = isPair(high) ? UNKNOWN : high;
    boolean isUniform = first == second && (first == EXACT || first == UNKNOWN);
    return isUniform ? first : PAIR | second << Integer.SIZE | first;
  }

  public static boolean isPair(long errorBound) {
    return errorBound < 0;
  }

  public static long getLowHalf(long errorBound) {
    return isPair(errorBound) ? errorBound & UNKNOWN : ofExactness(errorBound == EXACT);
  }

  public static long getHighHalf(long errorBound) {
    return isPair(errorBound)
        ? errorBound >>> Integer.SIZE & UNKNOWN
        : ofExactness(errorBound == EXACT);
  }

  /**
   * Returns a bound that covers {@code first} and {@code second}, for values with the same bits.
   */
  public static long computeUnion(long first, long second) {
    if (isPair(first) || isPair(second)) {
      return ofPair(
          Math.max(getLowHalf(first), getLowHalf(second)),
          Math.max(getHighHalf(first), getHighHalf(second)));
    }
    return Math.max(first, second);
  }

  /**
   * Returns whether a correct implementation may produce {@code actual} where the interpreter
   * produced {@code expected}.
   */
  public static boolean isWithinBound(int type, long expected, long errorBound, long actual) {
    if (expected == actual || errorBound == UNKNOWN) {
      return true;
    }
    if (isPair(errorBound)) {
      int half = Type.ofBits(Type.bitSize(type) / 2);
      long mask = Type.bitMask(half);
      int shift = Type.bitSize(half);
      return isWithinBound(half, expected & mask, getLowHalf(errorBound), actual & mask)
          && isWithinBound(half, expected >>> shift, getHighHalf(errorBound), actual >>> shift);
    }
    if (errorBound == EXACT) {
      return false;
    }
    double expectedValue = FloatEncoding.decode(type, expected);
    double actualValue = FloatEncoding.decode(type, actual);
    return Double.isNaN(expectedValue)
        ? Double.isNaN(actualValue)
        : Math.abs(expectedValue - actualValue) <= toAbsoluteError(errorBound);
  }

  /**
   * Returns whether {@code errorBound} is tight enough for a comparison to detect most incorrect
   * values.
   */
  public static boolean isComparable(int type, long bits, long errorBound) {
    if (isPair(errorBound)) {
      int half = Type.ofBits(Type.bitSize(type) / 2);
      return isComparable(half, bits & Type.bitMask(half), getLowHalf(errorBound));
    }
    return errorBound <= SAME_NUMBER
        || (errorBound != UNKNOWN
            && toAbsoluteError(errorBound)
                <= Math.max(Math.abs(FloatEncoding.decode(type, bits)), 0x1p-3) / 8);
  }
}
