package dev.kiln.spirv.ops;

import static dev.kiln.spirv.grammar.MatrixShape.COLUMN;
import static dev.kiln.spirv.grammar.MatrixShape.ROW;

import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.MatrixLayout;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;

/**
 * Translates the products and the lengths of cooperative matrices. A product becomes one {@link
 * Op#MATRIX_MULTIPLY_ADD} for each tile and each <em>step</em>, which is one word of every chunk. A
 * tile that the target cannot multiply is computed with shuffles instead.
 */
public final class CooperativeMatrixTranslator extends FloatTranslator {
  // The operands of a product. Bit i of its mask is set if the components of matrix i are signed.
  private static final int LEFT = 0;
  private static final int RIGHT = 1;
  private static final int ADDEND = 2;
  private static final int RESULT = 3;
  private static final int MASK_OPERAND = 3;
  private static final int SATURATES = 1 << 4;

  /** The format of operands that have one element in each word, of the type of the sum. */
  private static final int UNPACKED = -1;

  private static final int HALF = NumericType.of(NumericType.FLOAT, Type.B16, 1);

  private final MatrixLayout layout;

  // The current product.
  private int mask;
  private boolean isFloat;
  private boolean isNative;
  private int sumType;
  private int leftFormat;
  private int rightFormat;
  private int stepCount;

  // The extents of its tiles, and the number of entries that a lane has of one tile.
  private int rowCount;
  private int columnCount;
  private int depth;
  private int leftEntryCount;
  private int rightEntryCount;
  private int sumEntryCount;

  public CooperativeMatrixTranslator(TranslationContext context) {
    super(context);
    layout = context.matrixLayout;
  }

  public int translateLength() {
    requireResult(NumericType.INT32);
    return values.append(
        builder.getInt32(layout.countElements(getMatrixShape(types.getType(cursor.id(0))))));
  }

  public int translateProduct() {
    int shape = getMatrixShape(getResultType());
    requireValidOperands(shape);
    measureTiles(shape);
    selectFormats();
    int left = packWords(LEFT);
    int right = packWords(RIGHT);
    int length = layout.countElements(shape);
    int sums = values.duplicateList(values.listStart(cursor.id(ADDEND)), length);
    boolean saturates = !isFloat && (mask & SATURATES) != 0;
    for (int i = sums; i < sums + length; i++) {
      values.set(i, saturates ? builder.getConstant(sumType, 0) : widen(values.get(i), ADDEND));
    }
    int rowTileCount = layout.countTiles(shape, COLUMN);
    for (int tile = 0; tile < length / sumEntryCount; tile++) {
      int leftWords = left + tile / rowTileCount * leftEntryCount * stepCount;
      int rightWords = right + tile % rowTileCount * rightEntryCount * stepCount;
      for (int step = 0; step < stepCount; step++) {
        context.checkSizeLimits();
        if (isNative) {
          multiplyTile(sums + tile * sumEntryCount, leftWords + step, rightWords + step);
        } else {
          emulateTile(sums + tile * sumEntryCount, leftWords + step, rightWords + step);
        }
      }
    }
    if (isNative && sumType == Type.B32 && getComponentType(RESULT) == HALF) {
      return narrowPairs(sums, length);
    }
    for (int i = 0; i < length; i++) {
      int sum = narrow(values.get(sums + i));
      values.set(sums + i, saturates ? addSaturating(sum, i) : sum);
    }
    return sums;
  }

  private void requireValidOperands(int shape) {
    int resultRowCount = MatrixShape.extent(shape, ROW);
    int resultColumnCount = MatrixShape.extent(shape, COLUMN);
    int termCount = MatrixShape.extent(getMatrixShape(getOperandType(LEFT)), COLUMN);
    require(
        MatrixShape.use(shape) == MatrixShape.ACCUMULATOR
            && getShape(LEFT) == MatrixShape.of(MatrixShape.LEFT, resultRowCount, termCount)
            && getShape(RIGHT) == MatrixShape.of(MatrixShape.RIGHT, termCount, resultColumnCount)
            && getShape(ADDEND) == shape,
        "the uses and dimensions of the matrices do not match a product of %s rows, %s terms and %s"
            + " columns",
        resultRowCount,
        termCount,
        resultColumnCount);
    isFloat = NumericType.isFloatingPoint(getComponentType(RESULT));
    for (int operand = LEFT; operand < RESULT; operand++) {
      requireOperand(
          NumericType.isFloatingPoint(getComponentType(operand)) == isFloat,
          operand,
          "and the result must both have integer or both have float components");
    }
    mask = cursor.hasOperand(MASK_OPERAND) ? cursor.literal(MASK_OPERAND) : 0;
    if (mask >>> 1 >= SATURATES) {
      throw ShaderException.ofUnsupported("cooperative matrix operand mask " + mask);
    }
  }

