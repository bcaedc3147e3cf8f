package dev.kiln.pass;

import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests infinities, NaNs and the float controls end to end, from SPIR-V to the simulator. */
class FloatExecutionTest {
  private static final double[] EDGE_VALUES = {-POSITIVE_INFINITY, -1, 2, POSITIVE_INFINITY, NaN};

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void evaluatesIsInfToFalseForNan(int bitSize) {
    long infinity = encodeFloat(bitSize, POSITIVE_INFINITY);
    new InstructionTestCase("f" + bitSize, "bool", "%r = OpIsInf %bool %a")
        .expectResult(infinity, 0, 1)
        .expectResult(infinity | getSignMask(bitSize), 0, 1)
        .expectResult(encodeFloat(bitSize, NaN), 0, 0)
        .expectResult(infinity + 1, 0, 0)
        .expectResult(infinity - 1, 0, 0)
        .expectResult(0, 0, 0)
        .assertResultsWithAndWithoutLowering("isinf");
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void evaluatesOrderedAndUnorderedComparisons(int bitSize) {
    List<String> names =
        List.of(
            "Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual");
    List<BiPredicate<Double, Double>> predicates =
        List.of(
            (a, b) -> a.equals(b),
            (a, b) -> !a.equals(b),
            (a, b) -> a < b,
            (a, b) -> a <= b,
            (a, b) -> a > b,
            (a, b) -> a >= b);
    // Each comparison sets one bit of the result, and OpIsNan sets the last.
    List<String> code = new ArrayList<>(List.of("%sum0_@ = OpCopyObject %u32 %c0"));
    for (int i = 0; i <= 2 * names.size(); i++) {
      String test =
          i == 2 * names.size()
              ? "OpIsNan %bool %a"
              : "OpF" + (i % 2 == 0 ? "Ord" : "Unord") + names.get(i / 2) + " %bool %a %b";
      code.add("%%test%d_@ = %s".formatted(i, test));
      code.add("%%bit%d_@ = OpSelect %%u32 %%test%d_@ %%c1 %%c0".formatted(i, i));
      code.add(
          "%%sum%d_@ = OpBitFieldInsert %%u32 %%sum%d_@ %%bit%d_@ %%c%d %%c1"
              .formatted(i + 1, i, i, i));
    }
    code.add("%r = OpCopyObject %u32 %sum13_@");
    InstructionTestCase test =
        new InstructionTestCase("f" + bitSize, "u32", String.join("; ", code));
    for (double a : EDGE_VALUES) {
      for (double b : EDGE_VALUES) {
        boolean unordered = Double.isNaN(a) || Double.isNaN(b);
        long expected = Double.isNaN(a) ? 1 << (2 * names.size()) : 0;
        for (int i = 0; i < names.size(); i++) {
          expected |= (unordered ? 2L : predicates.get(i).test(a, b) ? 3L : 0L) << (2 * i);
        }
        test.expectResult(encodeFloat(bitSize, a), encodeFloat(bitSize, b), expected);
      }
    }
    test.assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void ignoresNanInNMinAndNMax(int bitSize) {
    long nan = encodeFloat(bitSize, NaN);
    long two = encodeFloat(bitSize, 2);
    for (String name : List.of("NMin", "NMax")) {
      createFloatCase(bitSize, "%r = OpExtInst %T %glsl " + name + " %a %b")
          .expectResult(nan, two, two)
          .expectResult(two, nan, two)
          .expectResult(
              two, encodeFloat(bitSize, -1), name.equals("NMin") ? encodeFloat(bitSize, -1) : two)
          .assertResults();
    }
    createFloatCase(
            bitSize, "%r = OpExtInst %T %glsl NClamp %a %zero" + bitSize + " %one" + bitSize)
        .expectResult(nan, 0, 0)
        .expectResult(two, 0, encodeFloat(bitSize, 1))
        .expectResult(encodeFloat(bitSize, 0.5), 0, encodeFloat(bitSize, 0.5))
        .assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void preservesOrFlushesDenormals(int bitSize) {
    long minNormal = 1L << FloatEncoding.fractionBitCount(Type.ofBits(bitSize));
    String multiply = "%r = OpFMul %T %a %b";
    createFloatCase(bitSize, multiply)
        .addExecutionMode("DenormPreserve", bitSize)
        .expectResult(minNormal, encodeFloat(bitSize, 0.5), minNormal / 2)
        .expectResult(3, encodeFloat(bitSize, 2), 6)
        .assertResults();
    createFloatCase(bitSize, multiply)
        .addExecutionMode("DenormFlushToZero", bitSize)
        .expectResult(minNormal, encodeFloat(bitSize, 0.5), 0)
        .expectResult(minNormal / 2, encodeFloat(bitSize, 4), 0)
        .expectResult(minNormal, encodeFloat(bitSize, 2), 2 * minNormal)
        .assertResults();
    createFloatCase(bitSize, "%r = OpFMul %T %a %one" + bitSize)
        .addExecutionMode("DenormFlushToZero", bitSize)
        .expectResult(3, 0, 0)
        .assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void preservesSignedZerosAndNans(int bitSize) {
    String mode = "SignedZeroInfNanPreserve";
    createFloatCase(bitSize, "%r = OpFAdd %T %a %zero" + bitSize)
        .addExecutionMode(mode, bitSize)
        .expectResult(getSignMask(bitSize), 0, 0)
        .assertResults();
    createFloatCase(bitSize, "%r = OpFMul %T %a %zero" + bitSize)
        .addExecutionMode(mode, bitSize)
        .expectResult(encodeFloat(bitSize, -3), 0, getSignMask(bitSize))
        .assertResults();
    new InstructionTestCase("f" + bitSize, "bool", "%d = OpFSub %T %a %a; %r = OpIsNan %bool %d")
        .addExecutionMode(mode, bitSize)
        .expectResult(encodeFloat(bitSize, POSITIVE_INFINITY), 0, 1)
        .expectResult(encodeFloat(bitSize, 1), 0, 0)
        .assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void appliesRoundingModeToAddition(int bitSize) {
    long one = encodeFloat(bitSize, 1);
    double ulp = Math.scalb(1.0, -FloatEncoding.fractionBitCount(Type.ofBits(bitSize)));
    long maxFinite = encodeFloat(bitSize, POSITIVE_INFINITY) - 1;
    createFloatCase(bitSize, "%r = OpFAdd %T %a %b")
        .addExecutionMode("RoundingModeRTE", bitSize)
        .expectResult(one, encodeFloat(bitSize, 0.75 * ulp), one + 1)
        .expectResult(one, encodeFloat(bitSize, 0.5 * ulp), one)
        .expectResult(one + 1, encodeFloat(bitSize, 0.5 * ulp), one + 2)
        .expectResult(maxFinite, maxFinite, maxFinite + 1)
        .assertResults();
    createFloatCase(bitSize, "%r = OpFAdd %T %a %b")
        .addExecutionMode("RoundingModeRTZ", bitSize)
        .expectResult(one, encodeFloat(bitSize, 0.75 * ulp), one)
        .expectResult(one, encodeFloat(bitSize, -0.125 * ulp), one - 1)
        .expectResult(maxFinite, maxFinite, maxFinite)
        .assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {32, 64})
  void appliesRoundingModeToConversions(int bitSize) {
    long between = encodeFloat(bitSize, 1 + 0.75 * 0x1p-10);
    long huge = encodeFloat(bitSize, 1e6);
    String narrow = "%r = OpFConvert %f16 %a";
    new InstructionTestCase("f" + bitSize, "f16", narrow)
        .addExecutionMode("RoundingModeRTZ", 16)
        .expectResult(between, 0, 0x3c00)
        .expectResult(huge, 0, 0x7bff)
        .assertResults();
    new InstructionTestCase("f" + bitSize, "f16", narrow)
        .addExecutionMode("RoundingModeRTE", 16)
        .expectResult(between, 0, 0x3c01)
        .expectResult(huge, 0, 0x7c00)
        .assertResults();
    new InstructionTestCase("f" + bitSize, "f16", narrow)
        .setResultDecoration("FPRoundingMode RTZ")
        .expectResult(between, 0, 0x3c00)
        .assertResults();
    new InstructionTestCase("f" + bitSize, "f16", narrow)
        .addExecutionMode("RoundingModeRTZ", 16)
        .setResultDecoration("FPRoundingMode RTE")
        .expectResult(between, 0, 0x3c01)
        .assertResults();
    new InstructionTestCase("u" + bitSize, "f32", "%r = OpConvertUToF %f32 %a")
        .addExecutionMode("RoundingModeRTZ", 32)
        .expectResult(0xffffffffL, 0, 0x4f7fffff)
        .assertResults();
  }

  @Test
  void disablesFusionWithNoContraction() {
    // The square is 1 + 2^-11 + 2^-24, whose last term only a fused operation would keep.
    createFloatCase(32, "%p = OpFMul %T %a %a; %r = OpFAdd %T %p %b")
        .setResultDecoration("NoContraction")
        .expectResult(encodeFloat(32, 1 + 0x1p-12), encodeFloat(32, -1), encodeFloat(32, 0x1p-11))
        .assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void appliesOnlyFlagsOfFastMathDefault(int bitSize) {
    createAddZeroCase(bitSize)
        .setFastMathDefault(bitSize, "%c0")
        .expectResult(getSignMask(bitSize), 0, 0)
        .assertResults();
    // NotNaN and NotInf, without NSZ.
    createAddZeroCase(bitSize)
        .setFastMathDefault(bitSize, "%c3")
        .expectResult(getSignMask(bitSize), 0, 0)
        .assertResults();
    // All three, without AllowContract.
    createSquarePlusCase(bitSize).setFastMathDefault(bitSize, "%c7").assertResults();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void overridesFastMathDefaultWithDecoration(int bitSize) {
    createAddZeroCase(bitSize)
        .setResultDecoration("FPFastMathMode NotNaN")
        .setFastMathDefault(bitSize, "%fast")
        .expectResult(getSignMask(bitSize), 0, 0)
        .assertResults();
    createSquarePlusCase(bitSize)
        .setResultDecoration("FPFastMathMode NotNaN|NotInf|NSZ")
        .setFastMathDefault(bitSize, "%fast")
        .assertResults();
  }

  @Test
  void appliesFloatControlsToEmulatedDivisionAndSqrt() {
    createFloatCase(64, "%r = OpFDiv %T %a %b")
        .addExecutionMode("RoundingModeRTZ", 64)
        .addExecutionMode("DenormFlushToZero", 64)
        .expectResult(encodeFloat(64, 1), encodeFloat(64, 10), encodeFloat(64, 0.1) - 1)
        .expectResult(encodeFloat(64, 21), encodeFloat(64, 7), encodeFloat(64, 3))
        .expectResult(encodeFloat(64, Double.MIN_NORMAL), encodeFloat(64, 2), 0)
        .assertResultsWithLowering("float64");
    createFloatCase(64, "%r = OpExtInst %T %glsl Sqrt %a")
        .addExecutionMode("RoundingModeRTZ", 64)
        .expectResult(encodeFloat(64, 2), 0, encodeFloat(64, Math.sqrt(2)) - 1)
        .expectResult(encodeFloat(64, 49), 0, encodeFloat(64, 7))
        .assertResultsWithLowering("float64");
  }

  private static InstructionTestCase createAddZeroCase(int bitSize) {
    return requireFloatControls2(createFloatCase(bitSize, "%r = OpFAdd %T %a %zero" + bitSize));
  }

  /** The last bit of the square is lost unless the product and the sum are fused. */
  private static InstructionTestCase createSquarePlusCase(int bitSize) {
    double small = Math.scalb(1.0, -FloatEncoding.fractionBitCount(Type.ofBits(bitSize)) / 2 - 1);
    return requireFloatControls2(
            createFloatCase(bitSize, "%p = OpFMul %T %a %a; %r = OpFAdd %T %p %b"))
        .expectResult(
            encodeFloat(bitSize, 1 + small),
            encodeFloat(bitSize, -1),
            encodeFloat(bitSize, 2 * small));
  }

  private static InstructionTestCase requireFloatControls2(InstructionTestCase test) {
    return test.requireCapability("FloatControls2", "SPV_KHR_float_controls2");
  }

  private static InstructionTestCase createFloatCase(int bitSize, String instructions) {
    return new InstructionTestCase("f" + bitSize, "f" + bitSize, instructions);
  }

  private static long getSignMask(int bitSize) {
    return 1L << (bitSize - 1);
  }

  private static long encodeFloat(int bitSize, double value) {
    return switch (bitSize) {
      case 16 -> Short.toUnsignedLong(Float.floatToFloat16((float) value));
      case 32 -> Integer.toUnsignedLong(Float.floatToIntBits((float) value));
      default -> Double.doubleToLongBits(value);
    };
  }
}
