package dev.kiln.tools.diff;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The content that each output format presents.
 *
 * @param maxListedCount the maximum length of each list of shaders
 * @param violations a message for each limit that is exceeded
 */
public record DiffReport(
    StatisticsDiff diff, int maxListedCount, List<String> violations, List<ListingDiff> listings) {
  /** A table whose first column is text. {@code omittedCount} more rows would follow. */
  record Table(List<String> header, List<List<String>> rows, int omittedCount) {}

  Table createTotalsTable() {
    return new Table(
        List.of("", "before", "after", "total", "affected", "helped", "hurt"),
        diff.metrics.stream().map(DiffReport::formatTotals).toList(),
        0);
  }

  private static List<String> formatTotals(MetricDiff column) {
    Change total = column.computeTotal();
    boolean isListed = column.metric.isDeterministic();
    return List.of(
        column.metric.columnName(),
        Change.formatValue(total.before()),
        Change.formatValue(total.after()),
        total.formatPercent(),
        isListed ? column.computeAffectedTotal().formatPercent() : "",
        isListed ? Integer.toString(column.helped.size()) : "",
        isListed ? Integer.toString(column.hurt.size()) : "");
  }

  /** Returns the metrics whose changes are listed by shader. */
  List<MetricDiff> listChangedMetrics() {
    return diff.metrics.stream()
        .filter(column -> column.metric.isDeterministic())
        .filter(column -> !column.helped.isEmpty() || !column.hurt.isEmpty())
        .toList();
  }

  /** Returns the metrics that summarize a change of width. */
  List<Metric> listWidthChangeMetrics() {
    return Stream.of(Metric.COST, Metric.INSTRUCTIONS, Metric.SPILLS)
        .filter(metric -> diff.findMetric(metric).isPresent())
        .toList();
  }

  Table createWidthChangeTable() {
    List<Metric> metrics = listWidthChangeMetrics();
    return createTable(
        prependCell("Width changed", metrics, Metric::columnName),
        diff.widthChanges,
        shader ->
            prependCell(
                shader.toString(),
                metrics,
                metric -> diff.computeChange(metric, shader).toString()));
  }

  Table createDeltaTable(String title, List<MetricDelta> deltas) {
    return createTable(
        List.of(title, "before", "after", "change"),
        deltas,
        delta ->
            List.of(
                delta.formatName(),
                Change.formatValue(delta.change().before()),
                Change.formatValue(delta.change().after()),
                delta.change().formatPercent()));
  }

  Table createShaderTable(String title, List<ShaderRows> shaders) {
    return createTable(List.of(title), shaders, shader -> List.of(shader.toString()));
  }

  private <T> Table createTable(
      List<String> header, List<T> items, Function<T, List<String>> formatRow) {
    List<List<String>> rows = items.stream().limit(maxListedCount).map(formatRow).toList();
    return new Table(header, rows, items.size() - rows.size());
  }

  private static List<String> prependCell(
      String first, List<Metric> metrics, Function<Metric, String> formatCell) {
    List<String> cells = new ArrayList<>(List.of(first));
    metrics.forEach(metric -> cells.add(formatCell.apply(metric)));
    return cells;
  }
}
