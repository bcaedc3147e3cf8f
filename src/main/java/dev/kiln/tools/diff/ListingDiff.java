package dev.kiln.tools.diff;

import com.github.difflib.DiffUtils;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.github.difflib.patch.AbstractDelta;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Two assembly listings side by side. One new instruction can change every later register and
 * label, so lines are aligned without those.
 */
public final class ListingDiff {
  private static final int CONTEXT_LINE_COUNT = 3;
  private static final Pattern COMMENT = Pattern.compile("(?<= )//.*");
  private static final Pattern SPACES = Pattern.compile(" {2,}");

  /** Register numbers, labels, and options such as scoreboard annotations. */
  private static final Pattern ALLOCATION_DETAIL =
      Pattern.compile("(?<=\\b[rfa])\\d+(\\.\\d+)?\\b|(?<=\\bL)\\d+|\\s*\\{.*}");

  /** Execution sizes and regions, which depend on the SIMD width. */
  private static final Pattern WIDTH_DETAIL = Pattern.compile("\\(\\d+\\|M\\d+\\)|<[\\d;,]+>");

  /** The relation between the two sides of a row, with the marker of {@code diff -y}. */
  private enum Kind {
    EQUAL(' '),
    REALLOCATED('~'),
    CHANGED('|'),
    REMOVED('<'),
    ADDED('>');

    final char marker;

    Kind(char marker) {
      this.marker = marker;
    }
  }

  private record Row(String before, Kind kind, String after) {}

  private final String title;
  private final List<String> before;
  private final List<String> after;
  private final List<Row> rows = new ArrayList<>();
  private int beforeIndex;
  private int afterIndex;

  public ListingDiff(String title, String beforeListing, String afterListing) {
    this.title = title;
    before = splitLines(beforeListing);
    after = splitLines(afterListing);
    int removedCount = 0;
    int addedCount = 0;
    for (AbstractDelta<String> delta :
        DiffUtils.diff(computeKeys(before), computeKeys(after), new MyersDiffWithLinearSpace<>())
            .getDeltas()) {
      // Adjacent deltas share rows.
      if (delta.getSource().getPosition() > beforeIndex + removedCount) {
        addChangedRows(removedCount, addedCount);
        addAlignedRows(delta.getSource().getPosition());
        removedCount = 0;
        addedCount = 0;
      }
      removedCount += delta.getSource().size();
      addedCount += delta.getTarget().size();
    }
    addChangedRows(removedCount, addedCount);
    addAlignedRows(before.size());
  }

  private static List<String> splitLines(String listing) {
    return listing
        .lines()
        .map(line -> SPACES.matcher(removeMatches(COMMENT, line).strip()).replaceAll(" "))
        .toList();
  }

  private static List<String> computeKeys(List<String> lines) {
    return lines.stream()
        .map(line -> removeMatches(WIDTH_DETAIL, removeMatches(ALLOCATION_DETAIL, line)))
        .toList();
  }

  private static String removeMatches(Pattern pattern, String line) {
    return pattern.matcher(line).replaceAll("");
  }

  private void addAlignedRows(int beforeEnd) {
    while (beforeIndex < beforeEnd) {
      String left = before.get(beforeIndex++);
      String right = after.get(afterIndex++);
      rows.add(new Row(left, compareAlignedLines(left, right), right));
    }
  }

  private static Kind compareAlignedLines(String left, String right) {
    if (left.equals(right)) {
      return Kind.EQUAL;
    }
    return removeMatches(ALLOCATION_DETAIL, left).equals(removeMatches(ALLOCATION_DETAIL, right))
        ? Kind.REALLOCATED
        : Kind.CHANGED;
  }

  private void addChangedRows(int removedCount, int addedCount) {
    for (int i = 0; i < Math.max(removedCount, addedCount); i++) {
      rows.add(
          new Row(
              i < removedCount ? before.get(beforeIndex++) : "",
              i >= removedCount ? Kind.ADDED : i >= addedCount ? Kind.REMOVED : Kind.CHANGED,
              i < addedCount ? after.get(afterIndex++) : ""));
    }
  }

  String title() {
    return title;
  }

  /** Formats the changed rows and their context. Reallocation counts only if nothing else does. */
  public String formatSideBySide() {
    BitSet shown = findRowsNear(List.of(Kind.CHANGED, Kind.REMOVED, Kind.ADDED));
    if (shown.isEmpty()) {
      shown = findRowsNear(List.of(Kind.REALLOCATED));
    }
    if (shown.isEmpty()) {
      return "the instructions are identical\n";
    }
    int width = shown.stream().map(index -> rows.get(index).before.length()).max().orElseThrow();
    StringBuilder text = new StringBuilder();
    int nextIndex = 0;
    for (int index : shown.stream().toArray()) {
      appendGap(text, index - nextIndex);
      Row row = rows.get(index);
      String padding = " ".repeat(width + 1 - row.before.length());
      text.append((row.before + padding + row.kind.marker + " " + row.after).stripTrailing());
      text.append('\n');
      nextIndex = index + 1;
    }
    appendGap(text, rows.size() - nextIndex);
    return text.toString();
  }

  private BitSet findRowsNear(List<Kind> kinds) {
    var near = new BitSet();
    for (int index = 0; index < rows.size(); index++) {
      if (kinds.contains(rows.get(index).kind)) {
        near.set(
            Math.max(index - CONTEXT_LINE_COUNT, 0),
            Math.min(index + CONTEXT_LINE_COUNT + 1, rows.size()));
      }
    }
    return near;
  }

  private static void appendGap(StringBuilder text, int rowCount) {
    if (rowCount > 0) {
      text.append("... matching lines: ").append(rowCount).append('\n');
    }
  }
}
