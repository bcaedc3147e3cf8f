package dev.kiln.tools.cli;

import dev.kiln.amber.Outcome.Status;
import java.util.EnumMap;
import java.util.Map;

/** The numbers of passed, failed and skipped tests of {@code kiln check} or {@code kiln run}. */
final class StatusCounts {
  private final Map<Status, Integer> counts = new EnumMap<>(Status.class);

  void addResult(Status status) {
    counts.merge(status, 1, Integer::sum);
  }

  String formatSummary() {
    return "%s passed, %s failed, %s skipped"
        .formatted(
            counts.getOrDefault(Status.PASSED, 0),
            counts.getOrDefault(Status.FAILED, 0),
            counts.getOrDefault(Status.SKIPPED, 0));
  }

  int getExitStatus() {
    return counts.containsKey(Status.FAILED) ? Main.EXIT_FAILURE : 0;
  }
}
