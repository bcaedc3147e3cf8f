package dev.kiln.memory;

import java.lang.foreign.ValueLayout;

/**
 * A column of records of eight ints, for fields that are used together. The JIT shares the bounds
 * check and the address computation among the accesses to one record. Field numbers wrap at 8.
 */
public final class IntRecordColumn extends Column {
  private static final int RECORD_BYTES = RecordOps.INT_RECORD_BYTES;

  IntRecordColumn(ColumnArena arena) {
    super(arena, RECORD_BYTES);
  }

  public int get(int index, int field) {
    checkIndex(index);
    long record = (base & RawMemory.ADDRESS_MASK) + Integer.toUnsignedLong(index) * RECORD_BYTES;
    return RawMemory.ALL.get(
        ValueLayout.JAVA_INT_UNALIGNED,
        record + (field & (RecordOps.FIELD_COUNT - 1L)) * Integer.BYTES);
  }

  public void set(int index, int field, int value) {
    checkIndex(index);
    long record = (base & RawMemory.ADDRESS_MASK) + Integer.toUnsignedLong(index) * RECORD_BYTES;
    RawMemory.ALL.set(
        ValueLayout.JAVA_INT_UNALIGNED,
        record + (field & (RecordOps.FIELD_COUNT - 1L)) * Integer.BYTES,
        value);
  }

  /** Extends a column that is not empty to {@code newSize} records, with copies of its last one. */
  public void replicateLast(int newSize) {
    int last = size - 1;
    checkIndex(last);
    resize(Math.max(newSize, size));
    RecordOps.PREFERRED.replicate(base + (long) last * RECORD_BYTES, size - 1 - last);
  }

  /**
   * Replaces the contents with the records at {@code indices} of another column, {@code source}.
   */
  public void gather(IntRecordColumn source, IntColumn indices) {
    clear();
    resize(indices.size);
    RecordOps.PREFERRED.gather(this, source, indices, RECORD_BYTES);
  }
}