  private void measureTiles(int shape) {
    rowCount = layout.getTileExtent(shape, ROW);
    columnCount = layout.getTileExtent(shape, COLUMN);
    depth = layout.getTileExtent(getShape(LEFT), COLUMN);
    leftEntryCount = layout.countTileEntries(getShape(LEFT));
    rightEntryCount = layout.countTileEntries(getShape(RIGHT));
    sumEntryCount = layout.countTileEntries(shape);
  }

  private void selectFormats() {
    sumType = Type.B32;
    for (int operand = LEFT; operand <= RESULT; operand++) {
      sumType = Math.max(sumType, NumericType.scalarType(getComponentType(operand)));
    }

    leftFormat = findPackedFormat(LEFT);
    rightFormat = findPackedFormat(RIGHT);
    boolean canPack =
        sumType == Type.B32
            && leftFormat != UNPACKED
            && rightFormat != UNPACKED
            && (!isFloat || leftFormat == rightFormat);
    isNative =
        canPack
            && rowCount == MatrixTile.ROW_COUNT
            && depth == MatrixTile.DEPTH
            && columnCount == layout.target().tileColumnCount();
    if (!isNative && (isFloat || !canPack)) {
      leftFormat = UNPACKED;
      rightFormat = UNPACKED;
    }
    if (isFloat) {
      applyFloatFlags(getComponentType(RESULT));
    }
    int component = getComponentType(RESULT);
    boolean hasOneType =
        getComponentType(LEFT) == component
            && getComponentType(RIGHT) == component
            && getComponentType(ADDEND) == component;
    if (isFloat
        && hasOneType
        && (isNative
            ? layout.target().hasNarrowAccumulators()
            : NumericType.category(component) == NumericType.FLOAT)) {
      sumType = NumericType.scalarType(component);
    }
    stepCount = Math.ceilDiv(layout.getChunkLength(getShape(LEFT)), countWordElements());
  }

  /** Returns the {@link MatrixTile} format of the components of {@code operand}, or UNPACKED. */
  private int findPackedFormat(int operand) {
    int component = getComponentType(operand);
    if (NumericType.scalarType(component) != (isFloat ? Type.B16 : Type.B8)) {
      return UNPACKED;
    }
    return switch (NumericType.category(component)) {
      case NumericType.FLOAT -> MatrixTile.HALF;
      case NumericType.BFLOAT -> MatrixTile.BFLOAT;
      default -> isSigned(operand) ? MatrixTile.SIGNED_BYTE : MatrixTile.UNSIGNED_BYTE;
    };
  }

  private int countWordElements() {
    return leftFormat == UNPACKED ? 1 : isFloat ? 2 : Integer.BYTES;
  }

  /** Returns a list with {@link #stepCount} words for each chunk of {@code operand}. */
  private int packWords(int operand) {
    int chunkLength = layout.getChunkLength(getShape(operand));
    int chunkCount = types.length(getOperandType(operand)) / chunkLength;
    int words = values.allocateList(chunkCount * stepCount);
    int wordLength = countWordElements();
    int elements = values.allocateList(wordLength);
    int zero = builder.getConstant(NumericType.scalarType(getComponentType(operand)), 0);
    for (int word = 0; word < chunkCount * stepCount; word++) {
      for (int i = 0; i < wordLength; i++) {
        int position = word % stepCount * wordLength + i;
        values.set(
            elements + i,
            position < chunkLength
                ? readFactor(operand, word / stepCount * chunkLength + position, zero)
                : zero);
      }
      int packed = packElements(elements, wordLength);
      values.set(words + word, leftFormat == UNPACKED ? widen(packed, operand) : packed);
    }
    return words;
  }

  /** Returns {@code element} of {@code operand}, or {@code zero} where it pads the depth axis. */
  private int readFactor(int operand, int element, int zero) {
    int shape = getShape(operand);
    int axis = MatrixShape.getDepthAxis(shape);
    int value = values.get(values.listStart(cursor.id(operand)) + element);
    return layout.mayBePadding(shape, axis, element)
        ? builder.emit(Op.SELECT, layout.emitIsInside(shape, axis, element), value, zero)
        : value;
  }

  private void multiplyTile(int sums, int leftWords, int rightWords) {
    int mark = builder.markOperands();
    pushOperands(sums, sumEntryCount, 1);
    pushOperands(leftWords, leftEntryCount, stepCount);
    pushOperands(rightWords, rightEntryCount, stepCount);
    builder.pushOperand(MatrixTile.of(leftFormat, rightFormat, columnCount));
    int product =
        builder.emitWithOperands(
            Op.MATRIX_MULTIPLY_ADD, Type.ofVector(sumType, sumEntryCount), mark);
    for (int i = 0; i < sumEntryCount; i++) {
      values.set(sums + i, builder.extractComponent(product, i));
    }
  }

