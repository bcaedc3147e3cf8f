package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.tools.check.generate.MatrixProgramGenerator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs generated programs with cooperative matrices in the simulator. The reference is the
 * interpretation of the products by shuffles, which have another layout than {@code dpas}. The
 * properties {@code kiln.programs} and {@code kiln.seed} set the program count and the first seed.
 */
@Tag("slow")
class GeneratedMatrixProgramsTest {
  private static final int PROGRAM_COUNT = Integer.getInteger("kiln.programs", 12);
  private static final long FIRST_SEED = Long.getLong("kiln.seed", 0);
  private static final List<Integer> WIDTHS = List.of(32, 16, 8);
  private static final List<Integer> BUDGETS = List.of(128, 64, 256, 128);

  @Test
  void matchesSimulator() {
    try (var harness = new DifferentialHarness()) {
      for (long seed = FIRST_SEED; seed < FIRST_SEED + PROGRAM_COUNT; seed++) {
        int width = WIDTHS.get(Math.floorMod(seed, WIDTHS.size()));
        int budget = BUDGETS.get(Math.floorMod(seed, BUDGETS.size()));
        String source = MatrixProgramGenerator.generate(seed).formatSource();
        DifferentialHarness.Case program =
            harness.loadShader("comp", source, seed, CompileOptions.of(Gpu.TGL).withSimd(width));
        for (Gpu gpu :
            width == 8
                ? List.of(Gpu.DG2, Gpu.TGL)
                : List.of(Gpu.DG2, seed % 5 < 2 ? Gpu.PTL : Gpu.LNL)) {
          CompileOptions options =
              DifferentialHarness.createOptions(
                  "comp", gpu, width, Math.min(budget, gpu.registerCounts().getLast()));
          assertEquals(
              Optional.empty(),
              program.findMismatch(options),
              "seed " + seed + " on " + gpu + "\n" + source);
        }
      }
      System.out.printf(
          Locale.ROOT, "%.1f%% of the output compared%n", 100 * harness.computeComparedRatio());
      assertTrue(
          harness.computeComparedRatio() > 0.9, "compared " + harness.computeComparedRatio());
    }
  }
}
