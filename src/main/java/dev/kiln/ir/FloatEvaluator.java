package dev.kiln.ir;

import static dev.kiln.ir.ConstantEvaluator.toBit;

/**
 * The floating-point opcodes of {@link ConstantEvaluator}. Denormals are preserved unless the float
 * controls flush them, in which case both operands and results are flushed.
 */
final class FloatEvaluator {
  private static final double LN_2 = Math.log(2);

  private FloatEvaluator() {}

  /** Evaluates an opcode whose operands are floats. */
  static long evaluate(Op op, int type, int sourceType, long a, long b, long c, int controls) {
    double x = decodeOperand(sourceType, a, controls);
    double y = decodeOperand(sourceType, b, controls);
    return switch (op) {
      case FEQ -> toBit(x == y);
      case FNE -> toBit(x != y);
      case FLT -> toBit(x < y);
      case FGE -> toBit(x >= y);
      case ISINF -> toBit(Double.isInfinite(x));
      case F2I -> toSigned(type, x);
      case F2U -> toUnsigned(type, x);
      case FREXP_EXPONENT -> computeExponent(x);
      case PACK_HALF ->
          encodeResult(Type.B16, x, controls) | encodeResult(Type.B16, y, controls) << Short.SIZE;
      default ->
          flushIfRequired(
              type,
              evaluateRounded(
                  op, type, a, b, x, y, decodeOperand(sourceType, c, controls), controls),
              controls);
    };
  }

  /** Evaluates an opcode that converts an integer, a boolean or a packed half to a float. */
  static long evaluateConversion(Op op, int type, int sourceType, long a, int controls) {
    long signed = Type.signExtend(sourceType, a);
    return switch (op) {
      case I2F ->
          FloatEncoding.encodeInteger(
              type, signed < 0, Math.abs(signed), roundsTowardZero(type, controls));
      case UNPACK_HALF_LOW ->
          FloatEncoding.encode(type, decodeOperand(Type.B16, (char) a, controls));
      case UNPACK_HALF_HIGH ->
          FloatEncoding.encode(type, decodeOperand(Type.B16, a >>> Short.SIZE, controls));
      default -> FloatEncoding.encodeInteger(type, false, a, roundsTowardZero(type, controls));
    };
  }

  private static long evaluateRounded(
      Op op, int type, long a, long b, double x, double y, double z, int controls) {
    boolean towardZero = roundsTowardZero(type, controls);
    return switch (op) {
      case FNEG -> a ^ FloatEncoding.getSignMask(type);
      case FABS -> a & ~FloatEncoding.getSignMask(type);
      case FADD -> FloatEncoding.multiplyAdd(type, x, 1, y, towardZero);
      case FMUL -> FloatEncoding.multiplyAdd(type, x, y, -0.0, towardZero);
      case FFMA -> FloatEncoding.multiplyAdd(type, x, y, z, towardZero);
      case FFRACT -> FloatEncoding.multiplyAdd(type, x, 1, -Math.floor(x), towardZero);
      case FLDEXP -> FloatEncoding.scaleByPowerOfTwo(type, x, (int) b, towardZero);
      case FDIV ->
          FloatEncoding.encode(type, towardZero ? divideTowardZero(x, y) : x / y, towardZero);
      case FSQRT ->
          FloatEncoding.encode(type, towardZero ? sqrtTowardZero(x) : Math.sqrt(x), towardZero);
      case F2F_RTE -> FloatEncoding.encode(type, x, false);
      case F2F_RTZ -> FloatEncoding.encode(type, x, true);
      case FMOD ->
          computeRemainder(type, x, y, Math.floor(computeQuotient(type, x, y)), towardZero);
      case FREM -> computeRemainder(type, x, y, truncate(computeQuotient(type, x, y)), towardZero);
      default -> FloatEncoding.encode(type, evaluateAsDouble(op, x, y, z), towardZero);
    };
  }

