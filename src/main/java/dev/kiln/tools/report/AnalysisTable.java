package dev.kiln.tools.report;

import static dev.kiln.tools.report.KernelSummary.formatAmount;

import dev.kiln.Explanation;
import dev.kiln.Gpu;
import dev.kiln.tools.report.Breakdown.Entry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The summary of one shader as text, with a column for each kernel of each target. */
public final class AnalysisTable {
  private static final int MAX_SOURCE_CHARACTERS = 60;

  /** A line of the table. A heading has no cells. */
  private record Row(String name, List<String> cells, String sourceText) {}

  private final List<KernelSummary> columns = new ArrayList<>();
  private final List<Row> rows = new ArrayList<>();

  private AnalysisTable(Map<Gpu, Explanation> explanations) {
    explanations.forEach((gpu, explanation) -> {
      SourceFiles files = new SourceFiles(explanation);
      explanation
          .kernels()
          .forEach(kernel -> columns.add(new KernelSummary(gpu, explanation, files, kernel)));
    });
  }

  /**
   * Formats the shader {@code name}, which has at least one entry in {@code explanations}.
   *
   * @param maxRowCount each table shows the rows that are among this many largest in any column
   */
  public static String formatTable(
      String name, Map<Gpu, Explanation> explanations, int maxRowCount) {
    AnalysisTable table = new AnalysisTable(explanations);
    table.addFigures();
    List<List<Breakdown>> breakdowns =
        table.columns.stream().map(KernelSummary::listBreakdowns).toList();
    for (int index = 0; index < breakdowns.getFirst().size(); index++) {
      int current = index;
      table.addBreakdown(breakdowns.stream().map(list -> list.get(current)).toList(), maxRowCount);
    }
    StringBuilder text = new StringBuilder(replaceControls(name)).append('\n');
    table.appendRows(text);
    text.append("\nSIMD width\n");
    for (KernelSummary column : table.columns) {
      text.append("  %s: %s\n".formatted(column.gpu.shortName(), column.explainWidth()));
    }
    return text.toString();
  }

  private void addFigures() {
    rows.add(new Row("", columns.stream().map(column -> column.gpu.shortName()).toList(), ""));
    rows.add(new Row("", columns.stream().map(KernelSummary::formatWidth).toList(), ""));
    List<Map<String, String>> figures = columns.stream().map(KernelSummary::listFigures).toList();
    for (String name : figures.getFirst().keySet()) {
      rows.add(new Row(name, figures.stream().map(column -> column.get(name)).toList(), ""));
    }
  }

  private void addBreakdown(List<Breakdown> tables, int maxRowCount) {
    Map<String, double[]> amountsByName = new LinkedHashMap<>();
    Map<String, String> textsByName = new LinkedHashMap<>();
    tables.stream()
        .flatMap(table -> table.entries().stream().limit(maxRowCount))
        .forEach(entry -> {
          amountsByName.put(entry.name(), new double[tables.size()]);
          textsByName.put(entry.name(), entry.sourceText());
        });
    if (amountsByName.isEmpty()) {
      return;
    }
    double[] remainders = new double[tables.size()];
    for (int column = 0; column < tables.size(); column++) {
      for (Entry entry : tables.get(column).entries()) {
        amountsByName.getOrDefault(entry.name(), remainders)[column] += entry.cost().total();
      }
    }
    Breakdown first = tables.getFirst();
    rows.add(new Row(first.kind().title + " (" + first.unit() + ")", List.of(), ""));
    amountsByName.entrySet().stream()
        .sorted(Comparator.comparingDouble(row -> -sumShares(row.getValue(), tables)))
        .forEach(row ->
            addAmounts(row.getKey(), row.getValue(), textsByName.getOrDefault(row.getKey(), "")));
    if (first.kind().isPartition && sumShares(remainders, tables) > 0) {
      addAmounts("others", remainders, "");
    }
  }

  private static double sumShares(double[] amounts, List<Breakdown> tables) {
    return IntStream.range(0, amounts.length)
        .mapToDouble(column -> amounts[column] / Math.max(1, tables.get(column).total()))
        .sum();
  }

  private void addAmounts(String name, double[] amounts, String sourceText) {
    List<String> cells = new ArrayList<>();
    for (double amount : amounts) {
      cells.add(amount == 0 ? "-" : formatAmount(amount));
    }
    rows.add(new Row("  " + replaceControls(name), cells, shortenText(sourceText)));
  }

  private void appendRows(StringBuilder text) {
    int nameWidth = rows.stream().mapToInt(row -> row.name.length()).max().orElseThrow();
    int cellWidth =
        rows.stream()
            .flatMap(row -> row.cells.stream())
            .mapToInt(String::length)
            .max()
            .orElseThrow();
    for (Row row : rows) {
      if (row.cells.isEmpty()) {
        text.append('\n').append(row.name).append('\n');
        continue;
      }
      text.append(row.name).repeat(' ', nameWidth - row.name.length());
      row.cells.forEach(cell -> text.repeat(' ', cellWidth + 2 - cell.length()).append(cell));
      text.append(row.sourceText.isEmpty() ? "" : "   " + row.sourceText).append('\n');
    }
  }

  private static String shortenText(String sourceText) {
    String text = replaceControls(sourceText);
    return text.codePointCount(0, text.length()) <= MAX_SOURCE_CHARACTERS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_SOURCE_CHARACTERS - 3)) + "...";
  }

  /** A control character in a source or a file name must not reach the terminal. */
  private static String replaceControls(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }
}
