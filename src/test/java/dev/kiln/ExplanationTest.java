package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Corpus;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExplanationTest {
  private static final String SOURCE =
      """
      #version 450
      layout(location = 0) in float x;
      layout(location = 0) out float y;
      void main() {
        float root = sqrt(x);
        y = sin(root);
      }
      """;

  @AutoClose private final Compiler compiler = new Compiler();

  private static int findSourceLine(
      Explanation explanation, List<Explanation.Row> rows, String text) {
    Explanation.Row found =
        rows.stream().filter(row -> row.text().contains(text)).findFirst().orElseThrow();
    return explanation.locations().get(found.location()).line();
  }

  private void assertMapsToSourceLines(byte[] spirv) {
    compiler.load(MemorySegment.ofArray(spirv));
    Explanation explanation = compiler.explainLoaded(CompileOptions.of(Gpu.DG2));
    KernelReport kernel = explanation.kernels().getFirst();
    List<Explanation.Row> assembly =
        kernel.instructions().stream()
            .map(instruction -> new Explanation.Row(instruction.text(), instruction.location()))
            .toList();
    assertEquals(List.of(SOURCE.lines().toList()), List.copyOf(explanation.sources().values()));
    assertEquals(5, findSourceLine(explanation, explanation.ir(), "fsqrt"));
    assertEquals(6, findSourceLine(explanation, assembly, "math.sin"));
    assertTrue(explanation.listing().contains("// line 6: y = sin(root);\n"));
    assertTrue(kernel.busyCycles().get("math") > 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"vulkan1.0", "vulkan1.3"})
  void mapsListingsToOpLine(String environment) {
    SourceOptions options =
        SourceOptions.of(Language.GLSL).withStage(SourceStage.FRAGMENT).withLineInfo();
    try (SourceCompiler source = new SourceCompiler()) {
      assertMapsToSourceLines(
          source.compile(
              SOURCE, "a.frag", options.withEnvironment(TargetEnvironment.parse(environment))));
    }
  }

  @Test
  void mapsListingsToDebugLine(@TempDir Path directory) throws IOException {
    Path module = directory.resolve("a.spv");
    ExternalTools.run(
            "glslang",
            "-V",
            "-gVS",
            "--target-env",
            "vulkan1.2",
            "-o",
            module,
            Files.writeString(directory.resolve("a.frag"), SOURCE))
        .assertSuccess();
    assertMapsToSourceLines(Files.readAllBytes(module));
  }

  @Test
  void preservesCodeAndReportsPressureOfSpillingShaders() throws IOException {
    CompileOptions options = CompileOptions.of(Gpu.TGL).withSimd(16).withRegisterBudget(64);
    int overBudgetCount = 0;
    for (Path module : Corpus.listModules()) {
      CompiledShader baseline = compiler.compile(Files.readAllBytes(module), options);
      Explanation explanation = compiler.explainLoaded(options);
      assertArrayEquals(baseline.elf(), explanation.shader().elf(), module.toString());
      assertEquals(baseline.assembly(), explanation.listing(), module.toString());
      KernelReport kernel = explanation.kernels().getFirst();
      assertEquals(
          baseline.statistics().cycles(),
          kernel.instructions().stream()
              .mapToLong(instruction -> instruction.issueCycles() + instruction.stallCycles())
              .sum(),
          module.toString());
      int peak =
          kernel.pressure().stream().mapToInt(KernelReport.Demand::registers).max().orElseThrow();
      assertEquals(
          peak,
          Math.ceil(
              kernel.liveAtPeak().stream().mapToDouble(KernelReport.LiveValue::registers).sum()),
          module.toString());
      if (peak > 72) {
        overBudgetCount++;
        assertTrue(baseline.statistics().spills() > 0, module.toString());
      }
    }
    assertTrue(overBudgetCount > 0);
  }
}
