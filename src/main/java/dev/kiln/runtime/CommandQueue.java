package dev.kiln.runtime;

import java.time.Duration;

/**
 * Submits commands, which run asynchronously. Commands may overlap unless a {@link #barrier} or an
 * {@link #await} separates them.
 */
public interface CommandQueue extends AutoCloseable {
  /**
   * Submits {@code x * y * z} workgroups of {@code kernel}. Once warm, this allocates nothing on
   * the heap.
   */
  void dispatch(ComputeKernel kernel, int x, int y, int z);

  /** Submits a copy between two ranges that do not overlap. */
  void copy(
      DeviceBuffer source,
      long sourceOffset,
      DeviceBuffer destination,
      long destinationOffset,
      long byteCount);

  /**
   * Submits a copy of tightly packed texels from the start of {@code source} to the entire image.
   */
  void copy(DeviceBuffer source, DeviceImage destination);

  /**
   * Submits a copy of the entire image to tightly packed texels at the start of {@code
   * destination}.
   */
  void copy(DeviceImage source, DeviceBuffer destination);

  /** Makes later commands wait for earlier ones and see their writes. */
  void barrier();

  /** Stores the device's clock in {@code timestamp} when all earlier commands have completed. */
  void writeTimestamp(DeviceTimestamp timestamp);

  /**
   * Waits until all submitted commands have completed and the host can read their results.
   *
   * @throws DeviceException of kind {@code TIMEOUT} or {@code DEVICE_LOST}
   */
  void await(Duration timeout);

  /** Waits for the submitted commands, then destroys the queue. This method is idempotent. */
  @Override
  void close();
}
