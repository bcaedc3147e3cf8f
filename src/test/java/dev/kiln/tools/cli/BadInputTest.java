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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest {
  @TempDir Path directory;

  private static void assertRejected(int status, String message, Command command) {
    assertEquals(status, command.status(), command.err());
    assertTrue(command.err().contains(message), command.err());
  }

  private Path writeInvalidSource(String name) throws IOException {
    Files.createDirectories(directory.resolve(name).getParent());
    return Files.writeString(directory.resolve(name), "#version 450\nvoid main() { x; }\n");
  }

  @ParameterizedTest
  @CsvSource({
    "--simd, 12, 'must be 8, 16 or 32'",
    "--target, g80, g80",
    "--target, 0x1912, PCI ID 0x1912 is not supported",
    "--shard, 0/4, from 1 to N",
    "--timeout, 0, greater than zero",
    "--memory, 0, at least 1 MiB",
    "--samples, 3, the sample count",
    "--dump-after, ../a, not the name of a pass",
    "--emit, pdf, pdf",
    "-j, 0, at least 1",
    "--spec, 1=many, 'is not a 64-bit number'",
    "--spec, one=1, one",
    "--stage, pixel, pixel"
  })
  void rejectsInvalidOptionAsUsageError(String option, String value, String message)
      throws IOException {
    assertRejected(
        2,
        message,
        Kiln.run("compile", writeInvalidSource("a.frag"), "-o", directory, option, value));
  }

  @Test
  void rejectsInvalidPathsAsUsageErrors() throws IOException {
    assertRejected(2, "subcommand", Kiln.run());
    assertRejected(2, "no shaders in", Kiln.run("compile", directory));
    assertRejected(2, "lost.spv: no such file", Kiln.run("bench", directory.resolve("lost.spv")));
    Path source = writeInvalidSource("a.frag");
    assertRejected(2, "exists and is not a directory", Kiln.run("compile", source, "-o", source));
  }

  @Test
  void reportsLineOfEveryFailingSource() throws IOException {
    Path first = writeInvalidSource("a.frag");
    Path second = writeInvalidSource("b.comp");
    for (Command command :
        List.of(Kiln.run("compile", directory, "-o", directory), Kiln.run("bench", directory))) {
      assertRejected(1, first + ":2: error", command);
      assertRejected(1, second + ":2: error", command);
    }
  }

  @Test
  void reportsSourceLineOfBackEndError() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("a.comp"),
            """
            #version 450
            layout(push_constant) uniform Push { float values[1024]; };
            layout(binding = 0) buffer Result { float result; };
            void main() {
              result = values[1000];
            }
            """);
    assertRejected(
        1,
        source + ":5: error: the shader has 4096 bytes of push constants, but the limit is 256",
        Kiln.run("compile", source, "-o", directory));
  }

  @Test
  void rejectsOutputNameCollision() throws IOException {
    Path first = writeInvalidSource("one/a.frag");
    assertRejected(
        1,
        "would overwrite that of " + first,
        Kiln.run("compile", first, writeInvalidSource("two/a.frag"), "-o", directory));
  }
}
