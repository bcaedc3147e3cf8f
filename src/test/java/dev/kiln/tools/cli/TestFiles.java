package dev.kiln.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** File helpers and assertions for tests of command output. */
final class TestFiles {
  private TestFiles() {}

  /** Writes {@code file}, creating its parent directories. */
  static Path writeFile(Path file, byte[] content) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.write(file, content);
  }

  static Path writeFile(Path file, String text) throws IOException {
    return writeFile(file, text.getBytes(UTF_8));
  }

  /**
   * Returns the sorted relative paths of all files under {@code directory}, including hidden files.
   */
  static List<String> listFileNames(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> directory.relativize(file).toString())
          .sorted()
          .toList();
    }
  }

  /** Maps the relative path of each file under {@code directory} to a hash of its content. */
  static Map<String, Integer> hashFiles(Path directory) throws IOException {
    Map<String, Integer> contents = new TreeMap<>();
    for (String name : listFileNames(directory)) {
      contents.put(name, Arrays.hashCode(Files.readAllBytes(directory.resolve(name))));
    }
    return contents;
  }

  static void assertElfMatches(Path file, byte[] module, CompileOptions options)
      throws IOException {
    try (Compiler compiler = new Compiler()) {
      assertArrayEquals(
          compiler.compile(module, options).elf(), Files.readAllBytes(file), file.toString());
    }
  }

  static void assertContains(String expected, String text) {
    assertTrue(text.contains(expected), text);
  }
}
