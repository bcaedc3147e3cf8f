package dev.kiln.spirv.grammar;

/** The SPIR-V numbers of the decorations that affect a shader's semantics. */
public final class Decoration {
  public static final int SPEC_ID = 1;
  public static final int BLOCK = 2;
  public static final int BUFFER_BLOCK = 3;
  public static final int ROW_MAJOR = 4;
  public static final int COL_MAJOR = 5;
  public static final int ARRAY_STRIDE = 6;
  public static final int MATRIX_STRIDE = 7;
  public static final int BUILT_IN = 11;
  public static final int NO_PERSPECTIVE = 13;
  public static final int FLAT = 14;
  public static final int PATCH = 15;
  public static final int CENTROID = 16;
  public static final int SAMPLE = 17;
  public static final int INVARIANT = 18;
  public static final int RESTRICT = 19;
  public static final int ALIASED = 20;
  public static final int VOLATILE = 21;
  public static final int COHERENT = 23;
  public static final int NON_WRITABLE = 24;
  public static final int STREAM = 29;
  public static final int LOCATION = 30;
  public static final int COMPONENT = 31;
  public static final int INDEX = 32;
  public static final int BINDING = 33;
  public static final int DESCRIPTOR_SET = 34;
  public static final int OFFSET = 35;
  public static final int XFB_BUFFER = 36;
  public static final int XFB_STRIDE = 37;
  public static final int FP_ROUNDING_MODE = 39;
  public static final int FP_FAST_MATH_MODE = 40;
  public static final int NO_CONTRACTION = 42;

  public static final int NON_UNIFORM = 5300;

  // A mask has only 64 bits, so these codes represent decorations with larger numbers.
  public static final int PER_VERTEX = 60;
  public static final int ARRAY_STRIDE_ID = 61;
  public static final int OFFSET_ID = 62;
  public static final int PER_PRIMITIVE = 63;

  /** The code of a decoration that is not recorded. */
  public static final int NO_CODE = -1;

  private Decoration() {}

  /** Returns the code of the decoration with the SPIR-V {@code number}, or {@link #NO_CODE}. */
  public static int toCode(int number) {
    return switch (number) {
      case 5124 -> ARRAY_STRIDE_ID;
      case 5125 -> OFFSET_ID;
      case 5271 -> PER_PRIMITIVE;
      case 5285 -> PER_VERTEX;
      default -> number >= 0 && number <= NO_CONTRACTION ? number : NO_CODE;
    };
  }

  /**
   * Returns whether {@code mask}, from {@code DecorationTable.getMask}, contains {@code
   * decoration}.
   */
  public static boolean isInMask(long mask, int decoration) {
    return (mask & 1L << decoration) != 0;
  }
}
