package dev.kiln.spirv.ops;

import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.memory.PointerTranslator;
import dev.kiln.spirv.reader.DecorationTable;

/** Translates numeric conversions, bitcasts, and casts between addresses and integers. */
public final class ConversionTranslator extends FloatTranslator {
  private static final int ROUND_TO_EVEN = 0;
  private static final int ROUND_TO_ZERO = 1;

  private final PointerTranslator pointers;

  public ConversionTranslator(TranslationContext context, PointerTranslator pointers) {
    super(context);
    this.pointers = pointers;
  }

  public int translateConversion() {
    Op op = cursor.opcode().op;
    requireSameMatrixShape();
    int sourceType =
        getOperandNumericType(0, selectCategory(op.hasFloatOperands(), getOperandType(0)));
    int targetType =
        getResultNumericType(
            selectCategory(op == Op.I2F || op == Op.U2F || op == Op.F2F, getResultType()));
    int count = NumericType.componentCount(targetType);
    int source = getOperand(0, NumericType.withComponentCount(sourceType, count));
    if (op == Op.F2F) {
      int flags =
          context.fastMath.resolveFlags(cursor.resultId(), NumericType.scalarType(sourceType));
      builder.setFlags(
          flags
              | context.fastMath.resolveFlags(
                  cursor.resultId(), NumericType.scalarType(targetType)));
      op = selectRoundingOp();
    }
    if (sourceType == targetType) {
      return source;
    }
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      values.set(result + i, convertComponent(op, values.get(source + i), sourceType, targetType));
    }
    return result;
  }

  private int selectCategory(boolean isFloat, int type) {
    return isFloat
        ? Math.max(NumericType.FLOAT, NumericType.category(types.numericType(type)))
        : NumericType.INTEGER;
  }

  private void requireSameMatrixShape() {
    int sourceShape = types.matrixShape(getOperandType(0));
    int targetShape = types.matrixShape(getResultType());
    if (sourceShape != targetShape) {
      require(
          sourceShape != MatrixShape.NONE && targetShape != MatrixShape.NONE,
          "either both or neither of the operand and the result must be a cooperative matrix");
      throw ShaderException.ofUnsupported(
          "a conversion between cooperative matrices of different uses or dimensions");
    }
  }

  private int convertComponent(Op op, int value, int sourceType, int targetType) {
    if (NumericType.category(targetType) == NumericType.BFLOAT) {
      if (op == Op.F2F_RTZ) {
        return truncateToBfloat(
            getIrType(value) == Type.B64
                ? builder.emitConversion(op, Type.B32, value)
                : convertIfNeeded(Op.F2F, Type.B32, value));
      }
      return convertFromIeee(
          op.hasFloatOperands() ? value : builder.emitConversion(op, Type.B32, value), targetType);
    }
    int scalar = NumericType.scalarType(targetType);
    if (NumericType.category(sourceType) != NumericType.BFLOAT) {
      return builder.emitConversion(op, scalar, value);
    }
    int widened = builder.emit(Op.BF2F, value);
    return NumericType.isFloatingPoint(targetType)
        ? convertIfNeeded(op, scalar, widened)
        : builder.emitConversion(op, scalar, widened);
  }

  /**
   * Rounds the 32-bit float {@code value} toward zero. Truncation could turn a NaN into infinity.
   */
  private int truncateToBfloat(int value) {
    preserveSpecialValues();
    return builder.emit(
        Op.SELECT,
        builder.emit(Op.FNE, value, value),
        builder.emit(Op.F2BF, value),
        builder.emit(Op.UNPACK_HIGH, value));
  }

  public int translateCast() {
    requireSameMatrixShape();
    int sourceType = getOperandType(0);
    int targetType = getResultType();

    requireType(
        isCastable(sourceType) && isCastable(targetType),
        isCastable(sourceType) ? targetType : sourceType,
        "type %s must be numeric or a PhysicalStorageBuffer pointer");
    int source = pointers.convertToData(cursor.id(0), sourceType);
    int scalar = types.findScalarIrType(targetType, 0);
    if (cursor.opcode() == SpirvOpcode.OpBitcast) {
      return pointers.convertFromData(
          targetType,
          emitBitcast(
              source, types.scalarCount(sourceType), scalar, types.scalarCount(targetType)));
    }
    int integer = cursor.opcode() == SpirvOpcode.OpConvertPtrToU ? targetType : sourceType;
    require(
        types.isAddress(integer == targetType ? sourceType : targetType)
            && types.numericType(integer)
                == NumericType.of(NumericType.INTEGER, types.findScalarIrType(integer, 0), 1),
        "the conversion must be between a PhysicalStorageBuffer pointer and a scalar integer");
    return pointers.convertFromData(
        targetType, values.append(convertIfNeeded(Op.U2U, scalar, values.get(source))));
  }

  /**
   * Reinterprets the {@code sourceCount} scalars at {@code source} as {@code count} scalars of IR
   * type {@code scalar}, low bits first.
   */
  int emitBitcast(int source, int sourceCount, int scalar, int count) {
    int sourceBitCount = sourceCount * Type.bitSize(getIrType(values.get(source)));
    int resultBitCount = count * Type.bitSize(scalar);
    require(
        sourceBitCount == resultBitCount,
        "the operand has %s bits, but the result has %s",
        sourceBitCount,
        resultBitCount);
    int scalarList = source;
    for (int size = sourceCount; size > count; size /= 2) {
      int wider = values.allocateList(size / 2);
      for (int i = 0; i < size / 2; i++) {
        values.set(
            wider + i,
            builder.emit(
                Op.PACK, values.get(scalarList + 2 * i), values.get(scalarList + 2 * i + 1)));
      }
      scalarList = wider;
    }
    for (int size = sourceCount; size < count; size *= 2) {
      int narrower = values.allocateList(size * 2);
      for (int i = 0; i < size * 2; i++) {
        values.set(
            narrower + i,
            builder.emit(
                i % 2 == 0 ? Op.UNPACK_LOW : Op.UNPACK_HIGH, values.get(scalarList + i / 2)));
      }
      scalarList = narrower;
    }
    return scalarList;
  }

  private boolean isCastable(int type) {
    return types.isAddress(type)
        || NumericType.category(types.numericType(type)) > NumericType.BOOLEAN;
  }

  private Op selectRoundingOp() {
    return switch (decorations.getValue(
        cursor.resultId(), Decoration.FP_ROUNDING_MODE, DecorationTable.ABSENT)) {
      case DecorationTable.ABSENT -> Op.F2F;
      case ROUND_TO_EVEN -> Op.F2F_RTE;
      case ROUND_TO_ZERO -> Op.F2F_RTZ;
      default -> throw ShaderException.ofUnsupported("rounding toward infinity");
    };
  }
}
