package dev.kiln.memory;

import java.lang.foreign.ValueLayout;

/** A column of longs, which also serves as a stack. */
public final class LongColumn extends Column {
  LongColumn(ColumnArena arena) {
    super(arena, Long.BYTES);
  }

  public long get(int index) {
    checkIndex(index);
    long offset = Integer.toUnsignedLong(index) * Long.BYTES;
    return RawMemory.ALL.get(
        ValueLayout.JAVA_LONG_UNALIGNED, (base & RawMemory.ADDRESS_MASK) + offset);
  }

  public void set(int index, long value) {
    checkIndex(index);
    long offset = Integer.toUnsignedLong(index) * Long.BYTES;
    RawMemory.ALL.set(
        ValueLayout.JAVA_LONG_UNALIGNED, (base & RawMemory.ADDRESS_MASK) + offset, value);
  }

  /** Appends a value and returns its index. */
  public int add(long value) {
    int index = size;
    if (index == capacity) {
      growCapacity(index + 1);
    }
    RawMemory.setLong(base + (long) index * Long.BYTES, value);
    size = index + 1;
    return index;
  }

  /** Replaces the contents with {@code newSize} copies of {@code value}. */
  public void reset(int newSize, long value) {
    size = 0;
    extend(newSize, value);
  }

  /** Appends copies of {@code value} until the column has at least {@code newSize} elements. */
  public void extend(int newSize, long value) {
    int oldSize = size;
    if (newSize > oldSize) {
      resize(newSize);
      ColumnOps.PREFERRED.fillLongs(base + (long) oldSize * Long.BYTES, newSize - oldSize, value);
    }
  }

  /** Sorts the elements as signed integers with heapsort, unless they are already sorted. */
  public void sort() {
    int sortedCount = 1;
    while (sortedCount < size && get(sortedCount - 1) <= get(sortedCount)) {
      sortedCount++;
    }
    if (sortedCount >= size) {
      return;
    }
    for (int root = size / 2 - 1; root >= 0; root--) {
      siftDown(root, size, get(root));
    }
    for (int end = size - 1; end > 0; end--) {
      long displaced = get(end);
      set(end, get(0));
      siftDown(0, end, displaced);
    }
  }

  private void siftDown(int parent, int end, long value) {
    for (int child = 2 * parent + 1; child < end; child = 2 * parent + 1) {
      child += child + 1 < end && get(child + 1) > get(child) ? 1 : 0;
      if (get(child) <= value) {
        break;
      }
      set(parent, get(child));
      parent = child;
    }
    set(parent, value);
  }
}
