package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Outputs;
import dev.kiln.elf.Varying;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;

/** Converts varyings to and from URB entries. */
final class UrbLayout {
  static final int SLOT_DWORDS = 4;

  /** The number of dwords in one unit of a {@link UrbRead}. */
  static final int READ_UNIT_DWORDS = 2 * SLOT_DWORDS;

  private static final int VERTEX_DWORDS = Varying.PATCH_VERTEX_STRIDE * SLOT_DWORDS;
  private static final int PATCH_HEADER_DWORDS = Varying.PATCH_VERTEX_SLOT * SLOT_DWORDS;
  private static final int LAYER_DWORD = 1;
  private static final int VIEWPORT_DWORD = 2;
  private static final int POINT_SIZE_DWORD = 3;
  private static final int LAST_DISTANCE_DWORD = 7;
  private static final int FULL_SHADING_RATE = 0x3c003c00;

  private UrbLayout() {}

  /** Encodes {@code vertex} in the layout that every pre-rasterization stage writes. */
  static int[] encodeVertex(Varyings vertex) {
    int[] dwords = new int[VERTEX_DWORDS];
    int clipDistanceCount = countClipDistances(vertex);
    for (VaryingComponent varyingComponent : vertex.values()) {
      int dwordIndex =
          switch (varyingComponent) {
            case VaryingComponent.Generic(int location, int component) ->
                (Varying.GENERIC_SLOT + location) * SLOT_DWORDS + component;
            case VaryingComponent.BuiltIn(BuiltInVariable builtIn, int index) ->
                getVertexDwordIndex(builtIn, index, clipDistanceCount);
            case VaryingComponent.SecondSource _ -> -1;
          };
      if (dwordIndex >= 0 && dwordIndex < dwords.length) {
        dwords[dwordIndex] = vertex.get(varyingComponent);
      }
    }
    return dwords;
  }

  /** Encodes {@code patch} in the layout that every tessellation control shader writes. */
  static int[] encodePatch(Primitive patch, boolean isolines) {
    int[] dwords = new int[getPatchVertexOffset(patch.vertices().size())];
    Varyings shared = patch.shared();
    for (int i = 0; i < SLOT_DWORDS; i++) {
      dwords[i] = shared.get(getOuterLevelComponent(i, isolines));
      dwords[SLOT_DWORDS + i] =
          shared.get(VaryingComponent.of(BuiltInVariable.TESS_LEVEL_INNER, i));
    }
    for (int i = 0; i < Varying.LOCATIONS * SLOT_DWORDS; i++) {
      dwords[Varying.PATCH_SLOT * SLOT_DWORDS + i] = shared.get(VaryingComponent.ofLocation(0, i));
    }
    for (int i = 0; i < patch.vertices().size(); i++) {
      System.arraycopy(
          encodeVertex(patch.vertices().get(i)), 0, dwords, getPatchVertexOffset(i), VERTEX_DWORDS);
    }
    return dwords;
  }

  /** Returns the dword offset of {@code vertex} in a patch entry. */
  static int getPatchVertexOffset(int vertex) {
    return PATCH_HEADER_DWORDS + vertex * VERTEX_DWORDS;
  }

  /** Reads the vertex at dword offset {@code start} of {@code entry}. */
  static Varyings readVertex(Outputs outputs, int[] entry, int start) {
    return readVaryings(outputs, entry, start, false, false);
  }

  /** Reads a vertex and validates its header, because the clipper reads all header fields. */
  static Varyings readFinalVertex(Outputs outputs, int[] entry, int start) {
    if ((entry[start] != 0
            && entry[start] != FULL_SHADING_RATE
            && !outputs.writes(Varying.Kind.SHADING_RATE))
        || (entry[start + LAYER_DWORD] != 0 && !outputs.writes(Varying.Kind.LAYER))
        || (entry[start + VIEWPORT_DWORD] != 0 && !outputs.writes(Varying.Kind.VIEWPORT))) {
      throw new ShaderExecutionException(
          "invalid vertex header: shading rate 0x%x, layer %d, viewport %d"
              .formatted(entry[start], entry[start + LAYER_DWORD], entry[start + VIEWPORT_DWORD]));
    }
    return readVertex(outputs, entry, start);
  }

  /** Reads the per-patch outputs of a tessellation control shader from {@code entry}. */
  static Varyings readPatch(Outputs outputs, int[] entry, boolean isolines) {
    return readVaryings(outputs, entry, 0, true, isolines);
  }

  /**
   * Returns the clip or cull distance that dword {@code index} of the eight distance dwords stores.
   */
  static VaryingComponent getDistanceComponent(int index, int clipDistanceCount) {
    return index < clipDistanceCount
        ? VaryingComponent.of(BuiltInVariable.CLIP_DISTANCE, index)
        : VaryingComponent.of(BuiltInVariable.CULL_DISTANCE, LAST_DISTANCE_DWORD - index);
  }

