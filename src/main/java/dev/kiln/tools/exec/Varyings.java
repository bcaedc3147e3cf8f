package dev.kiln.tools.exec;

import it.unimi.dsi.fastutil.ints.Int2IntLinkedOpenHashMap;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The inputs or outputs of one vertex, patch or fragment. A 64-bit value occupies two components,
 * low dword first. A narrower value is widened to 32 bits: a half to a float, and an integer by
 * sign or zero extension. An unset component reads as zero.
 */
public final class Varyings {
  private static final int EXPECTED_COUNT = 4;
  private static final BuiltInVariable[] BUILT_INS = BuiltInVariable.values();

  // A key has the kind of component in its low bits, then its index, then its variable.
  private static final int GENERIC = 0;
  private static final int BUILT_IN = 1;
  private static final int SECOND_SOURCE = 2;
  private static final int KIND_BITS = 2;
  private static final int INDEX_BITS = 16;

  /** The bits of each component by its key. Every pixel has a map, so nothing is boxed. */
  private final Int2IntLinkedOpenHashMap values;

  public Varyings() {
    values = new Int2IntLinkedOpenHashMap(EXPECTED_COUNT);
  }

  private Varyings(Varyings source) {
    values = source.values.clone();
  }

  public boolean contains(VaryingComponent varyingComponent) {
    return values.containsKey(encodeKey(varyingComponent));
  }

  /** Returns the components that are set, in insertion order. */
  public Set<VaryingComponent> values() {
    Set<VaryingComponent> components = new LinkedHashSet<>();
    values.keySet().forEach((int key) -> components.add(decodeKey(key)));
    return components;
  }

  public int get(VaryingComponent varyingComponent) {
    return values.get(encodeKey(varyingComponent));
  }

  public int get(BuiltInVariable builtIn) {
    return get(VaryingComponent.of(builtIn));
  }

  public float getFloat(VaryingComponent varyingComponent) {
    return Float.intBitsToFloat(get(varyingComponent));
  }

  public float getFloat(BuiltInVariable builtIn, int index) {
    return getFloat(VaryingComponent.of(builtIn, index));
  }

  /** Returns the four components of {@code location}. */
  public int[] getLocation(int location) {
    int[] vector = new int[4];
    for (int component = 0; component < vector.length; component++) {
      vector[component] = get(VaryingComponent.ofLocation(location, component));
    }
    return vector;
  }

  public Varyings set(VaryingComponent varyingComponent, int bits) {
    values.put(encodeKey(varyingComponent), bits);
    return this;
  }

  /** Sets the leading components of {@code builtIn} to {@code vector}. */
  public Varyings set(BuiltInVariable builtIn, int... vector) {
    for (int index = 0; index < vector.length; index++) {
      set(VaryingComponent.of(builtIn, index), vector[index]);
    }
    return this;
  }

  /** Sets the leading components of {@code location} to {@code vector}. */
  public Varyings set(int location, int... vector) {
    for (int component = 0; component < vector.length; component++) {
      set(VaryingComponent.ofLocation(location, component), vector[component]);
    }
    return this;
  }

  public Varyings setFloat(VaryingComponent varyingComponent, float value) {
    return set(varyingComponent, Float.floatToRawIntBits(value));
  }

  /** Returns whether {@code other} has the same components with the same bits. */
  public boolean hasSameValues(Varyings other) {
    return values.equals(other.values);
  }

  public Varyings copy() {
    return new Varyings(this);
  }

  @Override
  public String toString() {
    return values().stream()
        .map(component -> component + "=" + get(component))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private static int encodeKey(VaryingComponent varyingComponent) {
    // Under the first-tier JIT, these tests are several times faster than a pattern switch.
    if (varyingComponent instanceof VaryingComponent.Generic generic) {
      return encodeKey(GENERIC, generic.component(), generic.location());
    } else if (varyingComponent instanceof VaryingComponent.BuiltIn builtIn) {
      return encodeKey(BUILT_IN, builtIn.index(), builtIn.builtIn().ordinal());
    }
    return encodeKey(
        SECOND_SOURCE, ((VaryingComponent.SecondSource) varyingComponent).component(), 0);
  }

  private static int encodeKey(int kind, int index, int variable) {
    return (((variable << INDEX_BITS) + index) << KIND_BITS) | kind;
  }

  private static VaryingComponent decodeKey(int key) {
    int index = (key >> KIND_BITS) & ((1 << INDEX_BITS) - 1);
    int variable = key >> (KIND_BITS + INDEX_BITS);
    return switch (key & ((1 << KIND_BITS) - 1)) {
      case GENERIC -> new VaryingComponent.Generic(variable, index);
      case BUILT_IN -> new VaryingComponent.BuiltIn(BUILT_INS[variable], index);
      default -> new VaryingComponent.SecondSource(index);
    };
  }
}
