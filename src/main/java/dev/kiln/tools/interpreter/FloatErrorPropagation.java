package dev.kiln.tools.interpreter;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Propagates error bounds through floating-point operations, following the precision table of
 * Vulkan's SPIR-V environment. Unless an operation is {@link InstructionFlags#EXACT}, the bound
 * allows fusion and reassociation. A comparison whose result can change within the bound is
 * undefined.
 *
 * <p>It is stricter than Vulkan in three ways that real shaders rely on: a result that needs no
 * rounding is exact, infinite operands are preserved, and correct rounding is to nearest.
 */
final class FloatErrorPropagation {
  private static final double UNBOUNDED = Double.POSITIVE_INFINITY;

  private final ScalarOperation operation;

  // The operands and their errors, and the result.
  private double x;
  private double y;
  private double z;
  private double errorX;
  private double errorY;
  private double errorZ;
  private double result;

  /** The maximum size of one ULP, relative to the value. */
  private double ulp;

  FloatErrorPropagation(ScalarOperation operation) {
    this.operation = operation;
  }

  static boolean isFloatOperation(Op op) {
    return op.hasFloatOperands()
        || op == Op.I2F
        || op == Op.U2F
        || op == Op.BF2F
        || op == Op.UNPACK_HALF_LOW
        || op == Op.UNPACK_HALF_HIGH;
  }

  static double getRelativeUlp(int type) {
    return type == Type.B32 ? 0x1p-23 : type == Type.B16 ? 0x1p-10 : 0x1p-52;
  }

  long computeErrorBound() {
    return switch (operation.op) {
      case I2F, U2F -> computeIntToFloatBound();
      case UNPACK_HALF_LOW ->
          computeConversionBound(
              Type.B16, (char) operation.bits[0], ErrorBound.getLowHalf(operation.errorBounds[0]));
      case UNPACK_HALF_HIGH ->
          computeConversionBound(
              Type.B16, operation.bits[0] >>> 16, ErrorBound.getHighHalf(operation.errorBounds[0]));
      case F2F, F2F_RTE, F2F_RTZ ->
          computeConversionBound(operation.sourceType, operation.bits[0], operation.errorBounds[0]);
      case BF2F ->
          operation.errorBounds[0] <= ErrorBound.SAME_NUMBER
                  && !ErrorBound.isPair(operation.errorBounds[0])
              ? operation.errorBounds[0]
              : ErrorBound.UNKNOWN;
      case F2BF -> {
        double operand = FloatEncoding.decode(Type.B32, operation.bits[0]);
        yield computeBfloatBound(
            operand, computeOperandError(Type.B32, operand, operation.errorBounds[0]));
      }
      case PACK_HALF -> ErrorBound.ofPair(computePackHalfBound(0), computePackHalfBound(1));
      default -> computeArithmeticBound();
    };
  }

  /**
   * Returns the bound of {@code value} after rounding to bfloat16. An absolute error of a 16-bit
   * value would be compared as a half float, so the result is known only if the whole interval
   * rounds to it.
   */
  static long computeBfloatBound(double value, double error) {
    if (value == 0 && error == 0) {
      return ErrorBound.SAME_NUMBER;
    }
    return ErrorBound.ofExactness(
        !Double.isNaN(value)
            && error != UNBOUNDED
            && FloatEncoding.encodeBfloat(value - error)
                == FloatEncoding.encodeBfloat(value + error));
  }

  /**
   * Computes the bounds of the {@code active} lanes of a single-precision operation whose operands
   * and result are far from the limits of the range, without the tests that the others need.
   * Returns the lanes that remain for {@link #computeErrorBound}.
   */
  int computeNormalBounds(
      LaneVector a, LaneVector b, LaneVector c, int active, int laneCount, LaneVector results) {
    if (operation.sourceType != Type.B32 || !hasUniformSignature(operation.op)) {
      return active;
    }
    long[] xBits = a.broadcastBits();
    long[] yBits = b.broadcastBits();
    long[] zBits = c.broadcastBits();
    int remaining = active;
    ulp = getRelativeUlp(Type.B32);
    for (int lane = 0; lane < laneCount; lane++) {
      if (!LaneVector.hasLane(active, lane)) {
        continue;
      }
      errorX = ErrorBound.toAbsoluteError(a.errorBound(lane));
      errorY = ErrorBound.toAbsoluteError(b.errorBound(lane));
      errorZ = ErrorBound.toAbsoluteError(c.errorBound(lane));
      if (errorX + errorY + errorZ == UNBOUNDED
          || !isNormalOrZero((int) xBits[lane])
          || !isNormalOrZero((int) yBits[lane])
          || !isNormalOrZero((int) zBits[lane])) {
        continue;
      }
      x = Float.intBitsToFloat((int) xBits[lane]);
      y = Float.intBitsToFloat((int) yBits[lane]);
      z = Float.intBitsToFloat((int) zBits[lane]);
      result = Float.intBitsToFloat((int) results.bits[lane]);
      double error = computeFiniteError();
      double magnitude = Math.abs(result);
      if (magnitude + error <= Float.MAX_VALUE && magnitude - error >= Float.MIN_NORMAL) {
        results.errorBounds[lane] = ErrorBound.ofError(error);
        remaining ^= 1 << lane;
      }
    }
    return remaining;
  }

