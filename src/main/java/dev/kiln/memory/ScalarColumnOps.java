package dev.kiln.memory;

import java.lang.foreign.ValueLayout;

/** The scalar implementation of {@link ColumnOps}. */
final class ScalarColumnOps implements ColumnOps {
  @Override
  public void fill(long address, int count, int value) {
    long start = address & RawMemory.ADDRESS_MASK;
    for (int i = 0; i < count; i++) {
      RawMemory.ALL.set(ValueLayout.JAVA_INT_UNALIGNED, start + (long) i * Integer.BYTES, value);
    }
  }

  @Override
  public void fillLongs(long address, int count, long value) {
    long start = address & RawMemory.ADDRESS_MASK;
    for (int i = 0; i < count; i++) {
      RawMemory.ALL.set(ValueLayout.JAVA_LONG_UNALIGNED, start + (long) i * Long.BYTES, value);
    }
  }

  @Override
  public int indexOf(long address, int count, int mask, int value) {
    int i = 0;
    while (i < count && (RawMemory.getInt(address + (long) i * Integer.BYTES) & mask) != value) {
      i++;
    }
    return i;
  }
}
