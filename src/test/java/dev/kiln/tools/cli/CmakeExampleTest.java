package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the CMake example under Ninja, against the layout of the archive. */
@Tag("slow")
class CmakeExampleTest {
  @TempDir Path directory;

  @Test
  void rebuildsOnlyTheShaderWhoseIncludeChanged() throws IOException {
    Path ninja = ExternalTools.findTool("ninja");
    Path source = directory.resolve("my project");
    Path build = directory.resolve("my build");
    ExternalTools.run("cmake", "-E", "copy_directory", "examples/cmake", source).assertSuccess();
    ExternalTools.run(
            "cmake",
            "-S",
            source,
            "-B",
            build,
            "-G",
            "Ninja",
            "-DCMAKE_MAKE_PROGRAM=" + ninja,
            "-DCMAKE_PREFIX_PATH=" + installKiln())
        .assertSuccess();
    assertEquals(List.of("shaders/FullscreenVS", "shaders/tonemap.frag"), runNinja(build));
    Path elf = build.resolve("elf/shaders/tonemap.frag.elf");
    byte[] before = Files.readAllBytes(elf);
    assertEquals(List.of(), runNinja(build));

    Files.writeString(source.resolve("include/exposure.glsl"), "const float EXPOSURE = 4.0;\n");
    assertEquals(List.of("shaders/tonemap.frag"), runNinja(build));
    assertFalse(Arrays.equals(before, Files.readAllBytes(elf)));
    assertEquals(List.of(), runNinja(build));
  }

  /** Returns an installation prefix whose launcher runs the classes under test. */
  private Path installKiln() throws IOException {
    Path prefix = directory.resolve("my tools");
    writeFile(
        prefix.resolve("share/cmake/Kiln/KilnConfig.cmake"),
        Files.readAllBytes(Path.of("src/dist/cmake/KilnConfig.cmake")));
    String launcher =
        Command.buildJavaCommand(Main.class).stream()
            .map(argument -> "'" + argument.replace("'", "'\\''") + "'")
            .collect(Collectors.joining(" ", "#!/bin/sh\nexec ", " \"$@\"\n"));
    Files.setPosixFilePermissions(
        writeFile(prefix.resolve("bin/kiln"), launcher),
        PosixFilePermissions.fromString("rwx------"));
    return prefix;
  }

  /** Returns the sorted names of the shaders that the build compiles. */
  private static List<String> runNinja(Path build) {
    String prefix = "Compiling shader ";
    return ExternalTools.run("ninja", "-C", build)
        .assertSuccess()
        .out()
        .lines()
        .filter(line -> line.contains(prefix))
        .map(line -> line.substring(line.indexOf(prefix) + prefix.length()))
        .sorted()
        .toList();
  }
}
