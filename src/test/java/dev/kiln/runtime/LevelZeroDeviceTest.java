package dev.kiln.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LevelZeroDeviceTest {
  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl", "ptl"})
  void passesSharedCases(String target) {
    assertEquals(
        DeviceCases.listCases().stream().map(Method::getName).toList(),
        runScenario(target, "shared").out().lines().toList());
  }

  @Test
  void reportsMissingLoader(@TempDir Path directory) throws IOException {
    // The empty file hides any installed loader.
    Files.createFile(directory.resolve("libze_loader.so.1"));
    var builder =
        new ProcessBuilder(Command.buildJavaCommand(LevelZeroScenarios.class, "no-loader"));
    builder.environment().put("LD_LIBRARY_PATH", directory.toString());
    Command.run(builder).assertSuccess();
  }

  @Test
  void reportsMissingGpu() {
    runScenario("none", "no-gpu");
  }

  @Test
  void rejectsUnsupportedGpu() {
    // Intel's driver supports Rocket Lake, but Kiln has no target for it.
    runScenario("tgl", "unsupported-gpu", "--pci-id", "4c8a");
  }

  @Test
  void reportsTimeoutAndLostDevice() {
    runScenario("tgl", "hang", "--hang", "1", "--reset-after", "2");
  }

  @Test
  void reportsLostDeviceToShortWaits() {
    runScenario("lnl", "loss", "--lose-device", "1");
  }

  private static Command runScenario(String target, String scenario, String... options) {
    return ExternalTools.runOnFakeGpu(
            target, Command.buildJavaCommand(LevelZeroScenarios.class, scenario), options)
        .assertSuccess();
  }
}