  private static double evaluateAsDouble(Op op, double x, double y, double z) {
    return switch (op) {
      case F2F -> x;

      case FSAT -> x > 0 ? Math.min(x, 1) : 0;
      case FMIN -> Double.isNaN(x) ? y : Double.isNaN(y) ? x : Math.min(x, y);
      case FMAX -> Double.isNaN(x) ? y : Double.isNaN(y) ? x : Math.max(x, y);
      case FFLOOR -> Math.floor(x);
      case FCEIL -> Math.ceil(x);
      case FTRUNC -> truncate(x);
      case FROUND_EVEN -> Math.rint(x);
      case FSIGN -> Double.isNaN(x) ? 0 : Math.signum(x);
      case FRCP -> 1 / x;
      case FRSQ -> 1 / Math.sqrt(x);
      case FEXP2 -> Math.pow(2, x);
      case FLOG2 -> Math.log(x) / LN_2;
      case FPOW -> Math.pow(x, y);
      case FSIN -> Math.sin(x);
      case FCOS -> Math.cos(x);
      case FLRP -> x * (1 - z) + y * z;
      case FREXP_SIGNIFICAND -> Math.scalb(x, -computeExponent(x));
      case FQUANTIZE ->
          FloatEncoding.decode(
              Type.B16, FloatEncoding.flushDenormal(Type.B16, FloatEncoding.encode(Type.B16, x)));
      default -> throw new IllegalArgumentException(op + " is not arithmetic");
    };
  }

  /**
   * Returns {@code x / y} rounded toward zero. Java rounds to nearest; the sign of the remainder,
   * scaled so that it cannot underflow, indicates the direction.
   */
  private static double divideTowardZero(double x, double y) {
    double magnitude = Math.abs(x / y);
    double remainder =
        Math.fma(
            -Math.scalb(magnitude, computeExponent(y) - computeExponent(x)),
            Math.abs(Math.scalb(y, -computeExponent(y))),
            Math.abs(Math.scalb(x, -computeExponent(x))));
    return remainder < 0 ? Math.copySign(Math.nextDown(magnitude), x / y) : x / y;
  }

  private static double sqrtTowardZero(double x) {
    double root = Math.sqrt(x);
    double scaled = Math.scalb(root, -computeExponent(root));
    return Math.fma(-scaled, scaled, Math.scalb(x, -2 * computeExponent(root))) < 0
        ? Math.nextDown(root)
        : root;
  }

  private static double computeQuotient(int type, double x, double y) {
    return FloatEncoding.decode(type, FloatEncoding.encode(type, x / y));
  }

  private static long computeRemainder(
      int type, double x, double y, double quotient, boolean towardZero) {
    return FloatEncoding.multiplyAdd(type, -y, quotient, x, towardZero);
  }

  private static double truncate(double x) {
    return x < 0 ? Math.ceil(x) : Math.floor(x);
  }

  /** Returns the exponent of {@code x} for a significand in [0.5, 1), as frexp does. */
  private static int computeExponent(double x) {
    if (x == 0 || !Double.isFinite(x)) {
      return 0;
    }
    int denormalShift = Math.abs(x) < Double.MIN_NORMAL ? Double.PRECISION : 0;
    return Math.getExponent(Math.scalb(x, denormalShift)) - denormalShift + 1;
  }

  /** Converts {@code x} to a signed integer with saturation. NaN converts to 0. */
  private static long toSigned(int type, double x) {
    long maxValue = Type.bitMask(type) >>> 1;
    return Math.clamp((long) x, ~maxValue, maxValue);
  }

  private static long toUnsigned(int type, double x) {
    if (x >= Math.scalb(1.0, Type.bitSize(type))) {
      return -1;
    }
    return x >= 0x1p63 ? (long) (x - 0x1p63) + Long.MIN_VALUE : Math.max(0, (long) x);
  }

  private static double decodeOperand(int type, long bits, int controls) {
    return FloatEncoding.decode(type, flushIfRequired(type, bits, controls));
  }

  private static long encodeResult(int type, double value, int controls) {
    return flushIfRequired(
        type, FloatEncoding.encode(type, value, roundsTowardZero(type, controls)), controls);
  }

  private static long flushIfRequired(int type, long bits, int controls) {
    return FloatControls.hasMode(controls, type, FloatControls.FLUSH_DENORMALS)
        ? FloatEncoding.flushDenormal(type, bits)
        : bits;
  }

  private static boolean roundsTowardZero(int type, int controls) {
    return FloatControls.hasMode(controls, type, FloatControls.ROUND_TO_ZERO);
  }
}
