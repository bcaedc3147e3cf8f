package dev.kiln.memory;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;

/** A column of ints, which also serves as a stack. */
public final class IntColumn extends Column {
  IntColumn(ColumnArena arena) {
    super(arena, Integer.BYTES);
  }

  public int get(int index) {
    checkIndex(index);
    long offset = Integer.toUnsignedLong(index) * Integer.BYTES;
    return RawMemory.ALL.get(
        ValueLayout.JAVA_INT_UNALIGNED, (base & RawMemory.ADDRESS_MASK) + offset);
  }

  public void set(int index, int value) {
    checkIndex(index);
    long offset = Integer.toUnsignedLong(index) * Integer.BYTES;
    RawMemory.ALL.set(
        ValueLayout.JAVA_INT_UNALIGNED, (base & RawMemory.ADDRESS_MASK) + offset, value);
  }

  /** Adds {@code amount} to an element and returns the sum. */
  public int increment(int index, int amount) {
    int sum = get(index) + amount;
    set(index, sum);
    return sum;
  }

  /** Appends a value and returns its index. */
  public int add(int value) {
    int index = size;
    if (index == capacity) {
      growCapacity(index + 1);
    }
    RawMemory.setInt(base + (long) index * Integer.BYTES, value);
    size = index + 1;
    return index;
  }

  /**
   * Appends {@code count} elements of {@code source}, starting at {@code fromIndex}. {@code source}
   * may be this column.
   */
  public void addAll(IntColumn source, int fromIndex, int count) {
    Objects.checkFromIndexSize(fromIndex, count, source.size);
    int oldSize = size;
    resize(oldSize + count);
    long destinationAddress = base + (long) oldSize * Integer.BYTES;
    long sourceAddress = source.base + (long) fromIndex * Integer.BYTES;
    for (int i = 0; i < count; i++) {
      RawMemory.setInt(
          destinationAddress + (long) i * Integer.BYTES,
          RawMemory.getInt(sourceAddress + (long) i * Integer.BYTES));
    }
  }

  public void copyFrom(IntColumn source) {
    clear();
    addAll(source, 0, source.size());
  }

  public int last() {
    return get(size - 1);
  }

  public int pop() {
    int value = last();
    size--;
    return value;
  }

  public void reverse() {
    for (int low = 0, high = size - 1; low < high; low++, high--) {
      int value = get(low);
      set(low, get(high));
      set(high, value);
    }
  }

  /** Replaces the contents with {@code newSize} copies of {@code value}. */
  public void reset(int newSize, int value) {
    size = 0;
    extend(newSize, value);
  }

  /** Appends copies of {@code value} until the column has at least {@code newSize} elements. */
  public void extend(int newSize, int value) {
    int oldSize = size;
    if (newSize > oldSize) {
      resize(newSize);
      ColumnOps.PREFERRED.fill(getAddress(oldSize), newSize - oldSize, value);
    }
  }

  /** Appends {@code count} ints in native byte order, starting at a byte offset of the source. */
  public void addAll(MemorySegment source, long byteOffset, int count) {
    Objects.checkFromIndexSize(byteOffset, (long) count * Integer.BYTES, source.byteSize());
    int oldSize = size;
    resize(oldSize + count);
    MemorySegment.copy(
        source,
        byteOffset,
        RawMemory.ALL,
        base + (long) oldSize * Integer.BYTES,
        (long) count * Integer.BYTES);
  }

  /**
   * Returns the first index at or after {@code fromIndex} whose bits in {@code mask} equal {@code
   * value}, or the size if there is none.
   */
  public int indexOf(int fromIndex, int mask, int value) {
    return fromIndex == size
        ? size
        : fromIndex
            + ColumnOps.PREFERRED.indexOf(getAddress(fromIndex), size - fromIndex, mask, value);
  }

  private long getAddress(int index) {
    checkIndex(index);
    return base + (long) index * Integer.BYTES;
  }
}
