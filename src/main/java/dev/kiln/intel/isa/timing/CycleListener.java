package dev.kiln.intel.isa.timing;

/** Receives each instruction's share of a cycle estimate, in program order. */
@FunctionalInterface
public interface CycleListener {
  /**
   * Reports the cost of {@code inst}. Both counts include loop weights, and their sum over all
   * instructions is the estimate.
   *
   * @param issueCycles the cycles spent issuing the instruction
   * @param stallCycles the cycles for which it waits before that
   * @param cause the last of its waits to end; {@code NONE} if {@code stallCycles} is 0
   * @param producer the index of the instruction that it waits for, or -1
   */
  void addInstruction(int inst, long issueCycles, long stallCycles, StallCause cause, int producer);
}
