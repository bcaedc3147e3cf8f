package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.backend.Allocation;
import org.jspecify.annotations.Nullable;

/**
 * A value of the device's clock, which {@link CommandQueue#writeTimestamp} stores. The simulator
 * uses the host's clock.
 */
public final class DeviceTimestamp extends DeviceResource implements AutoCloseable {
  final Allocation allocation;
  private @Nullable ManagedQueue writer;
  private long writeSubmission;

  DeviceTimestamp(ManagedDevice device, Allocation allocation) {
    super(device, "timestamp");
    this.allocation = allocation;
  }

  /**
   * Returns the clock in nanoseconds from an arbitrary origin. The clock wraps around.
   *
   * @throws IllegalStateException if the timestamp has not been written and awaited
   */
  public long nanos() {
    return device.backend.limits().convertTicksToNanos(readTicks(device));
  }

  /**
   * Returns the nanoseconds from {@code start} to this timestamp, even if the clock wrapped around
   * between them.
   */
  public long nanosSince(DeviceTimestamp start) {
    return device.backend.limits().convertTicksToNanos(readTicks(device) - start.readTicks(device));
  }

  /** Frees the timestamp once pending commands have been awaited. This method is idempotent. */
  @Override
  public void close() {
    device.closeResource(this);
  }

  void recordWrite(ManagedQueue queue, long submission) {
    writer = queue;
    writeSubmission = submission;
  }

  private long readTicks(ManagedDevice expectedDevice) {
    synchronized (expectedDevice.lock) {
      requireOpenOn(expectedDevice);
      device.requireUsable();
      if (writer == null || writer.firstPendingSubmission <= writeSubmission) {
        throw new IllegalStateException(
            "the timestamp has no value: call writeTimestamp and then await");
      }
      return allocation.memory().get(JAVA_LONG, 0);
    }
  }

  @Override
  void destroy() {
    device.backend.freeMemory(allocation);
  }
}
