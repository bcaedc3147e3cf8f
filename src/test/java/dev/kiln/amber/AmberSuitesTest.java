package dev.kiln.amber;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Compiles and runs complete scripts on each generation. A skipped script is a failure. */
class AmberSuitesTest {
  private static final List<Gpu> GENERATIONS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL, Gpu.PTL);

  /**
   * A template from which the conformance suite generates the scripts in the same directory. It is
   * not a test.
   */
  private static final Path TEMPLATE = Path.of("ldexp", "template.amber");

  @TestFactory
  Stream<DynamicTest> passesConformanceScripts() throws IOException {
    List<Path> scripts =
        Amber.find(ExternalTools.findTestSuite("amber")).stream()
            .filter(script -> !script.endsWith(TEMPLATE))
            .toList();
    return GENERATIONS.stream()
        .flatMap(gpu ->
            createTests(
                ReferenceKernels.selectShare(gpu.architecture(), scripts), CompileOptions.of(gpu)));
  }

  /**
   * Tests, at every SIMD width, graphics stage features that the conformance scripts do not cover.
   */
  @TestFactory
  Stream<DynamicTest> passesGraphicsStageScripts() throws IOException, URISyntaxException {
    var anyScript = Objects.requireNonNull(AmberSuitesTest.class.getResource("points.amber"));
    List<Path> scripts = Amber.find(Path.of(anyScript.toURI()).resolveSibling(""));
    return AmberAssertions.createOptionsForAllWidths().stream()
        .flatMap(options -> createTests(scripts, options));
  }

  private static Stream<DynamicTest> createTests(List<Path> scripts, CompileOptions options) {
    assertFalse(scripts.isEmpty());
    String suffix =
        " on " + options.gpu() + (options.simd() == 0 ? "" : " at SIMD" + options.simd());
    return scripts.stream()
        .map(script ->
            DynamicTest.dynamicTest(
                script.getFileName() + suffix, () -> assertPasses(script, options)));
  }

  private static void assertPasses(Path script, CompileOptions options) throws IOException {
    try (var amber = new Amber(options)) {
      assertEquals("", amber.run(script).detail());
    }
  }
}
