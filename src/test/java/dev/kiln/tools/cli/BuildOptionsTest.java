package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests {@code --output-file}, {@code --depfile} and the standard streams. */
@Tag("slow")
class BuildOptionsTest {
  private static final String FRAGMENT =
      """
      #version 450
      #include "a.h"
      layout(location = 0) out vec4 color;
      void main() { color = vec4(VALUE); }
      """;

  private static final byte[] MODULE = Corpus.readModule("pbr/mesh.vert");

  @TempDir Path directory;
  private Workspace workspace;

  @BeforeEach
  void createWorkspace() throws IOException {
    workspace = new Workspace(directory);
    writeFile(directory.resolve("m.spv"), MODULE);
  }

  private String readDepfile() throws IOException {
    return Files.readString(directory.resolve("all.d")).replace(" \\\n  ", " ");
  }

  @Test
  void writesNamedFileAndDeletesItOnFailure() throws IOException {
    workspace.compile("m.spv", "--output-file", "build/x.o").assertSuccess();
    assertElfMatches(directory.resolve("build/x.o"), MODULE, CompileOptions.of(Gpu.TGL));
    assertFalse(Files.exists(directory.resolve("out")));
    workspace.writeFile("m.spv", "corrupt");
    assertEquals(1, workspace.compile("m.spv", "--output-file", "build/x.o").status());
    assertEquals(List.of("m.spv"), listFileNames(directory));
  }

  @Test
  void compilesFromStandardInputToStandardOutput() throws IOException {
    workspace.setInput(MODULE);
    workspace.compile("-", "-o", "-").assertSuccess();
    byte[] elf = workspace.getOutput();
    assertEquals(List.of("m.spv"), List.of(directory.toFile().list()));
    workspace.compile("-", "--stats", "-").assertSuccess();
    assertContains("\nstdin.spv,", new String(workspace.getOutput(), UTF_8));
    assertArrayEquals(workspace.readFile("out/stdin.elf"), elf);
    assertElfMatches(directory.resolve("out/stdin.elf"), MODULE, CompileOptions.of(Gpu.TGL));
    workspace.setInput(Arrays.copyOf(MODULE, 100));
    assertEquals(1, workspace.compile("-", "-o", "-").status());
    assertEquals(0, workspace.getOutput().length);
  }

  @Test
  void resolvesIncludesOfStandardInputByItsName() throws IOException {
    workspace.writeFile("src/a.h", "#define VALUE 1.0");
    workspace.setInput(FRAGMENT.getBytes(UTF_16));
    workspace.compile("-", "--stdin-name", "src/a.frag", "--depfile", "all.d").assertSuccess();
    assertEquals("out/a.frag.elf: src/a.h\nsrc/a.h:\n", readDepfile());
    workspace.compile("-", "--stage", "frag", "-I", "src", "-o", "-").assertSuccess();
    assertArrayEquals(workspace.readFile("out/a.frag.elf"), workspace.getOutput());
  }

  @Test
  void listsDependenciesOfDuplicatesAndCacheHits() throws IOException {
    for (String copy : List.of("1", "2")) {
      workspace.writeFile("src/" + copy + "/a.frag", FRAGMENT);
      workspace.writeFile("src/" + copy + "/a.h", "#include \"../../lib/b.h\"\n");
    }
    workspace.writeFile("lib/b.h", "#define VALUE FORCED\n");
    workspace.writeFile("forced.h", "#define FORCED 1.0\n");
    workspace.writeFile("list", "src\n");
    String[] arguments = {"@list", "--include", "forced.h", "--depfile", "all.d", "--cache", "c"};
    for (String provenance : List.of("1 identical to another", "1 from the cache")) {
      Files.deleteIfExists(directory.resolve("all.d"));
      assertContains(provenance, workspace.compile(arguments).assertSuccess().err());
      assertEquals(
          """
          out/1/a.frag.elf: src/1/a.frag list forced.h src/1/a.h lib/b.h
          out/2/a.frag.elf: src/2/a.frag list forced.h src/2/a.h lib/b.h
          forced.h:
          src/1/a.h:
          lib/b.h:
          src/2/a.h:
          """,
          readDepfile());
    }
    byte[] before = workspace.readFile("out/2/a.frag.elf");
    workspace.writeFile("forced.h", "#define FORCED 2.0\n");
    workspace.compile(arguments).assertSuccess();
    assertFalse(Arrays.equals(before, workspace.readFile("out/2/a.frag.elf")));
  }

