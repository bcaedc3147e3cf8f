package dev.kiln.tools.exec.driver;

import dev.kiln.elf.PackedVarying;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves the varyings of one side of a linked stage between their declared and packed locations. */
final class VaryingPacking {
  private final boolean isLinked;
  private final Map<VaryingComponent, VaryingComponent> vertexMoves = new HashMap<>();
  private final Map<VaryingComponent, VaryingComponent> patchMoves = new HashMap<>();

  private VaryingPacking(@Nullable List<PackedVarying> varyings, boolean packs) {
    isLinked = varyings != null;
    for (PackedVarying varying : Objects.requireNonNullElse(varyings, List.<PackedVarying>of())) {
      var declared = VaryingComponent.ofLocation(varying.location(), varying.component());
      var packed = VaryingComponent.ofLocation(varying.packedLocation(), varying.packedComponent());
      (varying.patch() ? patchMoves : vertexMoves)
          .put(packs ? declared : packed, packs ? packed : declared);
    }
  }

  /** Returns the conversion from declared to packed inputs. */
  static VaryingPacking ofInputs(VaryingLayout layout) {
    return new VaryingPacking(layout.inputs(), true);
  }

  /** Returns the conversion from packed to declared outputs. */
  static VaryingPacking ofOutputs(VaryingLayout layout) {
    return new VaryingPacking(layout.outputs(), false);
  }

  List<Varyings> convertVertices(List<Varyings> vertices) {
    return vertices.stream().map(vertex -> convertVaryings(vertex, vertexMoves)).toList();
  }

  Primitive convertPrimitive(Primitive primitive) {
    return new Primitive(
        convertVertices(primitive.vertices()), convertVaryings(primitive.shared(), patchMoves));
  }

  List<Primitive> convertPrimitives(List<Primitive> primitives) {
    return primitives.stream().map(this::convertPrimitive).toList();
  }

  List<Strip> convertStrips(List<Strip> strips) {
    return strips.stream()
        .map(strip -> new Strip(strip.stream(), convertVertices(strip.vertices())))
        .toList();
  }

  /** Keeps the built-ins, and drops the components that linking removed. */
  private Varyings convertVaryings(Varyings source, Map<VaryingComponent, VaryingComponent> moves) {
    if (!isLinked) {
      return source;
    }
    var result = new Varyings();
    for (VaryingComponent component : source.values()) {
      VaryingComponent target =
          component instanceof VaryingComponent.Generic ? moves.get(component) : component;
      if (target != null) {
        result.set(target, source.get(component));
      }
    }
    return result;
  }
}
