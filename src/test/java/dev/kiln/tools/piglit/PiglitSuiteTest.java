package dev.kiln.tools.piglit;

import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.testing.ExpectedFailures;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Runs a seeded sample of piglit's tests. {@code -Dkiln.piglit.count} sets its size, and {@code
 * -Dkiln.piglit.target} the GPU.
 */
class PiglitSuiteTest {
  private static final long SEED = 19;
  private static final double VERTEX_INPUT_FRACTION = 0.05;
  private static final int COUNT = Integer.getInteger("kiln.piglit.count", 200);
  private static final String TARGET = System.getProperty("kiln.piglit.target", "tgl");

  /**
   * Returns the position of a test in the seeded order, which depends only on its name. It is below
   * 1 for every test but 95% of the generated vertex input tests.
   */
  private static double getRank(String name) {
    double rank = new SplittableRandom(SEED + name.hashCode()).nextDouble();
    return name.contains("/vs_in/") ? rank / VERTEX_INPUT_FRACTION : rank;
  }

  private static List<String> sampleTests(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files
          .filter(ShaderTestRunner::isTestFile)
          .map(file -> root.relativize(file).toString())
          .filter(name -> getRank(name) < 1)
          .sorted(Comparator.comparingDouble(PiglitSuiteTest::getRank).thenComparing(name -> name))
          .limit(COUNT)
          .toList();
    }
  }

  @Test
  void passesAllButListedTests() throws IOException {
    Path root = ExternalTools.findPiglit();
    List<String> names = sampleTests(root);
    assertFalse(names.isEmpty());
    List<String> failures = new ArrayList<>();
    Gpu gpu = Gpu.valueOf(TARGET.toUpperCase(Locale.ROOT));
    try (var runner = new ShaderTestRunner(CompileOptions.of(gpu))) {
      for (String name : names) {
        Path file = root.resolve(name);
        Outcome outcome = runner.run(file);
        if (!outcome.passed()) {
          failures.add(
              formatEntry(name, outcome.status(), outcome.detail().replace(file.toString(), "")));
        }
      }
    }
    Set<String> sample = Set.copyOf(names);
    ExpectedFailures.ofName("piglit")
        .assertMatches(
            failures, entry -> sample.contains(entry.substring(entry.lastIndexOf(' ') + 1)));
  }

  /** An entry starts with its cause, so that the sorted file is grouped by cause. */
  private static String formatEntry(String name, Status status, String detail) {
    String cause = detail.lines().findFirst().orElse("").replaceFirst("^[:0-9]*", "").strip();
    return status + " " + cause + " | " + name;
  }
}