  /** Returns whether all operands and the result of {@code op} are floats of one size. */
  private static boolean hasUniformSignature(Op op) {
    return op.hasFloatOperands() && op.result() == Op.Result.FIRST && op != Op.FLDEXP;
  }

  private static boolean isNormalOrZero(int bits) {
    int exponent = bits >>> (Float.PRECISION - 1) & 0xff;
    return exponent == 0 ? bits << 1 == 0 : exponent != 0xff;
  }

  private long computeArithmeticBound() {
    int floatOperandCount = operation.op == Op.FLDEXP ? 1 : operation.op.operandCount();
    x = FloatEncoding.decode(operation.sourceType, operation.bits[0]);
    y = floatOperandCount > 1 ? FloatEncoding.decode(operation.sourceType, operation.bits[1]) : 0;
    z = floatOperandCount > 2 ? FloatEncoding.decode(operation.sourceType, operation.bits[2]) : 0;
    errorX = computeOperandError(operation.sourceType, x, operation.errorBounds[0]);
    errorY =
        floatOperandCount > 1
            ? computeOperandError(operation.sourceType, y, operation.errorBounds[1])
            : 0;
    errorZ =
        floatOperandCount > 2
            ? computeOperandError(operation.sourceType, z, operation.errorBounds[2])
            : 0;
    if (errorX + errorY + errorZ == UNBOUNDED) {
      return ErrorBound.UNKNOWN;
    }
    return switch (operation.op) {
      case FEQ, FNE, FLT, FGE ->
          ErrorBound.ofExactness(areOperandsExact() || Math.abs(x - y) > errorX + errorY);
      case ISINF -> ErrorBound.EXACT;
      case F2I, F2U -> ErrorBound.ofExactness(hasUniqueIntegerResult());
      case FREXP_EXPONENT -> ErrorBound.ofExactness(hasConstantExponent());
      default -> {
        result = FloatEncoding.decode(operation.type, operation.result);
        ulp = getRelativeUlp(operation.type);
        boolean finite = Double.isFinite(x) && Double.isFinite(y) && Double.isFinite(z);
        yield applyRangeLimits(
            operation.type,
            result,
            finite ? computeFiniteError() : computeInfiniteOperandError(),
            !finite);
      }
    };
  }

  private double computeFiniteError() {
    return switch (operation.op) {
      case FNEG, FABS -> errorX;
      case FADD -> computeAddError();
      case FMUL ->
          computeProductError(x, errorX, y, errorY)
              + computeRoundingError(isExactProduct(), Math.abs(result));
      case FFMA -> computeFmaError();
      case FDIV -> computeDivisionError(x, errorX, y, errorY);
      case FRCP -> computeDivisionError(1, 0, x, errorX);
      case FSAT -> x - errorX >= 1 || x + errorX <= 0 ? 0 : errorX;
      case FMIN, FMAX -> computeMinMaxError();
      case FFLOOR, FCEIL, FTRUNC, FROUND_EVEN, FSIGN -> isConstantOverInterval() ? 0 : UNBOUNDED;
      case FFRACT -> computeFractError();
      case FSQRT -> x == result && errorX == 0 ? 0 : computeSqrtError(Math.sqrt(x - errorX), 6);
      case FRSQ -> computeSqrtError(1 / Math.sqrt(x - errorX), 3);
      case FEXP2 -> computeExp2Error(x, errorX);
      case FLOG2 -> computeLog2Error();
      case FPOW -> x == 0 && errorX == 0 ? selectBoundedError(y > errorY, 0) : computePowError();
      case FSIN, FCOS ->
          errorX + Math.abs(x) * ulp + (operation.type == Type.B16 ? 0x1p-7 : 0x1p-11);
      case FLRP -> computeLerpError();
      case FMOD, FREM -> computeRemainderError();
      case FLDEXP -> computeLdexpError();
      case FREXP_SIGNIFICAND ->
          selectBoundedError(hasConstantExponent(), x == 0 ? 0 : errorX * result / x);
      case FQUANTIZE -> x == result && errorX == 0 ? 0 : errorX + Math.abs(x) * 0x1p-10 + 0x1p-14;
      default -> throw new IllegalArgumentException(operation.op + " has no error bound");
    };
  }

