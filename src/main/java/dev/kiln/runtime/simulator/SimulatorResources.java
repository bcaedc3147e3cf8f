package dev.kiln.runtime.simulator;

import dev.kiln.image.Image;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.Allocation;
import dev.kiln.runtime.backend.Backend;
import dev.kiln.runtime.backend.ImageLayout;
import dev.kiln.sim.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * The memory, images and samplers of a simulated device. The executor's thread reads them
 * concurrently.
 */
final class SimulatorResources {
  /**
   * The first allocation crosses a 4 GiB boundary, which exposes address arithmetic that drops a
   * carry.
   */
  private static final long FIRST_ADDRESS = (1L << 44) - 256;

  /** The unmapped bytes after each allocation, so that an overrun through an address faults. */
  private static final long GUARD_BYTES = 1 << 16;

  private record Mapping(Arena arena, ByteBuffer data) {}

  private final NavigableMap<Long, Mapping> mappings = new ConcurrentSkipListMap<>();
  private final Map<Long, Image> images = new ConcurrentHashMap<>();
  private final Map<Long, Sampler> samplers = new ConcurrentHashMap<>();
  private long nextAddress = FIRST_ADDRESS;
  private long nextSampler;

  @SuppressWarnings("MustBeClosedChecker") // freeMemory closes the arena.
  Allocation allocateMemory(long byteSize) {
    Arena arena = Arena.ofShared();
    MemorySegment memory;
    try {
      memory = arena.allocate(byteSize, Backend.MEMORY_ALIGNMENT);
    } catch (OutOfMemoryError e) {
      throw new DeviceException(Kind.OUT_OF_MEMORY, "cannot allocate " + byteSize + " bytes", e);
    }
    long address = nextAddress;
    nextAddress += (byteSize + GUARD_BYTES) & -Backend.MEMORY_ALIGNMENT;
    mappings.put(address, new Mapping(arena, memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN)));
    return new Allocation(memory, address);
  }

  void freeMemory(long address) {
    Objects.requireNonNull(mappings.remove(address)).arena().close();
  }

  /**
   * Returns a view of {@code byteCount} bytes at {@code address}, which must be within one
   * allocation.
   */
  ByteBuffer sliceMemory(long address, long byteCount) {
    Map.Entry<Long, Mapping> entry = Objects.requireNonNull(mappings.floorEntry(address));
    return entry
        .getValue()
        .data()
        .slice((int) (address - entry.getKey()), (int) byteCount)
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Maps every allocation, because a shader can reach any of them through a buffer device address.
   */
  void mapAllocations(Memory memory) {
    mappings.forEach((address, mapping) -> memory.map(address, mapping.data()));
  }

  /** Creates an image, whose handle is the address of its texels. */
  long createImage(ImageLayout layout) {
    long address = allocateMemory(layout.byteSize()).address();
    images.put(
        address,
        new Image(
            layout.type(),
            layout.format(),
            layout.width(),
            layout.height(),
            layout.depthOrLayers(),
            1,
            1,
            sliceMemory(address, layout.byteSize())));
    return address;
  }

  Image getImage(long handle) {
    return Objects.requireNonNull(images.get(handle));
  }

  void destroyImage(long handle) {
    images.remove(handle);
    freeMemory(handle);
  }

  long createSampler(Sampler sampler) {
    samplers.put(++nextSampler, sampler);
    return nextSampler;
  }

  Sampler getSampler(long handle) {
    return Objects.requireNonNull(samplers.get(handle));
  }

  void destroySampler(long handle) {
    samplers.remove(handle);
  }
}
