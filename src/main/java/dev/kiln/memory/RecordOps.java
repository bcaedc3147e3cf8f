package dev.kiln.memory;

/**
 * Bulk operations on records of {@link #INT_RECORD_BYTES} or {@link #LONG_RECORD_BYTES}. The scalar
 * and Vector API implementations return identical results.
 */
interface RecordOps {
  int FIELD_COUNT = 8;
  int INT_RECORD_BYTES = FIELD_COUNT * Integer.BYTES;
  int LONG_RECORD_BYTES = FIELD_COUNT * Long.BYTES;

  RecordOps PREFERRED =
      ColumnOps.PREFERRED instanceof ScalarColumnOps
          ? new ScalarRecordOps()
          : VectorRecordOps.create();

  /** Copies the int record at {@code address} to the {@code count} records that follow it. */
  void replicate(long address, int count);

  /**
   * Sets record {@code i} of {@code destination} to record {@code indices.get(i)} of {@code
   * source}, for each element of {@code indices}. Both columns have records of {@code recordBytes}.
   */
  void gather(Column destination, Column source, IntColumn indices, int recordBytes);
}
