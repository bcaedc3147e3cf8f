package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs Intel's offline compiler, {@code ocloc}. */
public final class Ocloc {
  private Ocloc() {}

  /**
   * Builds the OpenCL C file {@code source} with {@code options}, and returns the path of its zebin
   * in {@code directory}.
   */
  public static Path compileSource(
      Architecture architecture, Path source, String options, Path directory) {
    String device =
        switch (architecture) {
          case XE_LP -> "tgllp";
          case XE_HPG -> "dg2-g10";
          case XE2 -> "lnl-m";
          case XE3 -> "ptl-h";
        };
    List<Object> arguments =
        new ArrayList<>(List.of("compile", "-file", source, "-device", device));
    arguments.addAll(List.of("-out_dir", directory, "-output", device, "-output_no_suffix"));
    if (!options.isEmpty()) {
      arguments.addAll(List.of("-options", options));
    }
    ExternalTools.run("ocloc", arguments.toArray()).assertSuccess();
    return directory.resolve(device + ".bin");
  }

  /** Asserts that {@code zebin} is well formed, and has no unknown entry in {@code .ze_info}. */
  public static void assertValid(Path zebin) {
    String report = ExternalTools.run("ocloc", "validate", "-file", zebin).assertSuccess().out();
    assertTrue(
        report.contains("is VALID") && !report.contains("Unknown entry"), zebin + ": " + report);
  }

  /** Returns the listing of the kernel {@code main}, from a dump next to {@code zebin}. */
  public static String disassembleMain(Path zebin) throws IOException {
    Path dump = Path.of(zebin + ".dump");
    ExternalTools.run("ocloc", "disasm", "-file", zebin, "-dump", dump).assertSuccess();
    return Files.readString(dump.resolve(".text.main.asm"));
  }
}
