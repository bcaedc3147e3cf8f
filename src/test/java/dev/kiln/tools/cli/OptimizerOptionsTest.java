package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.testing.Command;
import dev.kiln.testing.TestShaders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code --disable-pass}, {@code --rules} and {@code --rule-hits}. */
class OptimizerOptionsTest {
  private static final String SOURCE =
      """
      #version 450
      layout(binding = 0) buffer Data { uvec2 inputs; uint results[]; };
      void main() {
        uint a = inputs.x, b = inputs.y;
        for (int i = 0; i < 2; i++) {
          results[i] = (a | b) - (a & b);
        }
      }
      """;
  private static final byte[] MODULE = TestShaders.compileVersionedGlsl("comp", SOURCE);
  private static final String RULE = "(a | b) + -(a & b) => a ^ b";

  @TempDir private Path directory;
  private Workspace workspace;

  @BeforeEach
  void writeInputs() throws IOException {
    workspace = new Workspace(directory);
    Files.write(directory.resolve("a.comp.spv"), MODULE);
    workspace.writeFile("my.rules", "// An experiment.\n" + RULE + "\n");
  }

  @Test
  void disablesOnlyTheNamedPass() {
    assertFalse(compileToIr().contains("loop"));
    assertContains("end_loop", compileToIr("--disable-pass", "unroll"));
    assertFalse(compileToIr("--disable-pass", "flatten").contains("loop"));
  }

  @Test
  void generatesCorrectCodeWithoutAnyOptionalPass() {
    String passes =
        Kiln.run("opt", "--list").out().lines().toList().get(1).replace("Optional passes: ", "");
    assertContains("code-motion", passes);
    Command result =
        Kiln.run(
            "check", directory.resolve("a.comp.spv"), "--disable-pass", passes.replace(' ', ','));
    assertContains("1 passed", result.assertSuccess().out());
  }

  @Test
  void rejectsUnknownAndRequiredPasses() {
    for (String pass : List.of("unrol", "late-rules", "split-wide-phis")) {
      workspace.assertRejected(
          2, "'" + pass + "' is not an optional pass", "a.comp.spv", "--disable-pass", pass);
    }
  }

  @Test
  void appliesExtraRulesInAnyEncoding() throws IOException {
    assertFalse(compileToIr().contains("xor"));
    String expected = compileToIr("--rules", "my.rules");
    assertContains("xor", expected);
    Files.writeString(directory.resolve("my.rules"), "// \u00e9\r\n" + RULE + "\r\n", UTF_16);
    assertEquals(expected, compileToIr("--rules", "my.rules"));
    Command optimized =
        Kiln.run("opt", directory.resolve("a.comp.spv"), "--rules", directory.resolve("my.rules"));
    assertContains("xor", optimized.assertSuccess().out());
  }

  @Test
  void keysTheCacheByRuleTextAndDisabledPasses() throws IOException {
    byte[] plain = compileWithCache();
    assertFalse(Arrays.equals(plain, compileWithCache("--disable-pass", "unroll")));
    assertFalse(Arrays.equals(plain, compileWithCache("--rules", "my.rules")));
    workspace.writeFile("my.rules", "");
    assertArrayEquals(plain, compileWithCache("--rules", "my.rules"));
  }

  @Test
  void countsHitsEvenWithAWarmCache() throws IOException {
    compileWithCache("--rules", "my.rules");
    compileWithCache("--rules", "my.rules", "--rule-hits", "hits.txt");
    String table = new String(workspace.readFile("hits.txt"), UTF_8).replaceAll(" +", " ");
    assertContains("\n 1 my.rules:2 " + RULE + "\n", table);
    assertContains("\n 0 wide.rules:", table);
    assertContains(
        " a - b if bits(a) < 64 => a + -b\n", table.substring(0, table.indexOf("\n 0 ")));
  }

  @Test
  void treatsRuleFilesAsInputs() throws IOException {
    workspace.compile("a.comp.spv", "--rules", "my.rules", "--depfile", "a.d").assertSuccess();
    assertContains("my.rules", new String(workspace.readFile("a.d"), UTF_8));
    workspace.assertRejected(
        2, "it is an input", "a.comp.spv", "--rules", "my.rules", "--output-file", "my.rules");
    workspace.assertRejected(2, "not a .txt file", "a.comp.spv", "--rule-hits", "my.rules");
  }

  @Test
  void reportsBadRuleFiles() throws IOException {
    workspace.assertRejected(2, "none.rules", "a.comp.spv", "--rules", "none.rules");
    workspace.writeFile("bad.rules", "a + 0 => a\na | b if lower_all => a\n");
    workspace.assertRejected(
        2, "bad.rules:2: unknown lowering option", "a.comp.spv", "--rules", "bad.rules");
    workspace.writeFile("bad.rules", "a | b => " + "~".repeat(100_000) + "a");
    workspace.assertRejected(2, "more than 1000 tokens", "a.comp.spv", "--rules", "bad.rules");
    workspace.writeFile("cycle.rules", "a | b => b | a\n");
    workspace.assertRejected(
        1, "cycle.rules:1, so they form a cycle", "a.comp.spv", "--rules", "cycle.rules");
  }

  @Test
  void checkDetectsAnUnsoundRule() throws IOException {
    workspace.writeFile("wrong.rules", "a | b => a\n");
    Command result =
        Kiln.run(
            "check", directory.resolve("a.comp.spv"), "--rules", directory.resolve("wrong.rules"));
    assertContains("0 passed, 1 failed", result.out());
  }

  private String compileToIr(String... options) {
    return new String(compile(List.of("--emit", "ir"), options), UTF_8);
  }

  private byte[] compileWithCache(String... options) {
    return compile(List.of("--cache", "cache"), options);
  }

  private byte[] compile(List<String> fixedOptions, String... options) {
    String[] arguments =
        Stream.of(List.of("a.comp.spv", "-o", "-"), fixedOptions, List.of(options))
            .flatMap(List::stream)
            .toArray(String[]::new);
    workspace.compile(arguments).assertSuccess();
    return workspace.getOutput();
  }
}
