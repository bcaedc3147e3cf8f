package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Binding;
import dev.kiln.elf.Execution;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PushedValue;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.sim.Device;
import dev.kiln.sim.Surface;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the surface and sampler states of a shader's descriptors to the tables and heaps of a
 * device.
 */
final class DescriptorBinder {
  private static final int BINDLESS_SAMPLER_BYTES = 32;

  /** Nonzero, so that code that omits the bindless base fails. */
  private static final int FIRST_BINDLESS_OFFSET = 0x4000;

  /** The kinds of descriptor whose address may be pushed. */
  private static final Set<Binding.Kind> ADDRESSED_KINDS =
      Set.of(
          Binding.Kind.UNIFORM_BUFFER,
          Binding.Kind.STORAGE_BUFFER,
          Binding.Kind.ACCELERATION_STRUCTURE);

  final SurfaceRecords tableRecords = new SurfaceRecords();
  final SurfaceRecords bindlessRecords = new SurfaceRecords();
  final ByteBuffer tableBufferSizes;

  private final Metadata metadata;
  private final ResourceBindings bindings;
  private final Device device;
  private int bindlessEnd = FIRST_BINDLESS_OFFSET;

  /** Fills the binding table and the sampler table. Bindless descriptors are bound on request. */
  DescriptorBinder(Metadata metadata, ResourceBindings bindings, Device device) {
    this.metadata = metadata;
    this.bindings = bindings;
    this.device = device;
    tableBufferSizes =
        ResourceBindings.allocateMemory(metadata.execution().bindingTableEntries() * Integer.BYTES);
    metadata.bindings().stream().filter(binding -> !binding.bindless()).forEach(this::bindInTable);
  }

  long mapBuffer(PushedValue value) {
    List<Binding.Kind> kinds =
        metadata.bindings().stream()
            .filter(b -> b.set() == value.set() && b.binding() == value.binding())
            .map(Binding::kind)
            .filter(ADDRESSED_KINDS::contains)
            .distinct()
            .toList();
    if (kinds.size() > 1 && hasDistinctDescriptors(value, kinds)) {
      throw ShaderExecutionException.ofUnsupported(
          "set %d, binding %d has one pushed address, but descriptors of the kinds %s"
              .formatted(value.set(), value.binding(), kinds));
    }
    Binding.Kind kind = kinds.isEmpty() ? Binding.Kind.STORAGE_BUFFER : kinds.getFirst();
    return kind == Binding.Kind.ACCELERATION_STRUCTURE
        ? requireDescriptors(value.set(), value.binding(), kind).getFirst().sceneAddress()
        : device.memory().allocate(getBuffer(value, kind));
  }

  private boolean hasDistinctDescriptors(PushedValue value, List<Binding.Kind> kinds) {
    return kinds.stream()
            .map(kind -> bindings.getDescriptors(value.set(), value.binding(), kind))
            .distinct()
            .count()
        > 1;
  }

  ByteBuffer getBuffer(PushedValue value, Binding.Kind kind) {
    List<Descriptor> elements = requireDescriptors(value.set(), value.binding(), kind);
    ByteBuffer memory =
        value.element() < elements.size() ? elements.get(value.element()).memory() : null;
    return requireBound(memory, value.set(), value.binding(), "a buffer");
  }

  private void bindInTable(Binding binding) {
    boolean isSampler = binding.kind() == Binding.Kind.SAMPLER;
    Execution execution = metadata.execution();
    if (binding.index() + binding.count()
        > (isSampler ? execution.samplerTableEntries() : execution.bindingTableEntries())) {
      throw new ShaderExecutionException(
          binding
              + " exceeds the "
              + (isSampler ? execution.samplerTableEntries() : execution.bindingTableEntries())
              + " entries of its table");
    }
    List<Descriptor> elements =
        requireDescriptors(binding.set(), binding.binding(), binding.kind());
    for (int i = 0; i < Math.min(binding.count(), elements.size()); i++) {
      if (isSampler) {
        device.bindSampler(binding.index() + i, requireSampler(binding, elements.get(i)));
      } else {
        device.bind(binding.index() + i, createSurface(binding, elements.get(i)));
        tableRecords.add(binding.index() + i, elements.get(i));
        ByteBuffer memory = elements.get(i).memory();
        tableBufferSizes.putInt(
            (binding.index() + i) * Integer.BYTES, memory == null ? 0 : memory.limit());
      }
    }
  }

