package dev.kiln.tools.check;

import dev.kiln.elf.Binding;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Assigns a type to each descriptor of a binding, whose variables may have several.
 *
 * <p>Each kind has its own entries in the binding table, like Direct3D's register classes. But
 * variables with a bindless base share one array of states, like mutable descriptors, and variables
 * of one kind share their descriptors. There, the first access determines an element's type.
 */
final class AliasedBinding {
  /** One descriptor. {@code kind} is null in the array of states that several kinds share. */
  private record Slot(Binding.@Nullable Kind kind, int index) {}

  private final List<DescriptorType> types;
  private final Set<Binding.Kind> bindlessKinds = EnumSet.noneOf(Binding.Kind.class);
  private final Map<Slot, DescriptorType> accessedTypes = new HashMap<>();

  /** The distinct {@code types} have one set and binding, which {@code compiledBindings} locate. */
  AliasedBinding(List<DescriptorType> types, List<Binding> compiledBindings) {
    this.types = types;
    for (Binding binding : types.size() > 1 ? compiledBindings : List.<Binding>of()) {
      if (binding.set() == types.getFirst().set()
          && binding.binding() == types.getFirst().binding()
          && binding.kind() != Binding.Kind.SAMPLER
          && binding.bindless()
          && binding.index() == 0) {
        bindlessKinds.add(binding.kind());
      }
    }
  }

  List<DescriptorType> types() {
    return types;
  }

  /** Returns the types other than that of a sampler, which may be combined with any of them. */
  List<DescriptorType> listSurfaceTypes() {
    return types.stream().filter(type -> type.kind() != Binding.Kind.SAMPLER).toList();
  }

  /**
   * Records an access to element {@code index} at the interpreter's step {@code stepCount}.
   *
   * @throws UndefinedBehaviorException if the element was accessed with another type
   */
  void recordAccess(DescriptorType type, int index, long stepCount) {
    DescriptorType previous = accessedTypes.putIfAbsent(getSlot(type.kind(), index), type);
    if (previous != null && !previous.equals(type)) {
      throw new UndefinedBehaviorException(
          "one descriptor of set %d, binding %d is accessed as both %s and %s"
              .formatted(type.set(), type.binding(), previous.formatName(), type.formatName()),
          stepCount);
    }
  }

  /** Returns the type of the descriptor that a variable of {@code kind} finds at {@code index}. */
  DescriptorType findType(Binding.Kind kind, int index) {
    Slot slot = getSlot(kind, index);
    DescriptorType accessed = accessedTypes.get(slot);
    return accessed != null
        ? accessed
        : types.stream()
            .filter(type -> getSlot(type.kind(), index).equals(slot))
            .findFirst()
            .orElseThrow();
  }

  private Slot getSlot(Binding.Kind kind, int index) {
    return new Slot(bindlessKinds.contains(kind) ? null : kind, index);
  }
}
