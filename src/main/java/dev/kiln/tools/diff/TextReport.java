package dev.kiln.tools.diff;

import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Formats a {@link DiffReport} for a terminal, with the totals last. */
public final class TextReport {
  private static final String TOTALS_FORMAT = "%-13s %12s %12s %9s %9s %7s %7s";

  private static final Pattern CONTROL_CHARACTER = Pattern.compile("\\p{Cc}");

  private final DiffReport report;
  private final StringBuilder text = new StringBuilder();

  private TextReport(DiffReport report) {
    this.report = report;
  }

  public static String formatReport(DiffReport report) {
    return new TextReport(report).format();
  }

  private String format() {
    StatisticsDiff diff = report.diff();
    appendList("WIDTH CHANGED", diff.widthChanges, this::formatWidthChange);
    for (MetricDiff column : report.listChangedMetrics()) {
      appendList(column.metric.columnName() + " helped", column.helped, MetricDelta::toString);
      appendList(column.metric.columnName() + " HURT", column.hurt, MetricDelta::toString);
    }
    appendList("GAINED", diff.gained, ShaderRows::toString);
    appendList("LOST", diff.lost, ShaderRows::toString);
    for (ListingDiff listing : report.listings()) {
      appendLine(listing.title() + ":");
      text.append(listing.formatSideBySide()).append('\n');
    }
    DiffReport.Table totals = report.createTotalsTable();
    appendLine(TOTALS_FORMAT.formatted(totals.header().toArray()));
    totals
        .rows()
        .forEach(row -> appendLine(TOTALS_FORMAT.formatted(row.toArray()).stripTrailing()));
    appendLine(diff.formatSummary());
    return text.toString();
  }

  private String formatWidthChange(ShaderPair shader) {
    return report.listWidthChangeMetrics().stream()
        .map(metric -> metric.columnName() + " " + report.diff().computeChange(metric, shader))
        .collect(Collectors.joining(", ", shader + ": ", ""));
  }

  private <T> void appendList(String title, List<T> items, Function<T, String> formatItem) {
    int maxCount = report.maxListedCount();
    if (!items.isEmpty() && maxCount > 0) {
      appendLine(title + ":");
      items.stream().limit(maxCount).forEach(item -> appendLine("  " + formatItem.apply(item)));
      if (items.size() > maxCount) {
        appendLine("  and " + (items.size() - maxCount) + " more");
      }
      appendLine("");
    }
  }

  private void appendLine(String line) {
    text.append(replaceControlCharacters(line)).append('\n');
  }

  /** Keeps a shader's name from breaking a line or controlling the terminal. */
  static String replaceControlCharacters(String line) {
    return CONTROL_CHARACTER.matcher(line).replaceAll("?");
  }
}
