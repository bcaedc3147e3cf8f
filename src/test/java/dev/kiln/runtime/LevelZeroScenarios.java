package dev.kiln.runtime;

import static dev.kiln.runtime.DeviceCases.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.runtime.DeviceException.Kind;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The main class that {@link LevelZeroDeviceTest} runs on Intel's driver. It prints each case that
 * passes.
 */
final class LevelZeroScenarios {
  private LevelZeroScenarios() {}

  public static void main(String[] arguments) throws ReflectiveOperationException {
    switch (arguments[0]) {
      case "shared" -> {
        for (Method testCase : DeviceCases.listCases()) {
          DeviceCases.runCase(testCase, ComputeDevice.openGpu(0));
          System.out.println(testCase.getName());
        }
      }
      case "no-loader" ->
          assertFails(Kind.LOADER_MISSING, "libze_loader.so.1", () -> ComputeDevice.openGpu(0));
      case "no-gpu" -> {
        assertEquals(List.of(), ComputeDevice.listGpus());
        assertFails(Kind.NO_DEVICE, "0 GPUs", () -> ComputeDevice.openGpu(0));
      }
      case "unsupported-gpu" ->
          assertFails(Kind.WRONG_GPU, "PCI ID", () -> ComputeDevice.openGpu(0));
      case "hang" -> checkHang();
      case "loss" -> checkLossWhilePolling();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static void checkLossWhilePolling() {
    try (ComputeDevice device = ComputeDevice.openGpu(0)) {
      CommandQueue queue = device.createQueue();
      ComputeKernel kernel = device.compileKernel(DeviceCases.compileGlsl(DeviceCases.INCREMENT));
      queue.dispatch(kernel.bindBuffer(0, 0, device.createBuffer(32)), 1, 1, 1);
      Duration interval = Duration.ofMillis(20);
      Kind result =
          Stream.generate(
                  () -> assertThrows(DeviceException.class, () -> queue.await(interval)).kind())
              .limit(DeviceCases.TIMEOUT.dividedBy(interval))
              .dropWhile(Kind.TIMEOUT::equals)
              .findFirst()
              .orElse(Kind.TIMEOUT);
      assertEquals(Kind.DEVICE_LOST, result);
    }
  }

  private static void checkHang() {
    try (ComputeDevice device = ComputeDevice.openGpu(0)) {
      CommandQueue queue = device.createQueue();
      ComputeKernel kernel = device.compileKernel(DeviceCases.compileGlsl(DeviceCases.INCREMENT));
      queue.dispatch(kernel.bindBuffer(0, 0, device.createBuffer(32)), 1, 1, 1);
      assertFails(Kind.TIMEOUT, "1 ms", () -> queue.await(Duration.ofMillis(1)));
      assertFails(Kind.DEVICE_LOST, "the device is lost", () -> queue.await(DeviceCases.TIMEOUT));
      assertFails(Kind.DEVICE_LOST, "the device is lost", () -> queue.dispatch(kernel, 1, 1, 1));
    }
  }
}
