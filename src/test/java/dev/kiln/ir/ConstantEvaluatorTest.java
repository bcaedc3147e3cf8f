package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConstantEvaluatorTest {
  private static final int ITERATION_COUNT = 5000;

  private final SplittableRandom random = new SplittableRandom(1);

  @ParameterizedTest
  @CsvSource({
    "IADD_SAT, 8, 8, 7f, 1, 0, 7f",
    "IADD_SAT, 64, 64, 8000000000000000, ffffffffffffffff, 0, 8000000000000000",
    "UADD_SAT, 16, 16, fff0, 20, 0, ffff",
    "IMUL_HIGH, 32, 32, ffffffff, 2, 0, ffffffff",
    "UMUL_HIGH, 32, 32, ffffffff, ffffffff, 0, fffffffe",
    "IMUL_32X16, 32, 32, 3, 1ffff, 0, fffffffd",
    "IREM, 32, 32, fffffff9, 3, 0, ffffffff",
    "IMOD, 32, 32, fffffff9, 3, 0, 2",
    "SHL, 8, 8, 1, 9, 0, 2",
    "ISHR, 16, 16, 8000, f, 0, ffff",
    "IFIND_MSB, 32, 32, fffffff0, 0, 0, 3",
    "IFIND_MSB, 32, 8, ff, 0, 0, ffffffff",
    "BIT_REVERSE, 8, 8, 3, 0, 0, c0",
    "IBITFIELD_EXTRACT, 32, 32, 80000000, 0, 20, 80000000",
    "IBITFIELD_EXTRACT, 32, 32, 30, 4, 2, ffffffff",
    "UBITFIELD_EXTRACT, 32, 32, ffffffff, 4, 0, 0",
    "EXTRACT_I8, 32, 32, 12803456, 2, 0, ffffff80",
    "SUDOT_4X8, 32, 32, ff02, ff03, 1, ffffff08",
    "F2I, 32, 32, cf800000, 0, 0, 80000000",
    "F2U, 64, 32, 5f400000, 0, 0, c000000000000000",
    "FSAT, 32, 32, 7fc00000, 0, 0, 0",
    "FMIN, 16, 16, 7e00, 3c00, 0, 3c00",
    "FROUND_EVEN, 32, 32, 40200000, 0, 0, 40000000",
    "FQUANTIZE, 32, 32, b8000000, 0, 0, 80000000",
    "FREXP_EXPONENT, 32, 64, 1, 0, 0, fffffbcf",
    "FMOD, 32, 32, bf800000, 40400000, 0, 40000000",
    "FREM, 32, 32, bf800000, 40400000, 0, bf800000",
    "PACK_HALF, 32, 32, 3f800000, c0000000, 0, c0003c00",
    // Above a 16-bit rounding tie by less than one 32-bit ULP, which detects double rounding.
    "F2F, 16, 64, 3ff0020000000001, 0, 0, 3c01",
    "U2F, 32, 64, 8000008000000001, 0, 0, 5f000001",
  })
  void evaluatesKnownTestVectors(
      Op op, int size, int sourceSize, String a, String b, String c, String expected) {
    long result =
        ConstantEvaluator.evaluate(
            op,
            Type.ofBits(size),
            Type.ofBits(sourceSize),
            parseHex(a),
            parseHex(b),
            parseHex(c),
            0,
            0);
    assertEquals(expected, Long.toHexString(result));
  }

  /**
   * The exact result is between the truncated result and its successor, and rounds to the nearer
   * one.
   */
  @ParameterizedTest
  @ValueSource(ints = {Type.B16, Type.B32, Type.B64})
  void roundsFmaCorrectly(int type) {
    int truncating = FloatControls.withMode(0, type, FloatControls.ROUND_TO_ZERO);
    long magnitude = FloatEncoding.getSignMask(type) - 1;
    int comparedCount = 0;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      long a = OperandGenerator.generateBits(random, type, true);
      long b = OperandGenerator.generateBits(random, type, true);
      long c = OperandGenerator.generateBits(random, type, true);
      long truncated =
          ConstantEvaluator.evaluate(Op.FFMA, type, type, a, b, c, 0, truncating) & magnitude;
      if (!Double.isFinite(FloatEncoding.decode(type, truncated))
          || !Double.isFinite(FloatEncoding.decode(type, truncated + 1))) {
        continue;
      }
      BigDecimal exact =
          decodeExact(type, a).multiply(decodeExact(type, b)).add(decodeExact(type, c)).abs();
      BigDecimal lowerError = exact.subtract(decodeExact(type, truncated));
      BigDecimal upperError = decodeExact(type, truncated + 1).subtract(exact);
      assertTrue(lowerError.signum() >= 0 && upperError.signum() > 0, a + " " + b + " " + c);
      int comparison = lowerError.compareTo(upperError);
      long nearest = truncated + (comparison == 0 ? truncated & 1 : comparison > 0 ? 1 : 0);
      assertEquals(
          nearest, ConstantEvaluator.evaluate(Op.FFMA, type, type, a, b, c, 0, 0) & magnitude);
      comparedCount++;
    }
    assertTrue(comparedCount > ITERATION_COUNT / 4);
  }

  @Test
  void convertsIntegersToFloatsLikeJava() {
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      long value = OperandGenerator.generateBits(random, Type.B64, false);
      assertEquals(
          Double.doubleToLongBits((double) value),
          ConstantEvaluator.evaluate(Op.I2F, Type.B64, Type.B64, value, 0, 0, 0, 0));
      assertEquals(
          Float.floatToIntBits((float) value),
          (int) ConstantEvaluator.evaluate(Op.I2F, Type.B32, Type.B64, value, 0, 0, 0, 0));
    }
  }

  private static long parseHex(String digits) {
    return Long.parseUnsignedLong(digits, 16);
  }

  private static BigDecimal decodeExact(int type, long bits) {
    return new BigDecimal(FloatEncoding.decode(type, bits));
  }
}
