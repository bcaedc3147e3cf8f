package dev.kiln.sim;

import dev.kiln.elf.Execution;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Allocates the memory in which shaders and the ray tracing unit exchange rays and hits. */
public final class RayStacks {
  /** The size of one lane's stack with two levels: two hits, two rays and two traversal states. */
  static final int STACK_BYTES = 256;

  static final int STACKS_PER_SUBSLICE = 2048;
  static final int LEVEL_COUNT = 2;

  // The byte offsets in the dispatch globals.
  static final int BASE_FIELD = 0;
  private static final int STACK_SIZE_FIELD = 16;
  private static final int STACK_COUNT_FIELD = 20;
  static final int LEVEL_COUNT_FIELD = 24;

  private static final int STACK_SIZE_UNIT = 64;
  private static final int SUBSLICE_BYTES = STACKS_PER_SUBSLICE * STACK_BYTES;

  private RayStacks() {}

  /**
   * Maps {@code setCount} sets of stacks into the memory of {@code device}, and returns the address
   * of their dispatch globals, which are {@link Execution#RAY_GLOBALS_BYTES} apart. Only the stacks
   * of the subslice that runs the threads are mapped, and they contain a poison pattern.
   */
  public static long allocate(Device device, int setCount) {
    ByteBuffer globals =
        ByteBuffer.allocate(setCount * Execution.RAY_GLOBALS_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (int start = 0; start < globals.limit(); start += Execution.RAY_GLOBALS_BYTES) {
      // The base is above a multiple of 4 GiB and the stacks are below it, to test the borrow.
      long base = device.memory().reserveBoundary() + SUBSLICE_BYTES;
      device
          .memory()
          .map(
              base - (ThreadLocation.GLOBAL_SUBSLICE + 1L) * SUBSLICE_BYTES,
              ByteBuffer.wrap(PoisonPattern.createBytes(SUBSLICE_BYTES))
                  .order(ByteOrder.LITTLE_ENDIAN));
      globals
          .putLong(start + BASE_FIELD, base)
          .putInt(start + STACK_SIZE_FIELD, STACK_BYTES / STACK_SIZE_UNIT)
          .putInt(start + STACK_COUNT_FIELD, STACKS_PER_SUBSLICE)
          .putInt(start + LEVEL_COUNT_FIELD, LEVEL_COUNT);
    }
    return device.memory().allocate(globals);
  }
}
