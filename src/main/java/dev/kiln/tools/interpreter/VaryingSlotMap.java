package dev.kiln.tools.interpreter;

import dev.kiln.elf.StageState;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;

/** Maps the IR's {@link VaryingSlot} addresses to the components of a stage interface. */
public final class VaryingSlotMap {
  private VaryingSlotMap() {}

  public static VaryingComponent getInputComponent(ShaderInfoSnapshot shader, int address) {
    return getComponent(shader.stage, address, shader.inputClipDistanceCount);
  }

  static VaryingComponent getOutputComponent(ShaderInfoSnapshot shader, int address) {
    return getComponent(shader.stage, address, shader.clipDistanceCount);
  }

  /**
   * The first {@code clipDistanceCount} distances are clip distances, and the others are cull
   * distances.
   */
  private static VaryingComponent getComponent(
      StageState.Kind stage, int address, int clipDistanceCount) {
    int slot = VaryingSlot.slot(address);
    int component = VaryingSlot.component(address);
    int distance = address - VaryingSlot.toAddress(VaryingSlot.DISTANCES, 0);
    return switch (slot) {
      case VaryingSlot.POSITION -> VaryingComponent.of(BuiltInVariable.POSITION, component);
      case VaryingSlot.POINT_SIZE -> VaryingComponent.of(BuiltInVariable.POINT_SIZE);
      case VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1 ->
          distance < clipDistanceCount
              ? VaryingComponent.of(BuiltInVariable.CLIP_DISTANCE, distance)
              : VaryingComponent.of(
                  BuiltInVariable.CULL_DISTANCE, VaryingSlot.mirrorDistance(distance));
      case VaryingSlot.LAYER -> VaryingComponent.of(BuiltInVariable.LAYER);
      case VaryingSlot.VIEWPORT -> VaryingComponent.of(BuiltInVariable.VIEWPORT_INDEX);
      case VaryingSlot.PRIMITIVE_ID -> VaryingComponent.of(BuiltInVariable.PRIMITIVE_ID);
      case VaryingSlot.SHADING_RATE -> VaryingComponent.of(BuiltInVariable.PRIMITIVE_SHADING_RATE);
      case VaryingSlot.TESS_LEVEL_OUTER ->
          VaryingComponent.of(BuiltInVariable.TESS_LEVEL_OUTER, component);
      case VaryingSlot.TESS_LEVEL_INNER ->
          VaryingComponent.of(BuiltInVariable.TESS_LEVEL_INNER, component);
      case VaryingSlot.CULL_PRIMITIVE -> VaryingComponent.of(BuiltInVariable.CULL_PRIMITIVE);
      case VaryingSlot.DEPTH -> VaryingComponent.of(BuiltInVariable.FRAG_DEPTH);
      case VaryingSlot.STENCIL -> VaryingComponent.of(BuiltInVariable.FRAG_STENCIL);
      case VaryingSlot.SAMPLE_MASK -> VaryingComponent.of(BuiltInVariable.SAMPLE_MASK);
      case VaryingSlot.SECOND_COLOR -> new VaryingComponent.SecondSource(component);
      // A fragment shader has no per-patch variables, so those slots are additional locations.
      default ->
          VaryingComponent.ofLocation(
              stage == StageState.Kind.FRAGMENT ? slot : slot % VaryingSlot.LOCATION_COUNT,
              component);
    };
  }

  static LaneValue readInput(ShaderInfoSnapshot info, Varyings source, int address) {
    return info.hasInput(address)
        ? LaneValue.of(source.get(getInputComponent(info, address)))
        : LaneValue.UNKNOWN;
  }

  static LaneValue readInput(ShaderInfoSnapshot info, Primitive source, int vertex, int address) {
    if (vertex >= source.vertices().size()) {
      return LaneValue.UNKNOWN;
    }
    return readInput(
        info,
        vertex == StageIo.NO_VERTEX ? source.shared() : source.vertices().get(vertex),
        address);
  }

  /** Reads the built-in variable that supplies {@code systemValue}. */
  static LaneValue readBuiltIn(Varyings source, SystemValue systemValue) {
    BuiltInVariable builtIn =
        switch (systemValue) {
          case LAYER -> BuiltInVariable.LAYER;
          case PRIMITIVE_ID -> BuiltInVariable.PRIMITIVE_ID;
          case VIEW_INDEX -> BuiltInVariable.VIEW_INDEX;
          case VERTEX_INDEX -> BuiltInVariable.VERTEX_INDEX;
          case INSTANCE_INDEX -> BuiltInVariable.INSTANCE_INDEX;
          case BASE_VERTEX -> BuiltInVariable.BASE_VERTEX;
          case BASE_INSTANCE -> BuiltInVariable.BASE_INSTANCE;
          case DRAW_INDEX -> BuiltInVariable.DRAW_INDEX;
          default ->
              throw new IllegalArgumentException(
                  "system value " + systemValue + " is not an input of this stage");
        };
    return LaneValue.of(source.get(builtIn));
  }
}
