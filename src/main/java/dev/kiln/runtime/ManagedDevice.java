package dev.kiln.runtime;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.Allocation;
import dev.kiln.runtime.backend.Backend;
import dev.kiln.runtime.backend.ImageLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Adds validation and lifetime tracking to a {@link Backend}. */
final class ManagedDevice implements ComputeDevice {
  /** Guards all state of the device and its objects. A queue's own lock is acquired before it. */
  final Object lock = new Object();

  final Backend backend;
  private final Gpu gpu;
  private final Set<DeviceResource> openResources = new LinkedHashSet<>();
  private final Deque<DeviceResource> closedResources = new ArrayDeque<>();
  private final List<ManagedQueue> queues = new ArrayList<>();

  // The compiler has its own lock, so that a compilation does not delay dispatches.
  private final Object compilerLock = new Object();
  private final Compiler compiler = new Compiler();

  private long submissionCount;
  private boolean isClosed;
  private @Nullable DeviceException lossCause;

  ManagedDevice(Backend backend) {
    this.backend = backend;
    gpu = backend.description().gpu().orElseThrow();
  }

  @Override
  public DeviceDescription description() {
    return backend.description();
  }

  @Override
  public DeviceBuffer createBuffer(long byteSize) {
    if (byteSize < 0) {
      throw new IllegalArgumentException("byteSize is " + byteSize + ", but must not be negative");
    }
    return createResource(() -> new DeviceBuffer(this, allocateMemory(byteSize), byteSize));
  }

  /**
   * Allocates zeroed memory, padded so that block loads and empty ranges at the end stay inside it.
   */
  Allocation allocateMemory(long byteSize) {
    requireAllocatable(byteSize);
    return backend.allocateMemory(
        (byteSize + Backend.MEMORY_ALIGNMENT) & -Backend.MEMORY_ALIGNMENT);
  }

  private void requireAllocatable(long byteSize) {
    long maxBytes = backend.limits().maxAllocationBytes() - Backend.MEMORY_ALIGNMENT;
    if (byteSize > maxBytes) {
      throw new DeviceException(
          Kind.OUT_OF_MEMORY,
          "cannot allocate %d bytes: the device's limit is %d".formatted(byteSize, maxBytes));
    }
  }

  @Override
  public DeviceImage createImage(
      ImageViewType type, Format format, int width, int height, int depthOrLayers) {
    var layout = new ImageLayout(type, format, width, height, depthOrLayers);
    ResourceRules.checkImage(layout, backend.limits());
    requireAllocatable(layout.byteSize());
    return createResource(
        () -> new DeviceImage(this, backend.createImage(layout), layout.byteSize()));
  }

  @Override
  public DeviceSampler createSampler(Sampler sampler) {
    ResourceRules.checkSampler(sampler);
    return createResource(() -> new DeviceSampler(this, backend.createSampler(sampler)));
  }

  @Override
  public DeviceTimestamp createTimestamp() {
    return createResource(() -> new DeviceTimestamp(this, allocateMemory(Long.BYTES)));
  }

  @Override
  public ComputeKernel compileKernel(byte[] spirv, CompileOptions options) {
    CompiledShader shader;
    synchronized (compilerLock) {
      synchronized (lock) {
        requireUsable();
      }
      shader = compiler.compile(spirv, options);
    }
    return loadKernel(shader);
  }

  @Override
  public ComputeKernel loadKernel(CompiledShader shader) {
    WorkgroupSize size = ResourceRules.checkShader(shader, gpu).workgroupSize();
    if (size.isFixed()) {
      ResourceRules.checkWorkgroupSize(size.x(), size.y(), size.z(), description());
    }
    return createResource(() -> new ManagedKernel(this, shader, size));
  }

  @Override
  public CommandQueue createQueue() {
    synchronized (lock) {
      requireUsable();
      var queue = new ManagedQueue(this, backend.createQueue());
      queues.add(queue);
      return queue;
    }
  }

  private <T extends DeviceResource> T createResource(Supplier<T> factory) {
    synchronized (lock) {
      requireUsable();
      T resource = factory.get();
      openResources.add(resource);
      return resource;
    }
  }

  void requireUsable() {
    if (isClosed) {
      throw new DeviceException(Kind.CLOSED, "the device is closed");
    }
    if (lossCause != null) {
      throw new DeviceException(
          Kind.DEVICE_LOST, String.valueOf(lossCause.getMessage()), lossCause);
    }
  }

  /** Makes later operations fail if {@code failure} reports a lost device, and returns it. */
  DeviceException recordFailure(DeviceException failure) {
    synchronized (lock) {
      if (failure.kind() == Kind.DEVICE_LOST && lossCause == null) {
        lossCause = failure;
      }
      return failure;
    }
  }

  /** Returns the sequence number of a new command. */
  long countSubmission() {
    return ++submissionCount;
  }

  void closeResource(DeviceResource resource) {
    synchronized (lock) {
      if (!resource.isClosed) {
        resource.revokeHostAccess();
        resource.isClosed = true;
        resource.closedAtSubmission = submissionCount;
        openResources.remove(resource);
        closedResources.add(resource);
        destroyUnusedResources();
      }
    }
  }

  /**
   * Destroys the resources that were closed before every pending command was submitted. Any earlier
   * command may reach a buffer through its address, so bindings are not consulted.
   */
  void destroyUnusedResources() {
    long firstPending = ManagedQueue.IDLE;
    for (int i = 0; i < queues.size(); i++) {
      firstPending = Math.min(firstPending, queues.get(i).firstPendingSubmission);
    }
    while (!closedResources.isEmpty()
        && closedResources.getFirst().closedAtSubmission < firstPending) {
      closedResources.removeFirst().destroy();
    }
  }

  void removeQueue(ManagedQueue queue) {
    queues.remove(queue);
    destroyUnusedResources();
  }

  @Override
  public void close() {
    List<ManagedQueue> openQueues;
    synchronized (lock) {
      if (isClosed) {
        return;
      }
      isClosed = true;
      openQueues = List.copyOf(queues);
    }
    openQueues.forEach(ManagedQueue::close);
    synchronized (compilerLock) {
      compiler.close();
    }
    synchronized (lock) {
      List.copyOf(openResources).forEach(this::closeResource);
      backend.destroy();
    }
  }
}
