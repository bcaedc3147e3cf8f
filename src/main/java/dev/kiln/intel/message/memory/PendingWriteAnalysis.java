package dev.kiln.intel.message.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;

/**
 * Tracks, during selection, whether any path from a write reaches the end of the shader without a
 * fence. Visits each instruction at most once.
 */
final class PendingWriteAnalysis {
  private int firstWrite;

  /** The instruction up to which {@link #outermostExitedLoop} is computed. */
  private int nextUnscannedInst;

  /** The outermost loop that a BREAK exits after the first write. */
  private int outermostExitedLoop;

  void clear() {
    firstWrite = NONE;
  }

  boolean hasPendingWrite() {
    return firstWrite != NONE;
  }

  void recordWrite(int inst) {
    if (firstWrite == NONE) {
      firstWrite = inst;
      nextUnscannedInst = inst;
      outermostExitedLoop = Integer.MAX_VALUE;
    }
  }

  /**
   * Records a fence. It covers the writes if they are all in its region and no BREAK bypasses it.
   */
  void recordFence(Ir ir, int inst) {
    if (!hasPendingWrite()) {
      return;
    }
    for (; nextUnscannedInst < inst; nextUnscannedInst++) {
      if (ir.op(nextUnscannedInst) == Op.BREAK) {
        outermostExitedLoop = Math.min(outermostExitedLoop, ir.loopOf(nextUnscannedInst));
      }
    }
    if (ir.region(inst) < Math.min(firstWrite, outermostExitedLoop)) {
      clear();
    }
  }
}
