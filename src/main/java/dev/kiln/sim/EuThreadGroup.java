package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import java.util.ArrayList;
import java.util.List;

/**
 * Threads that share a barrier and shared local memory: a workgroup, the instances of a patch, or a
 * single thread.
 */
public final class EuThreadGroup {
  /**
   * The scheduling quantum in instructions. It is long enough to expose a missing barrier, and
   * finite so that one thread can spin-wait on another.
   */
  private static final int TIME_SLICE = 20_000;

  private static final int BARRIER_ID = 5;

  private final Device device;
  private final Program program;
  private final AddressSpace sharedMemory;
  private final int threadCount;
  private final List<EuThread> threads = new ArrayList<>();
  private int arrivedCount;
  private long barrierPhase;

  /**
   * Creates {@code threadCount} threads that share {@code sharedBytes} of local memory and have
   * {@code scratchBytes} of scratch each.
   */
  public EuThreadGroup(
      Device device, Program program, int threadCount, int sharedBytes, int scratchBytes) {
    if (device.architecture() != program.architecture()) {
      throw new IllegalArgumentException(
          "code for " + program.architecture() + " cannot run on " + device.architecture());
    }
    this.device = device;
    this.program = program;
    this.threadCount = threadCount;
    this.sharedMemory = new LocalAddressSpace("shared local memory", 0, sharedBytes);
    for (int index = 0; index < threadCount; index++) {
      threads.add(new EuThread(this, index, scratchBytes));
    }
  }

  /** Returns the thread at {@code index}, from 0. */
  public EuThread thread(int index) {
    return threads.get(index);
  }

  /** Runs every thread to completion and returns the number of executed instructions. */
  public long run() {
    List<EuThread> running = new ArrayList<>(threads);
    long instructionCount = 0;
    while (!running.isEmpty()) {
      long previousCount = instructionCount;
      for (EuThread thread : running) {
        instructionCount += thread.run(TIME_SLICE);
      }
      running.removeIf(EuThread::hasEnded);
      if (instructionCount == previousCount) {
        throw new SimulationException(
            "only %d of %d threads reach the barrier %s"
                .formatted(arrivedCount, threadCount, running.getFirst().describeLocation()));
      }
      if (instructionCount > device.stepLimit() && !running.isEmpty()) {
        throw new StepLimitException(device.stepLimit(), running.getFirst().describeLocation());
      }
    }
    return instructionCount;
  }

  Device device() {
    return device;
  }

  Program program() {
    return program;
  }

  AddressSpace sharedMemory() {
    return sharedMemory;
  }

  int threadCount() {
    return threadCount;
  }

  /**
   * Returns the top byte of {@code r0.2}: the barrier ID on Xe-LP, and the thread count on later
   * generations.
   */
  int getBarrierField() {
    return device.deviceInfo().has(DeviceFeature.BARRIER_ID) ? BARRIER_ID : threadCount;
  }

  /** Records the arrival of one thread and returns the barrier phase in which it arrived. */
  long arriveAtBarrier() {
    long phase = barrierPhase;
    if (++arrivedCount == threadCount) {
      arrivedCount = 0;
      barrierPhase++;
    }
    return phase;
  }

  long barrierPhase() {
    return barrierPhase;
  }
}
