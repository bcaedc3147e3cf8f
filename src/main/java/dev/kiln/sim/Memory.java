package dev.kiln.sim;

import java.nio.ByteBuffer;

/**
 * The 64-bit GPU address space. An access to an unmapped address throws a {@link
 * SimulationException}.
 */
public final class Memory {
  private static final long ALLOCATION_SPACING = 1L << 33;
  private static final long FIRST_ALLOCATION = 1L << 46;
  private static final int BYTES_BELOW_CARRY = 256;

  private final AddressMap<BufferSpace> mappings = new AddressMap<>();
  private final AddressSpace space = new MappedSpace();
  private long allocationCount;

  Memory() {}

  /**
   * Maps the little-endian buffer {@code data} at {@code address}, replacing any mapping that
   * starts there.
   */
  public void map(long address, ByteBuffer data) {
    mappings.put(address, new BufferSpace(data));
  }

  /**
   * Maps {@code data} at an unused address and returns that address. The mapping crosses a 4 GiB
   * boundary, which exposes address arithmetic that drops a carry.
   */
  public long allocate(ByteBuffer data) {
    long address = reserveBoundary() - BYTES_BELOW_CARRY;
    map(address, data);
    return address;
  }

  /** Returns a multiple of 4 GiB that no other allocation is near. */
  long reserveBoundary() {
    return FIRST_ALLOCATION + ++allocationCount * ALLOCATION_SPACING;
  }

  AddressSpace space() {
    return space;
  }

  private final class MappedSpace implements AddressSpace {
    @Override
    public long read(long address, int bytes) {
      int mapping = requireMapping(address, bytes);
      return mappings.getValue(mapping).read(address - mappings.getStart(mapping), bytes);
    }

    @Override
    public void write(long address, int bytes, long value) {
      int mapping = requireMapping(address, bytes);
      mappings.getValue(mapping).write(address - mappings.getStart(mapping), bytes, value);
    }

    @Override
    public boolean contains(long address, int bytes) {
      return isInMapping(mappings.findFloor(address), address, bytes);
    }

    private int requireMapping(long address, int bytes) {
      int mapping = mappings.findFloor(address);
      if (!isInMapping(mapping, address, bytes)) {
        throw new SimulationException(
            "page fault: %d bytes at address 0x%x are not mapped".formatted(bytes, address));
      }
      return mapping;
    }

    private boolean isInMapping(int mapping, long address, int bytes) {
      return mapping != AddressMap.NOT_FOUND
          && mappings.getValue(mapping).contains(address - mappings.getStart(mapping), bytes);
    }
  }
}
