package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;

/**
 * Executes URB messages before Xe2. They are SIMD8, and their payload contains the handles,
 * optional per-lane offsets, optional channel masks and the data, in that order.
 */
final class UrbPort {
  private static final int WRITE = 7;
  private static final int READ = 8;
  private static final int FENCE = 9;
  private static final int WIDTH = 8;
  private static final int VECTOR_BYTES = WIDTH * Integer.BYTES;
  private static final int MAX_DWORDS = 8;
  private static final int SLOT_BYTES = 16;

  private UrbPort() {}

  static void executeMessage(SendMessage message) {
    int operation = message.getDescriptorField(3, 0);
    if (operation == FENCE && message.deviceInfo().has(DeviceFeature.URB_FENCE)) {
      message.requireLengths(VECTOR_BYTES, VECTOR_BYTES);
      message.writeAcknowledgment();
    } else if ((operation == WRITE || operation == READ) && message.hasHeader()) {
      transferData(message, operation == WRITE);
    } else {
      throw message.createUnsupportedError();
    }
  }

  private static void transferData(SendMessage message, boolean write) {
    boolean perLane = message.isDescriptorBitSet(17);
    boolean masked = write && message.isDescriptorBitSet(15);
    int maskOffset = perLane ? 2 * VECTOR_BYTES : VECTOR_BYTES;
    int dataOffset = maskOffset + (masked ? VECTOR_BYTES : 0);
    int transferredBytes = write ? message.payloadBytes() - dataOffset : message.responseBytes();
    int dataBytes = Math.clamp(transferredBytes, VECTOR_BYTES, MAX_DWORDS * VECTOR_BYTES);
    message.requireWidth(WIDTH);
    message.requireLengths(dataOffset + (write ? dataBytes : 0), write ? 0 : dataBytes);
    Urb urb = message.device.urb();
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int handle = message.readDword(0, lane);
      urb.requireHandle(handle);
      long slot =
          message.getDescriptorField(14, 4)
              + (perLane ? Integer.toUnsignedLong(message.readDword(VECTOR_BYTES, lane)) : 0);
      long address = urb.toAddress(handle) + slot * SLOT_BYTES;
      int channelMask =
          masked ? BitExtraction.extractUnsigned(message.readDword(maskOffset, lane), 23, 16) : -1;
      for (int dword = 0; dword < dataBytes / VECTOR_BYTES; dword++, address += Integer.BYTES) {
        int byteOffset = dword * VECTOR_BYTES + lane * Integer.BYTES;
        if (!write) {
          message.writeResponse(
              byteOffset, Integer.BYTES, urb.space().read(address, Integer.BYTES));
        } else if (BitExtraction.isBitSet(channelMask, dword)) {
          urb.space().write(address, Integer.BYTES, message.readDword(dataOffset + byteOffset));
        }
      }
    }
  }
}
