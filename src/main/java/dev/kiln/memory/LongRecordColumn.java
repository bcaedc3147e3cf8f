package dev.kiln.memory;

import java.lang.foreign.ValueLayout;

/**
 * A column of records of eight longs, for fields that are used together. The JIT shares the bounds
 * check and the address computation among the accesses to one record. Field numbers wrap at 8.
 */
public final class LongRecordColumn extends Column {
  private static final int RECORD_BYTES = RecordOps.LONG_RECORD_BYTES;

  LongRecordColumn(ColumnArena arena) {
    super(arena, RECORD_BYTES);
  }

  public long get(int index, int field) {
    checkIndex(index);
    long record = (base & RawMemory.ADDRESS_MASK) + Integer.toUnsignedLong(index) * RECORD_BYTES;
    return RawMemory.ALL.get(
        ValueLayout.JAVA_LONG_UNALIGNED,
        record + (field & (RecordOps.FIELD_COUNT - 1L)) * Long.BYTES);
  }

  public void set(int index, int field, long value) {
    checkIndex(index);
    long record = (base & RawMemory.ADDRESS_MASK) + Integer.toUnsignedLong(index) * RECORD_BYTES;
    RawMemory.ALL.set(
        ValueLayout.JAVA_LONG_UNALIGNED,
        record + (field & (RecordOps.FIELD_COUNT - 1L)) * Long.BYTES,
        value);
  }

  /** Appends an uninitialized record and returns its index. */
  public int add() {
    int index = size;
    if (index == capacity) {
      growCapacity(index + 1);
    }
    size = index + 1;
    return index;
  }

  /** Overwrites record {@code index} with record {@code sourceIndex} of {@code source}. */
  public void copyRecord(int index, LongRecordColumn source, int sourceIndex) {
    checkIndex(index);
    source.checkIndex(sourceIndex);
    RawMemory.copy(
        source.base + (long) sourceIndex * RECORD_BYTES,
        base + (long) index * RECORD_BYTES,
        RECORD_BYTES);
  }

  /**
   * Replaces the contents with the records at {@code indices} of another column, {@code source}.
   */
  public void gather(LongRecordColumn source, IntColumn indices) {
    clear();
    resize(indices.size);
    RecordOps.PREFERRED.gather(this, source, indices, RECORD_BYTES);
  }
}
