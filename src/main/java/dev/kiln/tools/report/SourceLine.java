package dev.kiln.tools.report;

import dev.kiln.Explanation;

/** A line of a source file, in all inlined instances of its function. */
record SourceLine(String file, int line) {
  static final SourceLine UNKNOWN = new SourceLine("", 0);

  static SourceLine of(Explanation explanation, int location) {
    Explanation.Location entry = explanation.locations().get(location);
    return new SourceLine(entry.file(), entry.line());
  }
}
