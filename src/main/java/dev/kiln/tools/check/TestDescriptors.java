package dev.kiln.tools.check;

import dev.kiln.elf.Binding;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.Sampler;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot.Resource;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Generates the descriptors of one test case, and binds them for each execution. */
final class TestDescriptors {
  private static final int UNIFORM_BYTES = 1 << 16;
  private static final int UNSIZED_ELEMENT_COUNT = 72;
  private static final int HEAP_ELEMENT_COUNT = 256;

  /** The elements of a longer array repeat. */
  private static final int DISTINCT_ELEMENT_COUNT = 7;

  /** One element of a binding. Its buffer or storage image is a region. */
  private record Element(
      @Nullable MemoryRegion region, @Nullable Image image, Sampler sampler, long sceneAddress) {
    Descriptor createDescriptor(Function<MemoryRegion, ByteBuffer> copies) {
      if (sceneAddress != 0) {
        return Descriptor.ofScene(sceneAddress);
      }
      ByteBuffer memory = region == null ? null : copies.apply(region);
      return image == null
          ? new Descriptor(memory, null, sampler)
          : Descriptor.of(memory == null ? image : image.over(memory), sampler);
    }
  }

  private record BindingKey(int set, int binding) {
    BindingKey(DescriptorType type) {
      this(type.set(), type.binding());
    }
  }

  private final IrSnapshot snapshot;
  private final InputGenerator generator;
  private final List<InstructionSnapshot> sizeQueryHandles;
  private final List<DescriptorType> typesByEntry;
  private final Map<DescriptorType, InstructionSnapshot> imageUses = new HashMap<>();
  private final Map<BindingKey, Integer> elementCounts = new HashMap<>();
  private final Map<BindingKey, AliasedBinding> aliases = new LinkedHashMap<>();
  private final Map<DescriptorType, List<Element>> elements = new LinkedHashMap<>();

  /** The descriptors of the latest {@link #bindAll}. */
  private final Map<DescriptorType, List<Descriptor>> descriptors = new HashMap<>();

  /**
   * The uniform buffers of {@code previousStage} stay bound, since linking may move their loads.
   */
  TestDescriptors(
      IrSnapshot snapshot, InputGenerator generator, @Nullable TestDescriptors previousStage) {
    this.snapshot = snapshot;
    this.generator = generator;
    sizeQueryHandles =
        snapshot.instructions().stream()
            .filter(inst -> inst.op() == Op.BUFFER_SIZE)
            .map(inst -> snapshot.instruction(inst.operand(0)))
            .toList();
    Int2ObjectMap<InstructionSnapshot> uses = TestImageCache.findImageUses(snapshot);
    typesByEntry = DescriptorType.classifyResources(snapshot.info().resources, uses);
    for (int entry = 0; entry < typesByEntry.size(); entry++) {
      addEntry(entry, uses.get(entry));
    }
    if (previousStage != null) {
      previousStage.elements.forEach(this::inheritUniformBuffers);
    }
    Map<BindingKey, Set<DescriptorType>> typesByBinding = new LinkedHashMap<>();
    for (DescriptorType type : elements.keySet()) {
      typesByBinding.computeIfAbsent(new BindingKey(type), _ -> new LinkedHashSet<>()).add(type);
    }
    int variant = generator.nextInRange(0, TestImageCache.VARIANT_COUNT - 1);
    for (Map.Entry<BindingKey, Set<DescriptorType>> types : typesByBinding.entrySet()) {
      var binding =
          new AliasedBinding(List.copyOf(types.getValue()), generator.constraints().bindings());
      aliases.put(types.getKey(), binding);
      createElements(binding, elementCounts.getOrDefault(types.getKey(), 0), variant);
      variant += 5;
    }
  }

  private void addEntry(int entry, @Nullable InstructionSnapshot use) {
    Resource resource = snapshot.info().resources.get(entry);
    DescriptorType type = typesByEntry.get(entry);
    int unsizedCount =
        Binding.isHeapView(type.set(), type.binding()) ? HEAP_ELEMENT_COUNT : UNSIZED_ELEMENT_COUNT;
    elementCounts.merge(
        new BindingKey(type),
        resource.count() == ResourceTable.UNSIZED ? unsizedCount : resource.count(),
        Math::max);
    elements.putIfAbsent(type, new ArrayList<>());
    if (use != null) {
      imageUses.merge(type, use, TestImageCache::chooseStricterUse);
    }
  }

  private void inheritUniformBuffers(DescriptorType type, List<Element> inherited) {
    if (type.kind() == Binding.Kind.UNIFORM_BUFFER) {
      elements.put(type, new ArrayList<>(inherited));
      elementCounts.merge(new BindingKey(type), inherited.size(), Math::max);
    }
  }

