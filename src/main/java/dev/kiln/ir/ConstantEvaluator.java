package dev.kiln.ir;

/**
 * The semantics of the arithmetic opcodes, shared by the constant folder and the interpreter.
 * Values are raw bits, zero-extended to a long. Where SPIR-V leaves a result undefined, the result
 * is arbitrary.
 */
public final class ConstantEvaluator {
  private ConstantEvaluator() {}

  /**
   * Evaluates {@code op}, for which {@link Op#isArithmetic} must be true.
   *
   * @param type the type of the result
   * @param sourceType the type of the first operand
   * @param controls the shader's {@link FloatControls}
   */
  public static long evaluate(
      Op op, int type, int sourceType, long a, long b, long c, long d, int controls) {
    long result =
        switch (op) {
          case BF2F -> a << Short.SIZE;
          case F2BF -> FloatEncoding.roundToBfloat((int) a);
          case I2F, U2F, B2F, UNPACK_HALF_LOW, UNPACK_HALF_HIGH ->
              FloatEvaluator.evaluateConversion(op, type, sourceType, a, controls);
          default ->
              op.hasFloatOperands()
                  ? FloatEvaluator.evaluate(op, type, sourceType, a, b, c, controls)
                  : evaluateInteger(op, sourceType, a, b, c, d);
        };
    return result & Type.bitMask(type);
  }

  private static long evaluateInteger(Op op, int type, long a, long b, long c, long d) {
    int bitSize = Type.bitSize(type);
    long signedA = Type.signExtend(type, a);
    long signedB = Type.signExtend(type, b);
    return switch (op) {
      case IADD -> a + b;
      case ISUB -> a - b;
      case IMUL -> a * b;
      case IMUL_32X16 -> a * (short) b;
      case UMUL_32X16 -> a * (char) b;
      case IMUL_HIGH ->
          bitSize == Long.SIZE ? Math.multiplyHigh(a, b) : (signedA * signedB) >> bitSize;
      case UMUL_HIGH ->
          bitSize == Long.SIZE ? Math.unsignedMultiplyHigh(a, b) : (a * b) >>> bitSize;
      case INEG -> -a;
      case IABS -> Math.abs(signedA);
      case ISIGN -> Long.signum(signedA);
      case IDIV -> b == 0 ? -1 : signedA / signedB;
      case UDIV -> b == 0 ? -1 : Long.divideUnsigned(a, b);
      case IREM -> b == 0 ? -1 : signedA % signedB;
      case IMOD -> b == 0 ? -1 : Math.floorMod(signedA, signedB);
      case UMOD -> b == 0 ? -1 : Long.remainderUnsigned(a, b);
      case IMIN -> Math.min(signedA, signedB);
      case IMAX -> Math.max(signedA, signedB);
      case UMIN -> isUnsignedLess(a, b) ? a : b;
      case UMAX -> isUnsignedLess(a, b) ? b : a;
      case IADD_SAT -> addSaturating(type, signedA, signedB);
      case UADD_SAT -> hasCarry(type, a, b) ? -1 : a + b;
      case UADD_CARRY -> toBit(hasCarry(type, a, b));
      case USUB_BORROW, ULT -> toBit(isUnsignedLess(a, b));
      case SDOT_4X8 -> computeDotProduct(a, true, b, true) + c;
      case UDOT_4X8 -> computeDotProduct(a, false, b, false) + c;
      case SUDOT_4X8 -> computeDotProduct(a, true, b, false) + c;
      case IEQ -> toBit(a == b);
      case INE -> toBit(a != b);
      case ILT -> toBit(signedA < signedB);
      case IGE -> toBit(signedA >= signedB);
      case UGE -> toBit(!isUnsignedLess(a, b));
      case SELECT -> a != 0 ? b : c;
      case I2I -> signedA;
      case U2U, B2I, UNPACK_LOW -> a;
      default -> evaluateBitwise(op, type, a, b, c, d);
    };
  }

  private static long evaluateBitwise(Op op, int type, long a, long b, long c, long d) {
    int bitSize = Type.bitSize(type);
    long signed = Type.signExtend(type, a);
    long count = b & (bitSize - 1);
    return switch (op) {
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
      case NOT -> ~a;
      case SHL -> a << count;
      case ISHR -> signed >> count;
      case USHR -> a >>> count;
      case BIT_COUNT -> Long.bitCount(a);
      case BIT_REVERSE -> Long.reverse(a) >>> (Long.SIZE - bitSize);
      case FIND_LSB -> a == 0 ? -1 : Long.numberOfTrailingZeros(a);
      case UFIND_MSB -> findHighestBit(a);
      case IFIND_MSB -> findHighestBit(signed < 0 ? ~signed : signed);
      case UBITFIELD_EXTRACT -> (a >>> count) & createLowMask(c);
      case IBITFIELD_EXTRACT -> c == 0 ? 0 : (a >>> count) << -c >> -c;
      case BITFIELD_INSERT -> a ^ ((a ^ (b << c)) & (createLowMask(d) << c));
      case EXTRACT_U8 -> (a >>> (b * Byte.SIZE)) & 0xff;
      case EXTRACT_I8 -> (byte) (a >>> (b * Byte.SIZE));
      case EXTRACT_U16 -> (char) (a >>> (b * Short.SIZE));
      case EXTRACT_I16 -> (short) (a >>> (b * Short.SIZE));
      case PACK -> a | (b << bitSize);
      case UNPACK_HIGH -> a >>> (bitSize / 2);
      default -> throw new IllegalArgumentException(op + " is not arithmetic");
    };
  }

  public static long toBit(boolean condition) {
    return condition ? 1 : 0;
  }

  private static boolean isUnsignedLess(long a, long b) {
    return Long.compareUnsigned(a, b) < 0;
  }

  private static boolean hasCarry(int type, long a, long b) {
    return isUnsignedLess((a + b) & Type.bitMask(type), a);
  }

  private static long addSaturating(int type, long a, long b) {
    long sum = Type.signExtend(type, a + b);
    long maxValue = Type.bitMask(type) >>> 1;
    boolean overflowed = ((a ^ sum) & (b ^ sum)) < 0;
    return !overflowed ? sum : a < 0 ? ~maxValue : maxValue;
  }

  private static long computeDotProduct(long a, boolean signedA, long b, boolean signedB) {
    long sum = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      sum += extendByte(a >> shift, signedA) * extendByte(b >> shift, signedB);
    }
    return sum;
  }

  private static long extendByte(long value, boolean signed) {
    return signed ? (byte) value : value & 0xff;
  }

  private static int findHighestBit(long value) {
    return Long.SIZE - 1 - Long.numberOfLeadingZeros(value);
  }

  private static long createLowMask(long count) {
    return count >= Long.SIZE ? -1 : (1L << count) - 1;
  }
}
