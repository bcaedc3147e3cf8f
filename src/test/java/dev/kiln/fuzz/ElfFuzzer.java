package dev.kiln.fuzz;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Binary;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfException;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Kernel;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.validate.IsaValidator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks that any file is either rejected with a one-line message, or disassembled and validated
 * without a crash.
 */
public final class ElfFuzzer {
  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL, Gpu.PTL);
  private static final int MAX_SEED_BYTES = 5_000;

  private ElfFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<byte[]> files = new ArrayList<>();
    try (Compiler compiler = new Compiler()) {
      List<byte[]> modules = new ArrayList<>(Seeds.loadModules());
      modules.addAll(Seeds.compileResources("level-zero/rays.comp"));
      modules.addAll(OpenGlSpirvFuzzer.lowerProgram());
      for (byte[] module : modules) {
        Gpu gpu = GPUS.get(files.size() % GPUS.size());
        try {
          files.add(compiler.compile(module, CompileOptions.of(gpu)).elf());
        } catch (CompileException _) {
          // Older targets lack mesh stages and barycentrics. Any other error is repeated here.
          files.add(compiler.compile(module, CompileOptions.of(Gpu.PTL)).elf());
        }
      }
    }
    for (String format : List.of("stored/1", "stored/2")) {
      for (Path file : Seeds.listResources(format)) {
        if (file.toString().endsWith(".elf")) {
          files.add(Files.readAllBytes(file));
        }
      }
    }
    return files.stream().filter(file -> file.length <= MAX_SEED_BYTES).toList();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] file) {
    try {
      Binary binary = ElfReader.read(file);
      Architecture architecture = binary.device().architecture();
      for (Kernel kernel : binary.kernels()) {
        IsaValidator.check(DeviceTable.findDevice(architecture), kernel.code().toArray());
      }
      CompiledShader shader = CompiledShader.read(file);
      shader.assembly();
      shader.verify();
    } catch (ElfException | InvalidInstructionException e) {
      ErrorMessageAssertions.assertOneLine(e);
    }
  }
}
