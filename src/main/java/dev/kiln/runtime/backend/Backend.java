package dev.kiln.runtime.backend;

import dev.kiln.CompiledShader;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceDescription;

/**
 * An open device. The caller validates all arguments, serializes all calls except {@link
 * BackendQueue#awaitCompletion}, and destroys an object only when no pending command uses it.
 * Images and samplers are opaque handles.
 */
public interface Backend {
  /** The alignment of each allocation's address and size. */
  int MEMORY_ALIGNMENT = 64;

  DeviceDescription description();

  DeviceLimits limits();

  /** Allocates zeroed memory. */
  Allocation allocateMemory(long byteSize);

  void freeMemory(Allocation allocation);

  long createImage(ImageLayout layout);

  void destroyImage(long image);

  long createSampler(Sampler sampler);

  void destroySampler(long sampler);

  BackendKernel loadKernel(CompiledShader shader);

  BackendQueue createQueue();

  void destroy();
}
