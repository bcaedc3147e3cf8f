package dev.kiln.tools.cli;

import dev.kiln.Gpu;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.DeviceException;
import dev.kiln.tools.exec.device.DeviceRunner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --device}. */
final class DeviceArguments {
  static final String SIMULATOR = "simulator";

  @Option(
      names = "--device",
      paramLabel = "N|simulator",
      description =
          "Run compute shaders on this device of `kiln devices`, compiled for its target, and skip"
              + " graphics shaders.")
  private @Nullable String name;

  boolean isPresent() {
    return name != null;
  }

  /**
   * Makes the target of the selected GPU the target of {@code code}, and returns a runner for the
   * device, or null if none is selected.
   */
  @Nullable DeviceRunner createRunner(CodegenArguments code) {
    if (name == null) {
      return null;
    }
    if (name.equals(SIMULATOR)) {
      Gpu target = code.createOptions().gpu();
      return new DeviceRunner(() -> ComputeDevice.openSimulator(target));
    }
    if (!name.matches("\\d{1,9}")) {
      throw new UsageException(
          "--device is '" + name + "', but must be an index from `kiln devices` or " + SIMULATOR);
    }
    int index = Integer.parseInt(name);
    try (ComputeDevice device = ComputeDevice.openGpu(index)) {
      DeviceDescription description = device.description();
      code.requireTarget(
          description
              .gpu()
              .orElseThrow(() -> new UsageException(description.name() + " is not a Kiln target")),
          "device " + index);
    } catch (DeviceException e) {
      throw new UsageException("--device " + index + ": " + e.getMessage());
    }
    return new DeviceRunner(() -> ComputeDevice.openGpu(index));
  }

  /** Returns the argument as it was given. */
  String formatArguments() {
    return "--device " + name;
  }
}
