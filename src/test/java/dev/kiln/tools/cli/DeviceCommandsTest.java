package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests {@code --device} with the simulator device, which needs no driver. */
class DeviceCommandsTest {
  /** Both bindings are ranges of one buffer, so the shader reads what it has just written. */
  private static final String ALIASING_SCRIPT =
      """
      #!amber
      SHADER compute shader GLSL
      #version 450
      layout(binding = 0) coherent buffer Whole { uint whole[]; };
      layout(binding = 1) coherent buffer Tail { uint tail[]; };
      layout(binding = 2) uniform Parameters { uint increment; };
      void main() {
        whole[16] = 5 + increment;
        memoryBarrierBuffer();
        tail[1] = tail[0] + tail.length();
      }
      END
      BUFFER data DATA_TYPE uint32 SIZE 20 FILL 0
      BUFFER parameters DATA_TYPE uint32 DATA 2 END
      PIPELINE compute pipeline
        ATTACH shader
        BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
        BIND BUFFER data AS storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 64
        BIND BUFFER parameters AS uniform DESCRIPTOR_SET 0 BINDING 2
      END
      RUN pipeline 1 1 1
      EXPECT data IDX 64 EQ 7 11
      """;

  @TempDir Path directory;

  @Test
  void runsComputeScriptsAndSkipsGraphicsByName() throws IOException {
    Files.writeString(directory.resolve("a.amber"), ALIASING_SCRIPT);
    Files.writeString(directory.resolve("b.amber"), ALIASING_SCRIPT.replace("7 11", "7 12"));
    Files.copy(
        Path.of("src/test/resources/dev/kiln/amber/points.amber"), directory.resolve("c.amber"));

    Command result = Kiln.run("run", directory, "--device", "simulator", "--target", "dg2");

    assertLinesMatch(
        List.of(
            "FAILED .*b.amber:22: data at byte 68 is 11, expected 12",
            "SKIPPED .*c.amber:\\d+: the vertex stage is not supported with --device.*",
            "1 passed, 1 failed, 1 skipped"),
        result.out().lines().toList());
    assertEquals(1, result.status());
  }

  @Test
  void checksComputeShadersAndReportsTheirTime() {
    Command result =
        Kiln.run(
            "check",
            "corpus/matrix/transpose.comp.spv",
            "corpus/post/text.frag.spv",
            "--device",
            "simulator",
            "--time");

    assertLinesMatch(
        List.of(
            ".*transpose.comp.spv: passed: \\d+% coverage; [\\d.]+ us \\(median of \\d+"
                + " dispatches\\)",
            ".*text.frag.spv: skipped: the fragment stage is not supported with --device.*",
            "1 passed, 0 failed, 1 skipped"),
        result.assertSuccess().out().lines().toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "check corpus --time | --time requires --device",
        "check corpus --device gpu | --device is 'gpu', but must be an index",
        "run corpus --device=-1 | --device is '-1', but must be an index",
        "run corpus --device 0 --interpret optimized | --interpret and --device cannot"
      })
  void rejectsInvalidDeviceArguments(String arguments, String expectedMessage) {
    Command result = Kiln.run((Object[]) arguments.split(" ", -1));

    assertEquals(2, result.status());
    assertTrue(result.err().contains(expectedMessage), result.err());
  }
}
