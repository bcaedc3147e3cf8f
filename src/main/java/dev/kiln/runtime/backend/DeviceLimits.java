package dev.kiln.runtime.backend;

import java.util.concurrent.TimeUnit;

/**
 * The limits and the clock of a device.
 *
 * @param maxImageExtent the maximum width and height of a 1D or 2D image
 * @param timestampBits the number of valid bits in a timestamp
 */
public record DeviceLimits(
    long maxAllocationBytes,
    int maxImageExtent,
    int maxVolumeExtent,
    int maxLayerCount,
    long ticksPerSecond,
    int timestampBits) {
  /** Converts the valid bits of a timestamp, or of a difference of timestamps, to nanoseconds. */
  public long convertTicksToNanos(long ticks) {
    long validTicks = ticks & (-1L >>> (Long.SIZE - timestampBits));
    long nanosPerSecond = TimeUnit.SECONDS.toNanos(1);
    return validTicks / ticksPerSecond * nanosPerSecond
        + validTicks % ticksPerSecond * nanosPerSecond / ticksPerSecond;
  }
}
