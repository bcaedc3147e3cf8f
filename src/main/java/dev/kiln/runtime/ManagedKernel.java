package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.CompiledShader;
import dev.kiln.elf.Binding;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.SurfaceRecord;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.Allocation;
import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.DispatchState;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Maps sets and bindings to table entries, and builds the {@link DispatchState} of a kernel. */
final class ManagedKernel extends DeviceResource implements ComputeKernel {
  private static final int MAX_PUSH_CONSTANT_BYTES = 256;
  private static final int UNIFORM_BUFFER_ALIGNMENT = 64;
  private static final int STORAGE_BUFFER_ALIGNMENT = 16;

  /** Shaders address a buffer with 32-bit offsets. */
  private static final long MAX_BOUND_BYTES = 0xffff_fffcL;

  final BackendKernel backendKernel;
  private final DispatchState state;
  private final WorkgroupSize compiledSize;

  // At most one binding for each of the 240 surfaces and 16 samplers, so searches are linear.
  private final Binding[] bindings;
  private final PushedValue[] pushedValues;
  private final @Nullable DeviceResource[] surfaces;
  private final @Nullable DeviceResource[] samplers;
  private final byte[] pushConstants = new byte[MAX_PUSH_CONSTANT_BYTES];
  private int pushConstantBytes;

  ManagedKernel(ManagedDevice device, CompiledShader shader, WorkgroupSize compiledSize) {
    super(device, "kernel");
    Metadata metadata = shader.metadata();
    this.compiledSize = compiledSize;
    bindings = metadata.bindings().toArray(Binding[]::new);
    pushedValues = metadata.push().values().toArray(PushedValue[]::new);
    state = new DispatchState(metadata);
    state.setWorkgroupSize(compiledSize.x(), compiledSize.y(), compiledSize.z());
    surfaces = new DeviceResource[state.surfaces.length];
    samplers = new DeviceResource[state.samplers.length];
    backendKernel = device.backend.loadKernel(shader);
  }

  @Override
  public ComputeKernel bindBuffer(
      int set, int binding, int element, DeviceBuffer buffer, long offset, long byteSize) {
    synchronized (device.lock) {
      requireBindable(buffer, element);
      buffer.requireRange(offset, byteSize);
      if (byteSize > MAX_BOUND_BYTES) {
        throw new IllegalArgumentException(
            "byteSize is %d, but at most %d bytes can be bound"
                .formatted(byteSize, MAX_BOUND_BYTES));
      }
      for (Binding candidate : bindings) {
        if (DispatchState.isBuffer(candidate) && matches(candidate, set, binding, element)) {
          int alignment =
              candidate.kind() == Binding.Kind.UNIFORM_BUFFER
                  ? UNIFORM_BUFFER_ALIGNMENT
                  : STORAGE_BUFFER_ALIGNMENT;
          if (offset % alignment != 0) {
            throw new IllegalArgumentException(
                "offset is %d, but must be a multiple of %d for %s"
                    .formatted(offset, alignment, ResourceRules.formatBinding(candidate)));
          }
          int index = candidate.index() + element;
          surfaces[index] = buffer;
          state.surfaces[index] = buffer.allocation.address() + offset;
          state.bufferSizes[index] = (int) byteSize;
        }
      }
      return this;
    }
  }

  @Override
  public ComputeKernel bindImage(int set, int binding, int element, DeviceImage image) {
    synchronized (device.lock) {
      requireBindable(image, element);
      for (Binding candidate : bindings) {
        if (!DispatchState.isBuffer(candidate)
            && candidate.kind() != Binding.Kind.SAMPLER
            && matches(candidate, set, binding, element)) {
          surfaces[candidate.index() + element] = image;
          state.surfaces[candidate.index() + element] = image.handle;
        }
      }
      return this;
    }
  }

  @Override
  public ComputeKernel bindSampler(int set, int binding, int element, DeviceSampler sampler) {
    synchronized (device.lock) {
      requireBindable(sampler, element);
      for (Binding candidate : bindings) {
        if (candidate.kind() == Binding.Kind.SAMPLER && matches(candidate, set, binding, element)) {
          samplers[candidate.index() + element] = sampler;
          state.samplers[candidate.index() + element] = sampler.handle;
        }
      }
      return this;
    }
  }

  private void requireBindable(DeviceResource resource, int element) {
    requireOpenOn(device);
    resource.requireOpenOn(device);
    if (element < 0) {
      throw new IllegalArgumentException("element is " + element + ", but must not be negative");
    }
  }

  private static boolean matches(Binding candidate, int set, int binding, int element) {
    return candidate.set() == set && candidate.binding() == binding && element < candidate.count();
  }

