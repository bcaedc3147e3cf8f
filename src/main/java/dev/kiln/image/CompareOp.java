package dev.kiln.image;

/**
 * The comparison operator ({@code VkCompareOp}) of shadow samplers and of the depth and stencil
 * tests.
 */
public enum CompareOp {
  NEVER,
  LESS,
  EQUAL,
  LESS_OR_EQUAL,
  GREATER,
  NOT_EQUAL,
  GREATER_OR_EQUAL,
  ALWAYS;

  /** Returns the result of the comparison, with {@code reference} as the left operand. */
  public boolean compareValues(float reference, float stored) {
    return switch (this) {
      case NEVER -> false;
      case LESS -> reference < stored;
      case EQUAL -> reference == stored;
      case LESS_OR_EQUAL -> reference <= stored;
      case GREATER -> reference > stored;
      case NOT_EQUAL -> reference != stored;
      case GREATER_OR_EQUAL -> reference >= stored;
      case ALWAYS -> true;
    };
  }
}