  private double computeInfiniteOperandError() {
    return switch (operation.op) {
      case FNEG, FABS, FSAT, FEXP2, FADD, FSIGN, FFLOOR, FCEIL, FTRUNC, FROUND_EVEN -> 0;
      case FMIN, FMAX -> result == x ? errorX : errorY;
      case FMUL, FDIV -> selectBoundedError(Math.abs(x) > errorX && Math.abs(y) > errorY, 0);
      case FFMA -> selectBoundedError(Double.isFinite(x * y), 0);
      default -> UNBOUNDED;
    };
  }

  private double computeAddError() {
    boolean unrounded = result - x == y && result - y == x;
    double magnitude =
        operation.hasFlag(InstructionFlags.EXACT) ? Math.abs(result) : Math.abs(x) + Math.abs(y);
    return errorX + errorY + computeRoundingError(unrounded, magnitude);
  }

  /** Vulkan allows an unfused multiply and add even for an exact FFMA. */
  private double computeFmaError() {
    double product = x * y;
    if (areOperandsExact() && isRepresentable(product) && Math.fma(x, y, -product) == 0) {
      return computeRoundingError(
          result - product == z && result - z == product, Math.abs(product) + Math.abs(z));
    }
    double error = computeProductError(x, errorX, y, errorY);
    return error + errorZ + ulp * (2 * (Math.abs(product) + error) + Math.abs(z) + errorZ);
  }

  private boolean isExactProduct() {
    return Math.fma(x, y, -result) == 0;
  }

  static double computeProductError(double a, double errorA, double b, double errorB) {
    return Math.abs(a) * errorB + Math.abs(b) * errorA + errorA * errorB;
  }

  private double computeRoundingError(boolean unrounded, double magnitude) {
    return areOperandsExact() && (unrounded || operation.hasFlag(InstructionFlags.EXACT))
        ? 0
        : ulp * (magnitude + errorX + errorY);
  }

  private double computeDivisionError(double a, double errorA, double b, double errorB) {
    double divisor = Math.abs(b);
    boolean hasReciprocal =
        divisor >= getMinNormal(operation.type) && divisor * getMinNormal(operation.type) <= 1;
    if (divisor <= errorB || !hasReciprocal) {
      return selectBoundedError(b == 0 && operation.areOperandsExact(), 0);
    }
    double magnitude = Math.abs(a / b);
    double propagatedError = (errorA + magnitude * errorB) / (divisor - errorB);
    boolean powerOfTwo = divisor == Math.scalb(1.0, Math.getExponent(b));
    return propagatedError == 0 && powerOfTwo
        ? 0
        : propagatedError + 3 * ulp * (magnitude + propagatedError);
  }

  private double computeMinMaxError() {
    if (Math.abs(x - y) > errorX + errorY) {
      return result == x ? errorX : errorY;
    }
    return Math.max(errorX, errorY);
  }

  /**
   * Returns whether a step function has the same result over the entire interval of the operand.
   */
  private boolean isConstantOverInterval() {
    return errorX == 0
        || (evaluateStepFunction(x - errorX) == result
            && evaluateStepFunction(x + errorX) == result);
  }

  private double evaluateStepFunction(double operand) {
    long bits = FloatEncoding.encode(Type.B64, operand);
    return FloatEncoding.decode(
        Type.B64, ConstantEvaluator.evaluate(operation.op, Type.B64, Type.B64, bits, 0, 0, 0, 0));
  }

