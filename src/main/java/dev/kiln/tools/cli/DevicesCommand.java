package dev.kiln.tools.cli;

import dev.kiln.Gpu;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.DeviceException;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code kiln devices}. */
@Command(
    name = "devices",
    description = "Lists the devices that --device accepts: Intel GPUs and the simulator.",
    footer = {"%nExample:", "  kiln devices && kiln check corpus --device 0"})
final class DevicesCommand extends Subcommand {
  private static final String ROW_FORMAT = "%-10s %-12s %-7s %-10s %s%n";

  @Override
  public Integer call() {
    out().printf(ROW_FORMAT, "Device", "Target", "PCI ID", "Workgroup", "Name");
    List<DeviceDescription> gpus = listGpus();
    for (int index = 0; index < gpus.size(); index++) {
      DeviceDescription gpu = gpus.get(index);
      out()
          .printf(
              ROW_FORMAT,
              index,
              gpu.gpu().map(Gpu::shortName).orElse("unsupported"),
              "0x%04x".formatted(gpu.pciId()),
              gpu.maxWorkgroupInvocations(),
              gpu.name());
    }
    out().printf(ROW_FORMAT, DeviceArguments.SIMULATOR, "any", "-", "-", "Kiln's simulator");
    return 0;
  }

  /** Returns the GPUs. If there are none, prints the reason to standard error. */
  private List<DeviceDescription> listGpus() {
    try {
      List<DeviceDescription> gpus = ComputeDevice.listGpus();
      if (gpus.isEmpty()) {
        err().println("kiln: Level Zero reports no GPU");
      }
      return gpus;
    } catch (DeviceException e) {
      err().println("kiln: " + e.getMessage());
      return List.of();
    }
  }
}
