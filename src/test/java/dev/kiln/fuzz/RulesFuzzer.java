package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.OptimizerOptions;
import dev.kiln.ir.rules.RuleFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks that a rule file is either rejected with its line number, or yields rules with which a
 * shader compiles or is rejected.
 */
public final class RulesFuzzer {
  private static final int MAX_SEED_LENGTH = 3_000;
  private static final byte[] MODULE;

  static {
    try {
      MODULE = Seeds.compileResources("dev/kiln/fuzz/arithmetic.comp").getFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private RulesFuzzer() {}

  /** Returns the paragraphs of the built-in files. */
  static List<byte[]> createSeeds() {
    return Stream.of(RuleFile.getAlgebra(), RuleFile.getWide())
        .flatMap(file -> Stream.of(file.text().replaceAll("(?m)^//.*\n", "").split("\n\n")))
        .filter(text -> text.length() <= MAX_SEED_LENGTH)
        .map(text -> text.getBytes(UTF_8))
        .toList();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] text) {
    RuleFile file;
    try {
      file = RuleFile.parse("a.rules", new String(text, UTF_8));
    } catch (IllegalArgumentException e) {
      ErrorMessageAssertions.assertOneLine(e);
      if (!Objects.toString(e.getMessage()).startsWith("a.rules:")) {
        throw e;
      }
      return;
    }
    CompileOptions options =
        ApiAccess.get()
            .withOptimizer(
                CompileOptions.of(Gpu.TGL), OptimizerOptions.of(Set.of(), List.of(file)));
    CompileAssertions.assertValidOrRejected(compiler -> List.of(compiler.compile(MODULE, options)));
  }
}
