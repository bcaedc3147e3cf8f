package dev.kiln.tools.cli;

import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleExpression;
import dev.kiln.ir.rules.RuleFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Counts how often each rule is applied, on any number of threads. */
final class RuleHitCounter {
  static final String HEADER = "      hits  rule\n";

  /** A rule as it is written, which a {@code for} expands to several {@link Rule}s. */
  private record Entry(String location, String firstLine, LongAdder hitCount) {}

  private final List<Entry> entries = new ArrayList<>();

  // The commuted copies of a rule share its replacement.
  private final IdentityHashMap<RuleExpression, Entry> entriesByReplacement =
      new IdentityHashMap<>();

  /** Counts the rules of {@code extraFiles} and the built-in ones. */
  RuleHitCounter(List<RuleFile> extraFiles) {
    extraFiles.forEach(this::addFile);
    addFile(RuleFile.getAlgebra());
    addFile(RuleFile.getWide());
  }

  private void addFile(RuleFile file) {
    List<String> lines = file.text().lines().toList();
    Map<String, Entry> entriesByLocation = new LinkedHashMap<>();
    for (Rule rule : file.rules()) {
      entriesByReplacement.put(
          rule.replacement(),
          entriesByLocation.computeIfAbsent(
              rule.location(),
              location ->
                  new Entry(location, lines.get(rule.parseLine() - 1).strip(), new LongAdder())));
    }
    entries.addAll(entriesByLocation.values());
  }

  void countHit(Rule rule) {
    Objects.requireNonNull(entriesByReplacement.get(rule.replacement())).hitCount.increment();
  }

  /** Returns a line for every rule, the most frequent first, and otherwise in priority order. */
  String formatTable() {
    return entries.stream()
        .sorted(Comparator.comparingLong(entry -> -entry.hitCount.sum()))
        .map(entry ->
            String.format(
                Locale.ROOT,
                "%10d  %-18s %s\n",
                entry.hitCount.sum(),
                entry.location,
                entry.firstLine))
        .collect(Collectors.joining("", HEADER, ""));
  }
}
