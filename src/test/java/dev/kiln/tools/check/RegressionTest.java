package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs a reduced program for each bug that generated programs have found, on every target and
 * width.
 */
class RegressionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "exit-of-inner-loop.comp",
        "fragmented-file.frag",
        "half-to-byte.comp",
        "merged-constants.comp",
        "shared-exit-value.comp",
        "spilled-loop-exit.comp",
        "twin-phis.comp"
      })
  void matchesInterpreter(String name) throws IOException {
    String stage = name.substring(name.lastIndexOf('.') + 1);
    try (InputStream file = Objects.requireNonNull(getClass().getResourceAsStream(name));
        var harness = new DifferentialHarness()) {
      DifferentialHarness.Case program =
          harness.loadShader(stage, new String(file.readAllBytes(), StandardCharsets.UTF_8), 0);
      for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL, Gpu.PTL)) {
        for (int width : List.of(8, 16, 32)) {
          for (int budget : List.of(48, 128)) {
            CompileOptions options = DifferentialHarness.createOptions(stage, gpu, width, budget);
            assertEquals(Optional.empty(), program.findMismatch(options), gpu + " SIMD" + width);
          }
        }
      }
      assertEquals(1, harness.computeComparedRatio());
    }
  }
}
