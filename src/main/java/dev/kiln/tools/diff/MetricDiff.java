package dev.kiln.tools.diff;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** One metric of every shader that both runs have. */
final class MetricDiff {
  final Metric metric;

  /** The improvements, the largest first. */
  final List<MetricDelta> helped = new ArrayList<>();

  /** The regressions, the largest first. */
  final List<MetricDelta> hurt = new ArrayList<>();

  private double beforeSum;
  private double affectedBeforeSum;
  private double affectedAfterSum;

  MetricDiff(Metric metric, List<ShaderPair> shaders, boolean usesOccupancy) {
    this.metric = metric;
    for (ShaderPair shader : shaders) {
      boolean isPerShader = metric == Metric.COST || metric == Metric.BYTES;
      if (isPerShader) {
        addChange(shader, MetricDelta.ALL_KERNELS, computeChange(metric, shader, usesOccupancy));
      }
      for (int index = 0; !isPerShader && index < shader.sharedKernelCount(); index++) {
        addChange(shader, index, computeKernelChange(metric, shader, index));
      }
    }
    Comparator<MetricDelta> byRegression =
        Comparator.comparingDouble(delta -> computeRegressionRatio(delta.change()));
    helped.sort(byRegression);
    hurt.sort(byRegression.thenComparingDouble(delta -> delta.change().after()).reversed());
  }

  /** Compares the cost or size of all kernels of {@code shader}, or else its primary kernels. */
  static Change computeChange(Metric metric, ShaderPair shader, boolean usesOccupancy) {
    ShaderRows before = shader.before();
    ShaderRows after = shader.after();
    return switch (metric) {
      case COST -> new Change(before.computeCost(usesOccupancy), after.computeCost(usesOccupancy));
      case BYTES ->
          new Change((double) before.computeSum(metric), (double) after.computeSum(metric));
      default -> computeKernelChange(metric, shader, 0);
    };
  }

  private static Change computeKernelChange(Metric metric, ShaderPair shader, int index) {
    KernelRow before = shader.before().kernels().get(index);
    KernelRow after = shader.after().kernels().get(index);
    return new Change(
        (double) before.getValue(metric),
        (double) after.getValue(metric),
        metric.isPerThread() ? (double) before.simd() / after.simd() : 1);
  }

  private void addChange(ShaderPair shader, int kernelIndex, Change change) {
    beforeSum += change.before();
    double ratio = computeRegressionRatio(change);
    if (ratio != 1) {
      affectedBeforeSum += change.before();
      affectedAfterSum += change.computeScaledAfter();
      (ratio < 1 ? helped : hurt).add(new MetricDelta(shader, kernelIndex, change));
    }
  }

  /** Returns the factor by which {@code change} is worse, which is below 1 for an improvement. */
  private double computeRegressionRatio(Change change) {
    return metric.isHigherBetter() ? 1 / change.computeRatio() : change.computeRatio();
  }

  Change computeTotal() {
    return new Change(beforeSum, beforeSum + (affectedAfterSum - affectedBeforeSum));
  }

  Change computeAffectedTotal() {
    return new Change(affectedBeforeSum, affectedAfterSum);
  }
}
