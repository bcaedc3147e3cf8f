package dev.kiln.intel.emit;

/**
 * The in-flight instructions of one in-order pipe.
 *
 * <p>The pipe depth is bounded, so they fit in a small ring buffer. A wait for one instruction
 * retires it and all earlier ones. On fused EUs the hardware can skip a masked instruction together
 * with its wait, so such a wait retires them only for other masked instructions (Wa_1407528679).
 */
final class InOrderPipeState {
  /** The result of {@link #findDependencyDistance} if no in-flight instruction conflicts. */
  static final int NO_DEPENDENCY = Integer.MAX_VALUE;

  /** The accesses of one instruction, as in {@link RegisterAccessSet}. Entries form a ring. */
  private static final class Entry {
    Entry older = this;
    Entry newer = this;
    // These summaries also contain the architecture register masks, so one test excludes both.
    long writeSummary;
    long readSummary;
    int arfWrites;
    int arfReads;
    int written;
    int read0;
    int read1;
    int read2;

    boolean accessesRange(int range) {
      return RegisterAccessSet.overlaps(range, written)
          || RegisterAccessSet.overlaps(range, read0)
          || RegisterAccessSet.overlaps(range, read1)
          || RegisterAccessSet.overlaps(range, read2);
    }
  }

  private final int depth;
  private Entry newestEntry = new Entry();

  // Sequence numbers of instructions, which start at 1 and increase in issue order.
  private int newest;
  private int retired;
  private int retiredForMasked;

  /**
   * The sequence number of the last instruction before the latest branch. Earlier state is unknown.
   */
  private int lastBeforeBranch;

  /**
   * Creates the state of a pipe in which an instruction at a distance above {@code depth} has
   * always completed.
   */
  InOrderPipeState(int depth) {
    this.depth = depth;
    for (int i = 1; i < depth; i++) {
      Entry entry = new Entry();
      entry.older = newestEntry;
      entry.newer = newestEntry.newer;
      entry.older.newer = entry;
      entry.newer.older = entry;
    }
  }

  void clear() {
    newest = 1;
    retired = 1;
    retiredForMasked = 1;
    lastBeforeBranch = 0;
  }

  /**
   * Makes the next instruction wait for the last instruction of this pipe on any control-flow path.
   */
  void invalidate() {
    lastBeforeBranch = newest;
    retired = newest - 1;
    retiredForMasked = newest - 1;
  }

  boolean isIdle() {
    return retired >= newest;
  }

  void add(RegisterAccessSet access) {
    Entry entry = newestEntry.newer;
    entry.arfWrites = access.arfWrites;
    entry.arfReads = access.arfReads | access.implicitReads;
    entry.writeSummary = access.writeSummary | entry.arfWrites;
    entry.readSummary = access.readSummary | entry.arfReads;
    entry.written = access.written;
    entry.read0 = access.read0;
    entry.read1 = access.read1;
    entry.read2 = access.read2;
    newestEntry = entry;
    newest++;
  }

  /**
   * Returns the distance to the nearest instruction that {@code access} depends on. Within a pipe
   * only read-after-write needs a wait; if {@code crossPipe} is true, every conflict does.
   *
   * @param arfMask the architecture registers whose writers are dependencies
   */
  int findDependencyDistance(
      RegisterAccessSet access, int arfMask, boolean crossPipe, boolean masked) {
    int inFlightCount = Math.min(newest - (masked ? retiredForMasked : retired), depth);
    if (inFlightCount <= 0) {
      return NO_DEPENDENCY;
    }
    int knownCount = Math.min(inFlightCount, newest - lastBeforeBranch);
    int arfWrites = crossPipe ? access.arfWrites : 0;
    long writes = crossPipe ? access.writeSummary | arfWrites : 0;
    long uses = access.readSummary | arfMask | writes;
    Entry entry = newestEntry;
    for (int distance = 1; distance <= knownCount; distance++, entry = entry.older) {
      if (((entry.writeSummary & uses) | (entry.readSummary & writes)) != 0
          && (access.readsRange(entry.written)
              || ((entry.arfWrites & (arfMask | arfWrites)) | (entry.arfReads & arfWrites)) != 0
              || (crossPipe && entry.accessesRange(access.written)))) {
        return distance;
      }
    }
    return knownCount < inFlightCount ? knownCount + 1 : NO_DEPENDENCY;
  }

  void retireInstructions(int distance, boolean guaranteed) {
    int sequenceNumber = newest - distance + 1;
    retiredForMasked = Math.max(retiredForMasked, sequenceNumber);
    if (guaranteed) {
      retired = Math.max(retired, sequenceNumber);
    }
  }
}
