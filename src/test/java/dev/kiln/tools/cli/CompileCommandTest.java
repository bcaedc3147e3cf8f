package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompileCommandTest {
  private static final String EMPTY = "#version 450\nvoid main() {}\n";
  static final String TWO_ENTRIES =
      """
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %f "first"
      OpEntryPoint GLCompute %f "../second"
      OpExecutionMode %f LocalSize 1 1 1
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %f = OpFunction %void None %type
      %start = OpLabel
      OpReturn
      OpFunctionEnd
      """;

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;

  private Path writeInput(String name, String text) throws IOException {
    return TestFiles.writeFile(inputDirectory.resolve(name), text);
  }

  private List<String> listOutputs() throws IOException {
    return TestFiles.listFileNames(outputDirectory);
  }

  @Test
  void writesEveryFormatAtRelativeInputPath() throws IOException {
    writeInput("sky/a.comp", EMPTY);
    Kiln.run("compile", inputDirectory, "-o", outputDirectory, "--emit", "elf,bin,asm,ir,json")
        .assertSuccess();
    assertEquals(
        Stream.of("asm", "bin", "elf", "ir", "json").map(format -> "sky/a.comp." + format).toList(),
        listOutputs());
    Kernel kernel =
        ElfReader.read(Files.readAllBytes(outputDirectory.resolve("sky/a.comp.elf")))
            .kernel("main");
    int codeBytes = kernel.metadata().statistics().codeBytes();
    assertTrue(codeBytes > 0);
    assertArrayEquals(
        Arrays.copyOf(kernel.code().toArray(), codeBytes),
        Files.readAllBytes(outputDirectory.resolve("sky/a.comp.bin")));
    assertTrue(Files.readString(outputDirectory.resolve("sky/a.comp.asm")).contains("EOT"));
    String json = Files.readString(outputDirectory.resolve("sky/a.comp.json"));
    assertEquals(
        "COMPUTE", JsonParser.parseString(json).getAsJsonObject().get("stage").getAsString());
  }

  @Test
  void continuesAfterInvalidShader() throws IOException {
    Path invalid = writeInput("a.spv", "not SPIR-V");
    Path valid = writeInput("b, c.comp", EMPTY);
    Command command =
        Kiln.run(
            "compile",
            inputDirectory,
            "-o",
            outputDirectory,
            "--simd",
            16,
            "--stats",
            outputDirectory.resolve("s.csv"));
    assertEquals(1, command.status());
    assertTrue(command.err().startsWith(invalid + ": error: "), command.err());
    assertEquals(List.of("b, c.comp.elf", "s.csv"), listOutputs());
    List<String> rows = Files.readAllLines(outputDirectory.resolve("s.csv"));
    assertEquals(2, rows.size());
    assertEquals(
        "shader,simd,instructions,sends,loops,cycles,spills,fills,bytes,compile_us,registers,occupancy,kernel",
        rows.getFirst());
    assertTrue(rows.getLast().startsWith("\"" + valid + "\",16,"), rows.getLast());
    assertTrue(rows.getLast().endsWith(",128,7,0"), rows.getLast());
  }

  @Test
  void writesEachEntryPointInsideOutputDirectory() throws IOException {
    Kiln.run("compile", writeInput("a.spvasm", TWO_ENTRIES), "-o", outputDirectory).assertSuccess();
    assertEquals(List.of("a..._second.elf", "a.first.elf"), listOutputs());
  }

  @Test
  void selectsEntryPointAndListsNamesOnMismatch() throws IOException {
    Path module = writeInput("a.spvasm", TWO_ENTRIES);
    Kiln.run("compile", module, "-o", outputDirectory, "--entry", "first").assertSuccess();
    assertEquals(List.of("a.first.elf"), listOutputs());
    assertTrue(
        Kiln.run("compile", module, "-o", outputDirectory, "--entry", "third")
            .err()
            .contains("[first, ../second]"));
  }

  @Test
  void printsBenchmarkPassTimesAndSummary() throws IOException {
    String printed =
        Kiln.run("bench", writeInput("a.spvasm", TWO_ENTRIES), "--warm-up", 0)
            .assertSuccess()
            .out();
    assertTrue(printed.contains("\ntranslate "), printed);
    assertTrue(printed.lines().toList().getLast().startsWith("shaders=2 compile_s="), printed);
  }
}
