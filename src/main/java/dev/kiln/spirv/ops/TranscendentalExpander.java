package dev.kiln.spirv.ops;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.GlslStd450;

/**
 * Expands the transcendental functions that have no IR opcode. They are computed in 32 bits,
 * because 16-bit intermediate results would overflow or lose the precision that Vulkan requires.
 */
final class TranscendentalExpander extends FloatTranslator {
  private static final double LOG2_E = 1 / Math.log(2);

  // Minimax fits on [0, 1], highest power first. With the first, atan x = x + x^3 P(x^2) to a
  // relative error of 5.1e-6. With the second, acos x = sqrt(1 - x) (pi/2 + x P(x)), and both acos
  // and asin have a relative error of 3.5e-5. Vulkan allows 2.4e-4.
  private static final double[] ARC_TANGENT = {
    -0.013954617, 0.0587691986, -0.122514229, 0.196182868, -0.333088981
  };
  private static final double[] ARC_COSINE = {
    0.0117233839, -0.0412732247, 0.0875832063, -0.214566869
  };

  TranscendentalExpander(TranslationContext context) {
    super(context);
  }

  /** Emits {@code function} of {@code first}. Only Atan2 uses {@code second}. */
  int expandFunction(GlslStd450 function, int first, int second) {
    return convertIfNeeded(
        Op.F2F,
        getIrType(first),
        expandFloat32(
            function,
            convertIfNeeded(Op.F2F, Type.B32, first),
            convertIfNeeded(Op.F2F, Type.B32, second)));
  }

  private int expandFloat32(GlslStd450 function, int x, int second) {
    return switch (function) {
      case Exp -> emitExp(x, 1);
      case Log -> emitLog(x, 1);
      case Tan -> builder.emit(Op.FDIV, builder.emit(Op.FSIN, x), builder.emit(Op.FCOS, x));
      case Asin -> emitAsin(x);
      case Acos -> emitAcos(x);
      case Atan -> emitAtan(x);
      case Atan2 -> emitAtan2(x, second);
      case Sinh -> preserveZeroSign(emitSubtract(emitHalfExp(x, 1), emitHalfExp(x, -1)), x);
      case Cosh -> builder.emit(Op.FADD, emitHalfExp(x, 1), emitHalfExp(x, -1));
      case Tanh -> emitTanh(x);
      case Asinh -> emitAsinh(x);
      case Acosh -> emitAcosh(x);
      default -> emitAtanh(x);
    };
  }

  /** Emits {@code exp(factor * x)}. */
  private int emitExp(int x, double factor) {
    return builder.emit(Op.FEXP2, emitScale(x, factor * LOG2_E));
  }

  private int emitLog(int x, double factor) {
    return emitScale(builder.emit(Op.FLOG2, x), factor / LOG2_E);
  }

  /** Emits {@code exp(sign * x) / 2}, halved in the exponent so that it cannot overflow early. */
  private int emitHalfExp(int x, int sign) {
    int exponent = emitScale(x, LOG2_E);
    return builder.emit(
        Op.FEXP2, emitAddConstant(sign < 0 ? builder.emit(Op.FNEG, exponent) : exponent, -1));
  }

  /**
   * Emits {@code log(2 * (h + sqrt(h * h + 1/4)))} for {@code h = |x| / 2}, whose sum cannot
   * overflow. Where the square does, the root's upper bound {@code h + 1/2} equals the root.
   */
  private int emitAsinh(int x) {
    int half = emitScale(emitAbs(x), 0.5);
    int root = builder.emit(Op.FSQRT, emitMultiplyAdd(half, half, createConstantLike(x, 0.25)));
    int sum = builder.emit(Op.FADD, half, builder.emit(Op.FMIN, root, emitAddConstant(half, 0.5)));
    return negateIfNegative(
        emitScale(emitAddConstant(builder.emit(Op.FLOG2, sum), 1), 1 / LOG2_E), x);
  }

  /** Emits {@code 2 * log(sqrt((x + 1) / 2) + sqrt((x - 1) / 2))}, which does not square x. */
  private int emitAcosh(int x) {
    int half = emitScale(x, 0.5);
    int upperRoot = builder.emit(Op.FSQRT, emitAddConstant(half, 0.5));
    int lowerRoot = builder.emit(Op.FSQRT, emitAddConstant(half, -0.5));
    return emitLog(builder.emit(Op.FADD, upperRoot, lowerRoot), 2);
  }

  /** Emits {@code 1 - 2 / (exp(2 * x) + 1)}, which is exactly 1 when the exponential overflows. */
  private int emitTanh(int x) {
    int reciprocal = builder.emit(Op.FRCP, emitAddConstant(emitExp(x, 2), 1));
    return preserveZeroSign(
        emitMultiplyAdd(reciprocal, createConstantLike(x, -2), createConstantLike(x, 1)), x);
  }

  private int emitAtanh(int x) {
    int quotient =
        builder.emit(Op.FDIV, emitAddConstant(x, 1), emitSubtract(createConstantLike(x, 1), x));
    return preserveZeroSign(emitLog(quotient, 0.5), x);
  }

