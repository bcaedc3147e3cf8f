package dev.kiln.ir;

/**
 * The operand indices of TEXTURE, and the immediate of every image instruction. An array layer is
 * the coordinate after the last spatial one; for a storage cube, z is layer * 6 + face. Operands
 * have 32 bits, and the projective division is already applied.
 */
public final class TextureOperands {
  /** The component of a size query's result that contains the number of levels. */
  public static final int LEVEL_COUNT_COMPONENT = 3;

  // Operand indices. All operands except the image are optional.
  public static final int IMAGE = 0;
  public static final int SAMPLER = 1;

  /** The first of up to four coordinates. */
  public static final int COORDINATES = 2;

  /** The level, the bias, or the sample of a multisampled fetch. */
  public static final int LEVEL = 6;

  public static final int REFERENCE = 7;
  public static final int MIN_LEVEL = 8;

  /** The first of up to three components. */
  public static final int OFFSETS = 9;

  /** The first of up to three components. */
  public static final int DDX = 12;

  /** The first of up to three components. */
  public static final int DDY = 15;

  public static final int OPERAND_COUNT = 18;

  // Operation kinds. Reads return four 32-bit components (a depth comparison other than a gather
  // defines only the first), then a residency code if sparse, which is zero if all texels were
  // resident.
  /** Implicit level, with an optional bias. */
  public static final int SAMPLE = 0;

  public static final int SAMPLE_LEVEL = 1;
  public static final int SAMPLE_GRADIENT = 2;
  public static final int FETCH = 3;
  public static final int GATHER = 4;

  /** Returns the accessed level and the computed level of detail. */
  public static final int QUERY_LEVEL = 5;

  /**
   * Returns four components: the sizes as SPIR-V's queries define them, and the level count last.
   */
  public static final int QUERY_SIZE = 6;

  public static final int QUERY_SAMPLES = 7;

  /** The kind of IMAGE_LOAD, IMAGE_STORE and IMAGE_ATOMIC. */
  public static final int STORAGE = 8;

  // Dimensions. An input attachment is fetched as an arrayed 2D image.
  public static final int DIM_1D = 0;
  public static final int DIM_2D = 1;
  public static final int DIM_3D = 2;
  public static final int DIM_CUBE = 3;
  public static final int DIM_BUFFER = 4;

  public static final int ARRAYED = 1 << 9;
  public static final int MULTISAMPLED = 1 << 10;
  public static final int SPARSE = 1 << 11;

  /** The texels are integers. */
  public static final int INTEGER = 1 << 12;

  private static final int KIND_MASK = 0xf;
  private static final int DIMENSION_SHIFT = 4;
  private static final int DIMENSION_MASK = 7;
  private static final int GATHERED_SHIFT = 7;
  private static final int GATHERED_MASK = 3;

  private TextureOperands() {}

  /** An immediate, to which the flag bits may be added. */
  public static int of(int kind, int dimension, int gatheredComponent) {
    return kind | dimension << DIMENSION_SHIFT | gatheredComponent << GATHERED_SHIFT;
  }

  public static int kind(int texture) {
    return texture & KIND_MASK;
  }

  public static int withKind(int texture, int kind) {
    return (texture & ~KIND_MASK) | kind;
  }

  public static int dimension(int texture) {
    return texture >> DIMENSION_SHIFT & DIMENSION_MASK;
  }

  public static int gatheredComponent(int texture) {
    return texture >> GATHERED_SHIFT & GATHERED_MASK;
  }

  public static boolean hasFlag(int texture, int flag) {
    return (texture & flag) != 0;
  }

  /**
   * Returns the number of spatial coordinates of {@code texture}, which excludes the array layer.
   */
  public static int countAxes(int texture) {
    return switch (dimension(texture)) {
      case DIM_1D, DIM_BUFFER -> 1;
      case DIM_2D -> 2;
      default -> 3;
    };
  }
}
