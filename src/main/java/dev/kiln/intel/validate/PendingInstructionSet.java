package dev.kiln.intel.validate;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Pipe;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectRBTreeMap;
import java.util.function.Predicate;

/** The instructions that can be in flight at a program point, over all paths to it. */
final class PendingInstructionSet {
  /** The strength of the wait for an instruction, in increasing order. */
  enum Wait {
    NONE,
    /**
     * A wait on a masked instruction, which the hardware skips if all channels of the block are
     * disabled.
     */
    SKIPPABLE,
    GUARANTEED
  }

  /**
   * One in-flight instruction.
   *
   * @param age the minimum distance in its pipe, for an in-order instruction
   * @param sources the wait for it to have read its sources
   * @param result the wait for it to have completed
   */
  record Entry(RegisterFootprint footprint, int age, Wait sources, Wait result) {
    private Entry mergeEntry(Entry other) {
      return new Entry(
          footprint,
          Math.min(age, other.age),
          minWait(sources, other.sources),
          minWait(result, other.result));
    }

    private boolean isMasked() {
      return !footprint.instruction.has(InstructionControl.NO_MASK);
    }
  }

  private final Int2ObjectMap<Entry> entries;

  PendingInstructionSet() {
    entries = new Int2ObjectRBTreeMap<>();
  }

  PendingInstructionSet(PendingInstructionSet other) {
    entries = new Int2ObjectRBTreeMap<>(other.entries);
  }

  Iterable<Entry> entries() {
    return entries.values();
  }

  /** Merges the state {@code other} of another path and returns whether this set changed. */
  boolean merge(PendingInstructionSet other) {
    boolean changed = false;
    for (Int2ObjectMap.Entry<Entry> added : other.entries.int2ObjectEntrySet()) {
      Entry before = entries.get(added.getIntKey());
      changed |=
          !entries.merge(added.getIntKey(), added.getValue(), Entry::mergeEntry).equals(before);
    }
    return changed;
  }

  /**
   * Records a wait until the entries that match {@code awaited} have read their sources, or have
   * completed if {@code untilFinished} is true.
   */
  void applyWait(Predicate<Entry> awaited, boolean untilFinished, Wait wait) {
    entries.replaceAll((_, entry) -> {
      if (!awaited.test(entry)) {
        return entry;
      }
      // A masked instruction was skipped too, or is pending on the path that bypasses the block.
      Wait effectiveWait = entry.isMasked() ? Wait.GUARANTEED : wait;
      Wait result = untilFinished ? maxWait(entry.result, effectiveWait) : entry.result;
      return new Entry(entry.footprint, entry.age, maxWait(entry.sources, effectiveWait), result);
    });
    entries.values().removeIf(PendingInstructionSet::isRetired);
  }

  void issueInstruction(RegisterFootprint footprint) {
    if (footprint.pipe != Pipe.NONE) {
      entries.replaceAll((_, entry) ->
          entry.footprint.pipe != footprint.pipe
              ? entry
              : new Entry(entry.footprint, entry.age + 1, entry.sources, entry.result));
      entries.values().removeIf(entry -> entry.age > getPipeDepth(entry.footprint.pipe));
    }
    if (footprint.pipe != Pipe.NONE || footprint.usesToken) {
      entries.merge(
          footprint.instruction.index(),
          new Entry(footprint, 1, Wait.NONE, Wait.NONE),
          Entry::mergeEntry);
    }
  }

  /**
   * Discards the skippable waits, because a branch can enable channels that then depend on a
   * pending NoMask instruction.
   */
  void applyBranch() {
    entries.replaceAll((_, entry) ->
        new Entry(
            entry.footprint,
            entry.age,
            resetSkippableWait(entry.sources),
            resetSkippableWait(entry.result)));
  }

  private static Wait resetSkippableWait(Wait wait) {
    return wait == Wait.SKIPPABLE ? Wait.NONE : wait;
  }

  private static boolean isRetired(Entry entry) {
    return entry.result == Wait.GUARANTEED
        || (entry.footprint.usesToken
            && entry.sources == Wait.GUARANTEED
            && entry.footprint.writes.isEmpty());
  }

  /** Returns the distance in {@code pipe} above which an instruction has always completed. */
  private static int getPipeDepth(Pipe pipe) {
    return pipe == Pipe.LONG ? 14 : 10;
  }

  private static Wait minWait(Wait a, Wait b) {
    return a.compareTo(b) < 0 ? a : b;
  }

  private static Wait maxWait(Wait a, Wait b) {
    return a.compareTo(b) > 0 ? a : b;
  }
}
