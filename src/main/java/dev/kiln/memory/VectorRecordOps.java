package dev.kiln.memory;

import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** The Vector API implementation of {@link RecordOps}, which moves 256 bits at a time. */
final class VectorRecordOps implements RecordOps {
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();

  /**
   * Returns this implementation, or the scalar one if the CPU has only narrower vectors. The result
   * has the interface type so that verifying the caller does not load this class.
   */
  static RecordOps create() {
    return IntVector.SPECIES_PREFERRED.length() >= INTS.length()
        ? new VectorRecordOps()
        : new ScalarRecordOps();
  }

  @Override
  public void replicate(long address, int count) {
    long first = address & RawMemory.ADDRESS_MASK;
    IntVector record = IntVector.fromMemorySegment(INTS, RawMemory.ALL, first, ORDER);
    for (int i = 1; i <= count; i++) {
      record.intoMemorySegment(RawMemory.ALL, first + (long) i * INT_RECORD_BYTES, ORDER);
    }
  }

  @Override
  public void gather(Column destination, Column source, IntColumn indices, int recordBytes) {
    for (int i = 0; i < indices.size; i++) {
      int index = indices.get(i);
      source.checkIndex(index);
      long from = (source.base + (long) index * recordBytes) & RawMemory.ADDRESS_MASK;
      long to = (destination.base + (long) i * recordBytes) & RawMemory.ADDRESS_MASK;
      IntVector.fromMemorySegment(INTS, RawMemory.ALL, from, ORDER)
          .intoMemorySegment(RawMemory.ALL, to, ORDER);
      if (recordBytes == LONG_RECORD_BYTES) {
        IntVector.fromMemorySegment(INTS, RawMemory.ALL, from + INT_RECORD_BYTES, ORDER)
            .intoMemorySegment(RawMemory.ALL, to + INT_RECORD_BYTES, ORDER);
      }
    }
  }
}