  /** Binds every descriptor. {@code copies} returns the execution's copy of a region. */
  void bindAll(ResourceBindings bindings, Function<MemoryRegion, ByteBuffer> copies) {
    elements.forEach((type, array) ->
        descriptors.put(type, array.stream().map(e -> e.createDescriptor(copies)).toList()));
    aliases.forEach((key, binding) -> {
      List<DescriptorType> surfaceTypes = binding.listSurfaceTypes();
      DescriptorType first = (surfaceTypes.isEmpty() ? binding.types() : surfaceTypes).getFirst();
      bindings.bind(key.set, key.binding, listDescriptors(binding, first.kind()));
      if (binding.types().size() > 1) {
        for (DescriptorType type : binding.types()) {
          bindings.bind(key.set, key.binding, type.kind(), listDescriptors(binding, type.kind()));
        }
      }
    });
  }

  private List<Descriptor> listDescriptors(AliasedBinding binding, Binding.Kind kind) {
    List<Descriptor> firstArray = getDescriptors(binding.types().getFirst());
    return binding.types().size() == 1
        ? firstArray
        : IntStream.range(0, firstArray.size())
            .mapToObj(index -> {
              DescriptorType type = binding.findType(kind, index);
              return type.kind() == kind ? getDescriptors(type).get(index) : Descriptor.NONE;
            })
            .toList();
  }

  /** Implements the interpreter's {@code DescriptorSelector} for the latest {@link #bindAll}. */
  @Nullable Descriptor selectDescriptor(int entry, int index, long stepCount) {
    DescriptorType type = typesByEntry.get(entry);
    AliasedBinding binding = Objects.requireNonNull(aliases.get(new BindingKey(type)));
    if (binding.types().size() == 1) {
      return null;
    }
    binding.recordAccess(type, index, stepCount);
    return getDescriptors(type).get(index);
  }

  private List<Descriptor> getDescriptors(DescriptorType type) {
    return Objects.requireNonNull(descriptors.get(type));
  }

  private void createElements(AliasedBinding binding, int count, int baseVariant) {
    List<DescriptorType> surfaceTypes = binding.listSurfaceTypes();
    boolean isForDevice = generator.constraints().isForDevice();
    if (isForDevice && surfaceTypes.size() > 1) {
      throw new UndefinedBehaviorException(
          "%s and %s share a binding, which only the simulator can bind"
              .formatted(surfaceTypes.get(0).formatName(), surfaceTypes.get(1).formatName()),
          0);
    }
    boolean sharesSampler = isForDevice && !surfaceTypes.isEmpty();
    for (DescriptorType type : binding.types()) {
      List<Element> array = Objects.requireNonNull(elements.get(type));
      int variant = baseVariant + 3 * Math.max(surfaceTypes.indexOf(type), 0);
      for (int i = array.size(); i < count; i++) {
        String name =
            "set %d binding %d".formatted(type.set(), type.binding())
                + (count > 1 ? "[" + i + "]" : "")
                + (surfaceTypes.size() > 1 ? " (" + type.formatName() + ")" : "");
        array.add(
            i < DISTINCT_ELEMENT_COUNT
                ? createElement(
                    name, type, variant + i, createSampler(baseVariant + (sharesSampler ? 0 : i)))
                : array.get(i % DISTINCT_ELEMENT_COUNT));
      }
    }
  }

  private Element createElement(String name, DescriptorType type, int variant, Sampler sampler) {
    return switch (type.kind()) {
      case UNIFORM_BUFFER ->
          new Element(MemoryRegion.ofBuffer(name, UNIFORM_BYTES), null, sampler, 0);
      case STORAGE_BUFFER ->
          new Element(MemoryRegion.ofBuffer(name, chooseStorageSize(type)), null, sampler, 0);
      case ACCELERATION_STRUCTURE ->
          new Element(null, null, sampler, TestScenes.getAddress(variant));
      case SAMPLER -> new Element(null, null, sampler, 0);
      default -> createImageElement(name, type, variant, sampler);
    };
  }

  private Element createImageElement(
      String name, DescriptorType type, int variant, Sampler sampler) {
    InstructionSnapshot use = imageUses.get(type);
    if (use == null) {
      return new Element(null, Image.plane(Format.R32_UINT, 1, 1), sampler, 0);
    }
    boolean isStorage = DescriptorType.isStorageImage(type.kind());
    Image image = TestImageCache.getImage(use, isStorage, type.format(), generator, variant);
    return new Element(isStorage ? MemoryRegion.ofImage(name, image) : null, image, sampler, 0);
  }

  /**
   * A shader that queries a buffer's size may iterate over all of it, so such a buffer is small.
   */
  private int chooseStorageSize(DescriptorType type) {
    boolean isSizeQueried =
        sizeQueryHandles.stream()
            .anyMatch(handle ->
                handle.op() != Op.RESOURCE
                    || typesByEntry.get(handle.immediate(0)).binding() == type.binding());
    int dwordCount =
        generator.distribution() == InputDistribution.SINGLE_INVOCATION
            ? generator.nextInRange(8, 24)
            : generator.nextInRange(200, 600);
    return isSizeQueried ? Integer.BYTES * dwordCount : MemoryRegion.MAX_BUFFER_BYTES;
  }

  /** Samplers differ so that using the wrong one is detected, but all are continuous. */
  private static Sampler createSampler(int variant) {
    return Sampler.of(
        Sampler.Filter.LINEAR,
        variant % 2 == 0 ? Sampler.AddressMode.REPEAT : Sampler.AddressMode.MIRRORED_REPEAT);
  }
}
