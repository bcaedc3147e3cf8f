package dev.kiln.pass;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.TWO;
import static java.math.BigInteger.ZERO;

import java.math.BigInteger;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests extraction, packing and lowered integer arithmetic end to end, from SPIR-V to the
 * simulator.
 */
class IntegerExecutionTest {
  private static final int[] DWORD_VALUES = {0x80ff7f01, 0x017f80ff, 0x12345678, -1, 0};
  private static final long[] QWORD_VALUES = {
    1, -3, 0x1_0000_0007L, 0xffff_ffffL, 0x7654_3210_fedc_ba98L
  };

  @ParameterizedTest
  @ValueSource(ints = {0, 8, 16, 24})
  void extractsBytesWithZeroOrSignExtension(int shift) {
    checkExtraction(
        "%s = OpShiftRightLogical %T %a %c" + shift + "; %x = OpBitwiseAnd %T %s %byte",
        a -> (a >>> shift) & 0xff);
    checkExtraction(
        "%s = OpShiftLeftLogical %T %a %c"
            + (24 - shift)
            + "; %x = OpShiftRightArithmetic %T %s %c24",
        a -> (byte) (a >> shift));
    checkExtraction("%x = OpBitFieldSExtract %T %a %c" + shift + " %c8", a -> (byte) (a >> shift));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 16})
  void extractsWordsWithZeroOrSignExtension(int shift) {
    checkExtraction("%x = OpBitFieldUExtract %T %a %c" + shift + " %c16", a -> (char) (a >> shift));
    checkExtraction(
        "%s = OpShiftLeftLogical %T %a %c"
            + (16 - shift)
            + "; %x = OpShiftRightArithmetic %T %s %c16",
        a -> (short) (a >> shift));
  }

  @Test
  void extractsUnalignedBitFields() {
    checkExtraction("%x = OpBitFieldSExtract %T %a %c5 %c11", a -> a << 16 >> 21);
    checkExtraction("%x = OpBitFieldUExtract %T %a %c5 %c11", a -> a << 16 >>> 21);
  }

  @Test
  void packsAndUnpacksHalfFloats() {
    new InstructionTestCase(
            "f32",
            "u32",
            "%v = OpCompositeConstruct %v2 %a %b; %r = OpExtInst %u32 %glsl PackHalf2x16 %v")
        .expectResult(Float.floatToIntBits(1.5f), Float.floatToIntBits(2), 0x40003e00)
        .assertResultsWithAndWithoutLowering("pack_half");
    new InstructionTestCase(
            "u32",
            "f32",
            "%v = OpExtInst %v2 %glsl UnpackHalf2x16 %a; %r = OpCompositeExtract %f32 %v 1")
        .expectResult(0x40003e00, 0, Float.floatToIntBits(2))
        .assertResultsWithAndWithoutLowering("unpack_half");
  }

  @Test
  void evaluates64BitArithmetic() {
    check64BitOperation("OpIMul", (a, b) -> a * b);
    check64BitOperation("OpISub", (a, b) -> a - b);
    check64BitOperation("OpUDiv", Long::divideUnsigned);
    check64BitOperation("OpSMod", Math::floorMod);
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32, 64})
  void evaluatesIntelSaturatingAndAveragingFunctions(int bits) {
    for (boolean signed : new boolean[] {false, true}) {
      String sign = signed ? "I" : "U";
      BigInteger minValue = signed ? ONE.shiftLeft(bits - 1).negate() : ZERO;
      BigInteger maxValue = minValue.add(ONE.shiftLeft(bits)).subtract(ONE);
      List<BigInteger> edgeValues = List.of(minValue, signed ? ONE.negate() : TWO, ONE, maxValue);
      checkIntelFunction("Abs" + sign + "Sub", bits, edgeValues, (a, b) -> a.subtract(b).abs());
      checkIntelFunction(
          sign + "AddSat", bits, edgeValues, (a, b) -> a.add(b).max(minValue).min(maxValue));
      checkIntelFunction(
          sign + "SubSat", bits, edgeValues, (a, b) -> a.subtract(b).max(minValue).min(maxValue));
      checkIntelFunction(sign + "Average", bits, edgeValues, (a, b) -> a.add(b).shiftRight(1));
      checkIntelFunction(
          sign + "AverageRounded", bits, edgeValues, (a, b) -> a.add(b).add(ONE).shiftRight(1));
    }
  }

  @Test
  void evaluatesIntelZeroCountsAnd32x16Multiplies() {
    List<BigInteger> edgeValues =
        LongStream.of(0, 1, 0x1_8000, 1L << 31).mapToObj(BigInteger::valueOf).toList();
    checkIntelFunction(
        "IMul32x16", 32, edgeValues, (a, b) -> a.multiply(BigInteger.valueOf(b.shortValue())));
    checkIntelFunction(
        "UMul32x16",
        32,
        edgeValues,
        (a, b) -> a.multiply(BigInteger.valueOf(b.intValue() & 0xffff)));
    checkIntelFunction(
        "UCountLeadingZeros",
        32,
        edgeValues,
        (a, _) -> BigInteger.valueOf(Integer.numberOfLeadingZeros(a.intValue())));
    checkIntelFunction(
        "UCountTrailingZeros",
        32,
        edgeValues,
        (a, _) -> BigInteger.valueOf(Integer.numberOfTrailingZeros(a.intValue())));
  }

  private static void checkIntelFunction(
      String name, int bits, List<BigInteger> edgeValues, BinaryOperator<BigInteger> expected) {
    String operands = name.startsWith("UCount") ? "%a" : "%a %b";
    InstructionTestCase test =
        new InstructionTestCase("u" + bits, "u" + bits, "%r = Op" + name + "INTEL %T " + operands)
            .requireCapability("IntegerFunctions2INTEL", "SPV_INTEL_shader_integer_functions2");
    for (BigInteger a : edgeValues) {
      for (BigInteger b : edgeValues) {
        test.expectResult(
            a.longValue(),
            b.longValue(),
            expected.apply(a, b).mod(ONE.shiftLeft(bits)).longValue());
      }
    }
    test.assertResults();
  }

  /** The extracted value is used in an addition, so that it is read through a register region. */
  private static void checkExtraction(String instructions, IntUnaryOperator expected) {
    InstructionTestCase test =
        new InstructionTestCase("u32", "u32", instructions + "; %r = OpIAdd %T %x %b");
    for (int dword : DWORD_VALUES) {
      test.expectResult(
          Integer.toUnsignedLong(dword),
          1000,
          Integer.toUnsignedLong(expected.applyAsInt(dword) + 1000));
    }
    test.assertResultsWithAndWithoutLowering("extract_byte", "extract_word", "bitfield_extract");
  }

  private static void check64BitOperation(String opcode, LongBinaryOperator expected) {
    InstructionTestCase test =
        new InstructionTestCase("u64", "u64", "%r = " + opcode + " %T %a %b");
    for (long a : QWORD_VALUES) {
      for (long b : QWORD_VALUES) {
        test.expectResult(a, b, expected.applyAsLong(a, b));
      }
    }
    test.assertResults();
  }
}