  private double computeFractError() {
    boolean hasConstantFloor = Math.floor(x - errorX) == Math.floor(x + errorX);
    return selectBoundedError(
        hasConstantFloor, errorX + (x - Math.floor(x) == result && errorX == 0 ? 0 : ulp));
  }

  /**
   * The derivatives of sqrt and rsq have their maximum magnitude at the low end of the interval.
   */
  private double computeSqrtError(double atLowEnd, int ulps) {
    return Math.abs(atLowEnd - result) + ulps * ulp * Math.max(atLowEnd, result);
  }

  private double computeExp2Error(double exponent, double error) {
    double upperBound = Math.pow(2, exponent + error);
    return upperBound - Math.pow(2, exponent) + (4 + 2 * Math.abs(exponent)) * ulp * upperBound;
  }

  private double computeLog2Error() {
    double exact = Math.log(x) / Math.log(2);
    double propagatedError = exact - Math.log(x - errorX) / Math.log(2);
    return propagatedError
        + 4 * ulp * Math.abs(exact)
        + (operation.type == Type.B16 ? 0x1p-7 : 0x1p-21);
  }

  private double computePowError() {
    double logarithm = Math.log(x) / Math.log(2);
    double exponent = y * logarithm;
    return computeExp2Error(
        exponent,
        computeProductError(y, errorY, logarithm, computeLog2Error()) + ulp * Math.abs(exponent));
  }

  /** Covers both {@code x * (1 - z) + y * z} and {@code x + z * (y - x)}. */
  private double computeLerpError() {
    if (z == 0 && errorZ == 0) {
      return errorX;
    }
    // Vulkan defines it by the first formula, whose products can overflow even if their sum does
    // not.
    if (Math.max(Math.abs(x * (1 - z)), Math.abs(y * z)) > getMaxFinite(operation.type)) {
      return UNBOUNDED;
    }
    double propagatedError =
        errorX * (Math.abs(1 - z) + errorZ)
            + errorY * (Math.abs(z) + errorZ)
            + errorZ * Math.abs(y - x);
    return propagatedError
        + 3 * ulp * (propagatedError + Math.abs(x) + (Math.abs(x) + Math.abs(y)) * Math.abs(z));
  }

  private double computeRemainderError() {
    double quotient = Math.floor(x / y);
    double quotientError = computeDivisionError(x, errorX, y, errorY);
    if (!(Math.floor(x / y - quotientError) == Math.floor(x / y + quotientError))) {
      return UNBOUNDED;
    }
    if (quotientError == 0 && areOperandsExact() && (x < 0) == (y < 0)) {
      return 0;
    }
    return errorX + (Math.abs(quotient) + 1) * errorY + 2 * ulp * (Math.abs(x) + Math.abs(y));
  }

  private double computeLdexpError() {
    int exponent = (int) operation.bits[1];
    int maxExponent = FloatEncoding.maxExponent(operation.type);
    boolean defined =
        operation.errorBounds[1] == ErrorBound.EXACT
            && exponent > -maxExponent
            && exponent <= maxExponent + 1;
    return selectBoundedError(defined, Math.scalb(errorX, exponent));
  }

  private boolean hasConstantExponent() {
    return Double.isFinite(x)
        && (errorX == 0
            || (Math.abs(x) > errorX
                && Math.getExponent(x - errorX) == Math.getExponent(x + errorX)));
  }

  private boolean hasUniqueIntegerResult() {
    int bits = Type.bitSize(operation.type);
    double above = Math.scalb(1.0, operation.op == Op.F2I ? bits - 1 : bits);
    double below = operation.op == Op.F2I ? -above - 1 : -1;
    double lowerBound = x - errorX;
    double upperBound = x + errorX;
    return lowerBound > below
        && upperBound < above
        && lowerBound - lowerBound % 1 == upperBound - upperBound % 1;
  }

  private long computeIntToFloatBound() {
    long integer =
        operation.op == Op.I2F
            ? Math.abs(Type.signExtend(operation.sourceType, operation.bits[0]))
            : operation.bits[0];
    int span = Long.SIZE - Long.numberOfLeadingZeros(integer) - Long.numberOfTrailingZeros(integer);
    double magnitude = Math.abs(FloatEncoding.decode(operation.type, operation.result));
    if (operation.errorBounds[0] != ErrorBound.EXACT || magnitude > getMaxFinite(operation.type)) {
      return ErrorBound.UNKNOWN;
    }
    boolean exact =
        span <= FloatEncoding.fractionBitCount(operation.type) + 1
            || hasRoundingMode(operation.type);
    return exact
        ? ErrorBound.EXACT
        : ErrorBound.ofError(magnitude * getRelativeUlp(operation.type));
  }

