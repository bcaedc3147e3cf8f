package dev.kiln.sim;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Values sorted by start address, with a floor lookup that does not allocate. */
final class AddressMap<T> {
  static final int NOT_FOUND = -1;

  private final LongArrayList starts = new LongArrayList();
  private final List<T> values = new ArrayList<>();

  /** Adds {@code value}, replacing any value that has the same {@code start}. */
  void put(long start, T value) {
    int index = findFloor(start);
    if (index != NOT_FOUND && getStart(index) == start) {
      values.set(index, value);
    } else {
      starts.add(index + 1, start);
      values.add(index + 1, value);
    }
  }

  /** Returns the index of the last value that starts at or below {@code address}, or NOT_FOUND. */
  int findFloor(long address) {
    int index = Arrays.binarySearch(starts.elements(), 0, starts.size(), address);
    return index >= 0 ? index : -index - 2;
  }

  long getStart(int index) {
    return starts.getLong(index);
  }

  T getValue(int index) {
    return values.get(index);
  }

  void clear() {
    starts.clear();
    values.clear();
  }
}
