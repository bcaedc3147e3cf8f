package dev.kiln.elf;

/**
 * An output of a stage and its slot in a URB entry. The slot depends only on the kind and location,
 * so separately compiled stages are compatible. Linking renumbers the locations; see {@link
 * VaryingLayout}.
 *
 * @param kind the kind of output
 * @param location the location, for {@link Kind#GENERIC} and {@link Kind#PATCH}
 * @param slot the 16-byte slot, relative to the start of its vertex, patch or primitive
 * @param componentMask the dwords of that slot that are written
 */
public record Varying(Kind kind, int location, int slot, int componentMask) {
  /** The slot of a vertex that holds its layer, viewport and point size. */
  public static final int HEADER_SLOT = 0;

  /** The slot of a vertex that holds its position. */
  public static final int POSITION_SLOT = 1;

  /** The first of a vertex's two slots of clip and cull distances. */
  public static final int DISTANCE_SLOT = 2;

  /** The slot of a vertex that holds location 0. */
  public static final int GENERIC_SLOT = 4;

  /** The number of locations for a vertex, and again for a patch. */
  public static final int LOCATIONS = 32;

  /** The slot of a patch that holds its location 0. */
  public static final int PATCH_SLOT = 2;

  /** The slot of a patch at which its first vertex starts. */
  public static final int PATCH_VERTEX_SLOT = PATCH_SLOT + LOCATIONS;

  /** The slots between one vertex of a patch and the next. */
  public static final int PATCH_VERTEX_STRIDE = GENERIC_SLOT + LOCATIONS;

  /** The kinds of varying. */
  public enum Kind implements StoredEnum {
    /** A user-defined output of a vertex, or of a mesh shader's primitive. */
    GENERIC(0),
    /** The clip-space position. */
    POSITION(1),
    /** The point size, in dword 3 of the header. */
    POINT_SIZE(2),
    /** The layer, in dword 1 of the header. */
    LAYER(3),
    /** The viewport index, in dword 2 of the header. */
    VIEWPORT(4),
    /**
     * Four clip or cull distances: location 0 has distances 0 to 3, and location 1 has distances 4
     * to 7.
     */
    DISTANCES(5),
    /**
     * The primitive ID, in dword 0 of the slot after a geometry shader's last location, or of the
     * slot before location 0 of a primitive.
     */
    PRIMITIVE_ID(6),
    /** A per-patch user-defined output. */
    PATCH(7),
    /** The outer tessellation levels, in slot 0 of a patch. */
    TESS_LEVEL_OUTER(8),
    /** The inner tessellation levels, in slot 1 of a patch. */
    TESS_LEVEL_INNER(9),
    /**
     * The point coordinate, which the setup stage generates. Valid only in an {@link Attribute}.
     */
    POINT_COORD(10),
    /**
     * The primitive shading rate, in dword 0 of the header: the width and the height as half
     * floats.
     */
    SHADING_RATE(11),
    /** Whether a mesh shader's primitive is culled, in bit 0 of dword 3 of the primitive header. */
    CULL_PRIMITIVE(12);

    private final int code;

    Kind(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
