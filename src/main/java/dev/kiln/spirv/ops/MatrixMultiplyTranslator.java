package dev.kiln.spirv.ops;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Translates products of scalars, vectors and matrices. A matrix's scalar list is in column-major
 * order.
 *
 * <p>(A B) v costs far more than A (B v), so a matrix product that is used only to transform a
 * vector is <em>deferred</em>: its list contains its factors, and the vector is multiplied by each
 * in turn.
 *
 * <p>In a shader with invariant outputs, that order must not depend on the other uses of A B. A
 * product that has other uses is computed, but a vector is still multiplied by its factors.
 */
public final class MatrixMultiplyTranslator extends FloatTranslator {
  /** The maximum number of chained uses of a product that are searched for a vector. */
  private static final int MAX_CHAIN_LENGTH = 6;

  // A factor list is the factor count, followed by these fields for each factor.
  private static final int SCALAR_LIST = 1;
  private static final int TYPE = 2;
  private static final int FACTOR_FIELD_COUNT = 2;

  /** Repeated squaring doubles a factor list, so a longer one is multiplied out. */
  private static final int MAX_FACTOR_COUNT = 8;

  private static final int NO_FACTORS = -1;

  private final MultiplyAddFusion fusion;
  private final InstructionCursor user;
  private final BitColumn deferred;
  // Indexed by id, for a computed product in a shader with invariant outputs: the position in
  // ValueTable of a pair of indices, of its scalar list and of its factor list. Otherwise
  // NO_FACTORS.
  private final IntColumn computedProducts;

  public MatrixMultiplyTranslator(
      ColumnArena arena, TranslationContext context, MultiplyAddFusion fusion) {
    super(context);
    this.fusion = fusion;
    computedProducts = arena.newIntColumn();
    user = module.createCursor();
    deferred = arena.newBitColumn();
  }

  public void reset() {
    deferred.reset(module.idBound());
    computedProducts.reset(module.idBound(), NO_FACTORS);
  }

  public int translate() {
    int left = getOperandType(0);
    int right = getOperandType(1);
    int type = getResultType();
    if (cursor.opcode() == SpirvOpcode.OpDot
        && NumericType.category(types.numericType(left)) == NumericType.BFLOAT) {
      return translateBfloatDot(types.numericType(left));
    }
    if (cursor.opcode() == SpirvOpcode.OpMatrixTimesScalar
        && types.matrixShape(type) != MatrixShape.NONE) {
      return scaleCooperativeMatrix(type);
    }
    int scalar = getFloatType(type);
    require(
        getFloatType(left) == scalar && getFloatType(right) == scalar,
        "the operands and the result must have the same float bit width");
    applyFloatFlags(NumericType.of(NumericType.FLOAT, scalar, 1));
    return switch (cursor.opcode()) {
      case OpVectorTimesScalar, OpMatrixTimesScalar -> {
        types.requireMatch(left, type);
        int product = multiplyOperands(types.scalarCount(left), 1, 1);
        yield types.kind(type) == TypeTable.MATRIX
            ? product
            : fusion.recordProduct(product, types.numericType(type));
      }
      case OpOuterProduct -> multiplyOperands(types.scalarCount(left), 1, types.scalarCount(right));
      case OpDot -> multiplyOperands(1, types.scalarCount(left), 1);
      case OpVectorTimesMatrix -> {
        requireDimensions(1, getRowCount(right), getColumnCount(right));
        yield transformVector(values.listStart(cursor.id(0)), getFactorList(1), false);
      }
      case OpMatrixTimesVector -> {
        requireDimensions(getRowCount(left), getColumnCount(left), 1);
        yield transformVector(values.listStart(cursor.id(1)), getFactorList(0), true);
      }
      default -> multiplyMatrices(left, right, scalar);
    };
  }

  /** Sums in 32 bits and rounds once. */
  private int translateBfloatDot(int numericType) {
    requireResult(NumericType.withComponentCount(numericType, 1));
    applyFloatFlags(NumericType.FLOAT32);
    int count = NumericType.componentCount(numericType);
    int widened = values.allocateList(2 * count);
    for (int i = 0; i < 2 * count; i++) {
      values.set(
          widened + i,
          builder.emit(Op.BF2F, values.get(getOperand(i / count, numericType) + i % count)));
    }
    return values.append(builder.emit(Op.F2BF, emitDot(widened, 1, widened + count, count)));
  }

