package dev.kiln.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The project's own shaders, in corpus/. */
public final class Corpus {
  public static final Path DIRECTORY = Path.of("corpus");

  private Corpus() {}

  /** Returns the sorted paths of all SPIR-V files. */
  public static List<Path> listModules() {
    try (Stream<Path> files = Files.walk(DIRECTORY)) {
      return files.filter(file -> file.toString().endsWith(".spv")).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The module of a shader such as {@code "pbr/forward.frag"}. */
  public static byte[] readModule(String shader) {
    try {
      return Files.readAllBytes(DIRECTORY.resolve(shader + ".spv"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
