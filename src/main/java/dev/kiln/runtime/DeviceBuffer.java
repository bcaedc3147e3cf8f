package dev.kiln.runtime;

import dev.kiln.runtime.backend.Allocation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Memory that both the host and the device can access. */
public final class DeviceBuffer extends DeviceResource implements AutoCloseable {
  final Allocation allocation;

  @SuppressWarnings("MustBeClosedChecker") // revokeHostAccess closes it.
  private final Arena hostAccess = Arena.ofShared();

  private final MemorySegment segment;

  @SuppressWarnings("restricted")
  DeviceBuffer(ManagedDevice device, Allocation allocation, long byteSize) {
    super(device, "buffer");
    this.allocation = allocation;
    segment = allocation.memory().reinterpret(byteSize, hostAccess, null);
  }

  /**
   * Returns the content. After {@link #close}, an access to the segment throws {@link
   * IllegalStateException}.
   */
  public MemorySegment segment() {
    synchronized (device.lock) {
      requireOpenOn(device);
      return segment;
    }
  }

  /** Returns the buffer device address of the first byte. */
  public long address() {
    synchronized (device.lock) {
      requireOpenOn(device);
      return allocation.address();
    }
  }

  /** Returns the size that the buffer was created with. */
  public long byteSize() {
    return segment.byteSize();
  }

  /** Frees the memory once pending commands have been awaited. This method is idempotent. */
  @Override
  public void close() {
    device.closeResource(this);
  }

  void requireRange(long offset, long byteCount) {
    if (offset < 0 || byteCount < 0 || byteCount > byteSize() - offset) {
      throw new IllegalArgumentException(
          "%d bytes at offset %d are outside the buffer of %d bytes"
              .formatted(byteCount, offset, byteSize()));
    }
  }

  @Override
  void revokeHostAccess() {
    hostAccess.close();
  }

  @Override
  void destroy() {
    device.backend.freeMemory(allocation);
  }
}