  private int scaleCooperativeMatrix(int type) {
    int numericType = types.numericType(type);
    int result =
        values.duplicateList(values.requireValueOfType(cursor.id(0), type), types.length(type));
    int factor = getScalarOperand(1, NumericType.withComponentCount(numericType, 1));
    if (!NumericType.isFloatingPoint(numericType)) {
      for (int i = result; i < result + types.length(type); i++) {
        values.set(i, builder.emit(Op.IMUL, values.get(i), factor));
      }
      return result;
    }
    applyFloatFlags(numericType);
    int scalar =
        NumericType.category(numericType) == NumericType.BFLOAT
            ? Type.B32
            : NumericType.scalarType(numericType);
    factor = convertToIeee(factor, numericType, scalar);
    for (int i = result; i < result + types.length(type); i++) {
      values.set(
          i,
          convertFromIeee(
              emitMultiply(convertToIeee(values.get(i), numericType, scalar), factor),
              numericType));
    }
    return result;
  }

  /**
   * Emits the dot product of {@code count} scalars at {@code left}, {@code stride} apart, and
   * {@code count} consecutive scalars at {@code right}.
   */
  int emitDot(int left, int stride, int right, int count) {
    int first = isExact() ? 0 : selectFirstTerm(left, stride, right, count);
    int sum = emitMultiply(values.get(left + first * stride), values.get(right + first));
    for (int i = 0; i < count; i++) {
      if (i != first) {
        sum = emitMultiplyAdd(values.get(left + i * stride), values.get(right + i), sum);
      }
    }
    return sum;
  }

  /**
   * Returns the index of the term that starts the sum. A constant factor is often 1, and starting
   * with that term saves its multiplication. With invariant outputs the last term is always first,
   * because other code can affect whether a factor is constant.
   */
  private int selectFirstTerm(int left, int stride, int right, int count) {
    int last = count - 1;
    return builder.defersInexactRules()
            || isConstant(values.get(right + last))
            || isConstant(values.get(left + last * stride))
        ? last
        : 0;
  }

  private int multiplyMatrices(int left, int right, int scalar) {
    require(
        getColumnCount(left) == getRowCount(right)
            && getRowCount(getResultType()) == getRowCount(left),
        "the matrix dimensions do not match: the left operand has %s columns and the right operand"
            + " %s rows, and the result must have as many rows as the left operand",
        getColumnCount(left),
        getRowCount(right));
    boolean isDeferred = isOnlyUsedToTransformVector(scalar);
    if (!isDeferred
        && !(builder.defersInexactRules() && canReassociate(cursor.resultId(), scalar))) {
      return multiplyOperands(getRowCount(left), getColumnCount(left), getColumnCount(right));
    }
    requireDimensions(getRowCount(left), getColumnCount(left), getColumnCount(right));
    int list = concatenateFactors();
    // An earlier call of the same function may have deferred this id.
    deferred.clear(cursor.resultId());
    if (builder.defersInexactRules() && values.get(list) > MAX_FACTOR_COUNT) {
      return multiplyFactors(list);
    }
    if (isDeferred) {
      deferred.set(cursor.resultId());
      return list;
    }
    int product = multiplyOperands(getRowCount(left), getColumnCount(left), getColumnCount(right));
    computedProducts.set(cursor.resultId(), values.append(product));
    values.append(list);
    return product;
  }

  /** Multiplies the matrices of the factor list {@code list} from left to right. */
  private int multiplyFactors(int list) {
    int result = values.get(list + SCALAR_LIST);
    int rowCount = getRowCount(values.get(list + TYPE));
    for (int i = 1; i < values.get(list); i++) {
      int factor = list + i * FACTOR_FIELD_COUNT;
      int type = values.get(factor + TYPE);
      result =
          emitProduct(
              result,
              values.get(factor + SCALAR_LIST),
              rowCount,
              getRowCount(type),
              getColumnCount(type));
    }
    return result;
  }

  /** Returns the factor list of the product of both operands. */
  private int concatenateFactors() {
    int first = getFactorList(0);
    int second = getFactorList(1);
    int firstSize = values.get(first) * FACTOR_FIELD_COUNT;
    int secondSize = values.get(second) * FACTOR_FIELD_COUNT;
    int list = values.allocateList(1 + firstSize + secondSize);
    values.set(list, values.get(first) + values.get(second));
    values.copy(first + 1, list + 1, firstSize);
    values.copy(second + 1, list + 1 + firstSize, secondSize);
    return list;
  }

