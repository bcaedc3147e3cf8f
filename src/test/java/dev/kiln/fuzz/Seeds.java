package dev.kiln.fuzz;

import dev.kiln.testing.Corpus;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Writes the seed inputs of a fuzzing run. */
public final class Seeds {
  private static final Path RESOURCES = Path.of("src/test/resources");

  private Seeds() {}

  /** Takes the name of a fuzz target and an output directory as {@code arguments}. */
  public static void main(String[] arguments) throws IOException {
    Path directory = Files.createDirectories(Path.of(arguments[1]));
    FuzzTarget target = FuzzTarget.valueOf(arguments[0].replace('-', '_').toUpperCase(Locale.ROOT));
    List<byte[]> seeds = target.createSeeds();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(directory.resolve("seed-" + i), seeds.get(i));
    }
  }

  /** Returns the corpus and the test shaders, which are smaller and use more features. */
  static List<byte[]> loadModules() throws IOException {
    List<byte[]> modules = new ArrayList<>();
    for (Path file : Corpus.listModules()) {
      modules.add(Files.readAllBytes(file));
    }
    for (String directory :
        List.of("dev/kiln/spirv", "dev/kiln/tools/exec/driver", "dev/kiln/tools/check")) {
      modules.addAll(compileTestShaders(directory));
    }
    return modules;
  }

  static List<byte[]> compileTestShaders(String directory) throws IOException {
    return compileFiles(listResources(directory));
  }

  static List<byte[]> compileResources(String... names) throws IOException {
    return compileFiles(Stream.of(names).map(Seeds::getResource).toList());
  }

  private static List<byte[]> compileFiles(List<Path> files) throws IOException {
    List<byte[]> modules = new ArrayList<>();
    try (SourceCompiler compiler = new SourceCompiler()) {
      for (Path file : files) {
        String name = file.getFileName().toString();
        SourceStage stage =
            SourceStage.ofExtension(name.substring(name.lastIndexOf('.') + 1)).orElseThrow();
        modules.add(compiler.compile(file, SourceOptions.of(Language.GLSL).withStage(stage)));
      }
    }
    return modules;
  }

  static Path getResource(String name) {
    return RESOURCES.resolve(name);
  }

  static List<byte[]> readResources(String directory) throws IOException {
    List<byte[]> contents = new ArrayList<>();
    for (Path file : listResources(directory)) {
      contents.add(Files.readAllBytes(file));
    }
    return contents;
  }

  static List<Path> listResources(String directory) throws IOException {
    try (Stream<Path> files = Files.list(RESOURCES.resolve(directory))) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
