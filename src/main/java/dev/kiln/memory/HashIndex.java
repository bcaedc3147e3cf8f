package dev.kiln.memory;

/**
 * An open-addressing hash table of positive int keys, such as instruction indices. The caller tests
 * the keys that it finds for equality.
 */
public final class HashIndex {
  private static final int INITIAL_CAPACITY = 256;
  private static final int HASH_MULTIPLIER = 0x9E3779B1;
  private static final long LOW_MULTIPLIER = 0x9E3779B97F4A7C15L;
  private static final long HIGH_MULTIPLIER = 0xC2B2AE3D27D4EB4FL;

  // Each entry has a hash in the high 32 bits and a key in the low 32 bits. An empty slot is 0.
  private LongColumn entries;
  private LongColumn rehashBuffer;
  private int entryCount;
  private int slot;

  public HashIndex(ColumnArena arena) {
    entries = arena.newLongColumn();
    rehashBuffer = arena.newLongColumn();
  }

  public void reset(int expectedCount) {
    entries.reset(Math.max(INITIAL_CAPACITY, Integer.highestOneBit(expectedCount) << 2), 0);
    entryCount = 0;
  }

  public static int mixHash(int hash, int field) {
    return Integer.rotateLeft((hash + field) * HASH_MULTIPLIER, 15);
  }

  /** Hashes four fields with independent products, which execute in parallel. */
  public static int hashFields(int a, int b, int c, int d) {
    long low = ((long) a << Integer.SIZE) + b;
    long high = ((long) c << Integer.SIZE) + d;
    return Long.hashCode(low * LOW_MULTIPLIER + high * HIGH_MULTIPLIER);
  }

  /** Returns the first key with {@code hash}, or 0. */
  public int findFirst(int hash) {
    slot = hash - 1;
    return findNext(hash);
  }

  /** Returns the next key with the {@code hash} passed to {@link #findFirst}, or 0. */
  public int findNext(int hash) {
    int mask = entries.size() - 1;
    while (true) {
      slot = (slot + 1) & mask;
      long entry = entries.get(slot);
      if (entry == 0 || (int) (entry >> Integer.SIZE) == hash) {
        return (int) entry;
      }
    }
  }

  /**
   * Stores {@code key} in the slot where the last search stopped, replacing any key found there.
   */
  public void put(int hash, int key) {
    entries.set(slot, (long) hash << Integer.SIZE | key);
    if (++entryCount * 2 > entries.size()) {
      growTable();
    }
  }

  private void growTable() {
    LongColumn oldEntries = entries;
    entries = rehashBuffer;
    rehashBuffer = oldEntries;
    entries.reset(oldEntries.size() * 4, 0);
    int mask = entries.size() - 1;
    for (int i = 0; i < oldEntries.size(); i++) {
      long entry = oldEntries.get(i);
      if (entry != 0) {
        int slotIndex = (int) (entry >> Integer.SIZE) & mask;
        while (entries.get(slotIndex) != 0) {
          slotIndex = (slotIndex + 1) & mask;
        }
        entries.set(slotIndex, entry);
      }
    }
  }
}
