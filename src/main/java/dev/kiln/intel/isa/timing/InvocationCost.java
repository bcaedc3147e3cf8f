package dev.kiln.intel.isa.timing;

/** The cost of a kernel per invocation, which makes kernels of different SIMD widths comparable. */
public final class InvocationCost {
  private InvocationCost() {}

  /**
   * Returns the EU cycles per invocation: the cycles of one thread divided by the lanes that are
   * resident in an EU. It assumes that the threads overlap completely, so it is a lower bound.
   *
   * @param threadCycles the result of {@link CycleEstimator#cycleCount}
   * @param laneCount the active lanes of a thread, which is the SIMD width if all threads are full
   * @param threadsPerEu the resident threads in the kernel's register mode
   */
  public static double computeCycles(double threadCycles, double laneCount, int threadsPerEu) {
    return threadCycles / (laneCount * threadsPerEu);
  }

  /**
   * Returns the mean number of active lanes in the threads of a workgroup of {@code
   * invocationCount}, or {@code simdWidth} if {@code invocationCount} is 0.
   */
  public static double countActiveLanes(int simdWidth, int invocationCount) {
    return invocationCount == 0
        ? simdWidth
        : (double) invocationCount / Math.ceilDiv(invocationCount, simdWidth);
  }
}
