package dev.kiln.runtime.simulator;

import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.DeviceException.Kind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs the commands of all queues of a device in submission order, on one daemon thread. */
final class CommandExecutor {
  // A monitor and an ArrayDeque do not allocate for each command, as an ExecutorService would.
  private final Object lock = new Object();
  private final Deque<Runnable> commands = new ArrayDeque<>();
  private long submittedCount;
  private long completedCount;
  private boolean isStopped;
  private @Nullable Throwable fault;

  CommandExecutor() {
    Thread.ofPlatform().daemon().name("kiln-simulator").start(this::runCommands);
  }

  /** Returns the sequence number of {@code command}. */
  long submitCommand(Runnable command) {
    synchronized (lock) {
      requireNoFault();
      commands.add(command);
      lock.notifyAll();
      return ++submittedCount;
    }
  }

  /**
   * Waits for the command {@code sequenceNumber}. Like the driver's wait, it is not interruptible.
   */
  boolean awaitCommand(long sequenceNumber, long timeoutNanos) {
    long start = System.nanoTime();
    boolean isInterrupted = false;
    synchronized (lock) {
      for (long remaining = timeoutNanos;
          completedCount < sequenceNumber && fault == null && remaining > 0;
          remaining = timeoutNanos - (System.nanoTime() - start)) {
        try {
          TimeUnit.NANOSECONDS.timedWait(lock, remaining);
        } catch (InterruptedException _) {
          isInterrupted = true;
        }
      }
      if (isInterrupted) {
        Thread.currentThread().interrupt();
      }
      requireNoFault();
      return completedCount >= sequenceNumber;
    }
  }

  void stop() {
    synchronized (lock) {
      isStopped = true;
      lock.notifyAll();
    }
  }

  private void requireNoFault() {
    if (fault != null) {
      throw new DeviceException(
          Kind.DEVICE_LOST, "the device is lost: " + fault.getMessage(), fault);
    }
  }

  private void runCommands() {
    try {
      for (Runnable command = takeCommand(); command != null; command = takeCommand()) {
        command.run();
        synchronized (lock) {
          completedCount++;
          lock.notifyAll();
        }
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      synchronized (lock) {
        fault = e;
        lock.notifyAll();
      }
    }
  }

  private @Nullable Runnable takeCommand() throws InterruptedException {
    synchronized (lock) {
      while (commands.isEmpty() && !isStopped) {
        lock.wait();
      }
      return commands.poll();
    }
  }
}
