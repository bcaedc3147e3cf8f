package dev.kiln.intel.emit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.Ocloc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks Kiln's code with Mesa's validator, which knows type and region rules that iga64 omits. */
class MesaValidatorTest {
  private static final int SHADERS_PER_SET = 16;
  private static final String MIXED_TYPES_ERROR = "cannot mix floating-point and integer";

  @TempDir Path directory;

  @BeforeAll
  static void requireMesa() {
    ExternalTools.findTool("mesa-compile");
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "MTL", "LNL", "PTL"})
  void acceptsCompiledShaders(Gpu gpu) throws IOException {
    List<Path> modules = new ArrayList<>(Corpus.listModules());
    for (String set : List.of("gtk", "vkquake", "ggml")) {
      modules.addAll(ExternalTools.sampleShaders(set, SHADERS_PER_SET));
    }
    CompileOptions options = CompileOptions.of(gpu);
    int kernelCount = 0;
    try (Compiler compiler = new Compiler()) {
      for (Path module : modules) {
        for (Kernel kernel : compiler.compile(Files.readAllBytes(module), options).kernels()) {
          Files.write(
              directory.resolve(kernelCount++ + "-" + module.getFileName() + ".bin"),
              kernel.instructions());
        }
      }
    }
    assertEquals(kernelCount + " passed, 0 failed\n", runValidator(gpu).out());
  }

  @Test
  void rejectsMixedSourcesAndUpperRegistersOnXeLp() throws IOException {
    assemble("mixed", "xe", "add (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:d");
    assemble("upper", "xe", "mov (8|M0) r200.0<1>:f r3.0<8;8,1>:f");
    Command validator = runValidator(Gpu.TGL);
    assertEquals(1, validator.status());
    assertTrue(validator.out().contains(MIXED_TYPES_ERROR), validator.out());
    assertTrue(validator.out().contains("number 200 exceeds maximum 127"), validator.out());
    assertTrue(validator.out().endsWith("0 passed, 2 failed\n"), validator.out());
  }

  @Test
  void appliesOtherRulesInAndAfterInstructionsWithUpperRegisters() throws IOException {
    assemble("same", "xehpg", "add (8|M0) r200.0<1>:f r201.0<8;8,1>:f r202.0<8;8,1>:d");
    assemble(
        "later",
        "xehpg",
        "mov (8|M0) r200.0<1>:f r3.0<8;8,1>:f\nadd (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:d");
    String report = runValidator(Gpu.DG2).out();
    assertEquals(
        2, report.lines().filter(line -> line.contains(MIXED_TYPES_ERROR)).count(), report);
    assertTrue(report.endsWith("0 passed, 2 failed\n"), report);
  }

  @Test
  void acceptsIntelCompilerCodeInLargeRegisterMode(@TempDir Path output) throws IOException {
    Path source =
        Files.writeString(
            output.resolve("copy.cl"), "kernel void copy(global int *a) { a[0] = a[1]; }");
    byte[] zebin =
        Files.readAllBytes(
            Ocloc.compileSource(
                Architecture.XE_HPG, source, "-ze-opt-large-register-file", output));
    Path code =
        Files.write(
            directory.resolve("copy.bin"),
            ElfReader.read(zebin).kernels().getFirst().code().toArray());
    assertTrue(ExternalTools.run("iga64", "-d", "-p=xehpg", code).out().contains("r255"));
    assertEquals("1 passed, 0 failed\n", runValidator(Gpu.DG2).out());
  }

  private void assemble(String name, String platform, String assembly) throws IOException {
    Path source = Files.writeString(directory.resolve(name + ".asm"), assembly + "\n");
    ExternalTools.run(
            "iga64", "-a", "-p=" + platform, source, "-o", directory.resolve(name + ".bin"))
        .assertSuccess();
  }

  private Command runValidator(Gpu gpu) {
    return Command.run(
        List.of(
            ExternalTools.SCRIPT,
            "validate",
            "--target",
            gpu.name().toLowerCase(Locale.ROOT),
            directory));
  }
}
