package dev.kiln.runtime;

import java.lang.foreign.MemorySegment;

/**
 * A loaded compute shader and the resources for its next dispatch. Each dispatch captures them, so
 * they may be changed at once. A descriptor that the code does not use is ignored. Each setter
 * returns this kernel.
 */
public interface ComputeKernel extends AutoCloseable {
  /** Binds all of {@code buffer} as a uniform or storage buffer. */
  default ComputeKernel bindBuffer(int set, int binding, DeviceBuffer buffer) {
    return bindBuffer(set, binding, 0, buffer, 0, buffer.byteSize());
  }

  /**
   * Binds {@code byteSize} bytes of {@code buffer} to array element {@code element}. {@code offset}
   * must be a multiple of 64 for a uniform buffer, and of 16 for a storage buffer.
   */
  ComputeKernel bindBuffer(
      int set, int binding, int element, DeviceBuffer buffer, long offset, long byteSize);

  /** Binds an image or texel buffer. */
  default ComputeKernel bindImage(int set, int binding, DeviceImage image) {
    return bindImage(set, binding, 0, image);
  }

  /** Binds an image or texel buffer to array element {@code element}. */
  ComputeKernel bindImage(int set, int binding, int element, DeviceImage image);

  /** Binds a sampler, or the sampler of a combined image sampler. */
  default ComputeKernel bindSampler(int set, int binding, DeviceSampler sampler) {
    return bindSampler(set, binding, 0, sampler);
  }

  /** Binds a sampler to array element {@code element}. */
  ComputeKernel bindSampler(int set, int binding, int element, DeviceSampler sampler);

  /** Copies the push constant block, which starts at byte 0 of {@code bytes}. */
  ComputeKernel setPushConstants(MemorySegment bytes);

  /**
   * Sets the size of a kernel that was compiled with {@link
   * dev.kiln.CompileOptions#withDispatchTimeWorkgroupSize}.
   */
  ComputeKernel setWorkgroupSize(int x, int y, int z);

  /** Unloads the kernel once its dispatches have been awaited. This method is idempotent. */
  @Override
  void close();
}