  @Override
  public ComputeKernel setPushConstants(MemorySegment bytes) {
    synchronized (device.lock) {
      requireOpenOn(device);
      if (bytes.byteSize() > MAX_PUSH_CONSTANT_BYTES) {
        throw new IllegalArgumentException(
            "the push constants have %d bytes, but the limit is %d"
                .formatted(bytes.byteSize(), MAX_PUSH_CONSTANT_BYTES));
      }
      MemorySegment.copy(bytes, JAVA_BYTE, 0, pushConstants, 0, (int) bytes.byteSize());
      pushConstantBytes = (int) bytes.byteSize();
      return this;
    }
  }

  @Override
  public ComputeKernel setWorkgroupSize(int x, int y, int z) {
    synchronized (device.lock) {
      requireOpenOn(device);
      ResourceRules.checkWorkgroupSize(x, y, z, device.description());
      if (compiledSize.isFixed()
          && (x != compiledSize.x() || y != compiledSize.y() || z != compiledSize.z())) {
        throw new IllegalArgumentException(
            "the workgroup size cannot be %d x %d x %d, because the kernel was compiled for %d x %d x %d"
                .formatted(x, y, z, compiledSize.x(), compiledSize.y(), compiledSize.z()));
      }
      state.setWorkgroupSize(x, y, z);
      return this;
    }
  }

  /**
   * Validates the bindings and returns the state of a dispatch, which is valid until the next call.
   */
  DispatchState prepareDispatch(TransientMemory transientMemory) {
    if (state.workgroupSize[0] == 0) {
      throw new DeviceException(
          Kind.UNBOUND_RESOURCE,
          "the kernel has a dispatch-time workgroup size, but setWorkgroupSize was not called");
    }
    for (Binding binding : bindings) {
      requireBound(binding);
    }
    for (PushedValue value : pushedValues) {
      writePushedValue(value, transientMemory);
    }
    return state;
  }

  private void requireBound(Binding binding) {
    for (int element = 0; element < binding.count(); element++) {
      DeviceResource resource =
          (binding.kind() == Binding.Kind.SAMPLER ? samplers : surfaces)[binding.index() + element];
      if (resource == null || resource.isClosed) {
        String name =
            ResourceRules.formatBinding(binding)
                + (binding.count() > 1 ? ", element " + element : "");
        throw resource == null
            ? new DeviceException(Kind.UNBOUND_RESOURCE, name + " is not bound")
            : new DeviceException(Kind.CLOSED, name + " is closed");
      }
    }
  }

  private void writePushedValue(PushedValue value, TransientMemory transientMemory) {
    switch (value.source()) {
      case PUSH_CONSTANTS -> {
        if (pushConstantBytes < value.sourceOffset() + value.size()) {
          throw new DeviceException(
              Kind.UNBOUND_RESOURCE,
              "the kernel reads %d bytes of push constants, but %d are set"
                  .formatted(value.sourceOffset() + value.size(), pushConstantBytes));
        }
        state.pushData.put(value.offset(), pushConstants, value.sourceOffset(), value.size());
      }
      case TABLE_BUFFER_SIZES -> {
        for (int index = 0; index < value.size() / Integer.BYTES; index++) {
          state.pushData.putInt(value.offset() + index * Integer.BYTES, state.bufferSizes[index]);
        }
      }
      case BUFFER_ADDRESS -> {
        for (Binding candidate : bindings) {
          if (DispatchState.isBuffer(candidate)
              && matches(candidate, value.set(), value.binding(), 0)) {
            state.pushData.putLong(value.offset(), state.surfaces[candidate.index()]);
          }
        }
      }
      case TABLE_RECORDS ->
          state.pushData.putLong(value.offset(), writeSurfaceRecords(transientMemory));
      default -> {} // The backend supplies the workgroup count and size, and the constant data.
    }
  }

  /**
   * Returns the address of new records. An image's record is empty, because no supported format has
   * 64-bit atomics.
   */
  private long writeSurfaceRecords(TransientMemory transientMemory) {
    long start = transientMemory.reserveBytes(surfaces.length * SurfaceRecord.BYTES);
    Allocation chunk = transientMemory.getCurrentChunk();
    for (int index = 0; index < surfaces.length; index++) {
      long offset = start + (long) index * SurfaceRecord.BYTES;
      boolean isBuffer = surfaces[index] instanceof DeviceBuffer;
      chunk
          .memory()
          .set(JAVA_LONG, offset + SurfaceRecord.ADDRESS, isBuffer ? state.surfaces[index] : 0);
      chunk.memory().set(JAVA_INT, offset + SurfaceRecord.SIZE, state.bufferSizes[index]);
    }
    return chunk.address() + start;
  }

  @Override
  public void close() {
    device.closeResource(this);
  }

  @Override
  void destroy() {
    backendKernel.destroy();
  }
}
