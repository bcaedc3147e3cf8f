package dev.kiln.runtime;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.levelzero.LevelZeroBackend;
import dev.kiln.runtime.levelzero.LevelZeroGpu;
import dev.kiln.runtime.simulator.SimulatorBackend;
import java.util.List;

/**
 * An Intel GPU or the simulator.
 *
 * {@snippet :
 * try (ComputeDevice device = ComputeDevice.openGpu(0)) {
 *   DeviceBuffer data = device.createBuffer(4096);
 *   CommandQueue queue = device.createQueue();
 *   queue.dispatch(device.compileKernel(spirv).bindBuffer(0, 0, data), 16, 1, 1);
 *   queue.await(Duration.ofSeconds(10));
 *   float first = data.segment().getAtIndex(ValueLayout.JAVA_FLOAT, 0);
 * }
 * }
 *
 * <p>A device and its objects are thread-safe. An object may be closed while commands use it; its
 * memory is freed when they have been awaited. Failures throw {@link DeviceException}, and invalid
 * arguments throw {@link IllegalArgumentException}.
 */
public interface ComputeDevice extends AutoCloseable {
  /**
   * Returns the GPUs that Level Zero reports, which may be none.
   *
   * @throws DeviceException of kind {@code LOADER_MISSING} if Level Zero is not installed
   */
  static List<DeviceDescription> listGpus() {
    return LevelZeroGpu.listAll().stream().map(LevelZeroGpu::description).toList();
  }

  /** Opens the GPU at {@code index} in {@link #listGpus}. It never falls back to the simulator. */
  static ComputeDevice openGpu(int index) {
    List<LevelZeroGpu> gpus = LevelZeroGpu.listAll();
    if (index < 0 || index >= gpus.size()) {
      throw new DeviceException(
          Kind.NO_DEVICE,
          "there is no GPU with index %d: Level Zero reports %d GPUs"
              .formatted(index, gpus.size()));
    }
    DeviceDescription description = gpus.get(index).description();
    if (description.gpu().isEmpty()) {
      throw new DeviceException(
          Kind.WRONG_GPU,
          "Kiln does not support GPU %d, %s (PCI ID 0x%04x)"
              .formatted(index, description.name(), description.pciId()));
    }
    return new ManagedDevice(new LevelZeroBackend(gpus.get(index)));
  }

  /** Opens a simulator of {@code gpu}, which executes commands on a thread of its own. */
  static ComputeDevice openSimulator(Gpu gpu) {
    return new ManagedDevice(new SimulatorBackend(gpu));
  }

  /** Returns the name and target of this device. */
  DeviceDescription description();

  /** Allocates {@code byteSize} zeroed bytes that both the host and the device can access. */
  DeviceBuffer createBuffer(long byteSize);

  /**
   * Creates an image or texel buffer with one mip level and undefined content. Unused extents must
   * be 1.
   */
  DeviceImage createImage(
      ImageViewType type, Format format, int width, int height, int depthOrLayers);

  /** Creates a sampler. It must have one filter, and one address mode for all axes. */
  DeviceSampler createSampler(Sampler sampler);

  /** Creates a destination for {@link CommandQueue#writeTimestamp}. */
  DeviceTimestamp createTimestamp();

  /**
   * Compiles and loads the only entry point of {@code spirv}.
   *
   * @throws dev.kiln.CompileException if the compilation fails
   */
  default ComputeKernel compileKernel(byte[] spirv) {
    return compileKernel(spirv, CompileOptions.of(description().gpu().orElseThrow()));
  }

  /**
   * Compiles and loads {@code spirv} with {@code options}, which must be for this device's GPU.
   *
   * @throws dev.kiln.CompileException if the compilation fails
   */
  ComputeKernel compileKernel(byte[] spirv, CompileOptions options);

  /** Loads a compute shader that was compiled for this device's GPU. */
  ComputeKernel loadKernel(CompiledShader shader);

  /** Creates a queue. */
  CommandQueue createQueue();

  /** Waits for all queues, then closes every object of this device. This method is idempotent. */
  @Override
  void close();
}
