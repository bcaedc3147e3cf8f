package dev.kiln.runtime;

import dev.kiln.Gpu;
import java.util.Optional;

/**
 * Identifies a GPU or the simulator.
 *
 * @param name the name that the driver reports
 * @param gpu the compilation target, or empty if Kiln does not support the GPU
 * @param pciId the PCI device ID, or 0 for the simulator
 * @param isSimulator whether this is the simulator
 * @param maxWorkgroupInvocations the maximum number of invocations in a workgroup
 */
public record DeviceDescription(
    String name, Optional<Gpu> gpu, int pciId, boolean isSimulator, int maxWorkgroupInvocations) {}
