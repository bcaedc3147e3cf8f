package dev.kiln.intel.isa.encoding;

import dev.kiln.intel.isa.SplitBitfield;

/**
 * One compaction table: the allowed bit patterns of a group of instruction fields, and the position
 * of the pattern's index in a compacted instruction.
 *
 * <p>A lookup masks the instruction's two qwords without extracting fields, and then probes a
 * perfect hash table once.
 */
final class CompactionTable {
  /**
   * The result of {@link #findIndex} if no entry matches. All bits are set, so it propagates
   * through a bitwise OR.
   */
  static final long MISSING = -1;

  private static final int SLOT_BITS = 8;
  private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

  private final SplitBitfield indexField;
  private final long lowMask;
  private final long highMask;
  private final long[] lows;
  private final long[] highs;
  private final long[] encodedIndices;
  private final byte[] entryInSlot = new byte[1 << SLOT_BITS];
  private long lowFactor = GOLDEN_RATIO;
  private long highFactor = GOLDEN_RATIO;

  CompactionTable(long[] entries, SplitBitfield indexField, SplitBitfield fields) {
    this.indexField = indexField;
    lowMask = fields.encodeLow(-1);
    highMask = fields.encodeHigh(-1);
    lows = new long[entries.length];
    highs = new long[entries.length];
    encodedIndices = new long[entries.length];
    for (int i = 0; i < entries.length; i++) {
      lows[i] = fields.encodeLow(entries[i]);
      highs[i] = fields.encodeHigh(entries[i]);
      encodedIndices[i] = indexField.encodeLow(i);
    }
    do {
      lowFactor = highFactor * GOLDEN_RATIO;
      highFactor = lowFactor * GOLDEN_RATIO;
    } while (!tryFillSlots());
  }

  /**
   * Returns the index of the pattern in {@code high:low}, shifted to its position in a compacted
   * instruction.
   */
  long findIndex(long low, long high) {
    long lowBits = low & lowMask;
    long highBits = high & highMask;
    int entry = entryInSlot[computeHash(lowBits, highBits)];
    return lows[entry] == lowBits && highs[entry] == highBits ? encodedIndices[entry] : MISSING;
  }

  /** Returns the low qword bits of the entry that {@code compacted} selects. */
  long expandLow(long compacted) {
    return lows[(int) indexField.extractValue(compacted, 0)];
  }

  long expandHigh(long compacted) {
    return highs[(int) indexField.extractValue(compacted, 0)];
  }

  private boolean tryFillSlots() {
    for (int i = lows.length - 1; i >= 0; i--) {
      entryInSlot[computeHash(lows[i], highs[i])] = (byte) i;
    }
    for (int i = 0; i < lows.length; i++) {
      int entry = entryInSlot[computeHash(lows[i], highs[i])];
      if (lows[entry] != lows[i] || highs[entry] != highs[i]) {
        return false;
      }
    }
    return true;
  }

  private int computeHash(long low, long high) {
    return (int) ((low * lowFactor + high * highFactor) >>> (Long.SIZE - SLOT_BITS));
  }
}
