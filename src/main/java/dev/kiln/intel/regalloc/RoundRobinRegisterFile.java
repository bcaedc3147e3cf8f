package dev.kiln.intel.regalloc;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.RegisterSet;
import java.util.Arrays;

/**
 * Hands out entire hardware registers in round-robin order, because a recently freed register can
 * still be in use in a pipe. It stores the end of each register's current live range, so nothing
 * has to be released.
 */
final class RoundRobinRegisterFile {
  private static final int FREE = -1;
  private static final int UNUSABLE = Integer.MAX_VALUE;

  private final int[] rangeEnds = new int[DeviceInfo.MAX_REGISTER_COUNT];
  private int cursor;

  /** Frees all registers, as {@link RegisterFileState#reset} does. */
  void reset(DeviceInfo device, int first, int budget) {
    int highStart = device.registerCount() - DeviceInfo.END_OF_THREAD_REGISTER_COUNT;
    Arrays.fill(rangeEnds, 0, device.registerCount(), FREE);
    Arrays.fill(rangeEnds, 0, first, UNUSABLE);
    Arrays.fill(
        rangeEnds,
        Math.clamp(budget - DeviceInfo.END_OF_THREAD_REGISTER_COUNT, 0, highStart),
        highStart,
        UNUSABLE);
    cursor = 0;
  }

  /**
   * Returns the first of the next {@code length} contiguous registers below {@code limit} that are
   * free at {@code inst}, or {@link RegisterSet#NOT_FOUND}.
   */
  int findNext(int length, int limit, int inst) {
    int found = findFrom(cursor, length, limit, inst);
    found = found == RegisterSet.NOT_FOUND ? findFrom(0, length, limit, inst) : found;
    cursor = found + length;
    return found;
  }

  /** Makes {@code register} unavailable up to and including the instruction {@code end}. */
  void occupy(int register, int end) {
    rangeEnds[register] = Math.max(rangeEnds[register], end);
  }

  private int findFrom(int start, int length, int limit, int inst) {
    int first = start;
    for (int register = start; register - first < length; register++) {
      if (register >= limit) {
        return RegisterSet.NOT_FOUND;
      }
      first = rangeEnds[register] >= inst ? register + 1 : first;
    }
    return first;
  }
}
