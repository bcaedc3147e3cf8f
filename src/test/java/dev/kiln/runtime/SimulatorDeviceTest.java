package dev.kiln.runtime;

import static dev.kiln.runtime.DeviceCases.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import dev.kiln.runtime.DeviceException.Kind;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class SimulatorDeviceTest {
  @TestFactory
  Stream<DynamicTest> passesSharedCases() {
    return Stream.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)
        .flatMap(gpu ->
            DeviceCases.listCases().stream()
                .map(testCase ->
                    DynamicTest.dynamicTest(
                        testCase.getName() + " on " + gpu,
                        () -> DeviceCases.runCase(testCase, ComputeDevice.openSimulator(gpu)))));
  }

  @Test
  void continuesAfterTimeout() {
    try (ComputeDevice device = ComputeDevice.openSimulator(Gpu.TGL)) {
      DeviceBuffer flags = device.createBuffer(8);
      CommandQueue queue = device.createQueue();
      byte[] spirv =
          DeviceCases.compileGlsl(
              "layout(binding = 0) volatile buffer B { int flag; int result; }; void main() { while"
                  + " (flag == 0) { result++; } result = 7; }");
      queue.dispatch(device.compileKernel(spirv).bindBuffer(0, 0, flags), 1, 1, 1);
      assertFails(Kind.TIMEOUT, "5 ms", () -> queue.await(Duration.ofMillis(5)));
      flags.segment().set(JAVA_INT, 0, 1);
      queue.await(DeviceCases.TIMEOUT);
      assertEquals(7, flags.segment().get(JAVA_INT, 4));
    }
  }

  @Test
  void losesDeviceOnPageFault() {
    try (ComputeDevice device = ComputeDevice.openSimulator(Gpu.TGL)) {
      CommandQueue queue = device.createQueue();
      byte[] spirv =
          DeviceCases.compileGlsl(
              "layout(buffer_reference) buffer B { int value; }; void main() { B unmapped ="
                  + " B(4096ul); unmapped.value = 1; }");
      queue.dispatch(device.compileKernel(spirv), 1, 1, 1);
      assertFails(Kind.DEVICE_LOST, "page fault", () -> queue.await(DeviceCases.TIMEOUT));
      assertFails(Kind.DEVICE_LOST, "page fault", () -> device.createBuffer(4));
    }
  }
}
