package dev.kiln.spirv.grammar;

/** The bits of the Image Operands mask. Their operands follow the mask in this order. */
public final class ImageOperandMask {
  public static final int BIAS = 1;
  public static final int LOD = 1 << 1;
  public static final int GRAD = 1 << 2;
  public static final int CONST_OFFSET = 1 << 3;
  public static final int OFFSET = 1 << 4;
  public static final int CONST_OFFSETS = 1 << 5;
  public static final int SAMPLE = 1 << 6;
  public static final int MIN_LOD = 1 << 7;
  public static final int MAKE_AVAILABLE = 1 << 8;
  public static final int MAKE_VISIBLE = 1 << 9;
  public static final int NON_PRIVATE = 1 << 10;
  public static final int VOLATILE = 1 << 11;
  public static final int SIGN_EXTEND = 1 << 12;
  public static final int ZERO_EXTEND = 1 << 13;
  public static final int NONTEMPORAL = 1 << 14;
  public static final int OFFSETS = 1 << 16;

  private ImageOperandMask() {}
}
