package dev.kiln.ir.build;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * An undo log for nested regions: the variables that each region has written, with their previous
 * values.
 */
final class DefinitionUndoLog {
  private static final int NO_REGION = 0;

  // Indexed by variable: the depth of the innermost region that has logged it.
  private final IntColumn loggedDepths;
  private final IntColumn variables;
  private final IntColumn oldValues;
  private final IntColumn oldDepths;
  private final IntColumn regionStarts;

  DefinitionUndoLog(ColumnArena arena) {
    loggedDepths = arena.newIntColumn();
    variables = arena.newIntColumn();
    oldValues = arena.newIntColumn();
    oldDepths = arena.newIntColumn();
    regionStarts = arena.newIntColumn();
  }

  void reset() {
    loggedDepths.clear();
    truncate(0);
    regionStarts.clear();
  }

  void addVariable() {
    loggedDepths.add(NO_REGION);
  }

  void openRegion() {
    regionStarts.add(variables.size());
  }

  void closeRegion() {
    int start = regionStarts.pop();
    for (int entry = start; entry < variables.size(); entry++) {
      loggedDepths.set(variables.get(entry), oldDepths.get(entry));
    }
    truncate(start);
  }

  /** Records the first write of a variable in the innermost region. */
  void logWrite(int variable, int oldValue) {
    int depth = loggedDepths.get(variable);
    if (depth != regionStarts.size()) {
      loggedDepths.set(variable, regionStarts.size());
      variables.add(variable);
      oldValues.add(oldValue);
      oldDepths.add(depth);
    }
  }

  boolean isLogged(int variable) {
    return loggedDepths.get(variable) == regionStarts.size();
  }

  /**
   * Makes {@link #isLogged} return false for {@code variable}, in a region that is about to be
   * closed.
   */
  void clearLogged(int variable) {
    if (isLogged(variable)) {
      loggedDepths.set(variable, NO_REGION);
    }
  }

  /** Returns the first entry of the innermost region. */
  int firstEntry() {
    return regionStarts.last();
  }

  int endEntry() {
    return variables.size();
  }

  int variable(int entry) {
    return variables.get(entry);
  }

  int oldValue(int entry) {
    return oldValues.get(entry);
  }

  private void truncate(int size) {
    variables.resize(size);
    oldValues.resize(size);
    oldDepths.resize(size);
  }
}
