package dev.kiln.sim;

/**
 * A load, store or atomic with one address per lane, from the data port or the load/store cache.
 * The payload contains the addresses, followed by one data vector per component.
 *
 * @param width the number of lanes in each vector
 * @param addressOffset the byte offset of the addresses in the payload
 * @param bias the offset that is added to each address
 */
record ScatteredAccess(
    SendMessage message, int width, int addressOffset, int addressBytes, long bias) {
  /**
   * Loads or stores the components that {@code componentMask} selects from the consecutive
   * components at each address.
   *
   * @param size the size of a component in memory, in bytes; it occupies at least a dword of a
   *     register
   * @param zeroExtends whether a load clears the upper bits of that dword
   */
  void transferData(
      AddressSpace space,
      boolean store,
      int componentMask,
      int size,
      int alignment,
      boolean zeroExtends) {
    int slotBytes = Math.max(size, Integer.BYTES);
    int vectorBytes = message.computeVectorBytes(width, slotBytes);
    int dataBytes = Integer.bitCount(componentMask) * vectorBytes;
    message.requireWidth(width);
    message.requireLengths(getDataOffset() + (store ? dataBytes : 0), store ? 0 : dataBytes);
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      long base = readAddress(lane);
      space.requireAligned(base, alignment);
      int byteOffset = lane * slotBytes;
      for (int remainingComponents = componentMask;
          remainingComponents != 0;
          remainingComponents &= remainingComponents - 1, byteOffset += vectorBytes) {
        long address = base + (long) Integer.numberOfTrailingZeros(remainingComponents) * size;
        if (store) {
          space.write(address, size, message.readPayload(getDataOffset() + byteOffset, size));
        } else {
          long padding =
              zeroExtends || size == slotBytes
                  ? 0
                  : PoisonPattern.createValue(lane) << (size * Byte.SIZE);
          message.writeResponse(byteOffset, slotBytes, space.read(address, size) | padding);
        }
      }
    }
  }

  void executeAtomic(
      AddressSpace space, AtomicOperation operation, int size, boolean returnsValue) {
    int vectorBytes = message.computeVectorBytes(width, Math.max(size, Integer.BYTES));
    message.requireWidth(width);
    message.requireLengths(
        getDataOffset() + operation.operandCount() * vectorBytes, returnsValue ? vectorBytes : 0);
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      operation.executeLane(
          message, lane, space, readAddress(lane), size, getDataOffset(), vectorBytes);
    }
  }

  long readAddress(int lane) {
    long address = message.readPayload(addressOffset + lane * addressBytes, addressBytes) + bias;
    return BitExtraction.zeroExtend(address, Math.max(addressBytes, Integer.BYTES));
  }

  int getDataOffset() {
    return addressOffset + message.computeVectorBytes(width, addressBytes);
  }
}
