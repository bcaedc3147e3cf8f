package dev.kiln.ir;

/**
 * The slots of stage inputs and outputs, each of four 32-bit components. A narrower value is
 * widened to one component, and a 64-bit value occupies two. Slots 0 to 31 are the locations with
 * the same number.
 *
 * <p>Only tessellation control and mesh shaders store outputs at arbitrary program points. Other
 * stages store each output once, at a constant address: at the end of the shader outside all
 * control flow, or immediately before each EMIT_VERTEX.
 */
public final class VaryingSlot {
  public static final int LOCATION_COUNT = 32;

  /** The first of 32 per-patch locations. */
  public static final int PATCH = 32;

  public static final int POSITION = 64;
  public static final int POINT_SIZE = 65;

  /** Two slots: clip distance i is component i, and cull distance i is component 7 - i. */
  public static final int DISTANCES = 66;

  /** The components that the clip and cull distances share. */
  public static final int DISTANCE_COUNT = 8;

  public static final int LAYER = 68;
  public static final int VIEWPORT = 69;
  public static final int PRIMITIVE_ID = 70;
  public static final int SHADING_RATE = 71;
  public static final int TESS_LEVEL_OUTER = 72;
  public static final int TESS_LEVEL_INNER = 73;
  public static final int DEPTH = 74;
  public static final int STENCIL = 75;
  public static final int SAMPLE_MASK = 76;

  /** The second color output for dual-source blending. */
  public static final int SECOND_COLOR = 77;

  /** The vertex indices of a mesh shader's primitive. */
  public static final int PRIMITIVE_INDICES = 78;

  /** 1 if a mesh shader's primitive is culled, otherwise 0. */
  public static final int CULL_PRIMITIVE = 79;

  public static final int COUNT = 80;

  /** A stage before the fragment shader discards stores to this slot, which it does not have. */
  public static final int DISCARDED = DEPTH;

  public static final int COMPONENT_COUNT = 4;
  public static final int ADDRESS_COUNT = COUNT * COMPONENT_COUNT;

  private VaryingSlot() {}

  /**
   * Returns whether a mesh shader writes {@code slot} for each primitive, if {@code locationMask}
   * has a bit for each per-primitive location.
   */
  public static boolean isPerPrimitive(int slot, int locationMask) {
    return switch (slot) {
      case LAYER, VIEWPORT, PRIMITIVE_ID, SHADING_RATE, PRIMITIVE_INDICES, CULL_PRIMITIVE -> true;
      default -> slot < LOCATION_COUNT && (locationMask >> slot & 1) != 0;
    };
  }

  /** Returns whether {@code address} is per-patch rather than per-vertex. */
  public static boolean isPerPatch(int address) {
    int slot = slot(address);
    return (slot >= PATCH && slot < POSITION)
        || slot == TESS_LEVEL_OUTER
        || slot == TESS_LEVEL_INNER;
  }

  public static int toAddress(int slot, int component) {
    return slot * COMPONENT_COUNT + component;
  }

  public static int slot(int address) {
    return address / COMPONENT_COUNT;
  }

  public static int component(int address) {
    return address % COMPONENT_COUNT;
  }

  /**
   * Converts the index of a cull distance to its component of {@link #DISTANCES}, or the reverse.
   * The result is independent of the clip distances, which a consuming stage need not declare.
   */
  public static int mirrorDistance(int index) {
    return DISTANCE_COUNT - 1 - index;
  }
}
