package dev.kiln.tools.diff;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A value of {@code --fail-on}: the largest regression that a comparison accepts. */
public final class RegressionLimit {
  private static final String LOST = "lost";
  private static final Pattern SYNTAX =
      Pattern.compile("(?<each>shader:)?(?<column>\\w+)=\\+?(?<amount>\\d*\\.?\\d+)(?<percent>%)?");

  /** Sums of costs are rounded, which must not turn a regression at the limit into a failure. */
  private static final double RELATIVE_TOLERANCE = 1e-12;

  private final String text;
  private final boolean isPerShader;
  private final double amount;
  private final boolean isPercent;

  /** Null for the number of lost shaders. */
  private final @Nullable Metric metric;

  /**
   * Parses {@code [shader:]COLUMN=AMOUNT[%]}.
   *
   * @throws IllegalArgumentException if {@code text} has another form or an unknown column
   */
  public RegressionLimit(String text) {
    this.text = text;
    Matcher parts = SYNTAX.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw createError("expected [shader:]COLUMN=AMOUNT[%], such as cycles=2% or shader:spills=0");
    }
    isPerShader = parts.group("each") != null;
    amount = Double.parseDouble(parts.group("amount"));
    isPercent = parts.group("percent") != null;
    metric = Metric.ofColumnName(parts.group("column")).orElse(null);
    if (metric == null && !parts.group("column").equals(LOST)) {
      throw createError(
          "expected lost or one of the columns "
              + Arrays.stream(Metric.values()).map(Metric::columnName).toList());
    }
    if (metric == null && (isPerShader || isPercent)) {
      throw createError("lost takes a number of shaders, such as lost=0");
    }
  }

  /**
   * Describes how {@code diff} exceeds this limit, if it does.
   *
   * @throws IllegalArgumentException if a run lacks the column
   */
  public Optional<String> findViolation(StatisticsDiff diff) {
    return describeExcess(diff).map(excess -> text + " is exceeded: " + excess);
  }

  private Optional<String> describeExcess(StatisticsDiff diff) {
    if (metric == null) {
      return diff.lost.size() > amount ? Optional.of(describeFirst(diff.lost)) : Optional.empty();
    }
    MetricDiff column =
        diff.findMetric(metric).orElseThrow(() -> createError("a run does not have that column"));
    if (!isPerShader) {
      Change total = column.computeTotal();
      return isExceededBy(column.metric, total)
          ? Optional.of("in total, " + total)
          : Optional.empty();
    }
    List<MetricDelta> excessive =
        column.hurt.stream().filter(delta -> isExceededBy(column.metric, delta.change())).toList();
    return excessive.isEmpty() ? Optional.empty() : Optional.of(describeFirst(excessive));
  }

  private boolean isExceededBy(Metric column, Change change) {
    double increase = change.computeScaledAfter() - change.before();
    double allowed = isPercent ? change.before() * amount / 100 : amount;
    return (column.isHigherBetter() ? -increase : increase)
        > allowed + RELATIVE_TOLERANCE * change.before();
  }

  private static String describeFirst(List<?> items) {
    return TextReport.replaceControlCharacters(items.getFirst().toString())
        + (items.size() == 1 ? "" : ", and " + (items.size() - 1) + " more");
  }

  private IllegalArgumentException createError(String message) {
    return new IllegalArgumentException("--fail-on " + text + ": " + message);
  }
}
