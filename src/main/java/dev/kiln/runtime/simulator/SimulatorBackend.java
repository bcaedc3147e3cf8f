package dev.kiln.runtime.simulator;

import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.Allocation;
import dev.kiln.runtime.backend.Backend;
import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.BackendQueue;
import dev.kiln.runtime.backend.DeviceLimits;
import dev.kiln.runtime.backend.ImageLayout;
import dev.kiln.sim.SimulationException;
import java.util.Optional;

/**
 * A device whose commands run in the simulator. Its limits on images are those of Intel's driver.
 */
public final class SimulatorBackend implements Backend {
  private static final int MAX_WORKGROUP_INVOCATIONS = 1024;

  /** The simulator accesses memory through ByteBuffers, which limits the size of an allocation. */
  private static final DeviceLimits LIMITS =
      new DeviceLimits(
          (1L << 31) - 2 * MEMORY_ALIGNMENT, 16384, 2048, 2048, 1_000_000_000, Long.SIZE - 1);

  private final DeviceDescription description;
  private final SimulatorResources resources = new SimulatorResources();
  private final CommandExecutor executor = new CommandExecutor();

  public SimulatorBackend(Gpu gpu) {
    description =
        new DeviceDescription(
            "Kiln simulator (" + gpu.shortName() + ")",
            Optional.of(gpu),
            0,
            true,
            MAX_WORKGROUP_INVOCATIONS);
  }

  @Override
  public DeviceDescription description() {
    return description;
  }

  @Override
  public DeviceLimits limits() {
    return LIMITS;
  }

  @Override
  public Allocation allocateMemory(long byteSize) {
    return resources.allocateMemory(byteSize);
  }

  @Override
  public void freeMemory(Allocation allocation) {
    resources.freeMemory(allocation.address());
  }

  @Override
  public long createImage(ImageLayout layout) {
    return resources.createImage(layout);
  }

  @Override
  public void destroyImage(long image) {
    resources.destroyImage(image);
  }

  @Override
  public long createSampler(Sampler sampler) {
    return resources.createSampler(sampler);
  }

  @Override
  public void destroySampler(long sampler) {
    resources.destroySampler(sampler);
  }

  @Override
  public BackendKernel loadKernel(CompiledShader shader) {
    try {
      return new SimulatorKernel(shader, resources);
    } catch (SimulationException e) {
      throw new DeviceException(
          Kind.UNSUPPORTED, "the simulator cannot load the kernel: " + e.getMessage(), e);
    }
  }

  @Override
  public BackendQueue createQueue() {
    return new SimulatorQueue(executor, resources);
  }

  @Override
  public void destroy() {
    executor.stop();
  }
}
