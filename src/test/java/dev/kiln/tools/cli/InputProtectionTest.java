package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.hashFiles;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputProtectionTest {
  private static final byte[] MODULE = Corpus.readModule("post/fullscreen.vert");
  private static final String STATISTICS = "shader,simd,instructions\na,8,1\n";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "other.spv",
        "other.frag",
        "other.h",
        "module.csv",
        "link.csv",
        "list.csv",
        "lib/table.csv",
        "a.comp"
      })
  void rejectsStatisticsFileThatIsInputOrShader(String name) throws IOException {
    Path source =
        writeFile(directory.resolve("a.comp"), "#version 450\n#include \"lib\\table.csv\"\n");
    Path list = writeFile(directory.resolve("list.csv"), source + "\n");
    writeFile(directory.resolve("lib/table.csv"), "1, 2");
    writeFile(directory.resolve("other.spv"), MODULE);
    writeFile(directory.resolve("module.csv"), MODULE);
    writeFile(directory.resolve("other.h"), "#define ONE 1");
    Files.createSymbolicLink(
        directory.resolve("link.csv"),
        writeFile(directory.resolve("other.frag"), "void main() {}"));
    Map<String, Integer> expected = hashFiles(directory);
    Command command =
        Kiln.run("compile", "--stats", directory.resolve(name), "@" + list, "-o", directory);
    assertEquals(2, command.status());
    assertContains("refusing to overwrite " + directory.resolve(name), command.err());
    assertEquals(expected, hashFiles(directory));
  }

  @Test
  void replacesEarlierReportsOfAnyName() throws IOException {
    Path module = writeFile(directory.resolve("a.spv"), MODULE);
    Path statistics = writeFile(directory.resolve("statistics"), STATISTICS);
    Path page = writeFile(directory.resolve("page"), "");
    Kiln.run("compile", module, "--stats", statistics, "-o", directory).assertSuccess();
    assertContains("a.spv", Files.readString(statistics));
    for (int run = 0; run < 2; run++) {
      Kiln.run("diff", statistics, statistics, "--html", page).assertSuccess();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"before.html", "OTHER.CSV", "a.frag"})
  void rejectsDiffPageThatIsInputOrShader(String name) throws IOException {
    Path input = writeFile(directory.resolve("before.html"), STATISTICS);
    Path page = writeFile(directory.resolve(name), STATISTICS);
    assertEquals(2, Kiln.run("diff", input, input, "--html", page).status());
    assertEquals(STATISTICS, Files.readString(page));
  }

  @Test
  void preservesShaderAtOutputPath() throws IOException {
    Path module = writeFile(directory.resolve("a.spv"), MODULE);
    Path sameName = writeFile(directory.resolve("a.bin"), MODULE);
    Files.createSymbolicLink(directory.resolve("a.elf"), module);
    assertContains(
        "refusing to overwrite",
        Kiln.run("compile", module, "-o", directory, "--emit", "elf,bin").err());
    assertEquals(
        1,
        Kiln.run("compile", module, "-o", directory, "--emit", "elf,bin", "--timeout", "1e-9")
            .status());
    assertArrayEquals(MODULE, Files.readAllBytes(module));
    assertArrayEquals(MODULE, Files.readAllBytes(sameName));
  }
}
