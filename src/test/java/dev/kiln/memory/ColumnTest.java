package dev.kiln.memory;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ColumnTest {
  private final ColumnArena arena = new ColumnArena();

  @AfterEach
  void close() {
    arena.close();
  }

  @Test
  void keepsEveryColumnOfATableWhenItGrowsOrIsCopied() {
    IntTable table = arena.newIntTable();
    for (int row = 0; row < 1000; row++) {
      int first = row * IntTable.COLUMN_COUNT;
      assertEquals(row, table.addRow(first, first + 1, first + 2, first + 3, first + 4, first + 5));
    }
    IntTable copy = arena.newIntTable();
    copy.copyFrom(table);
    for (int i = 0; i < 1000 * IntTable.COLUMN_COUNT; i++) {
      assertEquals(i, copy.get(i % IntTable.COLUMN_COUNT, i / IntTable.COLUMN_COUNT));
    }
    assertEquals(700, copy.indexOf(3, 1, -1, 4203));
    assertEquals(1000, copy.indexOf(3, 701, -1, 4203));
    assertThrows(IndexOutOfBoundsException.class, () -> copy.get(0, 1000));
    assertThrows(IndexOutOfBoundsException.class, () -> copy.set(IntTable.COLUMN_COUNT, 0, 0));
  }

  @Test
  void appendsIntsAndPaddingAsLittleEndianBytes() {
    IntColumn ints = arena.newIntColumn();
    ByteColumn bytes = arena.newByteColumn();
    bytes.addAll(ints);
    ints.add(0x0403);
    ints.add(0x0201);
    ints.reverse();
    bytes.add(9);
    bytes.addAll(ints);
    bytes.addAll(new int[] {0x0605});
    bytes.extend(23, 7);
    assertArrayEquals(
        new byte[] {9, 1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7},
        bytes.toArray());
  }

  @Test
  void sortsLikeArraysSort() {
    SplittableRandom random = new SplittableRandom(1);
    LongColumn column = arena.newLongColumn();
    for (int size = 0; size < 300; size++) {
      long[] values = random.longs(size, -50, 50).toArray();
      column.clear();
      Arrays.stream(values).forEach(column::add);
      column.sort();
      Arrays.sort(values);
      assertArrayEquals(values, IntStream.range(0, size).mapToLong(column::get).toArray());
    }
  }

  @Test
  void preservesCollidingKeysWhenHashIndexGrows() {
    HashIndex index = new HashIndex(arena);
    index.reset(0);
    for (int key = 1; key <= 3000; key++) {
      assertEquals(0, findKey(index, key));
      index.put(HashIndex.mixHash(0, key / 3), key);
    }
    for (int key = 1; key <= 3000; key++) {
      assertEquals(key, findKey(index, key));
    }
  }

  @Test
  void rejectsAccessOutOfBoundsAndAfterRelease() {
    IntColumn column = arena.newIntColumn();
    column.add(7);
    assertThrows(IndexOutOfBoundsException.class, () -> column.get(1));
    arena.release();
    assertThrows(IndexOutOfBoundsException.class, () -> column.get(0));
  }

  private static int findKey(HashIndex index, int expectedKey) {
    int hash = HashIndex.mixHash(0, expectedKey / 3);
    int key = index.findFirst(hash);
    while (key != 0 && key != expectedKey) {
      key = index.findNext(hash);
    }
    return key;
  }
}
