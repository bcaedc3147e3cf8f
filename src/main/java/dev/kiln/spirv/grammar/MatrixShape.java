package dev.kiln.spirv.grammar;

/** Packs the use and the dimensions of a cooperative matrix type into one int. */
public final class MatrixShape {
  /** The shape of any type that is not a cooperative matrix. */
  public static final int NONE = 0;

  /** The shape of a matrix whose scope is not a subgroup, which can be declared but not used. */
  public static final int UNSUPPORTED_SCOPE = -1;

  // The values of the Use operand.
  public static final int LEFT = 0;
  public static final int RIGHT = 1;
  public static final int ACCUMULATOR = 2;

  // The axes. Each is also the MemoryLayout in which the stride applies to that axis.
  public static final int ROW = 0;
  public static final int COLUMN = 1;

  /** The maximum number of rows or columns. */
  public static final int MAX_EXTENT = 0xfff;

  private static final int EXTENT_BITS = 12;

  private MatrixShape() {}

  public static int of(int use, int rowCount, int columnCount) {
    return rowCount | columnCount << EXTENT_BITS | use << (2 * EXTENT_BITS);
  }

  public static int use(int shape) {
    return shape >> (2 * EXTENT_BITS);
  }

  /** Returns the number of rows or of columns. */
  public static int extent(int shape, int axis) {
    return shape >> (axis * EXTENT_BITS) & MAX_EXTENT;
  }

  public static int getOtherAxis(int axis) {
    return COLUMN - axis;
  }

  /** Returns the axis that a product sums over, of a {@link #LEFT} or {@link #RIGHT} matrix. */
  public static int getDepthAxis(int shape) {
    return use(shape) == LEFT ? COLUMN : ROW;
  }
}
