package dev.kiln.tools.report;

import dev.kiln.Explanation;
import dev.kiln.Gpu;
import dev.kiln.KernelReport;
import dev.kiln.KernelReport.Demand;
import dev.kiln.KernelReport.Instruction;
import dev.kiln.KernelReport.LiveValue;
import dev.kiln.elf.Execution;
import dev.kiln.elf.Statistics;
import dev.kiln.tools.report.Breakdown.Entry;
import dev.kiln.tools.report.Breakdown.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the HTML page and {@code kiln analyze} both say about one kernel. */
final class KernelSummary {
  final Gpu gpu;
  final KernelReport kernel;
  final CycleProfile profile;
  private final Explanation explanation;
  private final SourceFiles files;

  KernelSummary(Gpu gpu, Explanation explanation, SourceFiles files, KernelReport kernel) {
    this.gpu = gpu;
    this.explanation = explanation;
    this.files = files;
    this.kernel = kernel;
    profile = new CycleProfile(explanation, kernel);
  }

  /** Formats {@code amount} with thousands separators, and one decimal unless it is an integer. */
  static String formatAmount(double amount) {
    if (amount != Math.rint(amount)) {
      return String.format(Locale.ROOT, "%,.1f", amount);
    }
    // Most instructions of a listing need no separator, and a formatter is slow.
    return amount < 1000
        ? Integer.toString((int) amount)
        : String.format(Locale.ROOT, "%,.0f", amount);
  }

  String formatWidth() {
    return "SIMD" + kernel.metadata().execution().simdWidth();
  }

  /** Returns the sum of all cycles, which unlike the statistic does not saturate. */
  double countCycles() {
    return profile.costsByCause().values().stream().mapToDouble(Cost::total).sum();
  }

  Demand findPeak() {
    return kernel.pressure().stream().max(Comparator.comparingInt(Demand::registers)).orElseThrow();
  }

  /** Returns the headline figures by name. */
  Map<String, String> listFigures() {
    Statistics statistics = kernel.metadata().statistics();
    Execution execution = kernel.metadata().execution();
    Map<String, String> figures = new LinkedHashMap<>();
    figures.put("Cycles per thread", formatAmount(countCycles()));
    figures.put(
        "Cycles per invocation", String.format(Locale.ROOT, "%,.2f", kernel.cyclesPerInvocation()));
    figures.put("Limited by", findLimit());
    figures.put("Threads per EU", countThreads() + " of " + gpu.getThreadsPerEu(1));
    figures.put("Peak pressure", findPeak().registers() + " of " + execution.registers());
    figures.put("Instructions", formatAmount(statistics.instructions()));
    figures.put("Sends", formatAmount(statistics.sends()));
    figures.put("Spills / fills", statistics.spills() + " / " + statistics.fills());
    figures.put("Scratch bytes", formatAmount(execution.scratchBytes()));
    figures.put("Loops", formatAmount(statistics.loops()));
    figures.put("Code bytes", formatAmount(statistics.codeBytes()));
    return figures;
  }

  /** Returns a sentence that gives the reason for the SIMD width. */
  String explainWidth() {
    boolean isWidest = kernel.metadata().equals(explanation.kernels().getLast().metadata());
    return formatWidth()
        + ", because "
        + (isWidest ? explanation.widthReason() : "not every draw can use the SIMD32 kernel")
        + ".";
  }

  /** Returns a table of each {@link Kind}, in that order. */
  List<Breakdown> listBreakdowns() {
    double cycles = countCycles();
    Map<String, Cost> pipes = new LinkedHashMap<>();
    kernel.busyCycles().forEach((pipe, count) -> pipes.put(pipe, Cost.of(count.doubleValue())));
    Map<String, Cost> messages = new LinkedHashMap<>();
    Map<SourceLine, Cost> spills = new LinkedHashMap<>();
    for (Instruction instruction : kernel.instructions()) {
      String message = instruction.message();
      if (!message.isEmpty()) {
        messages.merge(message, Cost.of(1), Cost::plus);
      }
      if (isScratchAccess(instruction)) {
        spills.merge(SourceLine.of(explanation, instruction.location()), Cost.of(1), Cost::plus);
      }
    }
    return List.of(
        createPartition(Kind.LINES, "cycles", listLines(profile.costsByLine())),
        createPartition(Kind.CAUSES, "cycles", listNames(profile.costsByCause())),
        new Breakdown(Kind.CALLS, "cycles", cycles, listLines(profile.callCostsByLine())),
        createPartition(Kind.LIVE_VALUES, "registers", listLiveValues()),
        createPartition(Kind.SPILLS, "messages", listLines(spills)),
        createPartition(Kind.MESSAGES, "sends", listNames(messages)),
        new Breakdown(Kind.PIPES, "cycles", cycles, listNames(pipes)));
  }

  static boolean isScratchAccess(Instruction instruction) {
    return instruction.message().equals(Instruction.SPILL)
        || instruction.message().equals(Instruction.FILL);
  }

  private int countThreads() {
    return gpu.getThreadsPerEu(kernel.metadata().execution().registers());
  }

  /** Resident threads hide each other's stalls until they keep one shared pipe busy. */
  private String findLimit() {
    return kernel.busyCycles().entrySet().stream()
        .filter(pipe -> !pipe.getKey().equals("control"))
        .max(Map.Entry.comparingByValue())
        .filter(pipe -> pipe.getValue() * countThreads() >= countCycles())
        .map(pipe -> pipe.getKey() + " pipe")
        .orElse("latency");
  }

  private List<Entry> listLiveValues() {
    Map<SourceLine, Cost> byLine = new LinkedHashMap<>();
    Map<String, Cost> payload = new LinkedHashMap<>();
    for (LiveValue value : kernel.liveAtPeak()) {
      Cost registers = Cost.of(value.registers());
      if (value.isPayload()) {
        payload.merge("thread payload", registers, Cost::plus);
      } else {
        byLine.merge(SourceLine.of(explanation, value.location()), registers, Cost::plus);
      }
    }
    List<Entry> entries = new ArrayList<>(listLines(byLine));
    entries.addAll(listNames(payload));
    return entries;
  }

  private List<Entry> listLines(Map<SourceLine, Cost> costs) {
    List<Entry> entries = new ArrayList<>();
    costs.forEach((line, cost) ->
        entries.add(
            new Entry(
                files.formatLine(line),
                line,
                explanation.getSourceLine(line.file(), line.line()).strip(),
                cost)));
    return entries;
  }

  private static List<Entry> listNames(Map<String, Cost> costs) {
    return costs.entrySet().stream()
        .map(entry -> new Entry(entry.getKey(), SourceLine.UNKNOWN, "", entry.getValue()))
        .toList();
  }

  private static Breakdown createPartition(Kind kind, String unit, List<Entry> entries) {
    return new Breakdown(kind, unit, Breakdown.sumCosts(entries).total(), entries);
  }
}
