package dev.kiln.tools.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules that parse, but whose application is an error. */
class InvalidRulesTest {
  private static final Path SHADER = Path.of("src/test/resources/dev/kiln/fuzz/arithmetic.comp");

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          a * #b => b > 0; a.rules:1: the replacement has type
          a ^ b => unpack_high(a); a.rules:1: the replacement has type
          ult(a, b) => a + (a == b) == b; a.rules:1: iadd: operand 1 has type
          ult(a, b) => fexp2(a == b); a.rules:1: fexp2: invalid operand type
          ult(a, b) => u2u@1(a); a.rules:1: u2u cannot produce
          fmul(a, b) if late => fdiv(1.0, fsqrt(a)); so they form a cycle
          ult(a, b) if ult(b, a) & ult(a, b) => true; a.rules:1 expands to more than 100000 expressions
          ult(a, b) if true => ult(b, a) & ult(a, b); a.rules:1 expands to more than 100000 expressions
          ult(a, b) => ~~~~~~~~~~ult(b, a); a.rules:1 expands to more than 100000 expressions or 512 levels
          """)
  void rejectsRuleWithItsLocation(String rule, String message, @TempDir Path directory)
      throws IOException {
    Workspace workspace = new Workspace(directory);
    Files.copy(SHADER, directory.resolve("a.comp"));
    workspace.writeFile("a.rules", rule);
    workspace.assertRejected(1, message, "a.comp", "--rules", "a.rules", "--target", "tgl");
  }

  @Test
  void stopsGuardThatAppliesItsOwnRule(@TempDir Path directory) throws IOException {
    Path rules = Files.writeString(directory.resolve("a.rules"), "ult(a, b) if ult(b, a) => false");
    Kiln.run("compile", SHADER, "--rules", rules, "-o", directory).assertSuccess();
  }
}