  /**
   * Returns whether the current result has a chain of single uses in this block, through
   * reassociable products, that ends in a product with a vector. If that is true for a product, it
   * is true for the product that uses it.
   */
  private boolean isOnlyUsedToTransformVector(int scalar) {
    int product = cursor.resultId();
    for (int step = 0; step < MAX_CHAIN_LENGTH && canReassociate(product, scalar); step++) {
      int use = module.lastUses.get(product);
      if (module.multiplyUsedIds.get(product)
          || use <= module.definitions.get(product)
          || use >= context.terminatorOffset) {
        return false;
      }
      user.moveTo(use);
      if (user.opcode() == SpirvOpcode.OpMatrixTimesVector
          || user.opcode() == SpirvOpcode.OpVectorTimesMatrix) {
        return user.id(user.opcode() == SpirvOpcode.OpMatrixTimesVector ? 0 : 1) == product
            && canReassociate(user.resultId(), scalar);
      }
      if (user.opcode() != SpirvOpcode.OpMatrixTimesMatrix) {
        return false;
      }
      product = user.resultId();
    }
    return false;
  }

  private boolean canReassociate(int product, int scalar) {
    return context.fastMath.resolveFlags(product, scalar) == 0;
  }

  /**
   * Returns the factor list of the matrix {@code operand}. It contains only the operand, unless
   * that is a reassociable product.
   */
  private int getFactorList(int operand) {
    int id = cursor.id(operand);
    if (deferred.get(id)) {
      return values.listStart(id);
    }
    // An id that has left its region has a new scalar list, and its factors are not visible.
    int computed = computedProducts.get(id);
    if (computed != NO_FACTORS
        && values.get(computed) == values.listStart(id)
        && builder.flags() == 0) {
      return values.get(computed + 1);
    }
    int list = values.append(1);
    values.append(values.listStart(id));
    values.append(values.getType(id));
    return list;
  }

  private int transformVector(int vector, int factors, boolean isRightOperand) {
    int result = vector;
    for (int i = 0, count = values.get(factors); i < count; i++) {
      int factor = factors + (isRightOperand ? count - 1 - i : i) * FACTOR_FIELD_COUNT;
      int matrix = values.get(factor + SCALAR_LIST);
      int type = values.get(factor + TYPE);
      result =
          isRightOperand
              ? emitProduct(matrix, result, getRowCount(type), getColumnCount(type), 1)
              : emitProduct(result, matrix, 1, getRowCount(type), getColumnCount(type));
    }
    return result;
  }

  private int multiplyOperands(int rowCount, int termCount, int columnCount) {
    requireDimensions(rowCount, termCount, columnCount);
    return emitProduct(
        values.listStart(cursor.id(0)),
        values.listStart(cursor.id(1)),
        rowCount,
        termCount,
        columnCount);
  }

  private int emitProduct(int left, int right, int rowCount, int termCount, int columnCount) {
    int result = values.allocateList(rowCount * columnCount);
    for (int column = 0; column < columnCount; column++) {
      for (int row = 0; row < rowCount; row++) {
        values.set(
            result + column * rowCount + row,
            emitDot(left + row, rowCount, right + column * termCount, termCount));
      }
    }
    return result;
  }

  private void requireDimensions(int rowCount, int termCount, int columnCount) {
    require(
        types.scalarCount(getOperandType(0)) == rowCount * termCount
            && types.scalarCount(getOperandType(1)) == termCount * columnCount
            && types.scalarCount(getResultType()) == rowCount * columnCount,
        "the operand and result types do not match a product of %s rows, %s terms and %s columns",
        rowCount,
        termCount,
        columnCount);
  }

  private int getColumnCount(int matrix) {
    types.requireKind(matrix, TypeTable.MATRIX, "a matrix");
    return types.length(matrix);
  }

  private int getRowCount(int matrix) {
    return types.scalarCount(matrix) / getColumnCount(matrix);
  }

  private int getFloatType(int type) {
    int numericType =
        types.numericType(types.kind(type) == TypeTable.MATRIX ? types.element(type) : type);
    requireType(
        NumericType.category(numericType) == NumericType.FLOAT,
        type,
        "type %s must have float components");
    return NumericType.scalarType(numericType);
  }
}
