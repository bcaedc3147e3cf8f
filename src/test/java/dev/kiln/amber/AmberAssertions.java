package dev.kiln.amber;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.util.ArrayList;
import java.util.List;

/** Assertions for execution tests that are written as Amber scripts. */
public final class AmberAssertions {
  private AmberAssertions() {}

  /**
   * Asserts that {@code script} passes, and reports the first mismatch otherwise. A skipped script
   * fails.
   */
  public static void assertPasses(String script, CompileOptions options) {
    try (var amber = new Amber(options)) {
      Outcome outcome = amber.run(script);
      assertTrue(
          outcome.passed(),
          () -> options.gpu() + " SIMD" + options.simd() + ": " + outcome.detail());
    }
  }

  /** Asserts that {@code script} passes on each generation at each SIMD width. */
  public static void assertPassesOnAllTargets(String script) {
    createOptionsForAllWidths().forEach(options -> assertPasses(script, options));
  }

  public static List<CompileOptions> createOptionsForAllWidths() {
    List<CompileOptions> options = new ArrayList<>();
    for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
      for (int simd = gpu.minimumSimd(); simd <= 32; simd *= 2) {
        options.add(CompileOptions.of(gpu).withSimd(simd));
      }
    }
    // Xe3 selects nearly the same instructions as Xe2, so its narrower width adds little.
    options.add(CompileOptions.of(Gpu.PTL).withSimd(32));
    return options;
  }
}
