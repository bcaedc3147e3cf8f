package dev.kiln.tools.diff;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Formats a {@link DiffReport} as GitHub Flavored Markdown, for a pull request or a CI summary. */
public final class MarkdownReport {
  /** The characters that start markup or end a table cell in the middle of a line. */
  private static final Pattern MARKUP = Pattern.compile("[\\\\`*_~\\[\\]<|&$]");

  private final StringBuilder text = new StringBuilder();

  private MarkdownReport() {}

  public static String formatReport(DiffReport report) {
    return new MarkdownReport().format(report);
  }

  private String format(DiffReport report) {
    StatisticsDiff diff = report.diff();
    report.violations().forEach(violation -> appendParagraph("**Failed:** ", violation));
    appendTable(report.createWidthChangeTable());
    appendTable(report.createTotalsTable());
    appendParagraph("", diff.formatSummary());
    for (MetricDiff column : report.listChangedMetrics()) {
      appendTable(report.createDeltaTable(column.metric.columnName() + " hurt", column.hurt));
      appendTable(report.createDeltaTable(column.metric.columnName() + " helped", column.helped));
    }
    appendTable(report.createShaderTable("Gained", diff.gained));
    appendTable(report.createShaderTable("Lost", diff.lost));
    for (ListingDiff listing : report.listings()) {
      appendParagraph("Listing of ", listing.title() + ":");
      // No line can end an indented code block early.
      text.append(listing.formatSideBySide().indent(4)).append('\n');
    }
    return text.toString();
  }

  private void appendParagraph(String markup, String content) {
    text.append(markup).append(escapeText(content)).append("\n\n");
  }

  private void appendTable(DiffReport.Table table) {
    if (!table.rows().isEmpty()) {
      appendRow(table.header());
      text.append("|---|").append("--:|".repeat(table.header().size() - 1)).append('\n');
      table.rows().forEach(this::appendRow);
      if (table.omittedCount() > 0) {
        appendRow(List.of("and " + table.omittedCount() + " more"));
      }
      text.append('\n');
    }
  }

  private void appendRow(List<String> cells) {
    text.append(
        cells.stream()
            .map(MarkdownReport::escapeText)
            .collect(Collectors.joining(" | ", "| ", " |\n")));
  }

  private static String escapeText(String content) {
    return MARKUP.matcher(TextReport.replaceControlCharacters(content)).replaceAll("\\\\$0");
  }
}
