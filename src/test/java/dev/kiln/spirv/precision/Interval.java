package dev.kiln.spirv.precision;

import java.util.function.DoubleUnaryOperator;

/** The closed range of results that an operation may return. */
record Interval(double low, double high) {
  /** An undefined result, which may also be NaN. */
  static final Interval UNDEFINED =
      new Interval(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);

  static Interval of(double value) {
    return of(value, value);
  }

  /** Returns the interval between two bounds in either order, or UNDEFINED if one is NaN. */
  static Interval of(double first, double second) {
    return Double.isNaN(first) || Double.isNaN(second)
        ? UNDEFINED
        : new Interval(Math.min(first, second), Math.max(first, second));
  }

  boolean isFinite() {
    return Double.isFinite(low) && Double.isFinite(high);
  }

  boolean isUndefined() {
    return equals(UNDEFINED);
  }

  boolean contains(double value) {
    return (low <= value && value <= high) || isUndefined();
  }

  double minMagnitude() {
    return contains(0) ? 0 : Math.min(Math.abs(low), Math.abs(high));
  }

  double maxMagnitude() {
    return Math.max(Math.abs(low), Math.abs(high));
  }

  Interval negate() {
    return new Interval(-high, -low);
  }

  Interval union(Interval other) {
    return new Interval(Math.min(low, other.low), Math.max(high, other.high));
  }

  /** Applies a monotonic function. The result is undefined if this interval has overflowed. */
  Interval map(DoubleUnaryOperator function) {
    return isFinite() ? of(function.applyAsDouble(low), function.applyAsDouble(high)) : UNDEFINED;
  }
}
