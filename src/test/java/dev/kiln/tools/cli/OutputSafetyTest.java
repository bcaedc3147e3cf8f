package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.hashFiles;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class OutputSafetyTest {
  private static final byte[] SMALL = Corpus.readModule("post/fullscreen.vert");
  private static final byte[] LARGE = Corpus.readModule("matrix/tiled.comp");
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;

  private Path writeZip(Map<String, byte[]> entries) throws IOException {
    try (ZipOutputStream zip =
        new ZipOutputStream(Files.newOutputStream(inputDirectory.resolve("pack.zip")))) {
      for (Map.Entry<String, byte[]> content : new TreeMap<>(entries).entrySet()) {
        CRC32 crc = new CRC32();
        crc.update(content.getValue());
        ZipEntry entry = new ZipEntry(content.getKey());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(content.getValue().length);
        entry.setCrc(crc.getValue());
        zip.putNextEntry(entry);
        zip.write(content.getValue());
      }
    }
    return inputDirectory.resolve("pack.zip");
  }

  @Test
  void scansZipLikeDirectory() throws IOException {
    Path zip =
        writeZip(
            Map.of(
                "a.spv",
                SMALL,
                "/rooted/b.spv",
                SMALL,
                "__MACOSX/._a.spv",
                new byte[4],
                "src/c.comp",
                "#version 450\n#include \"../main.glsl\"\n".getBytes(UTF_8),
                "src/d.comp",
                "#version 450\nwrong".getBytes(UTF_8),
                "main.glsl",
                "void main() {}".getBytes(UTF_8)));
    assertContains(
        zip + "/src/d.comp:2: error", Kiln.run("compile", zip, "-o", outputDirectory).err());
    assertEquals(
        List.of("pack/a.elf", "pack/rooted/b.elf", "pack/src/c.comp.elf"),
        listFileNames(outputDirectory));
    assertElfMatches(outputDirectory.resolve("pack/a.elf"), SMALL, TGL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"../../a.spv", "b/../../../a.spv"})
  void rejectsZipWithPathTraversalAndContinuesBatch(String name) throws IOException {
    Command command =
        Kiln.run(
            "compile",
            writeZip(Map.of(name, SMALL)),
            writeFile(inputDirectory.resolve("good.spv"), SMALL),
            "-o",
            outputDirectory.resolve("x/y"));
    assertEquals(1, command.status());
    assertContains("pack.zip: error: invalid zip archive", command.err());
    assertEquals(List.of("x/y/good.elf"), listFileNames(outputDirectory));
  }

  @Test
  void rejectsCorruptZipEntry() throws IOException {
    Path zip = writeZip(Map.of("a.spv", LARGE));
    byte[] bytes = Files.readAllBytes(zip);
    bytes[bytes.length / 2] ^= 1;
    assertContains(
        "fails its checksum",
        Kiln.run("compile", writeFile(zip, bytes), "-o", outputDirectory).err());
    assertEquals(List.of(), listFileNames(outputDirectory));
  }

  @Test
  void deletesOnlyStaleOutputsOfFailingShader() throws IOException {
    Path single = writeFile(inputDirectory.resolve("a.spv"), SMALL);
    Path multiple = writeFile(inputDirectory.resolve("b.spvasm"), CompileCommandTest.TWO_ENTRIES);
    writeFile(inputDirectory.resolve("b.frag.spv"), SMALL);
    Kiln.run("compile", inputDirectory, "-o", outputDirectory, "--emit", "elf,bin").assertSuccess();
    assertEquals(8, listFileNames(outputDirectory).size());
    writeFile(multiple, "broken");
    assertEquals(
        1,
        Kiln.run(
                "compile",
                single,
                multiple,
                "-o",
                outputDirectory,
                "--emit",
                "elf,bin",
                "--timeout",
                "1e-9")
            .status());
    assertEquals(List.of("b.frag.bin", "b.frag.elf"), listFileNames(outputDirectory));
  }

  @Test
  void updatesTimestampOfUnchangedOutputAndDeletesTemporaryFiles() throws IOException {
    writeFile(inputDirectory.resolve("a.spv"), SMALL);
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    Files.setLastModifiedTime(outputDirectory.resolve("a.elf"), FileTime.fromMillis(0));
    writeFile(outputDirectory.resolve(".kiln-1234.partial"), "cut o");
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    assertTrue(Files.getLastModifiedTime(outputDirectory.resolve("a.elf")).toMillis() > 0);
    assertEquals(List.of("a.elf"), listFileNames(outputDirectory));
  }

  @Test
  void keepsFirstOutputOnNameCollision() throws IOException {
    assertEquals(
        1,
        Kiln.run(
                "compile",
                writeFile(inputDirectory.resolve("one/a.spv"), SMALL),
                writeFile(inputDirectory.resolve("two/a.spv"), LARGE),
                "-o",
                outputDirectory)
            .status());
    assertElfMatches(outputDirectory.resolve("a.elf"), SMALL, TGL);
  }

  @Test
  void continuesAfterDirectoryCreationFailure() throws IOException {
    writeFile(inputDirectory.resolve("a.spv"), SMALL);
    writeFile(inputDirectory.resolve("sub/b.spv"), SMALL);
    writeFile(outputDirectory.resolve("sub"), "mine");
    assertContains(
        "sub: exists and is not a directory",
        Kiln.run("compile", inputDirectory, "-o", outputDirectory).err());
    assertEquals(List.of("a.elf", "sub"), listFileNames(outputDirectory));
    assertEquals("mine", Files.readString(outputDirectory.resolve("sub")));
  }

  /** A file size limit makes writes fail partway, which simulates a full disk. */
  @Test
  void leavesOnlyCompleteCurrentFilesOnFullDisk() throws IOException {
    writeFile(inputDirectory.resolve("same.spv"), LARGE);
    writeFile(inputDirectory.resolve("changed.spv"), SMALL);
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    writeFile(inputDirectory.resolve("changed.spv"), LARGE);
    writeFile(inputDirectory.resolve("new.spv"), SMALL);
    List<String> arguments =
        new ArrayList<>(List.of("bash", "-c", "ulimit -f 3; exec \"$@\"", "-"));
    arguments.addAll(
        Command.buildJavaCommand(Main.class, "compile", inputDirectory, "-o", outputDirectory));
    Command command = Command.run(arguments);
    assertEquals(1, command.status(), command.err());
    assertContains("cannot write " + outputDirectory.resolve("changed.elf"), command.err());
    assertEquals(List.of("new.elf", "same.elf"), listFileNames(outputDirectory));
    assertElfMatches(outputDirectory.resolve("same.elf"), LARGE, TGL);
  }

  @Test
  void leavesCompleteFilesWhenKilledAndCleansUpOnNextRun() throws Exception {
    for (int index = 0; index < 1000; index++) {
      writeFile(inputDirectory.resolve(index + ".spv"), SMALL);
    }
    Process process =
        new ProcessBuilder(
                Command.buildJavaCommand(
                    Main.class, "compile", inputDirectory, "-o", outputDirectory))
            .start();
    while (process.isAlive() && outputDirectory.toFile().list().length < 5) {
      Thread.onSpinWait();
    }
    process.destroyForcibly().waitFor();
    Map<String, Integer> completedFiles = hashFiles(outputDirectory);
    completedFiles.keySet().removeIf(name -> name.endsWith(".partial"));
    assertFalse(completedFiles.isEmpty());
    writeFile(outputDirectory.resolve(".kiln-1234.partial"), "cut o");
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    assertEquals(1000, listFileNames(outputDirectory).size());
    assertTrue(hashFiles(outputDirectory).entrySet().containsAll(completedFiles.entrySet()));
  }
}
