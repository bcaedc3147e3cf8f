package dev.kiln.intel.isa;

import dev.kiln.intel.device.DeviceInfo;

/**
 * A bit set of up to {@link DeviceInfo#MAX_REGISTER_COUNT} general registers that can search for
 * contiguous ranges.
 */
public final class RegisterSet {
  public static final int NOT_FOUND = -1;

  private static final int QWORD_SHIFT = 6;
  private static final int QWORD_COUNT = DeviceInfo.MAX_REGISTER_COUNT >> QWORD_SHIFT;
  private static final long EVEN = 0x5555_5555_5555_5555L;

  private final long[] qwords = new long[QWORD_COUNT];

  public void clear() {
    for (int i = 0; i < QWORD_COUNT; i++) {
      qwords[i] = 0;
    }
  }

  public boolean contains(int register) {
    return (qwords[register >> QWORD_SHIFT] & 1L << register) != 0;
  }

  public void add(int register) {
    qwords[register >> QWORD_SHIFT] |= 1L << register;
  }

  public void remove(int register) {
    qwords[register >> QWORD_SHIFT] &= ~(1L << register);
  }

  /** Adds the registers from {@code first} up to but not including {@code limit}. */
  public void addRange(int first, int limit) {
    for (int i = first >> QWORD_SHIFT; i < QWORD_COUNT && i << QWORD_SHIFT < limit; i++) {
      qwords[i] |= computeMaskBelow(limit, i) & ~computeMaskBelow(first, i);
    }
  }

  public boolean intersects(RegisterSet other) {
    long common = 0;
    for (int i = 0; i < QWORD_COUNT; i++) {
      common |= qwords[i] & other.qwords[i];
    }
    return common != 0;
  }

  public boolean isEmpty() {
    return computeSummary() == 0;
  }

  /** Sets this to the members of {@code included} that are not in {@code excluded}. */
  public void setToDifference(RegisterSet included, RegisterSet excluded) {
    for (int i = 0; i < QWORD_COUNT; i++) {
      qwords[i] = included.qwords[i] & ~excluded.qwords[i];
    }
  }

  /** Returns the mask of the members' register numbers modulo 64. */
  public long computeSummary() {
    long summary = 0;
    for (int i = 0; i < QWORD_COUNT; i++) {
      summary |= qwords[i];
    }
    return summary;
  }

  /**
   * Sets this to the registers that start a range of {@code length} registers of {@code free} below
   * {@code limit}.
   */
  public void setToRangeStarts(RegisterSet free, int length, int limit) {
    for (int i = 0; i < QWORD_COUNT; i++) {
      qwords[i] = free.qwords[i] & computeMaskBelow(limit, i);
    }
    for (int covered = 1; covered < length; ) {
      int shift = Math.min(Math.min(covered, length - covered), Long.SIZE - 1);
      for (int i = 0; i < QWORD_COUNT - 1; i++) {
        qwords[i] &= qwords[i] >>> shift | qwords[i + 1] << (Long.SIZE - shift);
      }
      qwords[QWORD_COUNT - 1] &= qwords[QWORD_COUNT - 1] >>> shift;
      covered += shift;
    }
  }

  /** Keeps the even registers, unless there are none. */
  public void preferEven() {
    if ((computeSummary() & EVEN) != 0) {
      for (int i = 0; i < QWORD_COUNT; i++) {
        qwords[i] &= EVEN;
      }
    }
  }

  /**
   * Keeps the registers whose other register in an aligned pair is not in the set, unless there are
   * none.
   */
  public void preferUnpaired() {
    long kept = 0;
    for (int i = 0; i < QWORD_COUNT; i++) {
      kept |= findUnpaired(qwords[i]);
    }
    for (int i = 0; kept != 0 && i < QWORD_COUNT; i++) {
      qwords[i] = findUnpaired(qwords[i]);
    }
  }

  /** Removes the members of {@code other}, unless the result would be empty. */
  public void preferNotIn(RegisterSet other) {
    long kept = 0;
    for (int i = 0; i < QWORD_COUNT; i++) {
      kept |= qwords[i] & ~other.qwords[i];
    }
    for (int i = 0; kept != 0 && i < QWORD_COUNT; i++) {
      qwords[i] &= ~other.qwords[i];
    }
  }

  /** Returns the lowest member that is at least {@code start}, or {@link #NOT_FOUND}. */
  public int findNext(int start) {
    for (int i = start >> QWORD_SHIFT; i < QWORD_COUNT; i++) {
      long remaining = qwords[i] & ~computeMaskBelow(start, i);
      if (remaining != 0) {
        return (i << QWORD_SHIFT) + Long.numberOfTrailingZeros(remaining);
      }
    }
    return NOT_FOUND;
  }

  /** Returns the highest member, or {@link #NOT_FOUND}. */
  public int findLast() {
    for (int i = QWORD_COUNT - 1; i >= 0; i--) {
      if (qwords[i] != 0) {
        return (i << QWORD_SHIFT) + Long.SIZE - 1 - Long.numberOfLeadingZeros(qwords[i]);
      }
    }
    return NOT_FOUND;
  }

  private static long findUnpaired(long qword) {
    return qword & ~((qword & EVEN) << 1 | (qword >>> 1 & EVEN));
  }

  /** Returns the bits of qword {@code qwordIndex} for the registers below {@code limit}. */
  private static long computeMaskBelow(int limit, int qwordIndex) {
    int bitCount = limit - (qwordIndex << QWORD_SHIFT);
    return bitCount >= Long.SIZE ? -1 : bitCount <= 0 ? 0 : (1L << bitCount) - 1;
  }
}
