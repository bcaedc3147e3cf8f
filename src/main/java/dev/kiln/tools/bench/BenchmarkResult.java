package dev.kiln.tools.bench;

import dev.kiln.Gpu;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The results of a benchmark. */
public final class BenchmarkResult {
  final Gpu gpu;
  final boolean isCpuTime;
  final double warmUpSeconds;

  /** Whether the JIT had become idle when the measurements began. */
  final boolean isWarm;

  /** The passes in the order in which they run. */
  final List<String> passes;

  final List<SetResult> sets;
  final SetResult total;

  BenchmarkResult(
      Gpu gpu, boolean isCpuTime, JitMonitor warmUp, List<String> passes, List<SetResult> sets) {
    this.gpu = gpu;
    this.isCpuTime = isCpuTime;
    warmUpSeconds = warmUp.getElapsedSeconds();
    isWarm = warmUp.isJitIdle();
    this.passes = List.copyOf(passes);
    this.sets = sets;
    total = SetResult.concatenate(sets);
  }

  public Optional<String> findWarning() {
    return isWarm
        ? Optional.empty()
        : Optional.of(
            String.format(
                Locale.ROOT,
                "warm-up was cut short after %.1f s, before the JIT was idle, so times may be too"
                    + " high; raise --warm-up",
                warmUpSeconds));
  }
}
