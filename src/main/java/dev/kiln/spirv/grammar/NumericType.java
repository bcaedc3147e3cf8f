package dev.kiln.spirv.grammar;

import dev.kiln.ir.Type;

/**
 * Packs a scalar or vector type, without its signedness, into one int, so that a type check is one
 * comparison.
 */
public final class NumericType {
  /** The numeric type of any type that is neither a scalar nor a vector. */
  public static final int NONE = 0;

  // The categories of component.
  public static final int BOOLEAN = 1;
  public static final int INTEGER = 2;
  public static final int FLOAT = 3;

  /** Floats in the bfloat16 format, which have conversions and products but no other arithmetic. */
  public static final int BFLOAT = 4;

  /** The encoding operand of OpTypeFloat that selects {@link #BFLOAT}. */
  public static final int BFLOAT_ENCODING = 0;

  private static final int COUNT_MASK = 0xffff;
  private static final int SCALAR_SHIFT = 16;
  private static final int SCALAR_MASK = 0xf;
  private static final int CATEGORY_SHIFT = 20;

  public static final int BOOL = of(BOOLEAN, Type.BOOL, 1);
  public static final int INT32 = of(INTEGER, Type.B32, 1);
  public static final int FLOAT32 = of(FLOAT, Type.B32, 1);

  private NumericType() {}

  public static int of(int category, int scalar, int count) {
    return category << CATEGORY_SHIFT | scalar << SCALAR_SHIFT | count;
  }

  public static int category(int numericType) {
    return numericType >> CATEGORY_SHIFT;
  }

  /** Returns the IR type of one component of {@code numericType}. */
  public static int scalarType(int numericType) {
    return numericType >> SCALAR_SHIFT & SCALAR_MASK;
  }

  public static int componentCount(int numericType) {
    return numericType & COUNT_MASK;
  }

  /** Returns the number of dwords that one component of {@code numericType} occupies. */
  public static int getDwordCount(int numericType) {
    return scalarType(numericType) == Type.B64 ? 2 : 1;
  }

  public static int withComponentCount(int numericType, int count) {
    return (numericType & ~COUNT_MASK) | count;
  }

  /** Returns whether the components of {@code numericType} are floats in any format. */
  public static boolean isFloatingPoint(int numericType) {
    return category(numericType) >= FLOAT;
  }

  public static String getCategoryName(int category) {
    return switch (category) {
      case BOOLEAN -> "boolean";
      case INTEGER -> "integer";
      case BFLOAT -> "bfloat";
      default -> "float";
    };
  }

  public static String formatType(int numericType) {
    if (numericType == NONE) {
      return "neither a scalar nor a vector";
    }
    String size =
        category(numericType) == BOOLEAN ? "" : Type.bitSize(scalarType(numericType)) + "-bit ";
    String name = size + getCategoryName(category(numericType));
    return componentCount(numericType) == 1
        ? "one " + name
        : componentCount(numericType) + " " + name + "s";
  }
}
