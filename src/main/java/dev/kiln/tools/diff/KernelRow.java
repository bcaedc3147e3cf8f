package dev.kiln.tools.diff;

/**
 * One row of a statistics file.
 *
 * @param values indexed by the ordinal of a {@link Metric}
 */
record KernelRow(int simd, long[] values) {
  long getValue(Metric metric) {
    return values[metric.ordinal()];
  }
}
