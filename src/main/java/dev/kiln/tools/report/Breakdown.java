package dev.kiln.tools.report;

import java.util.Comparator;
import java.util.List;

/**
 * One table of a {@link KernelSummary}.
 *
 * @param unit the plural name of what its amounts count
 * @param total the amount of which each entry is a share
 * @param entries sorted by descending amount
 */
record Breakdown(Kind kind, String unit, double total, List<Entry> entries) {
  /** The tables, in the order in which they are shown. */
  enum Kind {
    LINES("Hottest lines", true),
    CAUSES("Where the cycles go", true),
    CALLS("Hottest calls", false),
    LIVE_VALUES("Live at the pressure peak", true),
    SPILLS("Spills and fills", true),
    MESSAGES("Messages", true),
    PIPES("Busy pipes", false);

    final String title;

    /** Whether the entries add up to the total. Calls nest, and pipes work in parallel. */
    final boolean isPartition;

    Kind(String title, boolean isPartition) {
      this.title = title;
      this.isPartition = isPartition;
    }
  }

  /**
   * A row.
   *
   * @param name identifies the row among those of other kernels
   * @param sourceText the text of {@code line}, or empty
   */
  record Entry(String name, SourceLine line, String sourceText, Cost cost) {}

  Breakdown {
    entries =
        entries.stream()
            .filter(entry -> entry.cost.total() > 0)
            .sorted(Comparator.comparingDouble(entry -> -entry.cost.total()))
            .toList();
  }

  static Cost sumCosts(List<Entry> entries) {
    return entries.stream().map(Entry::cost).reduce(Cost.ZERO, Cost::plus);
  }
}
