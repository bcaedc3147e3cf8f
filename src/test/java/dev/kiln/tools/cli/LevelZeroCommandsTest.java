package dev.kiln.tools.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.HighPressureShaders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the command line on Intel's Level Zero driver and a stand-in GPU. */
class LevelZeroCommandsTest {
  /** The conformance scripts that Level Zero cannot express, with the reason for each. */
  private static final Map<String, String> UNSUPPORTED_SCRIPTS =
      Map.of(
          "spirv_assembly/instruction/image_query/samples_storage.amber",
          "the image at set 0, binding 0 has 4 samples per texel, but a Level Zero image has one");

  /** An unfilled template, from which the conformance suite generates scripts. It is not a test. */
  private static final Path TEMPLATE = Path.of("ldexp", "template.amber");

  private static final String SHADER = "corpus/matrix/transpose.comp.spv";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl", "ptl"})
  void passesAmberComputeSuite(String target) throws IOException {
    Path suite = ExternalTools.findTestSuite("amber/compute");
    List<Path> scripts =
        new ArrayList<>(
            ReferenceKernels.selectShare(
                Gpu.valueOf(target.toUpperCase(Locale.ROOT)).architecture(), Amber.find(suite)));
    scripts.removeIf(script -> script.endsWith(TEMPLATE));
    // The driver must switch the register mode between these, in both directions.
    for (int valueCount : List.of(140, 2, 230, 100)) {
      scripts.add(
          Files.writeString(
              directory.resolve(valueCount + ".amber"),
              HighPressureShaders.formatScript(valueCount, 512)));
    }
    Map<String, String> unsupported = new TreeMap<>(UNSUPPORTED_SCRIPTS);
    unsupported.keySet().removeIf(name -> !scripts.contains(suite.resolve(name)));
    Stream<String> skipLines =
        unsupported.entrySet().stream()
            .map(entry ->
                Pattern.quote("SKIPPED " + suite.resolve(entry.getKey()))
                    + ":\\d+: "
                    + Pattern.quote(entry.getValue()));
    String summary =
        "%d passed, 0 failed, %d skipped"
            .formatted(scripts.size() - unsupported.size(), unsupported.size());

    Command result =
        runKiln(target, Stream.concat(Stream.of("run", "--device", 0), scripts.stream()).toArray());

    assertLinesMatch(
        Stream.concat(skipLines, Stream.of(summary)), result.assertSuccess().out().lines());
    assertTrue(UNSUPPORTED_SCRIPTS.size() <= 0.05 * Amber.find(suite).size());
  }

  @Test
  void listsGpusAndSimulator() {
    assertLinesMatch(
        List.of("Device +Target .*", "0 +dg2 +0x56\\w\\w +1024 +Intel.*", "simulator +any .*"),
        runKiln("dg2", "devices").assertSuccess().out().lines().toList());
    assertTrue(
        ExternalTools.runOnFakeGpu(
                "tgl", Command.buildJavaCommand(Main.class, "devices"), "--pci-id", "4c8a")
            .assertSuccess()
            .out()
            .matches("(?s).*\n0 +unsupported .*"));

    Command noGpu = runKiln("none", "devices").assertSuccess();
    assertLinesMatch(List.of("Device .*", "simulator .*"), noGpu.out().lines().toList());
    assertEquals("kiln: Level Zero reports no GPU\n", noGpu.err());
  }

  @Test
  void rejectsMissingGpuAndConflictingTarget() {
    Command missing = runKiln("none", "check", SHADER, "--device", 0);
    Command conflict = runKiln("dg2", "check", SHADER, "--device", 0, "--target", "lnl");

    assertEquals(List.of(2, 2), List.of(missing.status(), conflict.status()));
    assertTrue(missing.err().contains("there is no GPU with index 0"), missing.err());
    assertTrue(conflict.err().contains("--target is lnl, but device 0 is dg2"), conflict.err());
  }

  @Test
  void checksCorpusOnGpu() {
    Command result =
        runKiln("lnl", "check", "corpus", "--device", 0, "--time", "--reproducers", directory);

    List<String> lines = result.assertSuccess().out().lines().toList();
    // These use a storage image, a sampler, a buffer's length and out-of-bounds indices.
    for (String name : List.of("fft", "blur", "sum", "transpose")) {
      String expected = ".*/" + name + ".comp.spv: passed: .* us \\(median of .*";
      assertTrue(lines.stream().anyMatch(line -> line.matches(expected)), result.out());
    }
    assertTrue(
        result.out().contains("prefilter.comp.spv: skipped: cube images are not supported"),
        result.out());
  }

  @Test
  void writesScriptThatFailsOnlyOnTheFaultyGpu() {
    List<String> check =
        Command.buildJavaCommand(
            Main.class, "check", SHADER, "--device", 0, "--simd", 32, "--reproducers", directory);
    Command failure = ExternalTools.runOnFakeGpu("dg2", check, "--no-simulator");
    assertEquals(1, failure.status(), failure.out() + failure.err());
    Object[] arguments =
        failure.out().lines().toList().get(1).replace("  reproduce with: kiln ", "").split(" ", -1);
    assertEquals(
        List.of("--device", "0", "--target", "dg2", "--simd", "32"),
        List.of(arguments).subList(2, arguments.length));

    Command reproduced =
        ExternalTools.runOnFakeGpu(
            "dg2", Command.buildJavaCommand(Main.class, arguments), "--no-simulator");

    assertLinesMatch(
        List.of("FAILED .* at byte \\d+ is .*", "0 passed, 1 failed, 0 skipped"),
        reproduced.out().lines().toList());
    assertEquals("1 passed, 0 failed, 0 skipped\n", runKiln("dg2", arguments).out());
  }

  private static Command runKiln(String target, Object... arguments) {
    return ExternalTools.runOnFakeGpu(target, Command.buildJavaCommand(Main.class, arguments));
  }
}
