package dev.kiln.sim;

/**
 * A load or store of contiguous memory at one address, from the data port or the load/store cache.
 *
 * @param dataOffset the byte offset of a store's data in the payload
 * @param skippedBytes the number of unused bytes at the start of the first register
 * @param channelMask dword {@code n} is transferred if bit {@code n % 16} is set
 */
record BlockAccess(
    SendMessage message, int dataOffset, int skippedBytes, int bytes, int channelMask) {
  static final int ALL_CHANNELS = -1;

  void transferData(AddressSpace space, boolean store, long address, int alignment) {
    int dataBytes = message.computeVectorBytes(1, skippedBytes + bytes);
    message.requireLengths(dataOffset + (store ? dataBytes : 0), store ? 0 : dataBytes);
    space.requireAligned(address, alignment);
    for (int byteOffset = skippedBytes;
        byteOffset < skippedBytes + bytes;
        byteOffset += Integer.BYTES) {
      if (!BitExtraction.isBitSet(channelMask, byteOffset / Integer.BYTES % Short.SIZE)) {
        continue;
      }
      if (store) {
        space.write(
            address + byteOffset - skippedBytes,
            Integer.BYTES,
            message.readDword(dataOffset + byteOffset));
      } else {
        message.writeResponse(
            byteOffset,
            Integer.BYTES,
            space.read(address + byteOffset - skippedBytes, Integer.BYTES));
      }
    }
  }
}
