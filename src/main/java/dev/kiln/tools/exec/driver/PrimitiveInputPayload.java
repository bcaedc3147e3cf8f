package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Attribute;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.Varying;
import dev.kiln.intel.device.Erratum;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The per-primitive inputs that the setup stage delivers after a mesh shader. If that shader copied
 * them to the provoking vertex, the attributes have them instead.
 */
final class PrimitiveInputPayload {
  private final LoadedShader shader;
  private final FragmentState state;
  private final Polygon polygon;
  private final boolean isInVertices;

  PrimitiveInputPayload(LoadedShader shader, FragmentState state, Polygon polygon) {
    this.shader = shader;
    this.state = state;
    this.polygon = polygon;
    VaryingComponent marker = VaryingComponent.of(BuiltInVariable.PRIMITIVES_IN_VERTICES);
    if (polygon.vertices().getFirst().contains(marker)) {
      requireUnswizzledAttributes();
    }
    isInVertices =
        polygon.getFlatValue(marker) != 0
            && shader.deviceInfo.hasErratum(Erratum.PRIMITIVE_DATA_WITH_DISTANCES);
  }

  /** After a mesh shader, attribute 0 is an even slot, and the others follow in slot order. */
  private void requireUnswizzledAttributes() {
    List<Integer> firstSlots =
        state.attributes().stream()
            .filter(attribute -> attribute.kind() != Varying.Kind.POINT_COORD)
            .map(attribute -> getVertexSlot(attribute) - attribute.index())
            .distinct()
            .toList();
    boolean needsPrimitiveId =
        !state.features().contains(FragmentState.Feature.MESH_PIPELINE)
            && state.attributes().stream()
                .anyMatch(attribute -> attribute.kind() == Varying.Kind.PRIMITIVE_ID);
    if (needsPrimitiveId
        || firstSlots.size() > 1
        || firstSlots.stream().anyMatch(slot -> slot % 2 != 0)) {
      throw new ShaderExecutionException(
          "the fragment shader follows a mesh shader, but was not compiled for a mesh pipeline");
    }
  }

  private static int getVertexSlot(Attribute attribute) {
    return attribute.location()
        + switch (attribute.kind()) {
          case GENERIC -> Varying.GENERIC_SLOT;
          case DISTANCES -> Varying.DISTANCE_SLOT;
          default -> Varying.HEADER_SLOT;
        };
  }

  /** Returns the components that the shader reads, by dword offset after the push data. */
  Map<Integer, Integer> collectDwords() {
    Map<Integer, Integer> dwords = new HashMap<>();
    for (Varying input : isInVertices ? List.<Varying>of() : state.primitiveInputs()) {
      for (int component = 0; component < UrbLayout.SLOT_DWORDS; component++) {
        if (((input.componentMask() >> component) & 1) != 0) {
          dwords.put(
              input.slot() * UrbLayout.SLOT_DWORDS + component,
              polygon.getFlatValue(getComponent(input, component)));
        }
      }
    }
    return dwords;
  }

  /** Returns {@code component} of a location or of the primitive ID. */
  static VaryingComponent getComponent(Varying varying, int component) {
    return varying.kind() == Varying.Kind.PRIMITIVE_ID
        ? VaryingComponent.of(BuiltInVariable.PRIMITIVE_ID)
        : VaryingComponent.ofLocation(varying.location(), component);
  }

  /** Returns the size of the registers that the inputs occupy. */
  int countPaddedDwords() {
    int slotCount =
        state.primitiveInputs().stream().mapToInt(input -> input.slot() + 1).max().orElse(0);
    return Math.ceilDiv(slotCount * UrbLayout.SLOT_DWORDS, shader.registerDwords())
        * shader.registerDwords();
  }

  /** Returns whether {@code attribute} is for a copy of a per-primitive input that was not made. */
  boolean isUndefined(Attribute attribute) {
    return !isInVertices
        && state.primitiveInputs().stream()
            .anyMatch(input ->
                input.kind() == attribute.kind() && input.location() == attribute.location());
  }
}
