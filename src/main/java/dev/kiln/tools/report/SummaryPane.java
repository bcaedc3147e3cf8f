package dev.kiln.tools.report;

import static dev.kiln.tools.report.KernelSummary.formatAmount;
import static dev.kiln.tools.report.ShaderPage.formatKey;

import dev.kiln.Explanation;
import dev.kiln.KernelReport.Demand;
import dev.kiln.tools.report.Breakdown.Entry;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** The tables and the pressure plot of one kernel, in a {@link ShaderPage}. */
record SummaryPane(
    HtmlBuilder html, Explanation explanation, SourceFiles files, KernelSummary summary) {
  private static final int VISIBLE_ROW_COUNT = 6;
  private static final int MAX_ROW_COUNT = 100;
  private static final int MAX_BAR_COUNT = 200;

  void writePane(int kernelIndex) {
    html.add("<aside data-kernel=\"{}\">", kernelIndex);
    html.add(
        "<p class=\"legend\"><span><i class=\"execution\"></i>execution</span>"
            + "<span><i class=\"arithmetic\"></i>arithmetic latency</span>"
            + "<span><i class=\"message\"></i>message latency</span></p>");
    for (Breakdown table : summary.listBreakdowns()) {
      if (!table.entries().isEmpty()) {
        writeTable(table);
      }
    }
    html.add("</aside>");
  }

  private void writeTable(Breakdown table) {
    html.add(
        "<section data-table=\"{}\"><h2>{} <small>{}{} {}</small></h2>",
        table.kind(),
        table.kind().title,
        table.kind().isPartition ? "" : "of ",
        formatAmount(table.total()),
        table.unit());
    if (table.kind() == Breakdown.Kind.LIVE_VALUES) {
      writePressurePlot();
    }
    List<Entry> entries = table.entries();
    int visibleEnd = Math.min(entries.size(), VISIBLE_ROW_COUNT);
    entries.subList(0, visibleEnd).forEach(entry -> writeRow(table, entry));
    if (visibleEnd < entries.size()) {
      int listedEnd = Math.min(entries.size(), MAX_ROW_COUNT);
      html.add("<details><summary>");
      writeRemainder(table, visibleEnd);
      html.add("</summary>");
      entries.subList(visibleEnd, listedEnd).forEach(entry -> writeRow(table, entry));
      if (listedEnd < entries.size()) {
        writeRemainder(table, listedEnd);
      }
      html.add("</details>");
    }
    html.add("</section>");
  }

  private void writeRemainder(Breakdown table, int start) {
    List<Entry> rest = table.entries().subList(start, table.entries().size());
    Cost cost = table.kind().isPartition ? Breakdown.sumCosts(rest) : Cost.ZERO;
    writeRow(table, new Entry(rest.size() + " more", SourceLine.UNKNOWN, "", cost));
  }

  private void writeRow(Breakdown table, Entry entry) {
    Cost cost = entry.cost();
    // The largest entry has a full bar, and so has a remainder that exceeds it.
    double scale = 100 / Math.max(cost.total(), table.entries().getFirst().cost().total());
    html.add(
        "<div class=\"entry\" data-line=\"{}\" title=\"{}\"><b>{}</b>",
        formatKey(files, entry.line()),
        (entry.name() + "\n" + entry.sourceText()).strip(),
        entry.name());
    if (cost.total() > 0) {
      html.add(
          "<output>{}</output><small>{}%</small><code>{}</code><span class=\"bar\">"
              + "<i class=\"{}\" style=\"width:{}%\"></i>"
              + "<i class=\"arithmetic\" style=\"width:{}%\"></i>"
              + "<i class=\"message\" style=\"width:{}%\"></i></span>",
          formatAmount(cost.total()),
          Math.round(100 * cost.total() / table.total()),
          entry.sourceText(),
          table.unit().equals("cycles") ? "execution" : "count",
          scale * cost.execution(),
          scale * cost.arithmeticLatency(),
          scale * cost.messageLatency());
    }
    html.add("</div>");
  }

  /** In a long shader each bar is the peak of several instructions. */
  private void writePressurePlot() {
    List<Demand> samples = summary.kernel.pressure();
    Demand peak = summary.findPeak();
    int registerCount = summary.kernel.metadata().execution().registers();
    int height = Math.max(peak.registers(), registerCount);
    int barCount = Math.min(samples.size(), MAX_BAR_COUNT);
    html.add(
        "<svg viewBox=\"0 0 {} {}\" preserveAspectRatio=\"none\" role=\"img\""
            + " aria-label=\"Live registers at each instruction\">",
        barCount,
        height);
    for (int bar = 0; bar < barCount; bar++) {
      Demand sample =
          Collections.max(
              samples.subList(
                  (int) ((long) bar * samples.size() / barCount),
                  (int) ((bar + 1L) * samples.size() / barCount)),
              Comparator.comparingInt(Demand::registers));
      SourceLine line = SourceLine.of(explanation, sample.location());
      html.add(
          "<rect class=\"{}\" data-line=\"{}\" x=\"{}\" y=\"{}\" width=\"1\" height=\"{}\">"
              + "<title>{} registers at {}</title></rect>",
          sample.registers() > registerCount ? "excess" : "count",
          formatKey(files, line),
          bar,
          height - sample.registers(),
          sample.registers(),
          sample.registers(),
          files.formatLine(line));
    }
    SourceLine peakLine = SourceLine.of(explanation, peak.location());
    html.add("<path d=\"M0 {}h{}\"/></svg>", height - registerCount, barCount);
    html.add(
        "<p class=\"caption\">Live registers before spilling; the dashed line is {}. The peak is at"
            + " <a data-line=\"{}\">{}</a>, with values from these lines:</p>",
        registerCount,
        formatKey(files, peakLine),
        files.formatLine(peakLine));
  }
}
