package dev.kiln.spirv.core;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Numbers the source locations of inlined code, for a compile report. A translation that has such a
 * table stores these indices in the IR in place of line numbers. Index 0 is the unknown location.
 */
public final class SourceLocationTable {
  /**
   * A line of one inlined instance of a function.
   *
   * @param caller the location of the call, which has a lower index; 0 in the entry point
   */
  public record Entry(String file, int line, int caller) {}

  private final List<Entry> entries = new ArrayList<>(List.of(new Entry("", 0, 0)));
  private final Map<Entry, Integer> indices = new HashMap<>();

  public List<Entry> entries() {
    return entries;
  }

  /**
   * Returns the line that a translation without a table has in place of {@code location}: that of
   * the innermost call in the entry point's file.
   */
  public int findErrorLine(int location) {
    Entry outermost = entries.get(location);
    while (outermost.caller != 0) {
      outermost = entries.get(outermost.caller);
    }
    Entry entry = entries.get(location);
    while (!entry.file.equals(outermost.file)) {
      entry = entries.get(entry.caller);
    }
    return entry.line;
  }

  int addLocation(String file, int line, int caller) {
    return indices.computeIfAbsent(
        new Entry(file, line, caller),
        entry -> {
          entries.add(entry);
          return entries.size() - 1;
        });
  }
}
