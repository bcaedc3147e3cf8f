package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;

/**
 * The position of a thread in the GPU. Every group runs in the same subslice, and no coordinate of
 * its first thread is zero, so that code which misplaces one of them fails.
 */
record ThreadLocation(int eu, int slot) {
  private static final int SLICE = 1;

  /** The index in its slice of the subslice, or of the pair of them that shares fused EUs. */
  private static final int SUBSLICE = 2;

  private static final int SUBSLICES_PER_SLICE = 4;
  private static final int SLOTS_PER_EU = 8;

  /** The index of the subslice in the GPU. */
  static final int GLOBAL_SUBSLICE = SLICE * SUBSLICES_PER_SLICE + SUBSLICE;

  /** An upper bound on the thread indices that code derives from {@code sr0.0}. */
  static final int GLOBAL_THREAD_LIMIT = (GLOBAL_SUBSLICE + 1) * 128;

  /** Returns the location of thread {@code index} of a group. */
  static ThreadLocation of(DeviceInfo device, int index) {
    int firstEu = device.has(DeviceFeature.FUSED_EUS) ? 0b1001 : 0b101;
    return new ThreadLocation((index / SLOTS_PER_EU) ^ firstEu, (index % SLOTS_PER_EU) ^ 0b011);
  }

  /** Returns the contents of {@code sr0.0}. */
  int encodeState(DeviceInfo device) {
    if (device.has(DeviceFeature.FUSED_EUS)) {
      // Bit 2 of the EU selects one subslice of the pair, and bit 3 selects the row.
      return slot
          | (eu & 3) << 4
          | (eu >> 3) << 7
          | (eu >> 2 & 1) << 8
          | SUBSLICE << 9
          | SLICE << 11;
    }
    int sliceShift = device.has(DeviceFeature.WIDE_SUBSLICE_ID) ? 14 : 11;
    return slot | eu << 4 | SUBSLICE << 8 | SLICE << sliceShift;
  }

  /** Returns the index, in the subslice, of the ray stack of a message's {@code lane}. */
  int getRayStackId(DeviceInfo device, int lane) {
    return eu << (device.has(DeviceFeature.FUSED_EUS) ? 7 : 8) | slot << 4 | lane;
  }
}
