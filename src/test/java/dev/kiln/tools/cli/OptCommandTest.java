package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OptCommandTest {
  @Test
  void roundTripsIrText(@TempDir Path directory) throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("a.frag"),
            """
            #version 450
            layout(location = 0) in float x;
            layout(location = 0) out float y;
            void main() { y = isinf(x) ? 1.0 : 2.0; }
            """);
    Command first = Kiln.run("opt", source).assertSuccess();
    assertTrue(first.out().contains(" = isinf "), first.out());
    Path text = Files.writeString(directory.resolve("a.ir"), first.out());
    assertEquals(first.out(), Kiln.run("opt", text).assertSuccess().out());
    String lowered =
        Kiln.run("opt", text, "--passes", "clean-up", "--lower", "isinf").assertSuccess().out();
    assertTrue(lowered.contains(" = feq ") && !lowered.contains(" = isinf "), lowered);
  }

  @Test
  void readsEmittedIrWithNamedTargetOperations(@TempDir Path directory) throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("a.frag"),
            """
            #version 450
            layout(binding = 0) uniform sampler2D image;
            layout(location = 0) in vec2 uv;
            layout(location = 0) out vec4 color;
            void main() { color = texture(image, uv); }
            """);
    Path output = directory.resolve("out");
    Kiln.run("compile", source, "--target", "tgl", "--emit", "ir", "-o", output).assertSuccess();
    Path emitted;
    try (Stream<Path> files = Files.walk(output)) {
      emitted = files.filter(file -> file.toString().endsWith(".ir")).findFirst().orElseThrow();
    }
    String text = Files.readString(emitted);
    assertTrue(text.contains(" = sample descriptor=1 u=%"), text);
    assertTrue(text.contains("render_target_write r=%"), text);
    assertEquals(text, Kiln.run("opt", emitted).assertSuccess().out());
  }

  @Test
  void listsPassesAndOptions() {
    String list = Kiln.run("opt", "--list").assertSuccess().out();
    assertTrue(list.contains(" unroll ") && list.contains(" extract_byte "), list);
  }

  @Test
  void distinguishesParseErrorFromUsageError(@TempDir Path directory) throws IOException {
    Path text = Files.writeString(directory.resolve("a.ir"), "\nelse\n");
    Command bad = Kiln.run("opt", text);
    assertEquals(Main.EXIT_FAILURE, bad.status());
    assertEquals(text + ":2: error: else has no if", bad.err().strip());
    assertEquals(Main.EXIT_USAGE, Kiln.run("opt", text, "--passes", "polish").status());
    assertEquals(Main.EXIT_USAGE, Kiln.run("opt", text, "--lower", "prices").status());
    assertEquals(Main.EXIT_USAGE, Kiln.run("opt").status());
  }
}
