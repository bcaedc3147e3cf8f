package dev.kiln.runtime;

import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.BackendQueue;
import dev.kiln.runtime.backend.DispatchState;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * Validates commands, submits them to a {@link BackendQueue} and tracks which of them are pending.
 */
final class ManagedQueue implements CommandQueue {
  static final long IDLE = Long.MAX_VALUE;

  /**
   * The sequence number of the oldest command that has not been awaited. Guarded by the device's
   * lock.
   */
  long firstPendingSubmission = IDLE;

  /** Guards the backend queue. A wait holds only this lock, so it does not delay other queues. */
  private final Object lock = new Object();

  private final ManagedDevice device;
  private final BackendQueue backend;
  private final TransientMemory transientMemory;
  private boolean isClosed;

  ManagedQueue(ManagedDevice device, BackendQueue backend) {
    this.device = device;
    this.backend = backend;
    transientMemory = new TransientMemory(device);
  }

  @Override
  public void dispatch(ComputeKernel kernel, int x, int y, int z) {
    if (!(kernel instanceof ManagedKernel managed)) {
      throw new IllegalArgumentException("the kernel was not created by a ComputeDevice");
    }
    if (x < 0 || y < 0 || z < 0) {
      throw new IllegalArgumentException(
          "the workgroup count %d x %d x %d must not be negative".formatted(x, y, z));
    }
    // This does not use submitCommand, because a capturing lambda is a heap allocation.
    synchronized (lock) {
      synchronized (device.lock) {
        requireUsable();
        managed.requireOpenOn(device);
        DispatchState state = managed.prepareDispatch(transientMemory);
        if (x == 0 || y == 0 || z == 0) {
          return;
        }
        state.setWorkgroupCount(x, y, z);
        recordSubmission();
        try {
          backend.dispatch(managed.backendKernel, state);
        } catch (DeviceException e) {
          throw device.recordFailure(e);
        }
      }
    }
  }

  @Override
  public void copy(
      DeviceBuffer source,
      long sourceOffset,
      DeviceBuffer destination,
      long destinationOffset,
      long byteCount) {
    source.requireRange(sourceOffset, byteCount);
    destination.requireRange(destinationOffset, byteCount);
    if (source.equals(destination) && Math.abs(sourceOffset - destinationOffset) < byteCount) {
      throw new IllegalArgumentException(
          "the ranges of %d bytes at offsets %d and %d overlap"
              .formatted(byteCount, sourceOffset, destinationOffset));
    }
    submitCommand(
        _ -> {
          if (byteCount > 0) {
            backend.copyMemory(
                source.allocation.address() + sourceOffset,
                destination.allocation.address() + destinationOffset,
                byteCount);
          }
        },
        source,
        destination);
  }

  @Override
  public void copy(DeviceBuffer source, DeviceImage destination) {
    source.requireRange(0, destination.byteSize());
    submitCommand(
        _ -> backend.copyToImage(source.allocation.address(), destination.handle),
        source,
        destination);
  }

  @Override
  public void copy(DeviceImage source, DeviceBuffer destination) {
    destination.requireRange(0, source.byteSize());
    submitCommand(
        _ -> backend.copyFromImage(source.handle, destination.allocation.address()),
        source,
        destination);
  }

  @Override
  public void barrier() {
    submitCommand(_ -> backend.appendBarrier());
  }

  @Override
  public void writeTimestamp(DeviceTimestamp timestamp) {
    submitCommand(
        submission -> {
          backend.writeTimestamp(timestamp.allocation.address());
          timestamp.recordWrite(this, submission);
        },
        timestamp);
  }

  /**
   * Runs {@code command} with its sequence number, after verifying that {@code resources} are open.
   */
  private void submitCommand(LongConsumer command, DeviceResource... resources) {
    synchronized (lock) {
      synchronized (device.lock) {
        requireUsable();
        for (DeviceResource resource : resources) {
          resource.requireOpenOn(device);
        }
        try {
          command.accept(recordSubmission());
        } catch (DeviceException e) {
          throw device.recordFailure(e);
        }
      }
    }
  }

  private long recordSubmission() {
    long submission = device.countSubmission();
    firstPendingSubmission = Math.min(firstPendingSubmission, submission);
    return submission;
  }

  private void requireUsable() {
    device.requireUsable();
    if (isClosed) {
      throw new DeviceException(Kind.CLOSED, "the queue is closed");
    }
  }

  @Override
  public void await(Duration timeout) {
    synchronized (lock) {
      synchronized (device.lock) {
        requireUsable();
      }
      boolean isComplete;
      try {
        isComplete = backend.awaitCompletion(Math.max(TimeUnit.NANOSECONDS.convert(timeout), 0));
      } catch (DeviceException e) {
        throw device.recordFailure(e);
      }
      if (!isComplete) {
        throw new DeviceException(
            Kind.TIMEOUT,
            "the queue's commands did not complete within "
                + TimeUnit.MILLISECONDS.convert(timeout)
                + " ms");
      }
      synchronized (device.lock) {
        firstPendingSubmission = IDLE;
        transientMemory.reset();
        device.destroyUnusedResources();
      }
    }
  }

  @Override
  public void close() {
    synchronized (lock) {
      if (isClosed) {
        return;
      }
      isClosed = true;
      try {
        backend.awaitCompletion(Long.MAX_VALUE);
      } catch (DeviceException e) {
        // The queue must still be destroyed. The device's next operation reports a loss.
        device.recordFailure(e);
      }
      synchronized (device.lock) {
        backend.destroy();
        transientMemory.destroy();
        firstPendingSubmission = IDLE;
        device.removeQueue(this);
      }
    }
  }
}
