package dev.kiln.tools.diff;

import dev.kiln.intel.isa.timing.InvocationCost;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The kernels of one entry point in one run.
 *
 * @param ordinal counts the entry points of the module at {@code path}, from 1
 * @param kernels the primary kernel, and then any wider one
 */
record ShaderRows(String path, int ordinal, List<KernelRow> kernels) {
  int primaryWidth() {
    return kernels.getFirst().simd();
  }

  boolean hasSameWidths(ShaderRows other) {
    boolean isSame = kernels.size() == other.kernels.size();
    for (int i = 0; i < kernels.size() && isSame; i++) {
      isSame = kernels.get(i).simd() == other.kernels.get(i).simd();
    }
    return isSame;
  }

  /** Without {@code usesOccupancy}, the cost is that of an EU with one thread. */
  double computeCost(boolean usesOccupancy) {
    double cost = Double.POSITIVE_INFINITY;
    for (KernelRow kernel : kernels) {
      int threadCount =
          usesOccupancy ? Math.clamp(kernel.getValue(Metric.OCCUPANCY), 1, Short.MAX_VALUE) : 1;
      double cycles = (double) kernel.getValue(Metric.CYCLES);
      cost = Math.min(cost, InvocationCost.computeCycles(cycles, kernel.simd(), threadCount));
    }
    return cost;
  }

  long computeSum(Metric metric) {
    long sum = 0;
    for (KernelRow kernel : kernels) {
      sum += kernel.getValue(metric);
    }
    return sum;
  }

  String formatName() {
    return ordinal == 1 ? path : path + " #" + ordinal;
  }

  /** Returns the widths of the kernels, as in {@code SIMD16+32}. */
  String formatWidths() {
    return kernels.stream()
        .map(kernel -> Integer.toString(kernel.simd()))
        .collect(Collectors.joining("+", "SIMD", ""));
  }

  @Override
  public String toString() {
    return formatName() + " " + formatWidths();
  }
}
