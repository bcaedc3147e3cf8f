package dev.kiln.spirv.ops;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.NumericType;

/** Translates the geometric and matrix functions of GLSL.std.450. */
final class LinearAlgebraTranslator extends FloatTranslator {
  private final MatrixMultiplyTranslator matrixProducts;
  // The scalar list and the order of the current square matrix.
  private int matrix;
  private int order;

  LinearAlgebraTranslator(TranslationContext context, MatrixMultiplyTranslator matrixProducts) {
    super(context);
    this.matrixProducts = matrixProducts;
  }

  int translateGeometricFunction(GlslStd450 function) {
    int numericType = getOperandNumericType(0, NumericType.FLOAT);
    int count = NumericType.componentCount(numericType);
    boolean isLength = function == GlslStd450.Length || function == GlslStd450.Distance;
    requireResult(isLength ? NumericType.withComponentCount(numericType, 1) : numericType);
    applyFloatFlags(numericType);
    int a = values.listStart(cursor.id(0));
    int b = function.operandCount > 1 ? getOperand(1, numericType) : a;
    return switch (function) {
      case Length -> emitLength(a, count);
      case Distance ->
          emitLength(emitScaledSum(a, b, createConstantLike(values.get(a), -1), count), count);
      case Normalize -> emitNormalize(a, count);
      case Cross -> emitCross(a, b, count);
      case FaceForward -> emitFaceForward(a, emitDot(getOperand(2, numericType), b, count), count);
      case Reflect -> emitScaledSum(a, b, emitScale(emitDot(a, b, count), -2), count);
      default ->
          emitRefract(
              a,
              b,
              getScalarOperand(
                  2,
                  NumericType.withComponentCount(getOperandNumericType(2, NumericType.FLOAT), 1)),
              count);
    };
  }

  int translateMatrixFunction(GlslStd450 function) {
    int type = getOperandType(0);
    types.requireKind(type, TypeTable.MATRIX, "a matrix");
    int column = types.numericType(types.element(type));
    matrix = values.listStart(cursor.id(0));
    order = types.length(type);
    require(NumericType.componentCount(column) == order, "the matrix is not square");
    applyFloatFlags(column);
    int fullMask = (1 << order) - 1;
    if (function == GlslStd450.Determinant) {
      requireResult(NumericType.withComponentCount(column, 1));
      return values.append(emitMinor(fullMask, fullMask));
    }
    types.requireMatch(type, getResultType());
    int reciprocal = builder.emit(Op.FRCP, emitMinor(fullMask, fullMask));
    int result = values.allocateList(order * order);
    for (int i = 0; i < order * order; i++) {
      int row = i % order;
      int columnIndex = i / order;
      int cofactor = emitMinor(fullMask & ~(1 << row), fullMask & ~(1 << columnIndex));
      values.set(result + i, emitMultiply(negateIfOdd(cofactor, row + columnIndex), reciprocal));
    }
    return result;
  }

  /**
   * Emits the determinant of the submatrix that {@code columnMask} and {@code rowMask} select, by
   * cofactor expansion along the first column. Value numbering shares the smaller minors. The
   * recursion depth is at most 4.
   */
  private int emitMinor(int columnMask, int rowMask) {
    int column = matrix + Integer.numberOfTrailingZeros(columnMask) * order;
    int otherColumns = columnMask & (columnMask - 1);
    if (otherColumns == 0) {
      return values.get(column + Integer.numberOfTrailingZeros(rowMask));
    }
    int sum = Ir.NONE;
    for (int remainingRows = rowMask, term = 0;
        remainingRows != 0;
        remainingRows &= remainingRows - 1, term++) {
      int row = Integer.numberOfTrailingZeros(remainingRows);
      int entry = negateIfOdd(values.get(column + row), term);
      int subMinor = emitMinor(otherColumns, rowMask & ~(1 << row));
      sum = term == 0 ? emitMultiply(entry, subMinor) : emitMultiplyAdd(entry, subMinor, sum);
    }
    return sum;
  }

  private int negateIfOdd(int value, int parity) {
    return parity % 2 == 0 ? value : builder.emit(Op.FNEG, value);
  }

  private int emitDot(int a, int b, int count) {
    return matrixProducts.emitDot(a, 1, b, count);
  }

  private int emitLength(int vector, int count) {
    return values.append(
        count == 1
            ? builder.emit(Op.FABS, values.get(vector))
            : builder.emit(Op.FSQRT, emitDot(vector, vector, count)));
  }

  private int emitNormalize(int vector, int count) {
    if (count == 1) {
      return values.append(builder.emit(Op.FSIGN, values.get(vector)));
    }
    return emitScaledVector(vector, builder.emit(Op.FRSQ, emitDot(vector, vector, count)), count);
  }

  private int emitScaledVector(int vector, int factor, int count) {
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      values.set(result + i, emitMultiply(values.get(vector + i), factor));
    }
    return result;
  }

  /** Emits {@code a + b * factor} for vectors of {@code count} components. */
  private int emitScaledSum(int a, int b, int factor, int count) {
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      values.set(result + i, emitMultiplyAdd(values.get(b + i), factor, values.get(a + i)));
    }
    return result;
  }

  private int emitCross(int a, int b, int count) {
    require(count == 3, "a cross product needs three components");
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int next = (i + 1) % count;
      int last = (i + 2) % count;
      int subtracted =
          builder.emit(Op.FNEG, emitMultiply(values.get(a + last), values.get(b + next)));
      values.set(
          result + i, emitMultiplyAdd(values.get(a + next), values.get(b + last), subtracted));
    }
    return result;
  }

  private int emitFaceForward(int normal, int dotProduct, int count) {
    int isNegative = builder.emit(Op.FLT, dotProduct, createConstantLike(dotProduct, 0));
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int component = values.get(normal + i);
      values.set(
          result + i,
          builder.emit(Op.SELECT, isNegative, component, builder.emit(Op.FNEG, component)));
    }
    return result;
  }

  private int emitRefract(int incident, int normal, int ratio, int count) {
    int cosine = emitDot(normal, incident, count);
    int eta = convertIfNeeded(Op.F2F, getIrType(cosine), ratio);
    int k =
        emitMultiplyAdd(
            emitMultiply(eta, eta),
            emitMultiplyAdd(cosine, cosine, createConstantLike(eta, -1)),
            createConstantLike(eta, 1));
    int normalScale =
        builder.emit(Op.FNEG, emitMultiplyAdd(eta, cosine, builder.emit(Op.FSQRT, k)));
    int result = emitScaledSum(emitScaledVector(incident, eta, count), normal, normalScale, count);
    int isReflected = builder.emit(Op.FLT, k, createConstantLike(k, 0));
    for (int i = 0; i < count; i++) {
      values.set(
          result + i,
          builder.emit(Op.SELECT, isReflected, createConstantLike(k, 0), values.get(result + i)));
    }
    return result;
  }
}
