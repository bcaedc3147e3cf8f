package dev.kiln.tools.diff;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The difference between two runs. Shaders are matched by path, at any SIMD widths. */
public final class StatisticsDiff {
  final List<MetricDiff> metrics;
  final List<ShaderRows> gained = new ArrayList<>();
  final List<ShaderRows> lost = new ArrayList<>();
  final PathMapping pathMapping;

  /** The shaders whose widths changed, the largest regression first. */
  final List<ShaderPair> widthChanges;

  /** The metrics that cannot be compared because they are missing from one run. */
  final List<Metric> unmatchedMetrics;

  private final List<ShaderPair> pairs = new ArrayList<>();
  private final boolean usesOccupancy;

  public StatisticsDiff(RunStatistics before, RunStatistics after) {
    pathMapping = PathMapping.infer(before.shadersByPath.keySet(), after.shadersByPath.keySet());
    Map<String, List<ShaderRows>> unmatched = new LinkedHashMap<>(after.shadersByPath);
    before.shadersByPath.forEach((path, shaders) ->
        matchEntryPoints(
            shaders,
            Objects.requireNonNullElse(
                unmatched.remove(pathMapping.translatePath(path)), List.of())));
    unmatched.values().forEach(gained::addAll);

    Set<Metric> shared = EnumSet.copyOf(before.metrics);
    shared.retainAll(after.metrics);
    if (shared.contains(Metric.CYCLES)) {
      shared.add(Metric.COST);
    }
    usesOccupancy = shared.contains(Metric.OCCUPANCY);
    metrics = shared.stream().map(metric -> new MetricDiff(metric, pairs, usesOccupancy)).toList();
    unmatchedMetrics =
        Arrays.stream(Metric.values())
            .filter(metric -> before.metrics.contains(metric) != after.metrics.contains(metric))
            .toList();
    widthChanges =
        pairs.stream()
            .filter(ShaderPair::hasWidthChange)
            .sorted(
                Comparator.comparingDouble(
                    pair -> -computeChange(getLeadingMetric().metric, pair).computeRatio()))
            .toList();
  }

  /**
   * Matches the entry points of a module in order. If their number changed, only equal widths
   * identify them.
   */
  private void matchEntryPoints(List<ShaderRows> before, List<ShaderRows> after) {
    if (before.size() == after.size()) {
      for (int index = 0; index < before.size(); index++) {
        pairs.add(new ShaderPair(before.get(index), after.get(index)));
      }
      return;
    }
    Map<Integer, Queue<ShaderRows>> afterByWidth =
        after.stream()
            .collect(
                Collectors.groupingBy(
                    ShaderRows::primaryWidth,
                    LinkedHashMap::new,
                    Collectors.toCollection(ArrayDeque::new)));
    for (ShaderRows shader : before) {
      Queue<ShaderRows> candidates = afterByWidth.get(shader.primaryWidth());
      if (candidates == null || candidates.isEmpty()) {
        lost.add(shader);
      } else {
        pairs.add(new ShaderPair(shader, candidates.remove()));
      }
    }
    afterByWidth.values().forEach(gained::addAll);
  }

  public int countSharedKernels() {
    return pairs.stream().mapToInt(ShaderPair::sharedKernelCount).sum();
  }

  /** Returns the cost, or the instruction count if the cycles are missing. */
  MetricDiff getLeadingMetric() {
    return metrics.getFirst();
  }

  Optional<MetricDiff> findMetric(Metric metric) {
    return metrics.stream().filter(diff -> diff.metric == metric).findFirst();
  }

  Change computeChange(Metric metric, ShaderPair shader) {
    return MetricDiff.computeChange(metric, shader, usesOccupancy);
  }

  /**
   * Returns at most {@code maxCount} changed shaders: those whose width changed, then regressions,
   * then improvements.
   */
  List<ShaderPair> listChangedShaders(int maxCount) {
    List<MetricDiff> listed = metrics.stream().filter(m -> m.metric.isDeterministic()).toList();
    Stream<MetricDelta> deltas =
        Stream.concat(
            listed.stream().flatMap(diff -> diff.hurt.stream()),
            listed.stream().flatMap(diff -> diff.helped.stream()));
    return Stream.concat(widthChanges.stream(), deltas.map(MetricDelta::shader))
        .distinct()
        .limit(maxCount)
        .toList();
  }

  String formatSummary() {
    return "kernels in both: %s, gained: %s, lost: %s"
            .formatted(countSharedKernels(), gained.size(), lost.size())
        + (widthChanges.isEmpty()
            ? ""
            : "; width changed: " + widthChanges.size() + " (totals use the earlier widths)")
        + (pathMapping.equals(PathMapping.IDENTITY)
            ? ""
            : "; matched '%s' with '%s'"
                .formatted(pathMapping.beforeDirectory(), pathMapping.afterDirectory()))
        + (unmatchedMetrics.isEmpty()
            ? ""
            : unmatchedMetrics.stream()
                .map(Metric::columnName)
                .collect(Collectors.joining(", ", "; only one run has ", "")));
  }
}
