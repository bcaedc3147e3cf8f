package dev.kiln.tools.diff;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;

/**
 * The values of a metric in two runs.
 *
 * @param scale the earlier SIMD width divided by the later one for a count per thread, or else 1
 */
record Change(double before, double after, double scale) {
  Change(double before, double after) {
    this(before, after, 1);
  }

  /** Returns the later value for as many invocations as the earlier one covers. */
  double computeScaledAfter() {
    return after * scale;
  }

  /** Returns the factor per invocation, which is infinite for an increase from zero. */
  double computeRatio() {
    return before == computeScaledAfter() ? 1 : computeScaledAfter() / before;
  }

  String formatPercent() {
    return before == 0 && after != 0
        ? "from 0"
        : String.format(Locale.ROOT, "%+.2f%%", 100 * (computeRatio() - 1))
            + (scale == 1 || before == 0 ? "" : " per invocation");
  }

  /** Rounds {@code value} to at most {@code digitCount} decimal places, without trailing zeros. */
  static BigDecimal round(double value, int digitCount) {
    BigDecimal rounded =
        BigDecimal.valueOf(value).setScale(digitCount, RoundingMode.HALF_UP).stripTrailingZeros();
    return rounded.scale() < 0 ? rounded.setScale(0, RoundingMode.UNNECESSARY) : rounded;
  }

  static String formatValue(double value) {
    return round(value, 2).toPlainString();
  }

  @Override
  public String toString() {
    return formatValue(before) + " -> " + formatValue(after) + " (" + formatPercent() + ")";
  }
}
