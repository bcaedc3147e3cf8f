package dev.kiln.opengl;

import java.util.BitSet;

/** Allocates ranges of locations, first fit, around those that a program specifies. */
final class LocationAllocator {
  private final String space;
  private final int limit;
  private final BitSet occupied = new BitSet();

  /** Allocates below {@code limit}. Messages call the variables {@code space}. */
  LocationAllocator(String space, int limit) {
    this.space = space;
    this.limit = limit;
  }

  /** Reserves {@code count} locations, and returns whether all of them were free. */
  boolean reserveRange(String name, int first, int count) {
    if (first < 0 || (long) first + count > limit) {
      throw ProgramException.ofLink(
          "%s '%s' needs locations %d to %d, but the maximum is %d"
              .formatted(space, name, first, (long) first + count - 1, limit - 1));
    }
    boolean wasFree = occupied.get(first, first + count).isEmpty();
    occupied.set(first, first + count);
    return wasFree;
  }

  boolean isFree(int location) {
    return !occupied.get(location);
  }

  /** Returns the first of {@code count} consecutive free locations, which may exceed the limit. */
  private int findFreeRange(int count) {
    int first = occupied.nextClearBit(0);
    for (int next = occupied.nextSetBit(first);
        next >= 0 && next - first < count;
        next = occupied.nextSetBit(first)) {
      first = occupied.nextClearBit(next);
    }
    return first;
  }

  int allocateRange(String name, int count) {
    int first = findFreeRange(count);
    reserveRange(name, first, count);
    return first;
  }
}
