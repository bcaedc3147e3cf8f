package dev.kiln.tools.interpreter;

/** One lane's bits, zero-extended, and their {@link ErrorBound}. */
public record LaneValue(long bits, long errorBound) {
  static final LaneValue UNKNOWN = new LaneValue(0, ErrorBound.UNKNOWN);
  static final LaneValue ZERO = new LaneValue(0, ErrorBound.EXACT);

  static LaneValue of(int dword) {
    return of(dword, ErrorBound.EXACT);
  }

  static LaneValue of(int dword, long errorBound) {
    return new LaneValue(Integer.toUnsignedLong(dword), errorBound);
  }

  static LaneValue of(boolean value) {
    return of(value ? 1 : 0);
  }

  static LaneValue ofFloat(double number, double error) {
    return of(
        Float.floatToRawIntBits((float) number),
        Double.isFinite(number) ? ErrorBound.ofError(error) : ErrorBound.UNKNOWN);
  }

  boolean isExact() {
    return errorBound == ErrorBound.EXACT;
  }

  int asInt() {
    return (int) bits;
  }

  float asFloat() {
    return Float.intBitsToFloat(asInt());
  }

  double getAbsoluteError() {
    return Float.isFinite(asFloat())
        ? ErrorBound.toAbsoluteError(errorBound)
        : Double.POSITIVE_INFINITY;
  }

  /** Returns this value if {@code isDefined}, and otherwise the same bits marked as undefined. */
  LaneValue withDefinedness(boolean isDefined) {
    return isDefined ? this : new LaneValue(bits, ErrorBound.UNKNOWN);
  }
}
