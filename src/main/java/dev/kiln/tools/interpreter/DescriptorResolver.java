package dev.kiln.tools.interpreter;

import dev.kiln.image.Image;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.scene.Scene;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a RESOURCE handle, which packs a resource-table entry and an array index, to its
 * descriptor.
 */
final class DescriptorResolver {
  private static final int INDEX_BITS = 18;
  private static final int MAX_INDEX = (1 << INDEX_BITS) - 1;

  private final List<ShaderInfoSnapshot.Resource> resources;
  private final List<List<Descriptor>> elements;
  private final ResourceBindings bindings;
  private final UndefinedValueTracker tracker;

  // Adjacent lanes nearly always access the same buffer, so the last lookup is cached.
  private long lastHandle = -1;
  private @Nullable ShadowMemory lastMemory;

  DescriptorResolver(
      ShaderInfoSnapshot info, ResourceBindings bindings, UndefinedValueTracker tracker) {
    this.bindings = bindings;
    this.tracker = tracker;
    resources = info.resources;
    elements =
        resources.stream()
            .map(r -> bindings.getDescriptors(r.set(), r.binding(), r.kind()))
            .toList();
  }

  static LaneValue createHandle(int entry, LaneValue index) {
    return LaneValue.of(entry << INDEX_BITS | (int) Math.min(index.bits(), MAX_INDEX))
        .withDefinedness(index.isExact());
  }

  /** Returns null if {@code handle} is undefined or its array index is out of bounds. */
  @Nullable Descriptor findDescriptor(LaneValue handle) {
    int entry = handle.asInt() >>> INDEX_BITS;
    int index = handle.asInt() & MAX_INDEX;
    if (!handle.isExact() || entry >= elements.size() || index >= elements.get(entry).size()) {
      tracker.recordPossibleFault();
      return null;
    }
    Descriptor selected = tracker.descriptorSelector().selectDescriptor(entry, index);
    return selected != null ? selected : elements.get(entry).get(index);
  }

  /** Returns the shadow memory of the buffer or image that {@code handle} refers to. */
  @Nullable ShadowMemory findMemory(LaneValue handle) {
    if (handle.isExact() && handle.bits() == lastHandle) {
      return lastMemory;
    }
    Descriptor descriptor = findDescriptor(handle);
    if (descriptor == null) {
      return null;
    }
    Image image = descriptor.image();
    ShaderInfoSnapshot.Resource resource = resources.get(handle.asInt() >>> INDEX_BITS);
    ByteBuffer bytes =
        descriptor.memory() != null ? descriptor.memory() : image != null ? image.data() : null;
    lastHandle = handle.bits();
    lastMemory =
        bytes == null
            ? null
            : tracker.getBoundMemory(
                resource.set() + "." + resource.binding() + "." + resource.kind(), bytes);
    return lastMemory;
  }

  /** Returns the mapping with the highest start address that is at most {@code address}. */
  Map.@Nullable Entry<Long, ByteBuffer> findMapping(long address) {
    return bindings.getMappings().floorEntry(address);
  }

  @Nullable Scene findScene(long address) {
    return bindings.getScenes().get(address);
  }

  ShadowMemory getMappedMemory(Map.Entry<Long, ByteBuffer> mapping) {
    return tracker.getBoundMemory("mapped", mapping.getValue());
  }

  ShadowMemory getPushConstants() {
    return tracker.getBoundMemory("push constants", bindings.pushConstants());
  }

  void invalidateResource(int entry) {
    for (int index = 0; index < elements.get(entry).size(); index++) {
      ShadowMemory memory = findMemory(createHandle(entry, LaneValue.of(index)));
      if (memory != null) {
        memory.markAllRaced();
      }
    }
  }
}
