package dev.kiln.memory;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The entire address space as one constant segment, so that the JIT eliminates the segment's own
 * checks. Each column checks its indices before it calls this class.
 */
final class RawMemory {
  static final MemorySegment ALL = mapAddressSpace();

  /**
   * Masking changes no valid address, but proves to the JIT that it is within {@link #ALL}, which
   * eliminates the bounds check.
   */
  static final long ADDRESS_MASK = -1L >>> 4;

  private RawMemory() {}

  @SuppressWarnings("restricted")
  private static MemorySegment mapAddressSpace() {
    return MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
  }

  static byte getByte(long address) {
    return ALL.get(ValueLayout.JAVA_BYTE, address & ADDRESS_MASK);
  }

  static void setByte(long address, byte value) {
    ALL.set(ValueLayout.JAVA_BYTE, address & ADDRESS_MASK, value);
  }

  static int getInt(long address) {
    return ALL.get(ValueLayout.JAVA_INT_UNALIGNED, address & ADDRESS_MASK);
  }

  static void setInt(long address, int value) {
    ALL.set(ValueLayout.JAVA_INT_UNALIGNED, address & ADDRESS_MASK, value);
  }

  static long getLong(long address) {
    return ALL.get(ValueLayout.JAVA_LONG_UNALIGNED, address & ADDRESS_MASK);
  }

  static void setLong(long address, long value) {
    ALL.set(ValueLayout.JAVA_LONG_UNALIGNED, address & ADDRESS_MASK, value);
  }

  static void copy(long sourceAddress, long destinationAddress, long byteCount) {
    MemorySegment.copy(ALL, sourceAddress, ALL, destinationAddress, byteCount);
  }
}
