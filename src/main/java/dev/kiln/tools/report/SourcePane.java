package dev.kiln.tools.report;

import static dev.kiln.tools.report.KernelSummary.formatAmount;

import dev.kiln.Explanation;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Every source file of a {@link ShaderPage}, with the cycles of each line and of its calls. */
final class SourcePane {
  private final HtmlBuilder html;
  private final Explanation explanation;
  private final SourceFiles files;
  private final List<KernelSummary> summaries;

  /** The lines that have a cost in any kernel, by file. The module may lack their text. */
  private final Map<String, SortedSet<Integer>> costlyLines = new HashMap<>();

  /** For each kernel, the cost of its hottest line. */
  private final double[] maxCosts;

  SourcePane(
      HtmlBuilder html, Explanation explanation, SourceFiles files, List<KernelSummary> summaries) {
    this.html = html;
    this.explanation = explanation;
    this.files = files;
    this.summaries = summaries;
    maxCosts = summaries.stream().mapToDouble(SourcePane::findMaxCost).toArray();
    for (KernelSummary summary : summaries) {
      summary.profile.costsByLine().keySet().forEach(this::addCostlyLine);
      summary.profile.callCostsByLine().keySet().forEach(this::addCostlyLine);
    }
  }

  void writePane() {
    html.add("<section id=\"source\"><nav>");
    if (files.paths().isEmpty()) {
      html.add("<h2>Source</h2></nav><p>The module has no source lines; glslang -g adds them.</p>");
    } else {
      writeFileList();
      html.add("</nav><div class=\"columns\"><u>cycles</u><u>calls</u><s>line</s></div>");
      files.paths().forEach(this::writeFile);
    }
    html.add("</section>");
  }

  /** Lists the files by the cycles of the first kernel, most first. */
  private void writeFileList() {
    Map<String, Double> cycles = new HashMap<>();
    summaries
        .getFirst()
        .profile
        .costsByLine()
        .forEach((line, cost) -> cycles.merge(line.file(), cost.total(), Double::sum));
    double total = summaries.getFirst().countCycles();
    html.add("<select id=\"file\" aria-label=\"Source file\">");
    files.paths().stream()
        .sorted(Comparator.comparingDouble(path -> -cycles.getOrDefault(path, 0.0)))
        .forEach(path ->
            html.add(
                "<option value=\"{}\" data-name=\"{}\">{} ({}% of the cycles)</option>",
                files.getIndex(path),
                files.getShortName(path),
                files.getShortName(path),
                Math.round(100 * cycles.getOrDefault(path, 0.0) / total)));
    html.add(
        "</select><small>{} file{}</small>",
        files.paths().size(),
        files.paths().size() == 1 ? "" : "s");
  }

  private void writeFile(String path) {
    int lineCount = explanation.sources().getOrDefault(path, List.of()).size();
    html.add("<div class=\"listing\" data-file=\"{}\">", files.getIndex(path));
    if (lineCount == 0) {
      html.add("<p>The module lacks the text of {}; glslang -g adds it.</p>", path);
    }
    SortedSet<Integer> costly = costlyLines.getOrDefault(path, Collections.emptySortedSet());
    int[] lines =
        IntStream.concat(
                IntStream.rangeClosed(1, lineCount),
                costly.stream().mapToInt(Integer::intValue).filter(line -> line > lineCount))
            .toArray();
    html.addRows(
        lines.length,
        index -> writeLine(new SourceLine(path, lines[index]), costly.contains(lines[index])));
    html.add("</div>");
  }

  private void writeLine(SourceLine line, boolean hasCost) {
    html.append("<div data-line=\"{}\">", ShaderPage.formatKey(files, line));
    for (int index = 0; hasCost && index < summaries.size(); index++) {
      CycleProfile profile = summaries.get(index).profile;
      double own = profile.costsByLine().getOrDefault(line, Cost.ZERO).total();
      double calls = profile.callCostsByLine().getOrDefault(line, Cost.ZERO).total();
      html.append(
          "<span data-kernel=\"{}\"><u style=\"--heat:{}%\">{}</u><u>{}</u></span>",
          index,
          CodePane.computeHeat(own, maxCosts[index]),
          own == 0 ? "" : formatAmount(own),
          calls == 0 ? "" : formatAmount(calls));
    }
    html.add("<s>{}</s>{}</div>", line.line(), explanation.getSourceLine(line.file(), line.line()));
  }

  private void addCostlyLine(SourceLine line) {
    costlyLines.computeIfAbsent(line.file(), _ -> new TreeSet<>()).add(line.line());
  }

  private static double findMaxCost(KernelSummary summary) {
    return summary.profile.costsByLine().values().stream()
        .mapToDouble(Cost::total)
        .max()
        .orElseThrow();
  }
}
