package dev.kiln.tools.bench;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Formats the results of a benchmark as text, with the summary on the last line. */
public final class BenchmarkTable {
  private static final String ROW_FORMAT = "%-24s %10s %7s %7s";
  private static final String COMPARISON_FORMAT = " %10s %8s%s";

  private final BenchmarkResult result;
  private final @Nullable Baseline baseline;
  private final StringBuilder text = new StringBuilder();

  private BenchmarkTable(BenchmarkResult result, @Nullable Baseline baseline) {
    this.result = result;
    this.baseline = baseline;
  }

  public static String formatResults(BenchmarkResult result, @Nullable Baseline baseline) {
    return new BenchmarkTable(result, baseline).format();
  }

  private String format() {
    text.append(ROW_FORMAT.formatted("pass", "ms", "share", "spread"));
    text.append(baseline == null ? "" : COMPARISON_FORMAT.formatted("baseline", "change", ""));
    text.append('\n');
    Set<String> passes = new LinkedHashSet<>(result.passes);
    passes.addAll(baseline == null ? List.of() : baseline.listPasses());
    double passSum =
        passes.stream().mapToDouble(pass -> result.total.summarizePass(pass).median()).sum();
    for (String pass : passes) {
      Sample sample = result.total.summarizePass(pass);
      String share = formatNumber("%.1f%%", 100 * sample.median() / passSum);
      appendRow(pass, sample, share, baseline == null ? null : baseline.findPass(pass));
    }
    appendRow(
        "whole compile",
        result.total.summarizeTotal(),
        "",
        baseline == null ? null : baseline.getTotal());
    for (SetResult set : result.sets) {
      if (!set.name().isEmpty()) {
        text.append("set=").append(set.name()).append(' ');
        appendSummary(set, baseline == null ? null : baseline.findSet(set.name()));
      }
    }
    appendSummary(result.total, baseline == null ? null : baseline.getTotal());
    return text.toString();
  }

  private void appendRow(String name, Sample sample, String share, @Nullable Sample saved) {
    text.append(
        ROW_FORMAT.formatted(
            name, formatMillis(sample), share, formatNumber("%.1f%%", sample.spreadPercent())));
    if (saved != null && saved.median() > 0) {
      double change = computeChangePercent(saved, sample);
      boolean isWithinSpread =
          Math.abs(change) <= Math.max(sample.spreadPercent(), saved.spreadPercent());
      text.append(
          COMPARISON_FORMAT.formatted(
              formatMillis(saved), formatNumber("%+.1f%%", change), isWithinSpread ? " ~" : ""));
    } else if (baseline != null) {
      text.append(COMPARISON_FORMAT.formatted("", "new", ""));
    }
    text.append('\n');
  }

  private void appendSummary(SetResult set, @Nullable Sample saved) {
    text.append(
        set.computeMetrics().entrySet().stream()
            .map(metric -> metric.getKey() + "=" + metric.getValue())
            .collect(Collectors.joining(" ")));
    if (saved != null && saved.median() > 0) {
      text.append(
          formatNumber(" change_percent=%+.1f", computeChangePercent(saved, set.summarizeTotal())));
    }
    text.append('\n');
  }

  private static double computeChangePercent(Sample before, Sample after) {
    return 100 * (after.median() / before.median() - 1);
  }

  private static String formatMillis(Sample sample) {
    return formatNumber("%.3f", 1e3 * sample.median());
  }

  private static String formatNumber(String format, double value) {
    return String.format(Locale.ROOT, format, value);
  }
}
