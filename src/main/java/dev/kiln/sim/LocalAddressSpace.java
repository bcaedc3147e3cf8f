package dev.kiln.sim;

/**
 * Shared local memory or a thread's scratch, initialized with a poison pattern. An out-of-bounds
 * read returns poison. An out-of-bounds write throws, because it would corrupt the memory of
 * another group or thread.
 */
final class LocalAddressSpace implements AddressSpace {
  /**
   * Intel's compiler sets bit 28 of shared addresses to distinguish them from null; the hardware
   * ignores that bit.
   */
  private static final long OFFSET_MASK = (1 << 28) - 1;

  private final String name;
  private final long base;
  private final byte[] data;

  LocalAddressSpace(String name, long base, int bytes) {
    this.name = name;
    this.base = base;
    this.data = PoisonPattern.createBytes(bytes);
  }

  @Override
  public long read(long address, int bytes) {
    return contains(address, bytes)
        ? LittleEndian.get(data, toOffset(address), bytes)
        : BitExtraction.zeroExtend(PoisonPattern.createValue(address), bytes);
  }

  @Override
  public void write(long address, int bytes, long value) {
    if (!contains(address, bytes)) {
      throw new SimulationException(
          "write at offset %d is outside the %d bytes of %s"
              .formatted(address - base, data.length, name));
    }
    LittleEndian.set(data, toOffset(address), bytes, value);
  }

  @Override
  public boolean contains(long address, int bytes) {
    return toOffset(address) <= data.length - bytes;
  }

  private int toOffset(long address) {
    return (int) ((address - base) & OFFSET_MASK);
  }
}
