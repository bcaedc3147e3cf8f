package dev.kiln.tools.report;

import dev.kiln.Explanation;
import dev.kiln.Gpu;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * The page of {@code --emit html}: a summary, the source files and the code, linked by source line.
 *
 * <p>It is complete without its script, which only selects. An element with {@code data-kernel} is
 * shown for that kernel, and one with {@code data-line} stands for a line, as {@code FILE:LINE}
 * with the file's index.
 */
public final class ShaderPage {
  private final HtmlBuilder html;
  private final Explanation explanation;
  private final SourceFiles files;
  private final List<KernelSummary> summaries;

  private ShaderPage(String name, Gpu gpu, Explanation explanation) {
    html = new HtmlBuilder(name + " for " + gpu.shortName(), "shader.css");
    this.explanation = explanation;
    files = new SourceFiles(explanation);
    summaries =
        explanation.kernels().stream()
            .map(kernel -> new KernelSummary(gpu, explanation, files, kernel))
            .toList();
  }

  public static String renderHtml(String name, Gpu gpu, Explanation explanation) {
    return new ShaderPage(name, gpu, explanation).renderPage();
  }

  /** Returns the value of {@code data-line} for {@code line}; empty if the page cannot show it. */
  static String formatKey(SourceFiles files, SourceLine line) {
    int file = line.line() == 0 ? -1 : files.getIndex(line.file());
    return file < 0 ? "" : file + ":" + line.line();
  }

  private String renderPage() {
    writeHeader();
    html.add("<main>");
    for (int index = 0; index < summaries.size(); index++) {
      new SummaryPane(html, explanation, files, summaries.get(index)).writePane(index);
    }
    new SourcePane(html, explanation, files, summaries).writePane();
    new CodePane(html, explanation).writePane(summaries);
    html.add("</main><footer id=\"status\">Click a line, an instruction or a row of a table.");
    html.add(
        "</footer><data id=\"locations\" hidden value=\"{}\"></data>",
        explanation.locations().stream()
            .map(location ->
                formatKey(files, new SourceLine(location.file(), location.line()))
                    + "/"
                    + location.caller())
            .collect(Collectors.joining(" ")));
    html.addScript("shader.js");
    return html.finishPage();
  }

  private void writeHeader() {
    html.add(
        "<header><p class=\"subtitle\">{} shader {} on {}</p>",
        explanation.shader().entryPoint().stage().name().toLowerCase(Locale.ROOT).replace('_', ' '),
        explanation.shader().entryPoint().name(),
        summaries.getFirst().gpu.products());
    for (int index = 0; index < summaries.size(); index++) {
      html.add("<div data-kernel=\"{}\"><dl>", index);
      summaries
          .get(index)
          .listFigures()
          .forEach((name, value) -> html.add("<div><dt>{}</dt><dd>{}</dd></div>", name, value));
      html.add("</dl><p>");
      for (int other = 0; summaries.size() > 1 && other < summaries.size(); other++) {
        html.add(
            "<button data-show-kernel=\"{}\" aria-pressed=\"{}\">{}</button>",
            other,
            other == index,
            summaries.get(other).formatWidth());
      }
      html.add("{}</p></div>", summaries.get(index).explainWidth());
    }
    html.add("</header>");
  }
}
