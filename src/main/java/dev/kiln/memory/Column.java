package dev.kiln.memory;

/**
 * A growable off-heap array. Every access is bounds-checked.
 *
 * <p>The getters and setters are deliberately longer than 35 bytes of bytecode. C1 then calls them
 * instead of inlining a segment access at every use, which halves the warm-up time, while C2 still
 * inlines them at hot call sites.
 */
public abstract sealed class Column
    permits ByteColumn, IntColumn, IntRecordColumn, IntTable, LongColumn, LongRecordColumn {
  /** Not a power of two, so that parallel columns map to different cache sets. */
  private static final int INITIAL_CAPACITY = 272;

  private final ColumnArena arena;
  private final int elementBytes;
  long base;
  int size;
  int capacity;

  Column(ColumnArena arena, int elementBytes) {
    this.arena = arena;
    this.elementBytes = elementBytes;
  }

  public final int size() {
    return size;
  }

  public final boolean isEmpty() {
    return size == 0;
  }

  public final void clear() {
    size = 0;
  }

  /**
   * Sets the size to {@code newSize}, preserving the elements below it. New elements are
   * uninitialized.
   */
  public final void resize(int newSize) {
    if (Integer.compareUnsigned(newSize, capacity) > 0) {
      growCapacity(newSize);
    }
    size = newSize;
  }

  /**
   * Checks {@code index} with one comparison; {@link java.util.Objects#checkIndex} also tests the
   * sign of the size.
   */
  final void checkIndex(int index) {
    if (index + Integer.MIN_VALUE >= size + Integer.MIN_VALUE) {
      throw createIndexException(index);
    }
  }

  private IndexOutOfBoundsException createIndexException(int index) {
    return new IndexOutOfBoundsException("index " + index + " is out of range [0, " + size + ")");
  }

  final void growCapacity(int minCapacity) {
    if (minCapacity < 0) {
      throw new MemoryLimitException((long) Integer.MAX_VALUE * elementBytes);
    }
    int newCapacity =
        Math.clamp(2L * capacity, Math.max(minCapacity, INITIAL_CAPACITY), Integer.MAX_VALUE);
    long newBase = arena.allocate((long) newCapacity * elementBytes);
    copyElements(newBase, newCapacity);
    base = newBase;
    capacity = newCapacity;
  }

  /** Copies the elements to a block at {@code destinationBase}. */
  void copyElements(long destinationBase, int destinationCapacity) {
    RawMemory.copy(base, destinationBase, (long) size * elementBytes);
  }

  final void detachMemory() {
    size = 0;
    capacity = 0;
    base = 0;
  }
}
