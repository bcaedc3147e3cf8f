package dev.kiln.runtime;

import dev.kiln.runtime.backend.Allocation;
import java.util.ArrayList;
import java.util.List;

/** A bump allocator for the device memory that a queue's pending commands read. */
final class TransientMemory {
  private static final int CHUNK_BYTES = 1 << 16;

  private final ManagedDevice device;
  private final List<Allocation> chunks = new ArrayList<>();
  private int chunkIndex;
  private int usedBytes;

  TransientMemory(ManagedDevice device) {
    this.device = device;
  }

  /** Reserves {@code byteCount} bytes and returns their offset in {@link #getCurrentChunk}. */
  int reserveBytes(int byteCount) {
    if (usedBytes + byteCount > CHUNK_BYTES) {
      chunkIndex++;
      usedBytes = 0;
    }
    if (chunkIndex == chunks.size()) {
      chunks.add(device.allocateMemory(CHUNK_BYTES));
    }
    usedBytes += byteCount;
    return usedBytes - byteCount;
  }

  Allocation getCurrentChunk() {
    return chunks.get(chunkIndex);
  }

  /** Makes all chunks available again. No command may be pending. */
  void reset() {
    chunkIndex = 0;
    usedBytes = 0;
  }

  void destroy() {
    chunks.forEach(device.backend::freeMemory);
  }
}