  /**
   * Copies the sign of {@code x} to the {@code result} of an odd function if signed zeros are
   * preserved.
   */
  private int preserveZeroSign(int result, int x) {
    return preservesSpecialValues() ? emitCopySign(emitAbs(result), x) : result;
  }

  private int emitAcos(int x) {
    int a = emitAbs(x);
    int angle =
        emitMultiply(
            emitSqrtOfComplement(a),
            emitMultiplyAdd(a, emitPolynomial(ARC_COSINE, a), createConstantLike(x, Math.PI / 2)));
    return builder.emit(
        Op.SELECT, emitIsNegative(x), emitSubtract(createConstantLike(x, Math.PI), angle), angle);
  }

  /**
   * Emits pi/2 - acos(x), using 1 - sqrt(1 - a) = a / (1 + sqrt(1 - a)) to avoid cancellation near
   * 0.
   */
  private int emitAsin(int x) {
    int a = emitAbs(x);
    int root = emitSqrtOfComplement(a);
    int correction = builder.emit(Op.FNEG, emitMultiply(root, emitPolynomial(ARC_COSINE, a)));
    return emitMultiply(
        x,
        emitMultiplyAdd(
            builder.emit(Op.FRCP, emitAddConstant(root, 1)),
            createConstantLike(x, Math.PI / 2),
            correction));
  }

  private int emitSqrtOfComplement(int a) {
    return builder.emit(Op.FSQRT, emitSubtract(createConstantLike(a, 1), a));
  }

  private int emitAtan(int x) {
    int a = emitAbs(x);
    int angle =
        emitFirstQuadrantAngle(
            builder.emit(Op.FMIN, a, builder.emit(Op.FRCP, a)),
            builder.emit(Op.FLT, createConstantLike(x, 1), a));
    return negateIfNegative(angle, x);
  }

  private int emitAtan2(int y, int x) {
    int height = emitAbs(y);
    int width = emitAbs(x);
    int ratio =
        emitRatio(builder.emit(Op.FMIN, width, height), builder.emit(Op.FMAX, width, height));
    // Saturating turns the NaN of 0 / 0 into 0, which is what applications expect.
    int angle =
        emitFirstQuadrantAngle(builder.emit(Op.FSAT, ratio), builder.emit(Op.FLT, width, height));
    int isLeft =
        preservesSpecialValues() ? builder.emitWithConstant(Op.ILT, x, 0) : emitIsNegative(x);
    angle =
        builder.emit(Op.SELECT, isLeft, emitSubtract(createConstantLike(x, Math.PI), angle), angle);
    if (preservesSpecialValues()) {
      angle = builder.emit(Op.SELECT, builder.emit(Op.FNE, x, x), x, angle);
      angle = builder.emit(Op.SELECT, builder.emit(Op.FNE, y, y), y, angle);
    }
    return negateIfNegative(angle, y);
  }

  /**
   * Emits {@code min / max} as {@code (min * rsq(max)) * rsq(max)}. The reciprocal of {@code max}
   * is flushed to zero above 2^126 and overflows below 2^-128; its inverse root is always normal.
   */
  private int emitRatio(int min, int max) {
    int flags = builder.flags();
    // Reassociating the products would compute the reciprocal.
    builder.setFlags(flags | InstructionFlags.EXACT);
    int inverseRoot = builder.emit(Op.FRSQ, max);
    int ratio = emitMultiply(emitMultiply(min, inverseRoot), inverseRoot);
    builder.setFlags(flags);
    return preservesSpecialValues()
        ? builder.emit(Op.SELECT, builder.emit(Op.ISINF, min), createConstantLike(min, 1), ratio)
        : ratio;
  }

  /**
   * Emits the angle whose tangent, or whose cotangent if {@code isSteep}, is {@code ratio}, in [0,
   * 1].
   */
  private int emitFirstQuadrantAngle(int ratio, int isSteep) {
    int square = emitMultiply(ratio, ratio);
    int angle =
        emitMultiplyAdd(emitMultiply(ratio, square), emitPolynomial(ARC_TANGENT, square), ratio);
    return builder.emit(
        Op.SELECT, isSteep, emitSubtract(createConstantLike(ratio, Math.PI / 2), angle), angle);
  }

  private int emitPolynomial(double[] coefficients, int x) {
    int sum = createConstantLike(x, coefficients[0]);
    for (int i = 1; i < coefficients.length; i++) {
      sum = emitMultiplyAdd(sum, x, createConstantLike(x, coefficients[i]));
    }
    return sum;
  }

  private int negateIfNegative(int magnitude, int x) {
    return preservesSpecialValues()
        ? emitCopySign(magnitude, x)
        : builder.emit(Op.SELECT, emitIsNegative(x), builder.emit(Op.FNEG, magnitude), magnitude);
  }

  private int emitIsNegative(int x) {
    return builder.emit(Op.FLT, x, createConstantLike(x, 0));
  }

  private int emitAbs(int x) {
    return builder.emit(Op.FABS, x);
  }

  private int emitAddConstant(int x, double addend) {
    return builder.emit(Op.FADD, x, createConstantLike(x, addend));
  }
}
