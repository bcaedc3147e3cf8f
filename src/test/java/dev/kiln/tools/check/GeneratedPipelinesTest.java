package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.testing.TestShaders;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks generated pipelines. {@code -Dkiln.pipelines=N} sets their number. */
@Tag("slow")
class GeneratedPipelinesTest {
  static IntStream listSeeds() {
    return IntStream.range(0, Integer.getInteger("kiln.pipelines", 12));
  }

  @ParameterizedTest
  @MethodSource("listSeeds")
  void matchesUnlinkedStages(int seed) {
    List<Gpu> gpus = List.of(Gpu.TGL, Gpu.LNL, Gpu.DG2, Gpu.LNL, Gpu.TGL);
    CompileOptions options =
        CompileOptions.of(gpus.get(seed % gpus.size())).withRobustAccess(seed % 7 == 3);
    Map<String, String> sources = PipelineGenerator.generatePipeline(seed);
    List<StageSource> stages =
        sources.entrySet().stream()
            .map(e -> StageSource.of(TestShaders.compileGlsl(e.getKey(), e.getValue()), options))
            .toList();
    try (var compiler = new Compiler()) {
      List<CheckResult> results = PipelineCheck.checkPipeline(compiler, stages, seed);
      assertTrue(
          results.stream().allMatch(result -> result.status() == Status.PASSED),
          () -> results + "\n" + sources);
    }
  }
}
