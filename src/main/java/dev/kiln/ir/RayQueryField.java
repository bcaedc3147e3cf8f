package dev.kiln.ir;

/**
 * A property of a ray query's candidate or committed hit. The second immediate of RAY_QUERY_GET
 * packs a field, one of its components and {@link #COMMITTED}.
 */
public enum RayQueryField {
  /** A boolean: whether the hit exists. If it does not, the other fields are undefined. */
  HAS_HIT,
  /** A boolean: whether the primitive is a box instead of a triangle. */
  IS_PROCEDURAL,
  /** A boolean, for a triangle. */
  IS_FRONT_FACE,
  /** A boolean, for a candidate box. */
  IS_OPAQUE,
  /** The ray parameter t. A candidate box has none. */
  DISTANCE,
  /** The weights of a triangle's second and third vertex. */
  BARYCENTRICS,
  PRIMITIVE_INDEX,
  GEOMETRY_INDEX,
  INSTANCE_INDEX,
  CUSTOM_INDEX,
  /** The instance's offset in the shader binding table. */
  RECORD_OFFSET,
  /** The origin and then the direction of the ray in object space, for a candidate. */
  OBJECT_RAY,
  /** Four columns of three floats. */
  OBJECT_TO_WORLD,
  WORLD_TO_OBJECT,
  /** Three vertices of three floats, in object space. */
  VERTEX_POSITIONS;

  /** Selects the committed hit instead of the candidate. */
  public static final int COMMITTED = 1 << 4;

  public static final int FIELD_MASK = COMMITTED - 1;

  private static final int COMPONENT_SHIFT = 5;
  public static final int COMPONENT_MASK = 0xf << COMPONENT_SHIFT;

  private static final RayQueryField[] BY_CODE = values();

  public static RayQueryField decodeField(int immediate) {
    return BY_CODE[immediate & FIELD_MASK];
  }

  public static int decodeComponent(int immediate) {
    return (immediate & COMPONENT_MASK) >> COMPONENT_SHIFT;
  }

  public static boolean isCommitted(int immediate) {
    return (immediate & COMMITTED) != 0;
  }

  /** Returns whether {@code immediate} selects an existing field and component. */
  public static boolean isValid(int immediate) {
    return (immediate & FIELD_MASK) < BY_CODE.length
        && decodeComponent(immediate) < decodeField(immediate).componentCount();
  }

  /** Returns the immediate that selects {@code component} of this field. */
  @SuppressWarnings("EnumOrdinal")
  public int encodeImmediate(boolean isCommitted, int component) {
    return ordinal() | (isCommitted ? COMMITTED : 0) | component << COMPONENT_SHIFT;
  }

  /** The {@link Type} of each component. */
  public int type() {
    return compareTo(IS_OPAQUE) <= 0 ? Type.BOOL : Type.B32;
  }

  public int componentCount() {
    return switch (this) {
      case BARYCENTRICS -> 2;
      case OBJECT_RAY -> 6;
      case VERTEX_POSITIONS -> 9;
      case OBJECT_TO_WORLD, WORLD_TO_OBJECT -> 12;
      default -> 1;
    };
  }
}
