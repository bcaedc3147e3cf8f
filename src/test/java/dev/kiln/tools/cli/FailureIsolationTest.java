package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FailureIsolationTest {
  private static final byte[] MODULE = Corpus.readModule("post/fullscreen.vert");
  private static final String SOURCE = "#version 450\nvoid main() {}\n";

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;

  private List<String> createCompileCommand(Path input) {
    return new ArrayList<>(
        Command.buildJavaCommand(Main.class, "compile", input, "-o", outputDirectory));
  }

  @Test
  void continuesAfterZipEntriesLargerThanHeap() throws IOException {
    Path archive = inputDirectory.resolve("pack.zip");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
      zip.setLevel(Deflater.BEST_SPEED);
      // Entries of equal size are also read to find duplicates.
      for (String name : List.of("large.spv", "large.comp")) {
        zip.putNextEntry(new ZipEntry(name));
        zip.write(new byte[40 << 20]);
      }
      zip.putNextEntry(new ZipEntry("valid.spv"));
      zip.write(MODULE);
    }
    List<String> arguments = createCompileCommand(archive);
    arguments.add(1, "-Xmx32m");
    Command command = Command.run(arguments);
    assertContains("large.spv: error: the content of 40 MiB does not fit", command.err());
    assertContains("1 kernel from 3 inputs", command.err());
    assertEquals(List.of("pack/valid.elf"), listFileNames(outputDirectory));
  }

  @Test
  void skipsSymbolicLinkLoop() throws IOException {
    writeFile(inputDirectory.resolve("sub/a.spv"), MODULE);
    writeFile(
        inputDirectory.resolve("sub/a.amber"),
        "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 0 EQ 1\n");
    Files.createSymbolicLink(inputDirectory.resolve("sub/parent"), Path.of(".."));
    Kiln.run("compile", inputDirectory, "-o", outputDirectory).assertSuccess();
    assertEquals(List.of("sub/a.elf"), listFileNames(outputDirectory));
    assertContains("1 passed, 0 failed", Kiln.run("run", inputDirectory).assertSuccess().out());
  }

  @Test
  void continuesAfterUnresolvableLinkAndCorruptArchive() throws IOException {
    Path loop = Files.createSymbolicLink(inputDirectory.resolve("loop.spv"), Path.of("loop.spv"));
    Path archive = writeFile(inputDirectory.resolve("a.zip"), "corrupt");
    Path module = writeFile(inputDirectory.resolve("a.spv"), MODULE);
    assertEquals(1, Kiln.run("compile", loop, archive, module, "-o", outputDirectory).status());
    assertEquals(List.of("a.elf"), listFileNames(outputDirectory));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void continuesAfterUnreadableDirectory() throws IOException {
    writeFile(inputDirectory.resolve("locked.spv"), MODULE);
    Path locked = Files.createDirectory(inputDirectory.resolve("locked"));
    Files.setPosixFilePermissions(locked, Set.of());
    List<String> arguments = createCompileCommand(inputDirectory);
    if (Files.isReadable(locked)) {
      // Without these capabilities the superuser is subject to file permissions.
      arguments.addAll(0, List.of("setpriv", "--bounding-set=-dac_override,-dac_read_search"));
    }
    Command command = Command.run(arguments);
    assertEquals(1, command.status());
    assertContains(locked + ": permission denied", command.err());
    assertEquals(List.of("locked.elf"), listFileNames(outputDirectory));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void stopsShadercAtMemoryLimit() throws IOException {
    // 2^19 statements need several times the limit, but not enough to endanger the machine.
    StringBuilder source = new StringBuilder("#version 450\n#define A0 x = x * 3u + 1u;\n");
    for (int level = 1; level <= 19; level++) {
      source.append("#define A%d A%d A%d\n".formatted(level, level - 1, level - 1));
    }
    writeFile(
        inputDirectory.resolve("growth.comp"),
        source + "layout(binding = 0) buffer B { uint x; };\nvoid main() { A19 }\n");
    writeFile(inputDirectory.resolve("valid.comp"), SOURCE);
    Command command =
        Kiln.run("compile", inputDirectory, "-o", outputDirectory, "--memory", 16, "-j", 2);
    assertContains("growth.comp: error: shaderc exceeds the memory limit of 16 MiB", command.err());
    assertEquals(List.of("valid.comp.elf"), listFileNames(outputDirectory));
  }

  @Test
  void startsShadercWithAnotherCollectorInEnvironment() throws IOException {
    List<String> arguments =
        createCompileCommand(writeFile(inputDirectory.resolve("a.comp"), SOURCE));
    arguments.remove("-XX:+UseSerialGC");
    ProcessBuilder builder = new ProcessBuilder(arguments);
    for (String variable : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
      builder.environment().put(variable, "-XX:+UseParallelGC");
    }
    Command.run(builder).assertSuccess();
    assertEquals(List.of("a.comp.elf"), listFileNames(outputDirectory));
  }
}
