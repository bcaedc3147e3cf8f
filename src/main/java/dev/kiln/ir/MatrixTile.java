package dev.kiln.ir;

/**
 * The operands and the immediate of {@link Op#MATRIX_MULTIPLY_ADD}.
 *
 * <p>Each of its three matrices is stored in row-major order across the lanes of consecutive
 * operands: entry {@code i} is in lane {@code i % laneCount} of operand {@code i / laneCount}. C
 * and the result have {@link #ROW_COUNT} rows of {@link #columnCount} elements. A has {@link
 * #ROW_COUNT} rows of {@link #DEPTH} dwords, and B has {@link #DEPTH} rows of {@link #columnCount}
 * dwords. The product of two dwords is the dot product of the elements that are packed in them. A
 * 16-bit C has the float format of A and B.
 */
public final class MatrixTile {
  public static final int ROW_COUNT = 8;
  public static final int DEPTH = 8;

  // The formats of the elements of A and of B.
  public static final int HALF = 0;
  public static final int BFLOAT = 1;
  public static final int SIGNED_BYTE = 2;
  public static final int UNSIGNED_BYTE = 3;
  public static final int MAX_SOURCE = UNSIGNED_BYTE;

  private static final int RIGHT_SHIFT = 2;
  private static final int COLUMN_SHIFT = 4;
  private static final int COLUMN_MASK = 0x3f;

  private MatrixTile() {}

  /** Returns the immediate for an A of {@code leftFormat} and a B of {@code rightFormat}. */
  public static int of(int leftFormat, int rightFormat, int columnCount) {
    return leftFormat | rightFormat << RIGHT_SHIFT | columnCount << COLUMN_SHIFT;
  }

  public static int leftFormat(int immediate) {
    return immediate & MAX_SOURCE;
  }

  public static int rightFormat(int immediate) {
    return immediate >> RIGHT_SHIFT & MAX_SOURCE;
  }

  public static int columnCount(int immediate) {
    return immediate >> COLUMN_SHIFT & COLUMN_MASK;
  }

  public static boolean isFloat(int format) {
    return format <= BFLOAT;
  }

  /** Returns the number of operands of C, which is also that of B. */
  public static int countSumOperands(Ir ir, int inst) {
    return Type.componentCount(ir.type(inst));
  }

  /** Returns the number of operands of A. */
  public static int countLeftOperands(Ir ir, int inst) {
    return ir.operandCount(inst) - 2 * countSumOperands(ir, inst);
  }

  /** Returns the subgroup size that the operands of {@code inst} are distributed over. */
  public static int computeLaneCount(Ir ir, int inst) {
    return ROW_COUNT * columnCount(ir.immediate(inst, 0)) / countSumOperands(ir, inst);
  }

  static boolean hasValidTypes(Ir ir, int inst) {
    int sumType = Type.scalarType(ir.type(inst));
    for (int i = 0; i < ir.operandCount(inst); i++) {
      if (ir.type(ir.operand(inst, i)) != (i < countSumOperands(ir, inst) ? sumType : Type.B32)) {
        return false;
      }
    }
    int left = leftFormat(ir.immediate(inst, 0));
    int right = rightFormat(ir.immediate(inst, 0));
    return countLeftOperands(ir, inst) * computeLaneCount(ir, inst) == ROW_COUNT * DEPTH
        && (isFloat(left) ? left == right : !isFloat(right))
        && (sumType == Type.B32 || (sumType == Type.B16 && isFloat(left)));
  }
}
