package dev.kiln.spirv.ops;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.NumericType;

/** Translates the pack and unpack functions of GLSL.std.450. */
final class PackUnpackTranslator extends FloatTranslator {
  private static final int DOUBLE = NumericType.of(NumericType.FLOAT, Type.B64, 1);
  private static final int TWO_DWORDS = NumericType.withComponentCount(NumericType.INT32, 2);
  private static final int TWO_FLOATS = NumericType.withComponentCount(NumericType.FLOAT32, 2);

  private final ConversionTranslator conversions;

  PackUnpackTranslator(TranslationContext context, ConversionTranslator conversions) {
    super(context);
    this.conversions = conversions;
  }

  int translate(GlslStd450 function) {
    applyFloatFlags(NumericType.FLOAT32);
    return switch (function) {
      case PackSnorm4x8 -> packNormalized(4, true);
      case PackUnorm4x8 -> packNormalized(4, false);
      case PackSnorm2x16 -> packNormalized(2, true);
      case PackUnorm2x16 -> packNormalized(2, false);
      case UnpackSnorm4x8 -> unpackNormalized(4, true, Op.EXTRACT_I8);
      case UnpackUnorm4x8 -> unpackNormalized(4, false, Op.EXTRACT_U8);
      case UnpackSnorm2x16 -> unpackNormalized(2, true, Op.EXTRACT_I16);
      case UnpackUnorm2x16 -> unpackNormalized(2, false, Op.EXTRACT_U16);
      case PackHalf2x16 -> {
        int pair = getSourceOperand(TWO_FLOATS, NumericType.INT32);
        yield values.append(builder.emit(Op.PACK_HALF, values.get(pair), values.get(pair + 1)));
      }
      case UnpackHalf2x16 -> {
        int dword = values.get(getSourceOperand(NumericType.INT32, TWO_FLOATS));
        int result = values.append(builder.emit(Op.UNPACK_HALF_LOW, dword));
        values.append(builder.emit(Op.UNPACK_HALF_HIGH, dword));
        yield result;
      }
      case PackDouble2x32 ->
          conversions.emitBitcast(getSourceOperand(TWO_DWORDS, DOUBLE), 2, Type.B64, 1);
      default -> conversions.emitBitcast(getSourceOperand(DOUBLE, TWO_DWORDS), 1, Type.B32, 2);
    };
  }

  private int getSourceOperand(int operandType, int resultType) {
    requireResult(resultType);
    return getOperand(0, operandType);
  }

  private int packNormalized(int count, boolean signed) {
    int vector =
        getSourceOperand(
            NumericType.withComponentCount(NumericType.FLOAT32, count), NumericType.INT32);
    int bitCount = Integer.SIZE / count;
    int dword = Ir.NONE;
    for (int i = 0; i < count; i++) {
      int x = values.get(vector + i);
      int clamped =
          signed
              ? builder.emit(
                  Op.FMIN,
                  builder.emit(Op.FMAX, x, createConstantLike(x, -1)),
                  createConstantLike(x, 1))
              : builder.emit(Op.FSAT, x);
      int rounded = builder.emit(Op.FROUND_EVEN, emitScale(clamped, getMaxValue(bitCount, signed)));
      int field = builder.emitConversion(signed ? Op.F2I : Op.F2U, Type.B32, rounded);
      if (signed && i < count - 1) {
        field = builder.emitWithConstant(Op.AND, field, getMaxValue(bitCount, false));
      }
      dword =
          i == 0
              ? field
              : builder.emit(Op.OR, dword, builder.emitWithConstant(Op.SHL, field, i * bitCount));
    }
    return values.append(dword);
  }

  private int unpackNormalized(int count, boolean signed, Op extract) {
    int dword =
        values.get(
            getSourceOperand(
                NumericType.INT32, NumericType.withComponentCount(NumericType.FLOAT32, count)));
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int field =
          builder.emitConversion(
              signed ? Op.I2F : Op.U2F, Type.B32, builder.emitWithConstant(extract, dword, i));
      int maxValue = getMaxValue(Integer.SIZE / count, signed);
      // A constant's quotient is correctly rounded, which its product with the reciprocal is not.
      int x =
          isConstant(field)
              ? builder.emit(Op.FDIV, field, createConstantLike(field, maxValue))
              : emitScale(field, 1.0 / maxValue);
      values.set(result + i, signed ? builder.emit(Op.FMAX, x, createConstantLike(x, -1)) : x);
    }
    return result;
  }

  private static int getMaxValue(int bitCount, boolean signed) {
    return (1 << (signed ? bitCount - 1 : bitCount)) - 1;
  }
}