  private void pushOperands(int list, int count, int stride) {
    for (int i = 0; i < count; i++) {
      builder.pushOperand(values.get(list + i * stride));
    }
  }

  /** Computes what {@link #multiplyTile} does, for any format and tile size. */
  private void emulateTile(int sums, int leftWords, int rightWords) {
    int rowsPerEntry = rowCount / sumEntryCount;
    int column = layout.emitLaneField(1, columnCount);
    int rowStart =
        builder.emitWithConstant(Op.IMUL, layout.emitLaneField(columnCount, rowsPerEntry), depth);
    boolean ownsColumn = depth == 1 || columnCount == layout.laneCount();
    for (int term = 0; term < depth; term++) {
      int right =
          ownsColumn
              ? values.get(rightWords + term * stepCount)
              : readEntry(rightWords, term * columnCount, column, columnCount);
      for (int i = 0; i < sumEntryCount; i++) {
        int left =
            readEntry(leftWords, i * rowsPerEntry * depth + term, rowStart, rowsPerEntry * depth);
        values.set(sums + i, emitTerm(left, right, values.get(sums + i)));
      }
    }
  }

  /**
   * Reads entry {@code entry + laneOffset} of a tile, which is in the same aligned group of {@code
   * span} entries as {@code entry}.
   */
  private int readEntry(int words, int entry, int laneOffset, int span) {
    int laneCount = layout.laneCount();
    int lane = builder.emitWithConstant(Op.IADD, laneOffset, entry % laneCount);
    int firstWord = words + entry / laneCount * stepCount;
    if (span <= laneCount) {
      return builder.emit(
          isConstant(lane) ? Op.READ_LANE : Op.SHUFFLE, values.get(firstWord), lane);
    }
    int sourceLane = builder.emitWithConstant(Op.AND, lane, laneCount - 1);
    int result = builder.emit(Op.SHUFFLE, values.get(firstWord), sourceLane);
    for (int i = 1; i < span / laneCount; i++) {
      int candidate = builder.emit(Op.SHUFFLE, values.get(firstWord + i * stepCount), sourceLane);
      result =
          builder.emit(
              Op.SELECT, builder.emitWithConstant(Op.ULT, lane, i * laneCount), result, candidate);
    }
    return result;
  }

  private int emitTerm(int left, int right, int sum) {
    if (leftFormat == UNPACKED) {
      return isFloat
          ? builder.emit(Op.FFMA, left, right, sum)
          : builder.emit(Op.IADD, builder.emit(Op.IMUL, left, right), sum);
    }
    if (leftFormat == rightFormat) {
      return builder.emit(isSigned(LEFT) ? Op.SDOT_4X8 : Op.UDOT_4X8, left, right, sum);
    }
    return isSigned(LEFT)
        ? builder.emit(Op.SUDOT_4X8, left, right, sum)
        : builder.emit(Op.SUDOT_4X8, right, left, sum);
  }

  /** Converts {@code value}, a component of {@code operand}, to the type of the sum. */
  private int widen(int value, int operand) {
    if (getIrType(value) == sumType) {
      return value;
    }
    return isFloat
        ? convertToIeee(value, getComponentType(operand), sumType)
        : extend(value, operand, sumType);
  }

  private int narrow(int sum) {
    int component = getComponentType(RESULT);
    if (NumericType.scalarType(component) == sumType) {
      return sum;
    }
    return isFloat
        ? convertFromIeee(sum, component)
        : extend(sum, RESULT, NumericType.scalarType(component));
  }

  /** A single half that is converted from a float would occupy a dword of each lane. */
  private int narrowPairs(int sums, int length) {
    for (int i = sums; i < sums + length; i += 2) {
      int pair = builder.emit(Op.PACK_HALF, values.get(i), values.get(i + 1));
      values.set(i, builder.emit(Op.UNPACK_LOW, pair));
      values.set(i + 1, builder.emit(Op.UNPACK_HIGH, pair));
    }
    return sums;
  }

  /** Adds {@code element} of the addend. Only this addition saturates. */
  private int addSaturating(int product, int element) {
    int addend = values.get(values.listStart(cursor.id(ADDEND)) + element);
    return builder.emit(
        isSigned(RESULT) ? Op.IADD_SAT : Op.UADD_SAT,
        product,
        extend(addend, ADDEND, getIrType(product)));
  }

  private int extend(int value, int operand, int type) {
    return convertIfNeeded(isSigned(operand) ? Op.I2I : Op.U2U, type, value);
  }

  private boolean isSigned(int operand) {
    return (mask >> operand & 1) != 0;
  }

  private int getShape(int operand) {
    return types.matrixShape(getOperandType(operand));
  }

  private int getComponentType(int operand) {
    return NumericType.withComponentCount(
        types.numericType(operand == RESULT ? getResultType() : getOperandType(operand)), 1);
  }
}