  /** Writes the states of one binding to the bindless heap and returns the offset of the first. */
  int bindBindless(PushedValue value, boolean isSampler) {
    int base = bindlessEnd;
    List<Binding> aliases =
        findBindlessBindings(isSampler)
            .filter(b -> b.index() == 0 && b.set() == value.set() && b.binding() == value.binding())
            .toList();
    if (aliases.isEmpty()) {
      throw new ShaderExecutionException(value + " matches no bindless binding");
    }
    aliases.forEach(binding -> bindAtOffset(base, binding));
    return base;
  }

  /**
   * Writes the states of all bindings that share a base to the bindless heap and returns that base.
   */
  int bindPacked(boolean isSampler) {
    int base = bindlessEnd;
    findBindlessBindings(isSampler)
        .filter(binding -> binding.index() != 0)
        .forEach(binding -> bindAtOffset(base, binding));
    return base;
  }

  private Stream<Binding> findBindlessBindings(boolean isSampler) {
    return metadata.bindings().stream()
        .filter(b -> b.bindless() && (b.kind() == Binding.Kind.SAMPLER) == isSampler);
  }

  private void bindAtOffset(int base, Binding binding) {
    List<Descriptor> elements =
        requireDescriptors(binding.set(), binding.binding(), binding.kind());
    int count = binding.index() == 0 ? elements.size() : Math.min(elements.size(), binding.count());
    for (int i = 0; i < count; i++) {
      int state = binding.index() + i;
      if (elements.get(i).equals(Descriptor.NONE)
          || (Binding.isHeapView(binding.set(), binding.binding())
              && !hasKind(elements.get(i), binding.kind()))) {
        continue;
      }
      if (binding.kind() == Binding.Kind.SAMPLER) {
        device.bindBindlessSampler(
            base + state * BINDLESS_SAMPLER_BYTES, requireSampler(binding, elements.get(i)));
      } else {
        device.bindBindless(
            base + state * Device.SURFACE_STATE_BYTES, createSurface(binding, elements.get(i)));
        bindlessRecords.add(base / Device.SURFACE_STATE_BYTES + state, elements.get(i));
      }
    }
    bindlessEnd =
        Math.max(bindlessEnd, base + (binding.index() + count + 1) * Device.SURFACE_STATE_BYTES);
  }

  /** A heap contains descriptors of several kinds, and each view can access those of one. */
  private static boolean hasKind(Descriptor descriptor, Binding.Kind kind) {
    return switch (kind) {
      case SAMPLER -> descriptor.sampler() != null;
      case UNIFORM_BUFFER, STORAGE_BUFFER -> descriptor.memory() != null;
      case ACCELERATION_STRUCTURE ->
          descriptor.equals(Descriptor.ofScene(descriptor.sceneAddress()));
      default -> descriptor.image() != null;
    };
  }

  private List<Descriptor> requireDescriptors(int set, int binding, Binding.Kind kind) {
    List<Descriptor> elements = bindings.getDescriptors(set, binding, kind);
    return requireBound(elements.isEmpty() ? null : elements, set, binding, "a descriptor");
  }

  private static Sampler requireSampler(Binding binding, Descriptor descriptor) {
    return requireBound(descriptor.sampler(), binding.set(), binding.binding(), "a sampler");
  }

  private static Surface createSurface(Binding binding, Descriptor descriptor) {
    return switch (binding.kind()) {
      case UNIFORM_BUFFER, STORAGE_BUFFER ->
          Surface.of(
              requireBound(descriptor.memory(), binding.set(), binding.binding(), "a buffer"));
      case ACCELERATION_STRUCTURE -> {
        requireBound(
            hasKind(descriptor, binding.kind()) ? descriptor : null,
            binding.set(),
            binding.binding(),
            "an acceleration structure");
        yield Surface.of(ResourceBindings.allocateMemory(0));
      }
      default -> {
        Image image =
            requireBound(
                descriptor.image(), binding.set(), binding.binding(), "an image or a texel buffer");
        yield Surface.of(binding.kind() == Binding.Kind.STORAGE_IMAGE ? toFaceArray(image) : image);
      }
    };
  }

  /** Typed messages do not support cubes, so a storage cube is bound as a 2D array of its faces. */
  private static Image toFaceArray(Image image) {
    return image.shape().isCube()
        ? new Image(
            ImageViewType.PLANE_ARRAY,
            image.format(),
            image.width(),
            image.height(),
            image.slices(),
            image.levels(),
            image.samples(),
            image.data())
        : image;
  }

  private static <T> T requireBound(@Nullable T bound, int set, int binding, String description) {
    if (bound == null) {
      throw new ShaderExecutionException(
          "the shader needs %s at set %d, binding %d".formatted(description, set, binding));
    }
    return bound;
  }
}
