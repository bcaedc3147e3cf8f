package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunCommandTest {
  private static final String BUFFER = "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\n";

  @TempDir Path directory;

  @Test
  void countsResultsAndReportsFirstMismatch() throws IOException {
    Path passing =
        Files.writeString(directory.resolve("good.amber"), BUFFER + "EXPECT b IDX 0 EQ 1");
    Path failing =
        Files.writeString(directory.resolve("bad.amber"), BUFFER + "EXPECT b IDX 0 EQ 2");
    Path unsupported =
        Files.writeString(
            directory.resolve("rays.vkscript"), "[require]\nVK_KHR_ray_tracing_pipeline");
    Command all = Kiln.run("run", directory);
    assertEquals(1, all.status());
    assertEquals(
        List.of(
            "FAILED " + failing + ":3: b at byte 0 is 1, expected 2",
            "SKIPPED " + unsupported + ":2: VK_KHR_ray_tracing_pipeline is not supported",
            "1 passed, 1 failed, 1 skipped"),
        all.out().lines().toList());
    assertEquals(0, Kiln.run("run", passing, "--target", "lnl").status());
  }

  @Test
  void runsShaderTestFilesAndReportsThemInOrder() throws IOException {
    String text =
        """
        [require]
        GLSL >= 1.10
        [fragment shader]
        void main() { gl_FragColor = vec4(0, 1, 0, 1); }
        [test]
        draw rect -1 -1 2 2
        """;
    Path failing =
        Files.writeString(directory.resolve("a.shader_test"), text + "probe rgb 3 4 1 0 0");
    Path unknown = Files.writeString(directory.resolve("b.shader_test"), text + "calllist");
    Files.writeString(
        directory.resolve("c.shader_test"),
        "\uFEFF" + (text + "probe all rgb 0 1 0\n").replace("\n", "\r\n"));
    assertEquals(
        List.of(
            "FAILED "
                + failing
                + ":7: the pixel at (3, 4) is [0.0, 1.0, 0.0, 1.0], expected [1.0, 0.0, 0.0]",
            "SKIPPED " + unknown + ":7: the command 'calllist' is not supported",
            "1 passed, 1 failed, 1 skipped"),
        Kiln.run("run", directory, "-j", 2).out().lines().toList());
  }

  @Test
  void rejectsMissingScriptsAsUsageError() {
    assertEquals(2, Kiln.run("run", directory).status());
    Command missing = Kiln.run("run", directory.resolve("absent.amber"));
    assertEquals(2, missing.status());
    assertTrue(missing.err().contains("absent.amber"), missing.err());
  }
}
