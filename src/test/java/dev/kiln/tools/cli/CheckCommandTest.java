package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.testing.ExpectedFailures;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class CheckCommandTest {
  @Test
  void reportsCountsAndReasonsForFailuresAndSkips(@TempDir Path directory) throws IOException {
    Files.writeString(
        directory.resolve("good.vert"),
        "#version 460\nvoid main() { gl_Position = vec4(gl_VertexIndex); }");
    Files.writeString(directory.resolve("idle.comp"), "#version 460\nvoid main() {}");
    Command clean = Kiln.run("check", directory);
    Files.writeString(directory.resolve("broken.frag.spv"), "not SPIR-V at all");
    Command broken = Kiln.run("check", directory);

    assertEquals(
        List.of(
            directory.resolve("idle.comp") + ": skipped: the shader writes no output",
            "1 passed, 0 failed, 1 skipped"),
        clean.out().lines().toList());
    assertEquals(0, clean.status());
    assertTrue(
        broken.out().startsWith(directory.resolve("broken.frag.spv") + ": error: "), broken.out());
    assertEquals("1 passed, 1 failed, 1 skipped", broken.out().lines().toList().getLast());
    assertEquals(1, broken.status());
  }

  @Test
  void specializesWorkgroupSizeWhenDefaultDoesNotTerminate(@TempDir Path directory)
      throws IOException {
    Path shader =
        Files.writeString(
            directory.resolve("tiles.comp"),
            """
            #version 460
            layout(local_size_x_id = 2) in;
            layout(binding = 0) buffer Out { uint m[]; };
            void main() {
              for (uint i = 0u; i < 64u; i += gl_WorkGroupSize.x / 2u) m[gl_LocalInvocationIndex] = i;
            }\
            """);

    String out = Kiln.run("check", shader, "-v").out();

    assertTrue(out.contains("passed: 100% coverage with --spec 2=64"), out);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl"})
  void passesOnExternalShaderSets(String target) {
    List<Object> arguments = new ArrayList<>(List.of("check", "--target", target));
    List.of("gtk", "vkquake", "khronos")
        .forEach(set -> arguments.addAll(ExternalTools.sampleShaders(set, 25)));

    Command result = Kiln.run(arguments.toArray());

    assertEquals(0, result.status(), result.out());
    assertSkippedShadersAreListed("external " + target, result);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl"})
  void passesOnCorpus(String target) {
    Command result = Kiln.run("check", "corpus", "--target", target);

    assertEquals(0, result.status(), result.out());
    assertSkippedShadersAreListed("corpus " + target, result);
  }

  /** Identifies each shader by its file name and its parent directory. */
  private static void assertSkippedShadersAreListed(String suite, Command result) {
    List<String> lines = result.out().lines().toList();
    List<String> skipped =
        lines.subList(0, lines.size() - 1).stream()
            .map(line -> suite + " " + line.replaceFirst("^.*?([^/]+/[^/]+\\.spv)", "$1"))
            .toList();
    ExpectedFailures.ofName("check-skipped")
        .assertMatches(skipped, entry -> entry.startsWith(suite + " "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"translated", "optimized"})
  void passesAmberScriptsInInterpreter(String ir) {
    Command result = Kiln.run("run", "src/test/resources/dev/kiln/amber", "--interpret", ir);

    assertTrue(
        result.out().endsWith(" passed, 0 failed, 0 skipped" + System.lineSeparator()),
        result.out());
  }
}
