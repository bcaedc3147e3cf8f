package dev.kiln.memory;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ColumnArenaTest {
  private final ColumnArena arena = new ColumnArena();

  @AfterEach
  void close() {
    arena.close();
  }

  @Test
  void preservesElementsWhenGrowing() {
    IntColumn squares = arena.newIntColumn();
    for (int i = 0; i < 10_000; i++) {
      assertEquals(i, squares.add(i * i));
    }
    for (int i = 0; i < 10_000; i++) {
      assertEquals(i * i, squares.get(i));
    }
  }

  @Test
  void rejectsIndexBeyondSizeWithinCapacity() {
    LongColumn column = arena.newLongColumn();
    column.reset(3, 7);
    assertThrows(IndexOutOfBoundsException.class, () -> column.get(3));
    assertThrows(IndexOutOfBoundsException.class, () -> column.set(-1, 0));
  }

  @Test
  void leavesColumnEmptyAndUsableAfterRelease() {
    IntColumn column = arena.newIntColumn();
    column.reset(1000, 1);
    arena.release();
    assertEquals(0, arena.allocatedBytes());
    assertThrows(IndexOutOfBoundsException.class, () -> column.get(0));
    column.add(5);
    assertEquals(5, column.last());
  }

  @Test
  void rejectsAllocationAfterClose() {
    ByteColumn column = arena.newByteColumn();
    column.add(1);
    arena.close();
    assertThrows(IndexOutOfBoundsException.class, () -> column.get(0));
    assertThrows(IllegalStateException.class, () -> column.add(1));
  }

  @Test
  void enforcesLimitAndPreservesColumn() {
    IntColumn column = arena.newIntColumn();
    arena.setLimit(4096);
    column.reset(100, 9);
    assertThrows(MemoryLimitException.class, () -> column.resize(2000));
    assertThrows(MemoryLimitException.class, () -> column.resize(-1));
    assertEquals(100, column.size());
    assertEquals(9, column.last());
  }

  @Test
  void writesLittleEndianBytes() {
    ByteColumn bytes = arena.newByteColumn();
    bytes.addShort(0x0201);
    bytes.addInt(0x06050403);
    bytes.align(8);
    assertArrayEquals(new byte[] {1, 2, 3, 4, 5, 6, 0, 0}, bytes.toArray());
  }

  @Test
  void iteratesSetBitsInOrder() {
    BitColumn bits = arena.newBitColumn();
    bits.reset(5000);
    int[] indices = {0, 63, 64, 1000, 4999};
    for (int index : indices) {
      bits.set(index);
    }
    int fromIndex = 0;
    for (int index : indices) {
      assertEquals(index, bits.nextSetBit(fromIndex));
      fromIndex = index + 1;
    }
    assertEquals(-1, bits.nextSetBit(fromIndex));
  }
}
