package dev.kiln.tools.check;

import dev.kiln.elf.Binding;
import dev.kiln.image.ImageViewType;
import dev.kiln.ir.TextureOperands;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot.Resource;
import dev.kiln.tools.interpreter.TextureExecutor;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A binding, and what a variable requires of its descriptors. Variables of equal types can access
 * the same descriptor.
 *
 * @param viewType null unless the variable is an image that an instruction accesses
 * @param format the SPIR-V format enumerant of a storage image, or 0
 */
record DescriptorType(
    int set,
    int binding,
    Binding.Kind kind,
    @Nullable ImageViewType viewType,
    boolean isMultisampled,
    int format) {
  /** Returns the type of each of {@code resources}. {@code uses} has an access for each image. */
  static List<DescriptorType> classifyResources(
      List<Resource> resources, Int2ObjectMap<InstructionSnapshot> uses) {
    List<DescriptorType> declared =
        IntStream.range(0, resources.size())
            .mapToObj(entry -> of(resources.get(entry), uses.get(entry)))
            .toList();
    // An image without a format can access the descriptor of an alias that declares one.
    Map<DescriptorType, DescriptorType> aliasesWithFormat = new HashMap<>();
    declared.stream()
        .filter(type -> type.format != 0)
        .forEach(type -> aliasesWithFormat.putIfAbsent(type.withoutFormat(), type));
    return declared.stream().map(type -> aliasesWithFormat.getOrDefault(type, type)).toList();
  }

  private static DescriptorType of(Resource resource, @Nullable InstructionSnapshot use) {
    return new DescriptorType(
        resource.set(),
        resource.binding(),
        resource.kind(),
        use == null ? null : TextureExecutor.getViewType(use.immediate(0)),
        use != null && TextureOperands.hasFlag(use.immediate(0), TextureOperands.MULTISAMPLED),
        isStorageImage(resource.kind()) ? resource.format() : 0);
  }

  static boolean isStorageImage(Binding.Kind kind) {
    return kind == Binding.Kind.STORAGE_IMAGE || kind == Binding.Kind.STORAGE_TEXEL_BUFFER;
  }

  private DescriptorType withoutFormat() {
    return new DescriptorType(set, binding, kind, viewType, isMultisampled, 0);
  }

  /** Describes the type without its binding, as in "multisampled plane sampled image". */
  String formatName() {
    String name =
        (isMultisampled ? "multisampled " : "")
            + (viewType == null || viewType == ImageViewType.BUFFER ? "" : viewType + " ")
            + kind
            + (format == 0 ? "" : " of format " + format);
    return name.toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
