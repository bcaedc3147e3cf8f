package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.ExpectedFailures;
import dev.kiln.tools.check.generate.ProgramGenerator;
import dev.kiln.tools.check.generate.ProgramSize;
import dev.kiln.tools.check.generate.StageTemplate;
import dev.kiln.tools.check.generate.Statement;
import dev.kiln.tools.glsl.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs generated programs on lavapipe, in the interpreter and in the simulator. The properties
 * {@code kiln.programs} and {@code kiln.seed} set the program count and the first seed. Failing
 * programs are saved in {@code target/generated}; the first few short ones are reduced first.
 */
@Tag("slow")
class GeneratedProgramsTest {
  /** The seeds from 0 for which {@link #UNCOMPARED_OUTPUT} has the expected entries. */
  private static final int LISTED_SEED_COUNT = 120;

  /** Lavapipe's subgroup size depends on the CPU, and the list is for this size only. */
  private static final int LISTED_LAVAPIPE_SUBGROUP_SIZE = 8;

  private static final ExpectedFailures UNCOMPARED_OUTPUT =
      ExpectedFailures.ofName("generated-programs");
  private static final int PROGRAM_COUNT = Integer.getInteger("kiln.programs", LISTED_SEED_COUNT);
  private static final long FIRST_SEED = Long.getLong("kiln.seed", 0);
  private static final int MAX_REDUCED_PROGRAMS = Integer.getInteger("kiln.reduce", 3);
  private static final int PROGRAMS_PER_REPORT = 250;

  /** A comma-separated list of the {@link Gpu} constants to run on, in place of the default. */
  private static final String TARGETS = System.getProperty("kiln.targets", "");

  /** These share most of the back end, so they take turns. */
  private static final List<Gpu> ALTERNATING_TARGETS =
      List.of(Gpu.LNL, Gpu.PTL, Gpu.LNL, Gpu.PTL, Gpu.PTL);

  // The list lengths are coprime, so consecutive seeds cover every combination.
  private static final List<Integer> WIDTHS = List.of(8, 16, 32);
  private static final List<Integer> BUDGETS = List.of(256, 48, 128, 64);
  private static final List<StageTemplate> GRAPHICS =
      List.of(
          StageTemplate.FRAGMENT,
          StageTemplate.VERTEX,
          StageTemplate.FRAGMENT,
          StageTemplate.TESS_CONTROL,
          StageTemplate.FRAGMENT,
          StageTemplate.GEOMETRY,
          StageTemplate.FRAGMENT);

  private static final List<StageTemplate> MESH_SHADING =
      List.of(
          StageTemplate.MESH,
          StageTemplate.TASK,
          StageTemplate.MESH,
          StageTemplate.MESH,
          StageTemplate.TASK);
  private static final int MESH_PROGRAM_COUNT = PROGRAM_COUNT / 8;

  /** An implementation that is compared with the interpreter. */
  private record Backend(
      String name, Function<DifferentialHarness.Case, Optional<String>> mismatchFinder) {}

  private final DifferentialHarness harness = new DifferentialHarness();
  private final List<String> mismatches = new ArrayList<>();
  private final List<String> uncomparedOutput = new ArrayList<>();

  @AfterEach
  void close() {
    harness.close();
  }

  @Test
  void matchesLavapipeOnComputeShaders() {
    try (var lavapipe = new Lavapipe()) {
      assertAllProgramsMatch(
          "lavapipe",
          PROGRAM_COUNT,
          _ -> StageTemplate.COMPUTE,
          // Lavapipe tests the interpreter, whose behavior does not depend on program length.
          _ -> ProgramSize.SMALL,
          _ -> List.of(new Backend("lavapipe", program -> program.findMismatch(lavapipe))));
      if (lavapipe.subgroupSize() == LISTED_LAVAPIPE_SUBGROUP_SIZE) {
        assertUncomparedOutputIsListed("lavapipe");
      }
    }
  }

  @Test
  void matchesSimulatorOnComputeShaders() {
    assertAllProgramsMatch(
        "compute",
        PROGRAM_COUNT,
        _ -> StageTemplate.COMPUTE,
        ProgramSize::ofSeed,
        seed -> createBackends(StageTemplate.COMPUTE, seed));
    assertUncomparedOutputIsListed("compute");
  }

  @Test
  void matchesSimulatorOnGraphicsShaders() {
    assertAllProgramsMatch(
        "graphics",
        PROGRAM_COUNT,
        seed -> selectBySeed(GRAPHICS, seed),
        ProgramSize::ofSeed,
        seed -> createBackends(selectBySeed(GRAPHICS, seed), seed));
    assertUncomparedOutputIsListed("graphics");
  }

  @Test
  void matchesSimulatorOnTaskAndMeshShaders() {
    assertAllProgramsMatch(
        "mesh",
        MESH_PROGRAM_COUNT,
        seed -> selectBySeed(MESH_SHADING, seed),
        _ -> ProgramSize.SMALL,
        seed -> createBackends(selectBySeed(MESH_SHADING, seed), seed));
    assertUncomparedOutputIsListed("mesh");
  }

