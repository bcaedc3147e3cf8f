package dev.kiln.runtime.levelzero;

import dev.kiln.CompiledShader;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.backend.Allocation;
import dev.kiln.runtime.backend.Backend;
import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.BackendQueue;
import dev.kiln.runtime.backend.DeviceLimits;
import dev.kiln.runtime.backend.ImageLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A Level Zero context on one GPU. */
public final class LevelZeroBackend implements Backend {
  private final LevelZeroGpu gpu;
  private final long context;

  public LevelZeroBackend(LevelZeroGpu gpu) {
    this.gpu = gpu;
    try (Arena arena = Arena.ofConfined()) {
      context =
          ZeFunction.CONTEXT_CREATE.createHandle(
              gpu.driver(), new ZeStructure(arena, ZeStructure.Type.CONTEXT_DESC).address());
    }
  }

  @Override
  public DeviceDescription description() {
    return gpu.description();
  }

  @Override
  public DeviceLimits limits() {
    return gpu.limits();
  }

  /**
   * Allocates host memory. The driver migrates shared memory in a SIGSEGV handler, and the JVM owns
   * that signal.
   */
  @Override
  @SuppressWarnings("restricted")
  public Allocation allocateMemory(long byteSize) {
    try (Arena arena = Arena.ofConfined()) {
      var descriptor = new ZeStructure(arena, ZeStructure.Type.HOST_MEM_ALLOC_DESC);
      long address =
          ZeFunction.MEM_ALLOC_HOST.createHandle(
              context, descriptor.address(), byteSize, MEMORY_ALIGNMENT);
      return new Allocation(
          MemorySegment.ofAddress(address).reinterpret(byteSize).fill((byte) 0), address);
    }
  }

  @Override
  public void freeMemory(Allocation allocation) {
    ZeFunction.MEM_FREE.destroyHandle(context, allocation.address());
  }

  @Override
  public long createImage(ImageLayout layout) {
    try (Arena arena = Arena.ofConfined()) {
      return ZeFunction.IMAGE_CREATE.createHandle(
          context, gpu.device(), ZeImageDescriptors.describeImage(arena, layout).address());
    }
  }

  @Override
  public void destroyImage(long image) {
    ZeFunction.IMAGE_DESTROY.destroyHandle(image, 0);
  }

  @Override
  public long createSampler(Sampler sampler) {
    try (Arena arena = Arena.ofConfined()) {
      return ZeFunction.SAMPLER_CREATE.createHandle(
          context, gpu.device(), ZeImageDescriptors.describeSampler(arena, sampler).address());
    }
  }

  @Override
  public void destroySampler(long sampler) {
    ZeFunction.SAMPLER_DESTROY.destroyHandle(sampler, 0);
  }

  @Override
  public BackendKernel loadKernel(CompiledShader shader) {
    return new LevelZeroKernel(context, gpu.device(), shader);
  }

  @Override
  public BackendQueue createQueue() {
    return new LevelZeroQueue(context, gpu.device());
  }

  @Override
  public void destroy() {
    ZeFunction.CONTEXT_DESTROY.destroyHandle(context, 0);
  }
}