  @Test
  void listsIncludesThatNeedPreprocessing() throws IOException {
    workspace.writeFile(
        "a.frag", FRAGMENT.replace("#include", "#line 1 \"lib/x\"\n#include /* a */"));
    workspace.writeFile("lib/a.h", "#define VALUE 1.0");
    workspace.compile("a.frag", "-I", "lib", "--depfile", "all.d").assertSuccess();
    assertEquals("out/a.frag.elf: a.frag lib/a.h\nlib/a.h:\n", readDepfile());
  }

  @Test
  void listsArchiveForItsEntriesAndEveryOutput() throws IOException {
    try (var zip = new ZipOutputStream(Files.newOutputStream(directory.resolve("p.zip")))) {
      zip.putNextEntry(new ZipEntry("a.spv"));
      zip.write(MODULE);
    }
    workspace.compile("p.zip", "--emit", "elf,bin", "--depfile", "all.d").assertSuccess();
    assertEquals("out/p/a.elf out/p/a.bin: p.zip\n", readDepfile());
  }

  @Test
  void escapesPathsSoThatMakeFindsThem() throws IOException {
    String include = "a b#$c:d/a.h";
    workspace.writeFile("a.frag", FRAGMENT);
    workspace.writeFile(include, "#define VALUE 1.0");
    workspace
        .compile("a.frag", "-I", "a b#$c:d", "--output-file", "x y", "--depfile", "all.d")
        .assertSuccess();
    assertEquals("x\\ y: a.frag a\\ b\\#$$c\\:d/a.h\na\\ b\\#$$c\\:d/a.h:\n", readDepfile());
    workspace.writeFile("Makefile", "x\\ y:\n\t@echo outdated\ninclude all.d\n");
    assertEquals("", runMake());
    Files.setLastModifiedTime(
        directory.resolve(include), FileTime.from(Instant.now().plusSeconds(60)));
    assertEquals("outdated\n", runMake());
    Files.delete(directory.resolve(include));
    assertEquals("outdated\n", runMake());
  }

  private String runMake() {
    return ExternalTools.run("make", "-s", "-C", directory).assertSuccess().out();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          m.spv --output-file m.spv                | it is an input
          m.spv --output-file a.frag               | it is a shader file
          m.spv --output-file a.h                  | it is an include file
          m.spv --output-file .                    | it is a directory
          a.frag --depfile a.h                     | it is an input
          a.frag --include forced --depfile forced | it is an input
          --manifest m.json --depfile m.json       | it is an input
          m.spv --output-file x --depfile ./x      | it is the file of --depfile
          m.spv --output-file x --stats x          | it is the file of --stats
          m.spv a.frag -o -                        | there are 2 inputs
          m.spv -o - --target tgl,dg2              | there are 2 targets
          m.spv --output-file x --emit elf,asm     | there are 2 formats
          m.spv --output-file x -o y               | cannot be combined
          m.spv -o - --depfile x                   | --depfile needs a named output
          m.spv -o - --stats -                     | only one of
          m.spv --stdin-name a.frag                | '-' as an input
          a.frag --include missing.h               | --include missing.h: no such file
          --depfile x                              | no input
          """)
  void rejectsConflictsWithoutChangingFiles(String arguments, String message) throws IOException {
    workspace.writeFile("a.frag", FRAGMENT);
    workspace.writeFile("a.h", "#define VALUE 1.0");
    workspace.writeFile("forced", "// Empty.");
    workspace.writeFile("m.json", "[{\"input\": \"m.spv\"}]");
    Map<String, Integer> before = TestFiles.hashFiles(directory);
    workspace.assertRejected(2, message, arguments.split(" "));
    assertEquals(before, TestFiles.hashFiles(directory));
  }
}