  @ParameterizedTest
  @CsvSource({"LARGE, FRAGMENT, TGL, 1, 14", "HUGE, COMPUTE, LNL, 2, 16"})
  void matchesInterpreterOnLongProgram(
      ProgramSize size, StageTemplate template, Gpu gpu, long seed, int countBits) {
    DifferentialHarness.Case program =
        harness.loadShader(
            template.extension,
            ProgramGenerator.generate(template, seed, size).formatSource(),
            seed);
    CompileOptions options = DifferentialHarness.createOptions(template.extension, gpu, 8, 128);
    int instructionCount = program.countInstructions(options);
    assertTrue(instructionCount > 1 << countBits, instructionCount + " instructions");
    assertEquals(Optional.empty(), program.findMismatch(options));
    String prefix = "long " + size + " ";
    UNCOMPARED_OUTPUT.assertMatches(
        program.describeUncomparedOutput().stream().map(prefix::concat).toList(),
        entry -> entry.startsWith(prefix));
  }

  private static List<Backend> createBackends(StageTemplate template, long seed) {
    List<Gpu> targets =
        TARGETS.isEmpty()
            ? List.of(Gpu.TGL, Gpu.DG2, selectBySeed(ALTERNATING_TARGETS, seed))
            : Arrays.stream(TARGETS.split(",")).map(Gpu::valueOf).toList();
    List<Backend> backends = new ArrayList<>();
    for (Gpu gpu : targets) {
      if (gpu == Gpu.TGL && MESH_SHADING.contains(template)) {
        continue;
      }
      int budget = Math.min(selectBySeed(BUDGETS, seed), gpu.registerCounts().getLast());
      CompileOptions options =
          DifferentialHarness.createOptions(
              template.extension, gpu, selectBySeed(WIDTHS, seed), budget);
      backends.add(
          new Backend(
              gpu + "-simd" + options.simd() + "-r" + budget,
              program -> program.findMismatch(options)));
    }
    return backends;
  }

  private void assertAllProgramsMatch(
      String suite,
      int programCount,
      LongFunction<StageTemplate> templates,
      LongFunction<ProgramSize> sizes,
      LongFunction<List<Backend>> backends) {
    for (long seed = FIRST_SEED; seed < FIRST_SEED + programCount; seed++) {
      StageTemplate template = templates.apply(seed);
      ProgramSize size = sizes.apply(seed);
      Statement program = ProgramGenerator.generate(template, seed, size);
      DifferentialHarness.Case loaded =
          harness.loadShader(template.extension, program.formatSource(), seed);
      for (Backend backend : backends.apply(seed)) {
        Optional<String> mismatch = backend.mismatchFinder.apply(loaded);
        if (mismatch.isPresent()) {
          mismatches.add(
              "%d-%s.%s: %s".formatted(seed, backend.name, template.extension, mismatch.get()));
          System.out.println(mismatches.getLast());
          saveFailingProgram(template.extension, seed, program, backend, size);
          break;
        }
      }
      for (String description : loaded.describeUncomparedOutput()) {
        uncomparedOutput.add(formatEntryPrefix(suite, seed) + description);
      }
      long completedCount = seed - FIRST_SEED + 1;
      if (completedCount % PROGRAMS_PER_REPORT == 0) {
        System.out.printf(
            Locale.ROOT,
            "%d programs, %d differ, %.1f%% of their output compared%n",
            completedCount,
            mismatches.size(),
            100 * harness.computeComparedRatio());
      }
    }
    assertEquals(List.of(), mismatches);
  }

  /** Compares the entries of the listed seeds that this run included. */
  private void assertUncomparedOutputIsListed(String suite) {
    List<String> prefixes =
        LongStream.range(
                Math.max(FIRST_SEED, 0), Math.min(FIRST_SEED + PROGRAM_COUNT, LISTED_SEED_COUNT))
            .mapToObj(seed -> formatEntryPrefix(suite, seed))
            .toList();
    UNCOMPARED_OUTPUT.assertMatches(
        uncomparedOutput, entry -> prefixes.stream().anyMatch(entry::startsWith));
  }

  private static String formatEntryPrefix(String suite, long seed) {
    return String.format(Locale.ROOT, "%s seed %03d ", suite, seed);
  }

  private void saveFailingProgram(
      String stage, long seed, Statement program, Backend backend, ProgramSize size) {
    Function<String, Optional<String>> run =
        text -> {
          try {
            return backend.mismatchFinder.apply(harness.loadShader(stage, text, seed));
          } catch (SourceException invalidReduction) {
            return Optional.empty();
          }
        };
    Statement saved =
        mismatches.size() > MAX_REDUCED_PROGRAMS || size != ProgramSize.SMALL
            ? program
            : program.reduceWhile(text -> run.apply(text).isPresent());
    try {
      Files.writeString(
          Files.createDirectories(Path.of("target", "generated"))
              .resolve(seed + "-" + backend.name + "." + stage),
          saved.formatSource() + "// " + run.apply(saved.formatSource()).orElse("") + "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> T selectBySeed(List<T> choices, long seed) {
    return choices.get(Math.floorMod(seed, choices.size()));
  }
}
