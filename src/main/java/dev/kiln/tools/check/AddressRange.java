package dev.kiln.tools.check;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.NavigableMap;

/** The device addresses in [{@code start}, {@code end}). */
record AddressRange(long start, long end) {
  /** Returns the range of the first of {@code mappings}, or an empty range if there is none. */
  static AddressRange ofMappings(NavigableMap<Long, ByteBuffer> mappings) {
    Map.Entry<Long, ByteBuffer> first = mappings.firstEntry();
    return first == null
        ? new AddressRange(0, 0)
        : new AddressRange(first.getKey(), first.getKey() + first.getValue().limit());
  }

  /**
   * Returns whether the 8 bytes of {@code memory} at {@code offset} are an address in this range.
   */
  boolean hasPointerAt(ByteBuffer memory, int offset) {
    return offset >= 0
        && offset + Long.BYTES <= memory.limit()
        && memory.getLong(offset) >= start
        && memory.getLong(offset) < end;
  }
}
