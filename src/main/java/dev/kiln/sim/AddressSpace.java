package dev.kiln.sim;

/** Memory that messages read and write by address. Values are unsigned and at most 8 bytes wide. */
interface AddressSpace {
  long read(long address, int bytes);

  void write(long address, int bytes, long value);

  /** Returns whether all {@code bytes} bytes at {@code address} are in bounds. */
  boolean contains(long address, int bytes);

  /**
   * Throws if an in-bounds {@code address} is not a multiple of {@code alignment}. The hardware
   * ignores the low bits of such an address, or faults.
   */
  default void requireAligned(long address, int alignment) {
    if (address % alignment != 0 && contains(address, 1)) {
      throw new SimulationException(
          "address 0x%x is not a multiple of %d".formatted(address, alignment));
    }
  }
}
