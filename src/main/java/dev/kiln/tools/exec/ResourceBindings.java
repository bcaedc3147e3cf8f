package dev.kiln.tools.exec;

import dev.kiln.elf.Binding;
import dev.kiln.tools.exec.scene.Scene;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The resources of a shader: descriptors, push constants and mapped addresses. */
public final class ResourceBindings {
  /** The size of the push constant block in bytes. */
  public static final int PUSH_CONSTANT_BYTES = 256;

  /**
   * The address at which tests map memory in the simulator and the interpreter. It is just below a
   * multiple of 4 GiB, so that adding an offset carries into the high dword.
   */
  public static final long DEFAULT_MAPPED_ADDRESS = 0x7_ffff_f800L;

  private record BindingKey(int set, int binding) {}

  private record KindKey(int set, int binding, Binding.Kind kind) {}

  private final Map<BindingKey, List<Descriptor>> descriptors = new HashMap<>();
  private final Map<KindKey, List<Descriptor>> descriptorsByKind = new HashMap<>();
  private final Map<Integer, List<Descriptor>> heaps = new HashMap<>();
  private final NavigableMap<Long, ByteBuffer> mappings = new TreeMap<>();
  private final Map<Long, Scene> scenes = new HashMap<>();
  private final ByteBuffer pushConstants = allocateMemory(PUSH_CONSTANT_BYTES);

  /** Allocates {@code bytes} bytes of zero-filled little-endian memory. */
  public static ByteBuffer allocateMemory(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Binds the descriptor array {@code elements}. A non-array binding has one element. */
  public ResourceBindings bind(int set, int binding, List<Descriptor> elements) {
    descriptors.put(new BindingKey(set, binding), List.copyOf(elements));
    return this;
  }

  public ResourceBindings bind(int set, int binding, Descriptor descriptor) {
    return bind(set, binding, List.of(descriptor));
  }

  /** Binds {@code elements} only for the variables of {@code kind} that have this binding. */
  public ResourceBindings bind(int set, int binding, Binding.Kind kind, List<Descriptor> elements) {
    descriptorsByKind.put(new KindKey(set, binding, kind), List.copyOf(elements));
    return this;
  }

  /**
   * Writes {@code elements} to a heap, starting at the descriptor with index {@code first}.
   *
   * @param heap {@link Binding#RESOURCE_HEAP} or {@link Binding#SAMPLER_HEAP}
   */
  public ResourceBindings writeHeap(int heap, int first, List<Descriptor> elements) {
    List<Descriptor> content = heaps.computeIfAbsent(heap, _ -> new ArrayList<>());
    while (content.size() < first + elements.size()) {
      content.add(Descriptor.NONE);
    }
    Collections.copy(content.subList(first, content.size()), elements);
    return this;
  }

  /** Returns the descriptors of a binding, or an empty list if it is unbound. */
  public List<Descriptor> getDescriptors(int set, int binding) {
    return descriptors.getOrDefault(
        new BindingKey(set, binding),
        Binding.isHeapView(set, binding) ? heaps.getOrDefault(set, List.of()) : List.of());
  }

  /** Returns the descriptors of a binding for a variable of {@code kind}. */
  public List<Descriptor> getDescriptors(int set, int binding, Binding.Kind kind) {
    List<Descriptor> elements = descriptorsByKind.get(new KindKey(set, binding, kind));
    return elements != null ? elements : getDescriptors(set, binding);
  }

  /** Maps {@code memory} at {@code address} for physical storage buffer pointers. */
  public ResourceBindings mapMemory(long address, ByteBuffer memory) {
    mappings.put(address, memory);
    return this;
  }

  /** Returns the mapped buffers by start address. */
  public NavigableMap<Long, ByteBuffer> getMappings() {
    return Collections.unmodifiableNavigableMap(mappings);
  }

  /**
   * Makes {@code address}, a multiple of 64, the address of the acceleration structure {@code
   * scene}.
   */
  public ResourceBindings mapScene(long address, Scene scene) {
    scenes.put(address, scene);
    return this;
  }

  /** Returns the acceleration structures by address. */
  public Map<Long, Scene> getScenes() {
    return Collections.unmodifiableMap(scenes);
  }

  /** Returns the mutable push constant block. */
  public ByteBuffer pushConstants() {
    return pushConstants;
  }
}
