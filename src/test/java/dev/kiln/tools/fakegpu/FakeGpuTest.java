package dev.kiln.tools.fakegpu;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.cli.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs C programs on Intel's Level Zero driver through {@code scripts/fake-gpu}. */
class FakeGpuTest {
  private static final Path CHECKS = Path.of("src/test/resources/level-zero");
  private static final Path EXAMPLE = Path.of("examples/level-zero");
  private static final String ALL_TARGETS = "tgl,adl,rpl,dg2,mtl,arl,lnl,bmg,ptl,wcl,nvls";

  @TempDir static Path directory;

  @BeforeAll
  static void buildPrograms() throws IOException {
    try (Stream<Path> files = Files.list(CHECKS)) {
      compileProgram("checks", files.filter(file -> file.toString().endsWith(".c")).toList());
    }
    compileProgram("saxpy", List.of(EXAMPLE.resolve("saxpy.c")));
    ExternalTools.run(
            "ocloc",
            "compile",
            "-q",
            "-file",
            CHECKS.resolve("saxpy.cl"),
            "-device",
            "tgllp",
            "-spv_only",
            "-output",
            "saxpy",
            "-output_no_suffix",
            "-out_dir",
            directory)
        .assertSuccess();
    // This JVM and its shaderc child process must work with the stand-in preloaded.
    ExternalTools.runOnFakeGpu(
            "tgl",
            Command.buildJavaCommand(
                Main.class,
                "compile",
                CHECKS.resolve("shaders"),
                EXAMPLE.resolve("saxpy.comp"),
                "--target",
                ALL_TARGETS,
                "-o",
                directory))
        .assertSuccess();
  }

  private static void compileProgram(String name, List<Path> sources) {
    Path root = ExternalTools.findLevelZero().resolve("usr");
    List<Object> command =
        new ArrayList<>(
            List.of("gcc", "-Wall", "-Wextra", "-Werror", "-o", directory.resolve(name)));
    command.addAll(List.of("-I", root.resolve("include"), "-Iscripts/reference_tools/native"));
    command.addAll(sources);
    command.addAll(
        List.of(
            root.resolve("lib/x86_64-linux-gnu/libze_loader.so.1"), "-Wl,--allow-shlib-undefined"));
    Command.run(command).assertSuccess();
  }

  private static List<Object> buildCheckCommand(String target, String... groups) {
    return Stream.<Object>concat(
            Stream.of(directory.resolve("checks"), directory.resolve(target)), Stream.of(groups))
        .toList();
  }

  private static List<String> runDispatches(String target, String... options) {
    return ExternalTools.runOnFakeGpu(target, buildCheckCommand(target, "dispatches"), options)
        .assertSuccess()
        .out()
        .lines()
        .toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"tgl", "adl", "rpl", "dg2", "mtl", "arl", "lnl", "bmg", "ptl", "wcl", "nvls"})
  void runsExample(String target) {
    List<Path> command =
        List.of(directory.resolve("saxpy"), directory.resolve(target).resolve("saxpy.comp.elf"));
    assertEquals(
        "1024 of 1024 results are correct\n",
        ExternalTools.runOnFakeGpu(target, command).assertSuccess().out());
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl", "ptl"})
  void computesKnownResults(String target) {
    ExternalTools.runOnFakeGpu(
            target, buildCheckCommand(target, "abi", "commands", "images", "opencl"))
        .assertSuccess();
  }

  @ParameterizedTest
  @EnumSource(names = {"DG2", "LNL", "PTL"})
  void runsRayQueries(Gpu gpu) throws IOException {
    byte[] spirv =
        TestShaders.compileVersionedGlsl("comp", Files.readString(CHECKS.resolve("rays.comp")));
    Files.write(
        directory.resolve(gpu.shortName()).resolve("rays.comp.elf"),
        TestShaders.compileSpirv(spirv, CompileOptions.of(gpu)).elf());
    ExternalTools.runOnFakeGpu(gpu.shortName(), buildCheckCommand(gpu.shortName(), "rays"))
        .assertSuccess();
  }

  @Test
  void reportsMismatchesWithoutSimulator() {
    Command result =
        ExternalTools.runOnFakeGpu("tgl", buildCheckCommand("tgl", "abi"), "--no-simulator");
    assertEquals(1, result.status());
    assertTrue(
        result.out().startsWith("check_array_length: *results is 0, expected 100"), result.out());
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl"})
  void losesDeviceOnPageFault(String target) {
    Command result =
        ExternalTools.runOnFakeGpu(target, buildCheckCommand(target, "page-fault")).assertSuccess();
    assertEquals("device lost\n", result.out());
    assertTrue(result.err().contains("page fault: 4 bytes at address 0x123450000"), result.err());
  }

  @Test
  void losesDeviceAtRequestedDispatch() {
    List<String> results = runDispatches("dg2", "--lose-device", "2");
    assertEquals(List.of("success", "42"), results.subList(0, 2));
    assertEquals("device lost", results.getLast());
  }

  @Test
  void timesOutOnHangUntilReset() {
    assertEquals(
        List.of("success", "42", "timeout", "device lost"),
        runDispatches("lnl", "--hang", "2", "--reset-after", "3"));
  }

  @ParameterizedTest
  @CsvSource({"none, zeInit", "ptl, zeModuleCreate"})
  void failsWithoutMatchingGpu(String target, String failingCall) {
    Command result = ExternalTools.runOnFakeGpu(target, buildCheckCommand("lnl", "abi"));
    assertEquals(1, result.status());
    assertTrue(result.err().contains(" from " + failingCall), result.err());
  }

  @Test
  void failsOnPciIdThatDriverRejects() {
    Command result =
        ExternalTools.runOnFakeGpu("tgl", buildCheckCommand("tgl", "abi"), "--pci-id", "1234");
    assertTrue(result.err().contains(" from zeInit"), result.err());
  }

  @Test
  void timesDriverBuild() {
    Path module = directory.resolve("saxpy.spv");
    String output =
        Command.run(List.of(ExternalTools.SCRIPT, "time-level-zero", module)).assertSuccess().out();
    List<String> rows = output.lines().toList();
    assertEquals(2, rows.size(), output);
    assertTrue(rows.getLast().matches(" *\\d+ +\\d+ +.*saxpy\\.spv"), output);
  }
}
