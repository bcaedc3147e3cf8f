package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.hashFiles;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class BatchTest {
  private static final byte[] TEXT = Corpus.readModule("post/text.frag");
  private static final byte[] BLUR = Corpus.readModule("post/blur.comp");
  private static final Path POST = Corpus.DIRECTORY.resolve("post");

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;

  @Test
  void writesDirectoryAndStatisticsFilePerTarget() throws IOException {
    writeFile(inputDirectory.resolve("a.spv"), BLUR);
    Kiln.run(
            "compile",
            inputDirectory,
            "-o",
            outputDirectory,
            "--target",
            "TGL",
            "--target",
            "0x56a0,8086:E20B",
            "--target",
            "9a49",
            "--stats",
            outputDirectory.resolve("s.csv"))
        .assertSuccess();
    assertEquals(
        List.of("bmg/a.elf", "dg2/a.elf", "s.bmg.csv", "s.dg2.csv", "s.tgl.csv", "tgl/a.elf"),
        listFileNames(outputDirectory));
    for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.BMG)) {
      assertElfMatches(
          outputDirectory.resolve(gpu.shortName() + "/a.elf"), BLUR, CompileOptions.of(gpu));
      assertEquals(
          2, Files.readAllLines(outputDirectory.resolve("s." + gpu.shortName() + ".csv")).size());
    }
  }

  @Test
  void listsEveryGpuWithUniquePciIds() {
    List<String> rows = Kiln.run("targets").assertSuccess().out().lines().toList();
    assertEquals(Gpu.values().length + 1, rows.size());
    String table = String.join("\n", rows).replaceAll(" +", " ");
    assertContains("tgl Xe-LP 128 x 32 B 7 8 to 32 emulated Tiger Lake", table);
    assertContains("bmg Xe2 128 or 256 x 64 B 8 or 4 16 to 32 native Arc B-series", table);
    assertContains("ptl Xe3 32 to 256 x 64 B 10 to 4 16 to 32 native Panther Lake", table);
    assertContains("lnl 0x6420 0x64a0 0x64b0\n", Kiln.run("targets", "--pci-ids").out());
    for (Gpu gpu : Gpu.values()) {
      gpu.pciIds().forEach(id -> assertEquals(Optional.of(gpu), Gpu.ofPciId(id)));
    }
  }

  @Test
  void producesSameOutputForAnyThreadCountAndInputOrder() throws IOException {
    Kiln.run("compile", POST, "-o", inputDirectory, "-j", 1, "--emit", "elf,asm,ir,json,html")
        .assertSuccess();
    Stream<Object> reversed =
        Corpus.listModules().reversed().stream()
            .filter(file -> file.startsWith(POST))
            .map(file -> file);
    Kiln.run(
            Stream.concat(
                    Stream.of(
                        "compile",
                        "-o",
                        outputDirectory,
                        "-j",
                        3,
                        "--emit",
                        "elf,asm,ir,json,html"),
                    reversed)
                .toArray())
        .assertSuccess();
    assertEquals(hashFiles(inputDirectory), hashFiles(outputDirectory));
  }

  @Test
  void deduplicatesModulesByContent() throws IOException {
    writeFile(inputDirectory.resolve("a.spv"), TEXT);
    writeFile(inputDirectory.resolve("deep/b.spv"), TEXT);
    writeFile(inputDirectory.resolve("c.spv"), new byte[TEXT.length]);
    assertContains(
        ", 1 identical to another, 1 failed",
        Kiln.run("compile", inputDirectory, "-o", outputDirectory).err());
    assertEquals(List.of("a.elf", "deep/b.elf"), listFileNames(outputDirectory));
    assertElfMatches(outputDirectory.resolve("deep/b.elf"), TEXT, CompileOptions.of(Gpu.TGL));
  }

  @Test
  void deduplicatesSourcesWithSameStageAndIncludes() throws IOException {
    String minimalSource = "#version 450\nvoid main() {}\n";
    String sourceWithInclude =
        "#version 450\nlayout(location = 0) out int y;\n#include \"main.glsl\"\n";
    for (String directory : List.of("1", "2")) {
      writeFile(inputDirectory.resolve(directory + "/plain.frag"), minimalSource);
      writeFile(inputDirectory.resolve(directory + "/a.frag"), sourceWithInclude);
      writeFile(
          inputDirectory.resolve(directory + "/main.glsl"),
          "void main() { y = " + directory + "; }\n");
      writeFile(inputDirectory.resolve(directory + "/broken.frag"), "#version 450\nwrong");
    }
    writeFile(inputDirectory.resolve("1/b.frag"), sourceWithInclude);
    writeFile(inputDirectory.resolve("1/plain.vert"), minimalSource);
    String err = Kiln.run("compile", inputDirectory, "-o", outputDirectory.resolve("elf")).err();
    assertContains(", 2 identical to another, 2 failed", err);
    assertContains(inputDirectory.resolve("1/broken.frag") + ":2: error", err);
    assertContains(inputDirectory.resolve("2/broken.frag") + ":2: error", err);
    // A page names its source files, so it must not be taken from an identical source.
    Kiln.run("compile", inputDirectory, "-o", outputDirectory, "--emit", "html");
    Kiln.run(
        "compile",
        inputDirectory.resolve("2"),
        "-o",
        outputDirectory.resolve("alone"),
        "--emit",
        "html");
    assertEquals(
        hashFiles(outputDirectory.resolve("alone")), hashFiles(outputDirectory.resolve("2")));
  }

  private void writeExponentialAndValidSources() throws IOException {
    StringBuilder exponentialSource = new StringBuilder("#version 450\n#define M0\n");
    for (int level = 1; level <= 60; level++) {
      exponentialSource.append("#define M%d M%d M%d\n".formatted(level, level - 1, level - 1));
    }
    writeFile(inputDirectory.resolve("endless.frag"), exponentialSource + "void main() { M60 }\n");
    writeFile(inputDirectory.resolve("good.frag"), "#version 450\nvoid main() {}\n");
  }

  @Test
  void appliesTimeoutToShaderc() throws IOException {
    writeExponentialAndValidSources();
    String err =
        Kiln.run("compile", inputDirectory, "-o", outputDirectory, "-j", 1, "--timeout", 5).err();
    assertContains("endless.frag: error: shaderc exceeds the timeout", err);
    assertContains("1 kernel from 2 inputs", err);
  }

  /**
   * Returns Kiln's output. Crashes are simulated by killing the shaderc processes that expand the
   * exponential macro.
   */
  private static String runWhileShadercCrashes(Object... arguments) throws Exception {
    Process kiln =
        new ProcessBuilder(Command.buildJavaCommand(Main.class, arguments))
            .redirectErrorStream(true)
            .start();
    Set<ProcessHandle> killed = new HashSet<>();
    while (!kiln.waitFor(Duration.ofMillis(50))) {
      kiln.children()
          .filter(child -> child.info().totalCpuDuration().orElse(Duration.ZERO).toSeconds() >= 3)
          .filter(child -> killed.size() < 2 && killed.add(child))
          .forEach(ProcessHandle::destroyForcibly);
    }
    return String.join("\n", kiln.inputReader().lines().toList());
  }

  @Test
  void isolatesSourceThatCrashesShaderc() throws Exception {
    writeExponentialAndValidSources();
    assertContains(
        "endless.frag: error: shaderc crashes on this source",
        runWhileShadercCrashes("compile", inputDirectory, "-o", outputDirectory, "-j", 1));
    assertEquals(List.of("good.frag.elf"), listFileNames(outputDirectory));
  }

  @Test
  void isolatesScriptThatCrashesShaderc() throws Exception {
    writeExponentialAndValidSources();
    for (String name : List.of("endless", "good")) {
      writeFile(
          inputDirectory.resolve(name + ".amber"),
          """
          #!amber
          SHADER compute shader GLSL FILE %s.frag
          PIPELINE compute pipeline
            ATTACH shader
          END
          RUN pipeline 1 1 1
          """
              .formatted(name));
    }
    String printed = runWhileShadercCrashes("run", inputDirectory);
    assertContains("error: shaderc crashes on this source", printed);
    assertContains("1 passed, 1 failed", printed);
  }

  @Test
  void failsOnlyShadersAboveMemoryLimit() throws IOException {
    writeFile(
        inputDirectory.resolve("large.comp"),
        "#version 450\nbuffer B { float x; };\nvoid main() {" + "x = sin(x);".repeat(5000) + "}");
    writeFile(inputDirectory.resolve("small.spv"), TEXT);
    assertContains(
        "large.comp: error: the compilation exceeds the memory limit of 1048576 bytes",
        Kiln.run("compile", inputDirectory, "-o", outputDirectory, "-j", 1, "--memory", 1).err());
    assertEquals(List.of("small.elf"), listFileNames(outputDirectory));
  }

  @Test
  void partitionsInputsIntoShardsAndMergesStatistics() throws IOException {
    Kiln.run(
            "compile",
            POST,
            "-o",
            inputDirectory.resolve("whole"),
            "--stats",
            inputDirectory.resolve("whole.csv"))
        .assertSuccess();
    for (int shard = 1; shard <= 3; shard++) {
      Kiln.run(
              "compile",
              POST,
              "-o",
              outputDirectory,
              "--shard",
              shard + "/3",
              "--stats",
              inputDirectory.resolve(shard + ".csv"))
          .assertSuccess();
    }
    assertEquals(hashFiles(inputDirectory.resolve("whole")), hashFiles(outputDirectory));
    int kernelCount = Files.readAllLines(inputDirectory.resolve("whole.csv")).size() - 1;
    assertContains(
        "kernels in both: " + kernelCount + ", gained: 0, lost: 0",
        Kiln.run(
                "diff",
                inputDirectory.resolve("whole.csv"),
                "--after",
                inputDirectory.resolve("1.csv"),
                inputDirectory.resolve("2.csv"),
                inputDirectory.resolve("3.csv"))
            .assertSuccess()
            .out());
  }

  @Test
  void preservesPathsRelativeToCommonDirectoryOfList() throws IOException {
    Path first = writeFile(inputDirectory.resolve("all/one/a b.spv"), TEXT);
    Path second = writeFile(inputDirectory.resolve("all/two/a b.spv"), BLUR);
    writeFile(inputDirectory.resolve("all/three/deep/c.spv"), BLUR);
    Path list =
        writeFile(
            inputDirectory.resolve("list"),
            "\uFEFF" + first + "\r\n\r\n" + second + "\r\n" + inputDirectory.resolve("all/three"));
    Kiln.run("compile", "@" + list, "-o", outputDirectory).assertSuccess();
    assertEquals(
        List.of("one/a b.elf", "three/deep/c.elf", "two/a b.elf"), listFileNames(outputDirectory));
    Files.delete(second);
    assertContains(
        list + ":3: " + second + ": no such file",
        Kiln.run("compile", "@" + list, "-o", outputDirectory).err());
  }

  @Test
  void acceptsUppercaseExtensions() throws IOException {
    writeFile(inputDirectory.resolve("A.SPV"), TEXT);
    writeFile(inputDirectory.resolve("B.Frag.GLSL"), "#version 450\nvoid main() {}\n");
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    assertEquals(List.of("A.elf", "B.Frag.elf"), listFileNames(outputDirectory));
  }

  @Test
  void groupsFailuresByCause() throws IOException {
    writeFile(inputDirectory.resolve("a.frag"), "#version 450\nvoid main() { x; }");
    writeFile(inputDirectory.resolve("b.frag"), "#version 450\n\nvoid main() { y; }");
    writeFile(inputDirectory.resolve("c.spv"), BLUR);
    Command command =
        Kiln.run("compile", inputDirectory, "-o", outputDirectory, "--entry", "absent");
    assertEquals(1, command.status());
    assertContains(
        "      2  '...' : undeclared identifier (for example, "
            + inputDirectory.resolve("a.frag")
            + ")\n      1  no entry point matches 'absent'",
        command.err());
    assertContains("0 kernels from 3 inputs", command.err());
    assertEquals("", command.out());
  }

  @Test
  void cachesSourcesByIncludesAndMacros() throws IOException {
    Path source =
        writeFile(
            inputDirectory.resolve("a.frag"),
            "#version 450\nlayout(location = 0) out int y;\n#include \"main.glsl\"\n");
    Path cache = inputDirectory.resolve("cache");
    for (String value : List.of("N", "-N")) {
      writeFile(inputDirectory.resolve("main.glsl"), "void main() { y = " + value + "; }\n");
      for (String macro : List.of("-DN=1", "-DN=2")) {
        Kiln.run("compile", source, macro, "-o", outputDirectory.resolve("plain")).assertSuccess();
        Kiln.run("compile", source, macro, "-o", outputDirectory.resolve("miss"), "--cache", cache)
            .assertSuccess();
        // This timeout is too short for shaderc or Kiln, so only a cache hit can succeed.
        Kiln.run(
                "compile",
                source,
                macro,
                "-o",
                outputDirectory.resolve("hit"),
                "--cache",
                cache,
                "--timeout",
                "1e-9")
            .assertSuccess();
        assertEquals(
            hashFiles(outputDirectory.resolve("plain")),
            hashFiles(outputDirectory.resolve("miss")));
        assertEquals(
            hashFiles(outputDirectory.resolve("plain")), hashFiles(outputDirectory.resolve("hit")));
      }
    }
  }

  @Test
  void keysCacheByOptionsAndIgnoresCorruptEntries() throws IOException {
    Path cache = inputDirectory.resolve("cache");
    Path module =
        writeFile(
            inputDirectory.resolve("a.spv"), Corpus.readModule("post/ambient_occlusion.frag"));
    List<String> variants =
        List.of(
            "--target=tgl",
            "--target=dg2",
            "--target=mtl",
            "--simd=8",
            "--spec=0=4",
            "--robust",
            "--samples=4",
            "--registers=64",
            "--lower=isinf");
    for (int iteration = 0; iteration < 2; iteration++) {
      for (String variant : variants) {
        String err =
            Kiln.run(
                    "compile",
                    module,
                    "-o",
                    outputDirectory.resolve(iteration + "/" + variant),
                    "--cache",
                    cache,
                    variant)
                .assertSuccess()
                .err();
        assertEquals(iteration == 1, err.contains("1 from the cache"), variant + ": " + err);
      }
    }
    assertEquals(hashFiles(outputDirectory.resolve("0")), hashFiles(outputDirectory.resolve("1")));
    List<String> entries = listFileNames(cache);
    byte[] flipped = Files.readAllBytes(cache.resolve(entries.getFirst()));
    byte[] misnamedEntry = flipped.clone();
    flipped[flipped.length / 2] ^= 1;
    for (int index = 0; index < entries.size(); index++) {
      writeFile(
          cache.resolve(entries.get(index)),
          index == 0 ? flipped : index % 2 == 0 ? misnamedEntry : new byte[index - 1]);
    }
    for (String variant : variants) {
      String err =
          Kiln.run(
                  "compile",
                  module,
                  "-o",
                  outputDirectory.resolve("2/" + variant),
                  "--cache",
                  cache,
                  variant)
              .assertSuccess()
              .err();
      assertFalse(err.contains("from the cache"), variant);
    }
    assertEquals(hashFiles(outputDirectory.resolve("0")), hashFiles(outputDirectory.resolve("2")));
    assertContains(
        "1 from the cache",
        Kiln.run("compile", module, "-o", outputDirectory, "--cache", cache).err());
    assertContains(
        "warning: cache write failed: ",
        Kiln.run("compile", module, "-o", outputDirectory, "--cache", module)
            .assertSuccess()
            .err());
  }
}
