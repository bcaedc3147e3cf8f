package dev.kiln.tools.diff;

import dev.kiln.tools.report.HtmlBuilder;
import java.util.List;
import java.util.stream.Stream;

/** Renders a {@link DiffReport} as an HTML page, with a plot for each metric that changed. */
public final class ComparisonPage {
  private static final int LEFT = 56;
  private static final int WIDTH = 480;
  private static final int MIDDLE = 110;
  private static final int HALF_HEIGHT = 100;

  /** A plot has at most this many improvements, and as many regressions. */
  private static final int MAX_PLOTTED_COUNT = 2000;

  private final HtmlBuilder html = new HtmlBuilder("Kiln: before and after");

  private ComparisonPage() {}

  public static String renderHtml(DiffReport report) {
    return new ComparisonPage().renderPage(report);
  }

  private String renderPage(DiffReport report) {
    report.violations().forEach(violation -> html.add("<p><b>Failed:</b> {}</p>", violation));
    html.add("<p>{}</p>", report.diff().formatSummary());
    writeTable(report.createWidthChangeTable());
    writeTable(report.createTotalsTable());
    for (MetricDiff column : report.listChangedMetrics()) {
      html.add("<h2>{}</h2><div class=\"side-by-side\">", column.metric.columnName());
      writeScatterPlot(column);
      html.add("<div>");
      writeTable(report.createDeltaTable("Hurt most", column.hurt));
      writeTable(report.createDeltaTable("Helped most", column.helped));
      html.add("</div></div>");
    }
    writeList("Gained", report.diff().gained);
    writeList("Lost", report.diff().lost);
    for (ListingDiff listing : report.listings()) {
      html.add(
          "<details><summary>Listing of {}</summary><pre>{}</pre></details>",
          listing.title(),
          listing.formatSideBySide());
    }
    return html.finishPage();
  }

  /** Plots the ratio of each changed kernel against its original value, on logarithmic axes. */
  private void writeScatterPlot(MetricDiff column) {
    List<MetricDelta> changed =
        Stream.of(column.helped, column.hurt)
            .flatMap(deltas -> deltas.stream().limit(MAX_PLOTTED_COUNT))
            .toList();
    int helpedCount = Math.min(column.helped.size(), MAX_PLOTTED_COUNT);
    double decades =
        Math.max(
            1,
            Math.ceil(
                changed.stream().mapToDouble(ComparisonPage::computeLogSize).max().orElseThrow()));
    double range =
        changed.stream()
            .mapToDouble(kernel -> Math.abs(computeLogRatio(kernel)))
            .reduce(Double.MIN_NORMAL, Math::max);
    html.add(
        "<svg width=\"560\" height=\"250\" role=\"img\" aria-label=\"Change in {} by kernel\">",
        column.metric.columnName());
    for (int side = -1; side <= 1; side++) {
      int y = MIDDLE - side * HALF_HEIGHT;
      html.add("<path class=\"axis\" d=\"M{} {}h{}\"/>", LEFT, y, WIDTH);
      html.add(
          "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}%</text>",
          LEFT - 6, y + 4, 100 * Math.expm1(side * range));
    }
    for (int decade = 0; decade <= decades; decade++) {
      html.add(
          "<text x=\"{}\" y=\"228\" text-anchor=\"middle\">{}</text>",
          LEFT + WIDTH * decade / decades,
          Math.round(Math.pow(10, decade)));
    }
    html.add(
        "<text x=\"{}\" y=\"245\" text-anchor=\"middle\">{} before</text>",
        LEFT + WIDTH / 2,
        column.metric.columnName());
    for (int index = 0; index < changed.size(); index++) {
      MetricDelta kernel = changed.get(index);
      html.add(
          "<circle class=\"{}\" cx=\"{}\" cy=\"{}\" r=\"3\"><title>{}</title></circle>",
          index < helpedCount ? "helped" : "hurt",
          LEFT + WIDTH * computeLogSize(kernel) / decades,
          MIDDLE - HALF_HEIGHT * computeLogRatio(kernel) / range,
          kernel);
    }
    html.add("</svg>");
  }

  private static double computeLogSize(MetricDelta kernel) {
    return Math.log10(Math.max(kernel.change().before(), 1));
  }

  /** A value of zero is plotted as 0.5. */
  private static double computeLogRatio(MetricDelta kernel) {
    double before = kernel.change().before();
    double after = kernel.change().computeScaledAfter();
    return Math.log((after == 0 ? 0.5 : after) / (before == 0 ? 0.5 : before));
  }

  private void writeTable(DiffReport.Table table) {
    if (!table.rows().isEmpty()) {
      html.add("<table>");
      html.addRow("th", table.header());
      table.rows().forEach(row -> html.addRow("td", row));
      if (table.omittedCount() > 0) {
        html.addRow("td", List.of("and " + table.omittedCount() + " more"));
      }
      html.add("</table>");
    }
  }

  private void writeList(String title, List<?> kernels) {
    if (!kernels.isEmpty()) {
      html.add("<details><summary>{}: {}</summary><ul>", title, kernels.size());
      kernels.forEach(kernel -> html.add("<li>{}</li>", kernel));
      html.add("</ul></details>");
    }
  }
}
