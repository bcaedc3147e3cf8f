package dev.kiln.tools.fakegpu;

import dev.kiln.sim.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.TreeMap;

/** The ranges of GPU addresses that the driver has bound. */
final class BoundMemory {
  private static final int UNUSED_ADDRESS_BITS = 16;

  private final TreeMap<Long, ByteBuffer> ranges = new TreeMap<>();

  BoundMemory(long[] addresses, ByteBuffer[] buffers) {
    for (int i = 0; i < addresses.length; i++) {
      ranges.put(addresses[i], buffers[i].order(ByteOrder.LITTLE_ENDIAN));
    }
  }

  /** Maps each range at its 48-bit address, and at the sign-extended form that pointers have. */
  void mapInto(Memory memory) {
    ranges.forEach((address, data) -> {
      memory.map(address, data);
      memory.map(address << UNUSED_ADDRESS_BITS >> UNUSED_ADDRESS_BITS, data);
    });
  }

  private static long truncateAddress(long address) {
    return address << UNUSED_ADDRESS_BITS >>> UNUSED_ADDRESS_BITS;
  }

  boolean isBound(long address) {
    long truncated = truncateAddress(address);
    var range = ranges.floorEntry(truncated);
    return range != null && truncated - range.getKey() < range.getValue().limit();
  }

  /** Returns the bytes from {@code address} to the end of its range. */
  ByteBuffer sliceToEnd(long address) {
    if (!isBound(address)) {
      throw new DispatchFault("page fault: address 0x%x is not bound".formatted(address));
    }
    long truncated = truncateAddress(address);
    var range = ranges.floorEntry(truncated);
    int start = (int) (truncated - range.getKey());
    ByteBuffer data = range.getValue();
    return data.slice(start, data.limit() - start).order(ByteOrder.LITTLE_ENDIAN);
  }

  ByteBuffer slice(long address, int byteCount) {
    ByteBuffer data = sliceToEnd(address);
    if (byteCount > data.limit()) {
      throw new DispatchFault(
          "page fault: %d bytes at address 0x%x are not bound".formatted(byteCount, address));
    }
    return data.limit(byteCount);
  }

  Dwords readDwords(long address, int byteCount) {
    return new Dwords(slice(address, byteCount));
  }
}
