package dev.kiln.tools.bench;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The measurements of a set of shaders.
 *
 * @param iterations the times of the shaders, in the order of {@code shaderNames}
 * @param passIterations for each iteration, the times of the passes in parts that make up the set
 */
record SetResult(
    String name,
    List<String> shaderNames,
    List<Timings> iterations,
    List<List<PassTimes>> passIterations) {
  /** Joins the corresponding iterations of {@code sets}. */
  static SetResult concatenate(List<SetResult> sets) {
    int count = sets.getFirst().iterations.size();
    return new SetResult(
        "",
        sets.stream().flatMap(set -> set.shaderNames.stream()).toList(),
        IntStream.range(0, count)
            .mapToObj(
                i -> Timings.concatenate(sets.stream().map(set -> set.iterations.get(i)).toList()))
            .toList(),
        IntStream.range(0, count)
            .mapToObj(
                i -> sets.stream().flatMap(set -> set.passIterations.get(i).stream()).toList())
            .toList());
  }

  Sample summarizeTotal() {
    return Sample.ofNanos(iterations.stream().mapToLong(Timings::computeTotalNanos));
  }

  Sample summarizeShader(int index) {
    return Sample.ofNanos(iterations.stream().mapToLong(timings -> timings.nanos()[index]));
  }

  Sample summarizePass(String pass) {
    return Sample.ofNanos(
        passIterations.stream()
            .mapToLong(parts -> parts.stream().mapToLong(part -> part.getNanos(pass)).sum()));
  }

  /** Returns the metrics of the iteration with the median total time, by their output names. */
  Map<String, Number> computeMetrics() {
    Timings median =
        iterations.stream()
            .sorted(Comparator.comparingLong(Timings::computeTotalNanos))
            .toList()
            .get(iterations.size() / 2);
    long[] nanos = Arrays.stream(median.nanos()).sorted().toArray();
    int count = nanos.length;
    Map<String, Number> metrics = new LinkedHashMap<>();
    metrics.put("shaders", count);
    metrics.put("compile_s", BigDecimal.valueOf(Math.round(median.computeTotalNanos() / 1e3), 6));
    metrics.put("p50_us", Math.round(nanos[count / 2] / 1e3));
    metrics.put("p99_us", Math.round(nanos[(int) (count * 99L / 100)] / 1e3));
    metrics.put("max_us", Math.round(nanos[count - 1] / 1e3));
    metrics.put("heap_bytes_per_shader", Math.ceilDiv(median.heapBytes(), count));
    metrics.put("spread_percent", summarizeTotal().spreadPercent());
    return metrics;
  }
}
