package dev.kiln.tools.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputResolverTest {
  @TempDir Path directory;

  private void createFiles(String... names) throws IOException {
    for (String name : names) {
      Files.createDirectories(directory.resolve(name).getParent());
      Files.createFile(directory.resolve(name));
    }
  }

  private static List<Input> resolveInputs(Path... paths) throws IOException {
    try (InputResolver inputs = new InputResolver(SourceOptions.of(Language.GLSL))) {
      for (Path path : paths) {
        inputs.addArgument(path);
      }
      return inputs.listInputs();
    }
  }

  private static List<String> describeInputs(List<Input> inputs) {
    return inputs.stream()
        .map(input -> input.relativePath() + " " + input.getOutputStem())
        .toList();
  }

  @Test
  void scansDirectoriesAndPreservesRelativePaths() throws IOException {
    createFiles(
        "a.frag.spv",
        "deep/er/b.vert",
        "c.comp.hlsl",
        "d.spvasm",
        "common.glsl",
        "notes.txt",
        "frag");
    assertEquals(
        List.of(
            "a.frag.spv a.frag",
            "c.comp.hlsl c.comp",
            "d.spvasm d",
            "deep/er/b.vert deep/er/b.vert"),
        describeInputs(resolveInputs(directory)));
  }

  @Test
  void prefersModuleOverItsSource() throws IOException {
    createFiles(
        "a.frag", "a.frag.spv", "b.vert.glsl", "b.vert.spv", "c.comp.glsl", "c.comp.glsl.spv");
    assertEquals(
        List.of("a.frag.spv a.frag", "b.vert.spv b.vert", "c.comp.glsl.spv c.comp.glsl"),
        describeInputs(resolveInputs(directory)));
  }

  @Test
  void deduplicatesFileNamedTwice() throws IOException {
    createFiles("a.spv");
    assertEquals(1, resolveInputs(directory, directory.resolve("./a.spv")).size());
  }
}
