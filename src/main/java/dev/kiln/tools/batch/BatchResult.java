package dev.kiln.tools.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * The results of a batch, in input order.
 *
 * @param passesRun the names of the executed passes; empty unless a dump was requested
 */
public record BatchResult(
    int inputCount,
    List<KernelStatistics> kernels,
    List<Failure> failures,
    List<String> passesRun) {
  private static final int MAX_LISTED_CAUSES = 20;

  /** Formats the kernel, input and failure counts on one line. */
  public String formatSummary(Duration elapsed) {
    StringJoiner parts = new StringJoiner(", ");
    parts.add(
        formatCount(kernels.size(), "kernel")
            + " from "
            + formatCount(inputCount, "input")
            + " in "
            + elapsed.toMillis()
            + " ms");
    appendCount(parts, countKernels(KernelStatistics.Provenance.DUPLICATE), "identical to another");
    appendCount(parts, countKernels(KernelStatistics.Provenance.CACHED), "from the cache");
    appendCount(parts, failures.size(), "failed");
    return parts.toString();
  }

  /** Returns one line per failure kind with an example input, most frequent first. */
  public List<String> formatCauses() {
    Map<String, List<Failure>> byKind =
        failures.stream()
            .collect(
                Collectors.groupingBy(
                    Failure::computeKind, LinkedHashMap::new, Collectors.toList()));
    List<String> lines =
        byKind.entrySet().stream()
            .sorted(Comparator.comparingInt(kind -> -kind.getValue().size()))
            .limit(MAX_LISTED_CAUSES)
            .map(kind ->
                String.format(
                    Locale.ROOT,
                    "%7d  %s (for example, %s)",
                    kind.getValue().size(),
                    kind.getKey(),
                    kind.getValue().getFirst().shader()))
            .collect(Collectors.toCollection(ArrayList::new));
    if (byKind.size() > MAX_LISTED_CAUSES) {
      lines.add("and " + formatCount(byKind.size() - MAX_LISTED_CAUSES, "other cause"));
    }
    return lines;
  }

  private long countKernels(KernelStatistics.Provenance provenance) {
    return kernels.stream().filter(kernel -> kernel.provenance() == provenance).count();
  }

  private static void appendCount(StringJoiner parts, long count, String label) {
    if (count > 0) {
      parts.add(count + " " + label);
    }
  }

  private static String formatCount(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }
}
