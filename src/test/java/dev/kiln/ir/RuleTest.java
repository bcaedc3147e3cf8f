package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleFile;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class RuleTest {
  static List<Named<RuleFile>> listRuleFiles() {
    return List.of(
        Named.of("algebra.rules", RuleFile.getAlgebra()),
        Named.of("wide.rules", RuleFile.getWide()));
  }

  @ParameterizedTest
  @MethodSource("listRuleFiles")
  void verifiesEveryRuleAgainstEvaluator(RuleFile file) {
    List<String> errors =
        file.rules().stream()
            .map(RuleChecker::findCounterexample)
            .filter(Objects::nonNull)
            .map(RuleTest::truncateMessage)
            .toList();
    assertEquals("", String.join("\n", errors));
  }

  @ParameterizedTest
  @MethodSource("listRuleFiles")
  void findsNoShadowedRule(RuleFile file) {
    try (var finder = new ShadowedRuleFinder(RuleFile.getAlgebra().rules())) {
      Stream<String> messages =
          file.rules().stream().flatMap(rule -> finder.findShadowedSizes(rule).stream());
      assertEquals("", messages.collect(Collectors.joining("\n")));
    }
  }

  @Test
  void detectsRuleThatIsShadowedAtSomeSizes() {
    String subtraction = "a - b if bits(a) < 64 => a + -b\n";
    assertEquals(
        Stream.of(16, 32, 8)
            .map(bits -> "test:2: isub never fires at " + bits + " bits, where these do: [test:1]")
            .toList(),
        findShadowedSizesOfLast(subtraction + "(a | b) - (a & b) => a ^ b"));
    assertEquals(List.of(), findShadowedSizesOfLast(subtraction + "(a@64 | b) - (a & b) => a ^ b"));
  }

  @Test
  void detectsRuleWhoseOperandIsRewrittenFirst() {
    assertEquals(
        List.of("test:2: iabs never fires at 32 bits, where these do: [test:1]"),
        findShadowedSizesOfLast("-a@32 => ~a + 1\niabs(-a) => iabs(a)"));
  }

  @Test
  void detectsDuplicateRule() {
    assertEquals(
        List.of("test:2: iadd never fires"), findShadowedSizesOfLast("a + 0 => a\na + 0 => a"));
  }

  private static List<String> findShadowedSizesOfLast(String text) {
    List<Rule> rules = RuleFile.parse("test", text).rules();
    try (var finder = new ShadowedRuleFinder(rules)) {
      return finder.findShadowedSizes(rules.getLast()).stream().sorted().toList();
    }
  }

  @Test
  void detectsWrongShiftInSignedByteRule() {
    assertNull(findCounterexample("extract_i8(a@32, #b) => (a << 8 * (3 - b)) >> 24"));
    assertNotNull(findCounterexample("extract_i8(a@32, #b) => (a << 8 * (3 - b)) >> 8"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fadd(a, 0.0) => a",
        "fmul(a, 1.0) => a",
        "fmul(a, 0.0) => 0.0",
        "~flt(a, b) => fge(a, b)",
        "fadd(fadd(a, #b), #c) if finite => fadd(a, fadd(b, c))",
        "fadd(a, b) if inexact => fmul(a, b)",
        "a + b if a != a => a",
        "(a << #b) << #c => a << (b + c)"
      })
  void detectsUnsoundRules(String rule) {
    assertNotNull(findCounterexample(rule));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          a + 0 => b; test:1: undefined variable 'b'
          iadd(a) => a; test:1: iadd takes 2 operands, not 1
          plus(a, 0) => a; test:1: unknown arithmetic opcode or function 'plus'
          a + 0 a; test:1: expected '=>' but found 'a'
          a + 0 =>; test:1: expected a value but found 'end of rule'
          a + a => a / 2; test:1: unexpected '/'
          a + #b => #b; test:1: '#' marks a constant only in a pattern
          a + #1 => a; test:1: expected a name but found '1'
          a + 12x => a; test:1: '12x' is not a number of at most 64 bits
          a@24 + 0 => a; test:1: the size 24 is not 1, 8, 16, 32 or 64
          undef() => 0; test:1: a pattern must be an operation with operands (a comment starts with //)
          a + b + c + d + e + f + g + h + i => a; test:1: a pattern has more than 8 variables
          [1 == 1]; test:1: a section takes properties and lowering options, not guards
          """)
  void reportsRuleSyntaxErrors(String rule, String message) {
    assertEquals(
        message,
        assertThrows(IllegalArgumentException.class, () -> RuleFile.parse("test", rule))
            .getMessage());
  }

  private static @Nullable String findCounterexample(String rule) {
    return RuleChecker.findCounterexample(RuleFile.parse("test", rule).rules().getFirst());
  }

  private static String truncateMessage(String message) {
    return String.join("\n", message.lines().limit(8).toList());
  }
}
