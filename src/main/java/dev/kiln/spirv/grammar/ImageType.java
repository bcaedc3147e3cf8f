package dev.kiln.spirv.grammar;

/**
 * The operand indices of OpTypeImage, and the values of its Dim operand that need special handling.
 */
public final class ImageType {
  public static final int DIMENSION_OPERAND = 1;
  public static final int ARRAYED_OPERAND = 3;
  public static final int MULTISAMPLED_OPERAND = 4;
  public static final int SAMPLED_OPERAND = 5;
  public static final int FORMAT_OPERAND = 6;

  public static final int DIMENSION_RECTANGLE = 4;
  public static final int DIMENSION_BUFFER = 5;
  public static final int DIMENSION_SUBPASS = 6;

  private ImageType() {}
}
