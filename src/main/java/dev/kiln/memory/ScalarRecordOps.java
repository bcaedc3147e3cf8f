package dev.kiln.memory;

import java.util.Objects;

/** The scalar implementation of {@link RecordOps}. */
final class ScalarRecordOps implements RecordOps {
  @Override
  public void replicate(long address, int count) {
    long first = RawMemory.getLong(address);
    long second = RawMemory.getLong(address + Long.BYTES);
    long third = RawMemory.getLong(address + 2 * Long.BYTES);
    long fourth = RawMemory.getLong(address + 3 * Long.BYTES);
    for (int i = 1; i <= count; i++) {
      long record = address + (long) i * INT_RECORD_BYTES;
      RawMemory.setLong(record, first);
      RawMemory.setLong(record + Long.BYTES, second);
      RawMemory.setLong(record + 2 * Long.BYTES, third);
      RawMemory.setLong(record + 3 * Long.BYTES, fourth);
    }
  }

  @Override
  public void gather(Column destination, Column source, IntColumn indices, int recordBytes) {
    for (int start = 0, limit; start < indices.size; start = limit) {
      int first = indices.get(start);
      limit = start + 1;
      while (limit < indices.size && indices.get(limit) == first + limit - start) {
        limit++;
      }
      Objects.checkFromIndexSize(first, limit - start, source.size);
      RawMemory.copy(
          source.base + (long) first * recordBytes,
          destination.base + (long) start * recordBytes,
          (long) (limit - start) * recordBytes);
    }
  }
}
