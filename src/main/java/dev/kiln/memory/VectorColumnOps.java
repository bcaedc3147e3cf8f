package dev.kiln.memory;

import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * The Vector API implementation of {@link ColumnOps}. The scalar implementation processes less than
 * a vector.
 */
final class VectorColumnOps implements ColumnOps {
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();

  private final ScalarColumnOps scalarOps = new ScalarColumnOps();

  /** Returns the interface so that verifying the caller does not load this class. */
  static ColumnOps create() {
    return new VectorColumnOps();
  }

  @Override
  public void fill(long address, int count, int value) {
    if (count < INTS.length()) {
      scalarOps.fill(address, count, value);
    } else {
      fillVectors(
          address, (long) count * Integer.BYTES, Integer.toUnsignedLong(value) * 0x1_0000_0001L);
    }
  }

  @Override
  public void fillLongs(long address, int count, long value) {
    if (count < LONGS.length()) {
      scalarOps.fillLongs(address, count, value);
    } else {
      fillVectors(address, (long) count * Long.BYTES, value);
    }
  }

  /** Fills at least one vector. The last store overlaps the previous one, so no tail remains. */
  private static void fillVectors(long address, long byteCount, long pattern) {
    LongVector vector = LongVector.broadcast(LONGS, pattern);
    long lastAddress = address + byteCount - LONGS.vectorByteSize();
    for (long next = address; next < lastAddress; next += LONGS.vectorByteSize()) {
      vector.intoMemorySegment(RawMemory.ALL, next & RawMemory.ADDRESS_MASK, ORDER);
    }
    vector.intoMemorySegment(RawMemory.ALL, lastAddress & RawMemory.ADDRESS_MASK, ORDER);
  }

  @Override
  public int indexOf(long address, int count, int mask, int value) {
    int loopBound = INTS.loopBound(count);
    int i = 0;
    while (i < loopBound
        && !IntVector.fromMemorySegment(
                INTS, RawMemory.ALL, address + (long) i * Integer.BYTES, ORDER)
            .and(mask)
            .eq(value)
            .anyTrue()) {
      i += INTS.length();
    }
    return i + scalarOps.indexOf(address + (long) i * Integer.BYTES, count - i, mask, value);
  }
}
