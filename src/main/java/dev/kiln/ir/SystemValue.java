package dev.kiln.ir;

/** Built-in inputs that the hardware or the driver supplies, as opposed to an earlier stage. */
public enum SystemValue {
  VERTEX_INDEX(false),
  INSTANCE_INDEX(false),
  BASE_VERTEX(true),
  BASE_INSTANCE(true),
  DRAW_INDEX(true),
  VIEW_INDEX(false),
  PRIMITIVE_ID(false),
  INVOCATION_ID(false),
  PATCH_VERTICES(true),
  TESS_COORD(false),
  FRAG_COORD(false),
  POINT_COORD(false),
  /** A boolean. */
  FRONT_FACING(false),
  SAMPLE_ID(false),
  SAMPLE_POSITION(false),
  SAMPLE_MASK(false),
  /** The layer being drawn to, in a fragment shader. */
  LAYER(false),
  SHADING_RATE(false),
  /** A boolean. */
  FULLY_COVERED(false),
  LOCAL_ID(false),
  LOCAL_INDEX(false),
  GLOBAL_ID(false),
  WORKGROUP_ID(true),
  WORKGROUP_COUNT(true),
  /** Used only if the size is specified at dispatch time. */
  WORKGROUP_SIZE(true),
  SUBGROUP_ID(true),
  SUBGROUP_COUNT(true),
  SUBGROUP_SIZE(true),
  LANE(false);

  private static final SystemValue[] BY_CODE = values();

  private final boolean uniform;

  SystemValue(boolean uniform) {
    this.uniform = uniform;
  }

  public static SystemValue ofCode(int code) {
    return BY_CODE[code];
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  /** The value's {@link Type}. */
  public int type() {
    return this == FRONT_FACING || this == FULLY_COVERED ? Type.BOOL : Type.B32;
  }

  /** Returns whether the value is uniform across a subgroup. */
  public boolean isUniform() {
    return uniform;
  }
}
