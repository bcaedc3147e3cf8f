package dev.kiln.tools.exec.device;

import dev.kiln.CompiledShader;
import dev.kiln.elf.Binding;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.runtime.CommandQueue;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.ComputeKernel;
import dev.kiln.runtime.DeviceBuffer;
import dev.kiln.runtime.DeviceImage;
import dev.kiln.runtime.DeviceSampler;
import dev.kiln.runtime.DeviceTimestamp;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One synchronous dispatch: copies {@link ResourceBindings} to a device, runs the kernel, and
 * copies the results back. Descriptors that share host memory share device memory.
 */
final class DeviceDispatch implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** An image's host array, compared by identity, and its layout. */
  private record ImageKey(Object array, int offset, ImageViewType type) {}

  private record StagedImage(DeviceImage image, DeviceBuffer staging, MemorySegment host) {}

  private final ComputeDevice device;
  private final DeviceBuffer mappedMemory;
  private final CommandQueue queue;
  private final List<Runnable> closeActions = new ArrayList<>();
  private final IdentityHashMap<byte[], DeviceBuffer> buffers = new IdentityHashMap<>();
  private final Map<ImageKey, StagedImage> images = new HashMap<>();
  private final Set<ImageKey> writtenImages = new LinkedHashSet<>();

  DeviceDispatch(ComputeDevice device, DeviceBuffer mappedMemory) {
    this.device = device;
    this.mappedMemory = mappedMemory;
    queue = device.createQueue();
  }

  /**
   * Runs {@code shader}, updates the memory of {@code bindings}, and returns the GPU's nanoseconds.
   */
  long run(CompiledShader shader, ResourceBindings bindings, DispatchSize size) {
    ComputeKernel kernel = device.loadKernel(shader);
    closeActions.add(kernel::close);
    bindResources(kernel, shader, bindings);
    List<Integer> extents = size.workgroupSize();
    if (!extents.isEmpty()) {
      kernel.setWorkgroupSize(extents.get(0), extents.get(1), extents.get(2));
    }
    DeviceTimestamp start = createTimestamp();
    DeviceTimestamp end = createTimestamp();
    queue.barrier();
    queue.writeTimestamp(start);
    queue.dispatch(kernel, size.x(), size.y(), size.z());
    queue.barrier();
    queue.writeTimestamp(end);
    List<StagedImage> outputImages = writtenImages.stream().map(images::get).toList();
    outputImages.forEach(staged -> queue.copy(staged.image, staged.staging));
    queue.await(TIMEOUT);

    buffers.forEach((array, buffer) -> download(buffer, MemorySegment.ofArray(array)));
    outputImages.forEach(staged -> download(staged.staging, staged.host));
    bindings.getMappings().values().forEach(memory -> download(mappedMemory, toSegment(memory)));
    return end.nanosSince(start);
  }

  @Override
  public void close() {
    queue.close();
    closeActions.forEach(Runnable::run);
  }

  private void bindResources(
      ComputeKernel kernel, CompiledShader shader, ResourceBindings bindings) {
    for (Binding binding : shader.metadata().bindings()) {
      List<Descriptor> elements = bindings.getDescriptors(binding.set(), binding.binding());
      for (int i = 0; i < Math.min(binding.count(), elements.size()); i++) {
        bindElement(kernel, binding, i, elements.get(i));
      }
    }
    kernel.setPushConstants(toSegment(bindings.pushConstants()));
    bindings.getMappings().forEach(this::uploadMapping);
  }

  /** A descriptor of the wrong kind is left unbound, which the dispatch reports. */
  private void bindElement(ComputeKernel kernel, Binding binding, int element, Descriptor value) {
    switch (binding.kind()) {
      case UNIFORM_BUFFER, STORAGE_BUFFER -> bindBuffer(kernel, binding, element, value);
      case SAMPLER -> {
        if (value.sampler() != null) {
          DeviceSampler sampler = device.createSampler(value.sampler());
          closeActions.add(sampler::close);
          kernel.bindSampler(binding.set(), binding.binding(), element, sampler);
        }
      }
      default -> {
        if (value.image() != null) {
          kernel.bindImage(
              binding.set(), binding.binding(), element, getOrUploadImage(binding, value.image()));
        }
      }
    }
  }

  private void bindBuffer(
      ComputeKernel kernel, Binding binding, int element, Descriptor descriptor) {
    ByteBuffer memory = descriptor.memory();
    if (memory != null) {
      @SuppressWarnings("ByteBufferBackingArray") // The entire backing array is intended.
      DeviceBuffer buffer =
          buffers.computeIfAbsent(memory.array(), array -> upload(MemorySegment.ofArray(array)));
      kernel.bindBuffer(
          binding.set(), binding.binding(), element, buffer, memory.arrayOffset(), memory.limit());
    }
  }

  private DeviceImage getOrUploadImage(Binding binding, Image image) {
    if (image.levels() > 1 || image.samples() > 1) {
      throw ShaderExecutionException.ofUnsupported(
          "the image at set %d, binding %d has %s, but a Level Zero image has one"
              .formatted(
                  binding.set(),
                  binding.binding(),
                  image.levels() > 1
                      ? image.levels() + " mip levels"
                      : image.samples() + " samples per texel"));
    }
    // Typed messages do not support cubes, so a storage cube is bound as a 2D array of its faces.
    ImageViewType type =
        binding.kind() == Binding.Kind.STORAGE_IMAGE && image.shape().isCube()
            ? ImageViewType.PLANE_ARRAY
            : image.shape();
    var key = new ImageKey(image.data().array(), image.data().arrayOffset(), type);
    if (binding.written()) {
      writtenImages.add(key);
    }
    return images.computeIfAbsent(key, _ -> uploadImage(type, image)).image;
  }

  private StagedImage uploadImage(ImageViewType type, Image source) {
    DeviceImage image =
        device.createImage(type, source.format(), source.width(), source.height(), source.slices());
    closeActions.add(image::close);
    long byteCount =
        (long) source.width() * source.height() * source.slices() * source.format().bytes();
    MemorySegment host = toSegment(source.data()).asSlice(0, byteCount);
    DeviceBuffer staging = upload(host);
    queue.copy(staging, image);
    return new StagedImage(image, staging, host);
  }

  private void uploadMapping(long address, ByteBuffer memory) {
    if (address != mappedMemory.address() || memory.limit() > mappedMemory.byteSize()) {
      throw ShaderExecutionException.ofUnsupported(
          "cannot map %d bytes at address %#x: the device has %d addressable bytes at %#x"
              .formatted(memory.limit(), address, mappedMemory.byteSize(), mappedMemory.address()));
    }
    mappedMemory.segment().copyFrom(toSegment(memory));
  }

  private DeviceBuffer upload(MemorySegment host) {
    // A device buffer cannot be empty, but a bound range can.
    DeviceBuffer buffer = device.createBuffer(Math.max(1, host.byteSize()));
    closeActions.add(buffer::close);
    buffer.segment().copyFrom(host);
    return buffer;
  }

  private DeviceTimestamp createTimestamp() {
    DeviceTimestamp timestamp = device.createTimestamp();
    closeActions.add(timestamp::close);
    return timestamp;
  }

  private static void download(DeviceBuffer buffer, MemorySegment host) {
    host.copyFrom(buffer.segment().asSlice(0, host.byteSize()));
  }

  private static MemorySegment toSegment(ByteBuffer memory) {
    return MemorySegment.ofBuffer(memory.slice(0, memory.limit()));
  }
}
