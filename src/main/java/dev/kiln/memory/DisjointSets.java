package dev.kiln.memory;

/** Union-find with path compression. The caller chooses the representative of each union. */
public final class DisjointSets {
  private static final int NO_PARENT = -1;

  private final IntColumn parents;
  private final Watchdog watchdog;

  public DisjointSets(ColumnArena arena) {
    parents = arena.newIntColumn();
    watchdog = arena.watchdog();
  }

  /** Makes each of {@code count} elements a set of its own. */
  public void reset(int count) {
    parents.reset(count, NO_PARENT);
  }

  public int findRepresentative(int element) {
    return parents.get(element) == NO_PARENT ? element : findAndCompress(element);
  }

  /** Merges the set that {@code member} represents into that of {@code representative}. */
  public void mergeSets(int member, int representative) {
    parents.set(member, representative);
  }

  private int findAndCompress(int element) {
    int representative = element;
    for (int next = parents.get(element); next != NO_PARENT; next = parents.get(next)) {
      watchdog.poll();
      representative = next;
    }
    for (int member = element; member != representative; ) {
      int parent = parents.get(member);
      parents.set(member, representative);
      member = parent;
    }
    return representative;
  }
}
