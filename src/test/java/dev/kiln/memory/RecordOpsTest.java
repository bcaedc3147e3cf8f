package dev.kiln.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.testing.Command;
import org.junit.jupiter.api.Test;

/** Tests the record columns, and both implementations of their bulk operations. */
class RecordOpsTest {
  private static final int RECORD_COUNT = 20;
  private static final int[] INDICES = {19, 0, 7, 7, 8, 9, 3, 18, 19};

  @Test
  void copiesRecordsWithScalarCode() {
    assertCopiesRecords(new ScalarRecordOps());
  }

  @Test
  void copiesRecordsWithVectorApi() {
    Command.runJavaWithVectorApi(VectorProcess.class).assertSuccess();
  }

  static final class VectorProcess {
    private VectorProcess() {}

    static void main() {
      assertCopiesRecords(new VectorRecordOps());
    }
  }

  @Test
  void rejectsIndexOutsideColumn() {
    try (ColumnArena arena = new ColumnArena()) {
      IntRecordColumn ints = createIntRecords(arena);
      LongRecordColumn longs = createLongRecords(arena);
      for (int index : new int[] {-1, RECORD_COUNT}) {
        assertThrows(IndexOutOfBoundsException.class, () -> ints.get(index, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> ints.set(index, 0, 1));
        assertThrows(IndexOutOfBoundsException.class, () -> longs.get(index, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> longs.set(index, 0, 1));
        assertThrows(IndexOutOfBoundsException.class, () -> longs.copyRecord(0, longs, index));
        assertThrows(IndexOutOfBoundsException.class, () -> longs.copyRecord(index, longs, 0));
      }
      ints.clear();
      assertThrows(IndexOutOfBoundsException.class, () -> ints.replicateLast(4));
    }
  }

  private static void assertCopiesRecords(RecordOps ops) {
    try (ColumnArena arena = new ColumnArena()) {
      for (int count = 0; count < RECORD_COUNT; count++) {
        IntRecordColumn records = createIntRecords(arena);
        ops.replicate(records.base, count);
        for (int i = 0; i < RECORD_COUNT * RecordOps.FIELD_COUNT; i++) {
          int index = i / RecordOps.FIELD_COUNT;
          assertEquals(computeValue(index <= count ? 0 : index, i), records.get(index, i));
        }
      }
      assertGathersRecords(ops, arena);
    }
  }

  private static void assertGathersRecords(RecordOps ops, ColumnArena arena) {
    IntColumn indices = arena.newIntColumn();
    for (int index : INDICES) {
      indices.add(index);
    }
    IntRecordColumn ints = createIntRecords(arena);
    LongRecordColumn longs = createLongRecords(arena);
    ops.gather(ints, createIntRecords(arena), indices, RecordOps.INT_RECORD_BYTES);
    ops.gather(longs, createLongRecords(arena), indices, RecordOps.LONG_RECORD_BYTES);
    for (int index = 0; index < RECORD_COUNT; index++) {
      for (int field = 0; field < RecordOps.FIELD_COUNT; field++) {
        int expected = computeValue(index < INDICES.length ? INDICES[index] : index, field);
        assertEquals(expected, ints.get(index, field));
        assertEquals(-expected, longs.get(index, field));
      }
    }
    indices.add(RECORD_COUNT);
    assertThrows(
        IndexOutOfBoundsException.class,
        () -> ops.gather(ints, createIntRecords(arena), indices, RecordOps.INT_RECORD_BYTES));
  }

  private static IntRecordColumn createIntRecords(ColumnArena arena) {
    IntRecordColumn records = arena.newIntRecordColumn();
    records.resize(RECORD_COUNT);
    for (int index = 0; index < RECORD_COUNT; index++) {
      for (int field = 0; field < RecordOps.FIELD_COUNT; field++) {
        records.set(index, field, computeValue(index, field));
      }
    }
    return records;
  }

  private static LongRecordColumn createLongRecords(ColumnArena arena) {
    LongRecordColumn records = arena.newLongRecordColumn();
    for (int i = 0; i < RECORD_COUNT; i++) {
      int index = records.add();
      for (int field = 0; field < RecordOps.FIELD_COUNT; field++) {
        records.set(index, field, -computeValue(index, field));
      }
    }
    return records;
  }

  private static int computeValue(int index, int field) {
    return 100 * index + field % RecordOps.FIELD_COUNT + 1;
  }
}