  private long computePackHalfBound(int operand) {
    long half = (char) (operation.result >>> (operand * Short.SIZE));
    return computeConversionBound(
        Type.B32, operation.bits[operand], operation.errorBounds[operand], Type.B16, half);
  }

  private long computeConversionBound(int sourceType, long bits, long errorBound) {
    return computeConversionBound(sourceType, bits, errorBound, operation.type, operation.result);
  }

  private long computeConversionBound(
      int sourceType, long bits, long errorBound, int resultType, long resultBits) {
    double before = FloatEncoding.decode(sourceType, bits);
    double after = FloatEncoding.decode(resultType, resultBits);
    double error = computeOperandError(sourceType, before, errorBound);
    boolean directed =
        operation.op == Op.F2F_RTE || operation.op == Op.F2F_RTZ || hasRoundingMode(resultType);
    if (resultType < sourceType
        && (error > 0 || !(directed || Double.compare(before, after) == 0))) {
      error += (Math.abs(before) + error) * getRelativeUlp(resultType);
    }
    return applyRangeLimits(resultType, after, error, Double.isInfinite(before));
  }

  private double computeOperandError(int type, double operand, long errorBound) {
    if (Double.isNaN(operand) && !operation.hasFlag(InstructionFlags.KEEP_SPECIALS)) {
      return UNBOUNDED;
    }
    double magnitude = Math.abs(operand);
    boolean mayFlush = magnitude < getMinNormal(type) && !preservesDenormals(type);
    return ErrorBound.toAbsoluteError(errorBound) + (mayFlush ? magnitude : 0);
  }

  /** Widens {@code error} to account for overflow, underflow and the sign of zero. */
  private long applyRangeLimits(int type, double value, double error, boolean fromInfinity) {
    boolean preservesSpecials = operation.hasFlag(InstructionFlags.KEEP_SPECIALS);
    double magnitude = Math.abs(value);
    if (Double.isNaN(value)) {
      return preservesSpecials && error == 0 ? ErrorBound.SAME_NUMBER : ErrorBound.UNKNOWN;
    }
    if (!(magnitude + error <= getMaxFinite(type))) {
      return ErrorBound.ofExactness(error == 0 && (fromInfinity || preservesSpecials));
    }
    if (magnitude - error < getMinNormal(type) && magnitude + error > 0) {
      double underflowFactor =
          preservesDenormals(type) ? getRelativeUlp(type) * Math.signum(error) : 1;
      return ErrorBound.ofError(error + underflowFactor * getMinNormal(type));
    }
    if (magnitude + error == 0) {
      return preservesSpecials && operation.areOperandsExact() && preservesZeroSign()
          ? ErrorBound.EXACT
          : ErrorBound.SAME_NUMBER;
    }
    return ErrorBound.ofError(error);
  }

  private boolean preservesZeroSign() {
    return switch (operation.op) {
      case FADD, FMUL, FNEG, FABS, F2F, F2F_RTE, F2F_RTZ -> true;
      default -> false;
    };
  }

  private boolean areOperandsExact() {
    return errorX + errorY + errorZ == 0;
  }

  private boolean isRepresentable(double number) {
    return FloatEncoding.decode(operation.type, FloatEncoding.encode(operation.type, number))
        == number;
  }

  private boolean preservesDenormals(int type) {
    return FloatControls.hasMode(operation.floatControls, type, FloatControls.PRESERVE_DENORMALS);
  }

  private boolean hasRoundingMode(int type) {
    return FloatControls.hasMode(
        operation.floatControls, type, FloatControls.ROUND_TO_EVEN | FloatControls.ROUND_TO_ZERO);
  }

  private static double selectBoundedError(boolean bounded, double error) {
    return bounded ? error : UNBOUNDED;
  }

  static double getMinNormal(int type) {
    return type == Type.B32 ? Float.MIN_NORMAL : type == Type.B16 ? 0x1p-14 : Double.MIN_NORMAL;
  }

  static double getMaxFinite(int type) {
    return type == Type.B32 ? Float.MAX_VALUE : type == Type.B16 ? 0x1.ffcp15 : Double.MAX_VALUE;
  }
}
