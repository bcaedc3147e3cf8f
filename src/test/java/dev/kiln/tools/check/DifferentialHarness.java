package dev.kiln.tools.check;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ElfReader;
import dev.kiln.sim.SimulationException;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Runs a GLSL shader in the interpreter, and compares lavapipe and the simulator with its results.
 */
final class DifferentialHarness implements AutoCloseable {
  private static final long STEP_LIMIT = 30_000_000;
  private static final SourceOptions GLSL =
      SourceOptions.of(Language.GLSL).withEnvironment(TargetEnvironment.parse("vulkan1.2"));

  private final SourceCompiler sources = new SourceCompiler();
  private final Compiler compiler = new Compiler();
  private int runCount;
  private double comparedRatioSum;

  /** A shader with seeded inputs. */
  final class Case {
    private final ShaderUnderTest shader;
    private final long seed;
    private final Map<Integer, Optional<TestCase>> testCasesByWidth = new HashMap<>();

    Case(String stage, String source, long seed, CompileOptions referenceOptions) {
      SourceOptions options = GLSL.withStage(SourceStage.ofExtension(stage).orElseThrow());
      this.seed = seed;
      shader =
          new ShaderUnderTest(
              compiler, sources.compile(source, "generated." + stage, options), referenceOptions);
    }

    Optional<String> findMismatch(Lavapipe lavapipe) {
      return getTestCase(lavapipe.subgroupSize())
          .flatMap(testCase -> testCase.findMismatch(lavapipe.loadShader(shader.spirv)));
    }

    Optional<String> findMismatch(CompileOptions options) {
      return getTestCase(options.simd()).flatMap(testCase -> findMismatch(options, testCase));
    }

    /** Describes the output that was not compared, for each SIMD width that has run and has any. */
    List<String> describeUncomparedOutput() {
      List<String> descriptions = new ArrayList<>();
      new TreeMap<>(testCasesByWidth)
          .forEach((width, testCase) -> {
            int writtenBytes = testCase.map(run -> run.countOutputBytes(false)).orElse(0);
            int comparedBytes = testCase.map(run -> run.countOutputBytes(true)).orElse(0);
            if (testCase.isEmpty()) {
              descriptions.add("SIMD%d: undefined behavior".formatted(width));
            } else if (writtenBytes == 0) {
              descriptions.add("SIMD%d: no output".formatted(width));
            } else if (comparedBytes < writtenBytes) {
              descriptions.add(
                  "SIMD%d: %d of %d bytes"
                      .formatted(width, writtenBytes - comparedBytes, writtenBytes));
            }
          });
      return descriptions;
    }

    int countInstructions(CompileOptions options) {
      return compiler.compile(shader.spirv, options).statistics().instructions();
    }

    private Optional<String> findMismatch(CompileOptions options, TestCase testCase) {
      try {
        return testCase
            .findMismatch(
                Driver.load(
                    ElfReader.read(compiler.compile(shader.spirv, options).elf()),
                    ShaderUnderTest.INSTRUCTION_LIMIT))
            .map(text -> text + ", after " + shader.findFirstFailingPass(testCase, options));
      } catch (CompileException | SimulationException | ShaderExecutionException e) {
        return Optional.of(String.valueOf(e.getMessage()));
      }
    }

    /**
     * Returns empty in the rare case that an undefined value in a helper lane is used as an index.
     */
    private Optional<TestCase> getTestCase(int width) {
      return testCasesByWidth.computeIfAbsent(
          width,
          _ -> {
            runCount++;
            try {
              TestCase testCase =
                  shader.createTestCase(width, InputDistribution.FULL_RANGE, seed, STEP_LIMIT);
              int writtenBytes = testCase.countOutputBytes(false);
              comparedRatioSum +=
                  writtenBytes == 0 ? 0 : (double) testCase.countOutputBytes(true) / writtenBytes;
              return Optional.of(testCase);
            } catch (UndefinedBehaviorException e) {
              return Optional.empty();
            }
          });
    }
  }

  Case loadShader(String stage, String source, long seed) {
    return loadShader(stage, source, seed, CompileOptions.of(Gpu.LNL));
  }

  /** The reference is translated with {@code referenceOptions}. */
  Case loadShader(String stage, String source, long seed, CompileOptions referenceOptions) {
    return new Case(stage, source, seed, referenceOptions);
  }

  /**
   * Returns options with {@code width}, or with the nearest width that {@code stage} and {@code
   * gpu} support.
   */
  static CompileOptions createOptions(String stage, Gpu gpu, int width, int registerBudget) {
    int minWidth = gpu.minimumSimd();
    boolean hasVariableWidth = List.of("comp", "frag", "task", "mesh").contains(stage);
    // The URB handles of the largest patch alone would exceed a small register budget.
    return CompileOptions.of(gpu)
        .withState(PipelineState.DEFAULT.withPatchControlPoints(registerBudget < 128 ? 4 : 0))
        .withSimd(hasVariableWidth ? Math.max(width, minWidth) : minWidth)
        .withRegisterBudget(registerBudget);
  }

  /** Returns the mean fraction of output bytes that were comparable. */
  double computeComparedRatio() {
    return comparedRatioSum / runCount;
  }

  @Override
  public void close() {
    sources.close();
    compiler.close();
  }
}
