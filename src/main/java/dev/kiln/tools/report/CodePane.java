package dev.kiln.tools.report;

import static dev.kiln.tools.report.KernelSummary.formatAmount;

import dev.kiln.Explanation;
import dev.kiln.Explanation.Row;
import dev.kiln.KernelReport.Instruction;
import java.util.List;
import java.util.stream.IntStream;

/** The assembly of each kernel of a {@link ShaderPage}, with its cycles, and the IR. */
record CodePane(HtmlBuilder html, Explanation explanation) {
  /** The listing's columns are too wide for a pane, so only this many characters keep theirs. */
  private static final int ALIGNED_LENGTH = 19;

  /** Returns the opacity in percent of the highlight for {@code cost}. */
  static long computeHeat(double cost, double maxCost) {
    return Math.round(70 * Math.sqrt(cost / maxCost));
  }

  void writePane(List<KernelSummary> summaries) {
    html.add(
        "<section id=\"code\"><nav><button data-show-view=\"assembly\""
            + " aria-pressed=\"true\">Assembly</button><button data-show-view=\"ir\""
            + " aria-pressed=\"false\">IR</button><button id=\"next\" title=\"Scroll to the next"
            + " highlighted rows (n)\">Next</button></nav><div class=\"columns\""
            + " data-view=\"assembly\"><u>cycles</u><u>stall</u></div>");
    for (int index = 0; index < summaries.size(); index++) {
      html.add("<div class=\"listing\" data-view=\"assembly\" data-kernel=\"{}\">", index);
      writeAssembly(summaries.get(index));
      html.add("</div>");
    }
    List<Row> ir = explanation.ir();
    html.add("<div class=\"listing\" data-view=\"ir\" hidden>");
    html.addRows(
        ir.size(),
        index ->
            html.add(
                "<div data-location=\"{}\">{}</div>",
                ir.get(index).location(),
                ir.get(index).text()));
    html.add("</div></section>");
  }

  private void writeAssembly(KernelSummary summary) {
    int count = summary.kernel.instructions().size();
    double maxCost =
        IntStream.range(0, count)
            .mapToDouble(index -> summary.profile.getInstructionCost(index).total())
            .max()
            .orElseThrow();
    html.addRows(count, index -> writeInstruction(summary, index, maxCost));
  }

  private void writeInstruction(KernelSummary summary, int index, double maxCost) {
    Instruction instruction = summary.kernel.instructions().get(index);
    if (!instruction.label().isEmpty()) {
      html.add("<div class=\"label\">{}</div>", instruction.label());
    }
    html.append("<div data-location=\"{}\" data-index=\"{}\"", instruction.location(), index);
    if (instruction.stallCycles() > 0) {
      html.append(
          " data-stall=\"{}\" data-producer=\"{}\"",
          summary.profile.describeStall(instruction),
          instruction.producer());
    }
    double cost = summary.profile.getInstructionCost(index).total();
    html.append(
        "><span><u style=\"--heat:{}%\">{}</u><u>{}</u></span>",
        computeHeat(cost, maxCost),
        formatAmount(cost),
        instruction.stallCycles() == 0 ? "" : formatAmount((double) instruction.stallCycles()));
    String text = shortenPadding(instruction.text());
    if (instruction.message().isEmpty()) {
      html.add("{}</div>", text);
    } else {
      // A send's operands say little, so its description comes first.
      int operands = text.indexOf(')', text.indexOf("send")) + 1;
      html.add(
          "{} <mark class=\"{}\">{}</mark> {}</div>",
          text.substring(0, operands),
          KernelSummary.isScratchAccess(instruction) ? "excess" : "message",
          instruction.message(),
          text.substring(operands).strip());
    }
  }

  private static String shortenPadding(String line) {
    StringBuilder text = new StringBuilder(line.length());
    for (int index = 0; index < line.length(); index++) {
      if (index < ALIGNED_LENGTH || line.charAt(index) != ' ' || !line.startsWith("   ", index)) {
        text.append(line.charAt(index));
      }
    }
    return text.toString();
  }
}
