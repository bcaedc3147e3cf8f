package dev.kiln.memory;

import java.lang.foreign.ValueLayout;
import java.util.Objects;

/**
 * Parallel columns of ints that share one size. One bounds check therefore covers every field of a
 * row, and one capacity check covers an append.
 */
public final class IntTable extends Column {
  /** A constant, so that the JIT eliminates the check of a constant column index. */
  public static final int COLUMN_COUNT = 6;

  IntTable(ColumnArena arena) {
    super(arena, COLUMN_COUNT * Integer.BYTES);
  }

  public int get(int column, int row) {
    checkIndex(row);
    long offset = (long) Objects.checkIndex(column, COLUMN_COUNT) * capacity + row;
    return RawMemory.ALL.get(
        ValueLayout.JAVA_INT_UNALIGNED, (base + offset * Integer.BYTES) & RawMemory.ADDRESS_MASK);
  }

  public void set(int column, int row, int value) {
    checkIndex(row);
    long offset = (long) Objects.checkIndex(column, COLUMN_COUNT) * capacity + row;
    RawMemory.ALL.set(
        ValueLayout.JAVA_INT_UNALIGNED,
        (base + offset * Integer.BYTES) & RawMemory.ADDRESS_MASK,
        value);
  }

  /** Appends a row with one value for each column, and returns its index. */
  public int addRow(int value0, int value1, int value2, int value3, int value4, int value5) {
    int row = size;
    if (row == capacity) {
      growCapacity(row + 1);
    }
    long stride = (long) capacity * Integer.BYTES;
    long address = base + (long) row * Integer.BYTES;
    size = row + 1;
    RawMemory.setInt(address, value0);
    RawMemory.setInt(address + stride, value1);
    RawMemory.setInt(address + 2 * stride, value2);
    RawMemory.setInt(address + 3 * stride, value3);
    RawMemory.setInt(address + 4 * stride, value4);
    RawMemory.setInt(address + 5 * stride, value5);
    return row;
  }

  public void copyFrom(IntTable source) {
    clear();
    resize(source.size);
    source.copyElements(base, capacity);
  }

  /**
   * Returns the first row at or after {@code fromRow} whose bits in {@code mask} of {@code column}
   * equal {@code value}, or the size if there is none.
   */
  public int indexOf(int column, int fromRow, int mask, int value) {
    int count = size - Objects.checkFromToIndex(fromRow, size, size);
    long offset = (long) Objects.checkIndex(column, COLUMN_COUNT) * capacity + fromRow;
    return fromRow + ColumnOps.PREFERRED.indexOf(base + offset * Integer.BYTES, count, mask, value);
  }

  @Override
  void copyElements(long destinationBase, int destinationCapacity) {
    for (long column = 0; column < COLUMN_COUNT; column++) {
      RawMemory.copy(
          base + column * capacity * Integer.BYTES,
          destinationBase + column * destinationCapacity * Integer.BYTES,
          (long) size * Integer.BYTES);
    }
  }
}
