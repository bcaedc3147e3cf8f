package dev.kiln.spirv.core;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.grammar.NumericType;

/**
 * The base class of the translators of float instructions. It sets their flags and emits common
 * expressions.
 */
public abstract class FloatTranslator extends InstructionTranslator {
  public FloatTranslator(TranslationContext context) {
    super(context);
  }

  /**
   * Sets the builder's flags from the float modes and decorations of the current instruction, which
   * operates on {@code numericType}.
   */
  public final void applyFloatFlags(int numericType) {
    builder.setFlags(
        context.fastMath.resolveFlags(cursor.resultId(), NumericType.scalarType(numericType)));
  }

  public final void preserveSpecialValues() {
    builder.setFlags(builder.flags() | InstructionFlags.KEEP_SPECIALS);
  }

  public final boolean preservesSpecialValues() {
    return (builder.flags() & InstructionFlags.KEEP_SPECIALS) != 0;
  }

  public final boolean isExact() {
    return (builder.flags() & InstructionFlags.EXACT) != 0;
  }

  /** Returns {@code constant} as a float constant with the IR type of {@code value}. */
  public final int createConstantLike(int value, double constant) {
    return builder.getFloat(getIrType(value), constant);
  }

  public final int emitSubtract(int a, int b) {
    return builder.emit(Op.FADD, a, builder.emit(Op.FNEG, b));
  }

  public final int emitMultiply(int a, int b) {
    return builder.emit(Op.FMUL, a, b);
  }

  public final int emitScale(int value, double factor) {
    return emitMultiply(value, createConstantLike(value, factor));
  }

  /**
   * Emits {@code a * b + c}. If an operand is a constant, the multiplication and the addition stay
   * separate so that the algebraic rules can simplify each, unless the shader has invariant
   * outputs.
   */
  public final int emitMultiplyAdd(int a, int b, int c) {
    boolean isUnfused =
        isExact()
            || (!builder.defersInexactRules() && (isConstant(a) || isConstant(b) || isConstant(c)));
    return isUnfused
        ? builder.emit(Op.FADD, emitMultiply(a, b), c)
        : builder.emit(Op.FFMA, a, b, c);
  }

  /** Converts {@code value}, a component of {@code numericType}, to the IEEE float {@code type}. */
  public final int convertToIeee(int value, int numericType, int type) {
    boolean isBfloat = NumericType.category(numericType) == NumericType.BFLOAT;
    return convertIfNeeded(Op.F2F, type, isBfloat ? builder.emit(Op.BF2F, value) : value);
  }

  /** Converts the IEEE float {@code value} to a component of {@code numericType}. */
  public final int convertFromIeee(int value, int numericType) {
    if (NumericType.category(numericType) != NumericType.BFLOAT) {
      return convertIfNeeded(Op.F2F, NumericType.scalarType(numericType), value);
    }
    if (getIrType(value) != Type.B64) {
      return builder.emit(Op.F2BF, convertIfNeeded(Op.F2F, Type.B32, value));
    }
    // Rounding to odd makes the second rounding equal to a single one.
    int truncated = builder.emitConversion(Op.F2F_RTZ, Type.B32, value);
    int isInexact =
        builder.emit(Op.FNE, builder.emitConversion(Op.F2F, Type.B64, truncated), value);
    return builder.emit(
        Op.F2BF,
        builder.emit(Op.OR, truncated, builder.emitConversion(Op.B2I, Type.B32, isInexact)));
  }

  /**
   * Emits {@code magnitude}, whose sign bit must be clear, with the sign bit of {@code signSource}.
   */
  public final int emitCopySign(int magnitude, int signSource) {
    int type = getIrType(signSource);
    int signBit = builder.getConstant(type, 1L << (Type.bitSize(type) - 1));
    return builder.emit(Op.OR, magnitude, builder.emit(Op.AND, signSource, signBit));
  }
}