  static int countClipDistances(Varyings vertex) {
    int count = BuiltInVariable.CLIP_DISTANCE.componentCount();
    while (count > 0
        && !vertex.contains(VaryingComponent.of(BuiltInVariable.CLIP_DISTANCE, count - 1))) {
      count--;
    }
    return count;
  }

  private static Varyings readVaryings(
      Outputs outputs, int[] entry, int start, boolean perPatch, boolean isolines) {
    var values = new Varyings();
    for (Varying varying : outputs.varyings()) {
      for (int component = 0;
          component < SLOT_DWORDS && isPerPatch(varying) == perPatch;
          component++) {
        if (((varying.componentMask() >> component) & 1) != 0) {
          int dwordIndex = start + varying.slot() * SLOT_DWORDS + component;
          if (dwordIndex >= entry.length) {
            throw new ShaderExecutionException(
                "%s is at dword %d, but the URB entry has %d dwords"
                    .formatted(varying, dwordIndex, entry.length));
          }
          values.set(
              toVaryingComponent(varying, component, outputs, isolines),
              varying.kind() == Varying.Kind.SHADING_RATE
                  ? decodeShadingRate(entry[dwordIndex])
                  : entry[dwordIndex]);
        }
      }
    }
    return values;
  }

  /** Converts a width and a height, as half floats, to the value of the built-in. */
  static int decodeShadingRate(int dword) {
    float width = Float.float16ToFloat((short) dword);
    float height = Float.float16ToFloat((short) (dword >>> Short.SIZE));
    return new FragmentSize((int) width, (int) height).toShadingRate();
  }

  private static boolean isPerPatch(Varying varying) {
    return switch (varying.kind()) {
      case PATCH, TESS_LEVEL_OUTER, TESS_LEVEL_INNER -> true;
      default -> false;
    };
  }

  private static VaryingComponent toVaryingComponent(
      Varying varying, int component, Outputs outputs, boolean isolines) {
    return switch (varying.kind()) {
      case GENERIC, PATCH -> VaryingComponent.ofLocation(varying.location(), component);
      case POSITION -> VaryingComponent.of(BuiltInVariable.POSITION, component);
      case POINT_SIZE -> getHeaderComponent(BuiltInVariable.POINT_SIZE, component);
      case SHADING_RATE -> VaryingComponent.of(BuiltInVariable.PRIMITIVE_SHADING_RATE);
      case LAYER -> getHeaderComponent(BuiltInVariable.LAYER, component);
      case VIEWPORT -> getHeaderComponent(BuiltInVariable.VIEWPORT_INDEX, component);
      case DISTANCES ->
          getDistanceComponent(
              varying.location() * SLOT_DWORDS + component,
              Integer.bitCount(outputs.clipDistanceMask()));
      case PRIMITIVE_ID -> VaryingComponent.of(BuiltInVariable.PRIMITIVE_ID);
      case POINT_COORD, CULL_PRIMITIVE ->
          throw new ShaderExecutionException("a vertex has no output " + varying.kind());
      case TESS_LEVEL_OUTER -> getOuterLevelComponent(component, isolines);
      case TESS_LEVEL_INNER -> VaryingComponent.of(BuiltInVariable.TESS_LEVEL_INNER, component);
    };
  }

  private static VaryingComponent getHeaderComponent(BuiltInVariable builtIn, int component) {
    if (component != getVertexDwordIndex(builtIn, 0, 0)) {
      throw new ShaderExecutionException(
          "%s is in header dword %d, expected %d"
              .formatted(builtIn, component, getVertexDwordIndex(builtIn, 0, 0)));
    }
    return VaryingComponent.of(builtIn);
  }

  /** For isolines, the tessellator expects the segment count before the line count. */
  private static VaryingComponent getOuterLevelComponent(int dword, boolean isolines) {
    return VaryingComponent.of(
        BuiltInVariable.TESS_LEVEL_OUTER, isolines && dword < 2 ? 1 - dword : dword);
  }

  private static int getVertexDwordIndex(
      BuiltInVariable builtIn, int index, int clipDistanceCount) {
    return switch (builtIn) {
      case LAYER -> LAYER_DWORD;
      case VIEWPORT_INDEX -> VIEWPORT_DWORD;
      case POINT_SIZE -> POINT_SIZE_DWORD;
      case POSITION -> Varying.POSITION_SLOT * SLOT_DWORDS + index;
      case CLIP_DISTANCE -> Varying.DISTANCE_SLOT * SLOT_DWORDS + index;
      case CULL_DISTANCE ->
          clipDistanceCount + index < BuiltInVariable.CLIP_DISTANCE.componentCount()
              ? Varying.DISTANCE_SLOT * SLOT_DWORDS + LAST_DISTANCE_DWORD - index
              : -1;
      default -> -1;
    };
  }
}
