package dev.kiln.spirv.precision;

import static dev.kiln.spirv.precision.FloatFormat.F16;
import static dev.kiln.spirv.precision.FloatFormat.F32;
import static dev.kiln.spirv.precision.SweepRunner.ALL_GPUS;

import dev.kiln.spirv.precision.SweepRunner.Expectation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Sweeps the functions of GLSL.std.450 that have an integer operand or result. */
class IntegerAndPackingTest {
  private static final ValueType DWORD = ValueType.ofInteger(32);
  private static final ValueType FLOAT = ValueType.ofFloat(F32);
  private static final IntervalArithmetic SINGLE = new IntervalArithmetic(F32, false);

  @AutoClose private static final SweepRunner RUNNER = new SweepRunner();

  /** Sign extension keeps the unsigned order, so the references take sign-extended operands. */
  @Test
  void checksIntegerArithmetic() {
    for (int width = 16; width <= 64; width *= 2) {
      checkInteger("SAbs", width, 1, x -> Math.abs(x[0]));
      checkInteger("SSign", width, 1, x -> Long.signum(x[0]));
      checkInteger("SMin", width, 2, x -> Math.min(x[0], x[1]));
      checkInteger("SMax", width, 2, x -> Math.max(x[0], x[1]));
      checkInteger("SClamp", width, 3, x -> Math.min(Math.max(x[0], x[1]), x[2]));
      checkInteger("UMin", width, 2, x -> findUnsignedMin(x[0], x[1]));
      checkInteger("UMax", width, 2, x -> ~findUnsignedMin(~x[0], ~x[1]));
      checkInteger("UClamp", width, 3, x -> findUnsignedMin(~findUnsignedMin(~x[0], ~x[1]), x[2]));
    }
  }

  @Test
  void checksBitSearches() {
    for (int width = 16; width <= 64; width *= 2) {
      long mask = -1L >>> -width;
      checkInteger("FindILsb", width, 1, x -> x[0] == 0 ? -1 : Long.numberOfTrailingZeros(x[0]));
      checkInteger("FindUMsb", width, 1, x -> 63 - Long.numberOfLeadingZeros(x[0] & mask));
      checkInteger("FindSMsb", width, 1, x -> 63 - Long.numberOfLeadingZeros(x[0] ^ x[0] >> 63));
    }
  }

  @Test
  void checksNormalizedPacking() {
    checkPack("PackUnorm4x8", 4, 0, 255);
    checkPack("PackSnorm4x8", 4, -1, 127);
    checkPack("PackUnorm2x16", 2, 0, 65535);
    checkPack("PackSnorm2x16", 2, -1, 32767);
  }

  @Test
  void checksNormalizedUnpacking() {
    checkUnpack("UnpackUnorm4x8", 4, field -> (field & 0xff) / 255.0);
    checkUnpack("UnpackSnorm4x8", 4, field -> Math.max((byte) field / 127.0, -1));
    checkUnpack("UnpackUnorm2x16", 2, field -> (field & 0xffff) / 65535.0);
    checkUnpack("UnpackSnorm2x16", 2, field -> Math.max((short) field / 32767.0, -1));
  }

  @Test
  void checksHalfPacking() {
    for (boolean preserves : new boolean[] {false, true}) {
      var math = new IntervalArithmetic(F16, preserves);
      List<long[]> samples = new SampleGenerator(F32).generateTuples(2, 280);
      RUNNER.checkSamples(
          FunctionShader.of("PackHalf2x16", List.of(FLOAT.withShape(2, 1)), DWORD)
              .withPreservation(preserves),
          ALL_GPUS,
          samples,
          sample ->
              expectIntervals(
                  Arrays.stream(sample)
                      .mapToObj(x -> math.round(Interval.of(F32.decode(x))))
                      .toList(),
                  actual -> i -> F16.decode(actual[0] >>> (16 * i))));
      RUNNER.checkPartitioned(
          FunctionShader.of("UnpackHalf2x16", List.of(DWORD), FLOAT.withShape(2, 1))
              .withPreservation(preserves),
          enumerateDwords(),
          sample ->
              expectIntervals(
                  IntStream.of(0, 16)
                      .mapToDouble(shift -> F16.decode(sample[0] >>> shift))
                      .mapToObj(
                          x -> Double.isFinite(x) ? math.round(Interval.of(x)) : Interval.of(x))
                      .toList(),
                  actual -> i -> F32.decode(actual[i])));
    }
  }

  @Test
  void flushesHalfDenormalsInConversions() {
    ValueType pair = FLOAT.withShape(2, 1);
    long denormal = F32.encode(-0x1p-15);
    long normal = F32.encode(0x1p-14);
    checkFlushed("OpFConvert", FLOAT, ValueType.ofFloat(F16), new long[] {denormal}, 0x8000);
    checkFlushed("OpFConvert", FLOAT, ValueType.ofFloat(F16), new long[] {normal}, 0x400);
    checkFlushed("PackHalf2x16", pair, DWORD, new long[] {denormal, normal}, 0x0400_8000);
    checkFlushed("PackHalf2x16", pair, DWORD, new long[] {normal, denormal}, 0x8000_0400L);
    checkFlushed("UnpackHalf2x16", DWORD, pair, new long[] {0x0400_8200}, F32.encode(-0.0), normal);
    checkFlushed("UnpackHalf2x16", DWORD, pair, new long[] {0x03ff_0400}, normal, 0);
  }

  @Test
  void checksDoublePacking() {
    ValueType pair = DWORD.withShape(2, 1);
    ValueType scalar = ValueType.ofFloat(FloatFormat.F64);
    RUNNER.checkSamples(
        FunctionShader.of("PackDouble2x32", List.of(pair), scalar),
        ALL_GPUS,
        generateIntegers(32, 2),
        sample -> expectBits(sample[0] | sample[1] << 32));
    RUNNER.checkSamples(
        FunctionShader.of("UnpackDouble2x32", List.of(scalar), pair),
        ALL_GPUS,
        generateIntegers(64, 1),
        sample -> expectBits(sample[0] & 0xffffffffL, sample[0] >>> 32));
  }

  private static void checkFlushed(
      String function, ValueType operand, ValueType result, long[] sample, long... expected) {
    RUNNER.checkSamples(
        FunctionShader.of(function, List.of(operand), result)
            .withExecutionModes("DenormFlushToZero"),
        ALL_GPUS,
        List.of(sample),
        _ -> expectBits(expected));
  }

  private static long findUnsignedMin(long a, long b) {
    return Long.compareUnsigned(a, b) < 0 ? a : b;
  }

  private static void checkInteger(
      String function, int width, int operandCount, ToLongFunction<long[]> reference) {
    ValueType type = ValueType.ofInteger(width);
    RUNNER.checkSamples(
        FunctionShader.of(function, Collections.nCopies(operandCount, type), type),
        ALL_GPUS,
        generateIntegers(width, operandCount),
        sample -> {
          long[] extended = Arrays.stream(sample).map(x -> x << -width >> -width).toArray();
          return expectBits(reference.applyAsLong(extended) & -1L >>> -width);
        });
  }

  /** The first operand takes each power of two, its predecessor, and their complements. */
  private static List<long[]> generateIntegers(int width, int operandCount) {
    var random = new SplittableRandom(1);
    List<long[]> samples = new ArrayList<>();
    for (int i = 0; i < width * SampleGenerator.DENSITY; i++) {
      long power = 1L << i % width;
      for (long first : new long[] {power, power - 1, ~power, -power, random.nextLong()}) {
        long[] sample = new long[operandCount];
        Arrays.setAll(
            sample,
            index ->
                (index == 0 ? first : random.nextLong() >> random.nextInt(64)) & -1L >>> -width);
        samples.add(sample);
      }
    }
    return samples;
  }

  /** Every 16-bit pattern occurs in the low or the high half of a dword. */
  private static List<long[]> enumerateDwords() {
    return IntStream.range(0, 1 << 15)
        .mapToLong(i -> i * 2L + (i >> 7 & 1))
        .mapToObj(low -> new long[] {low | (low ^ 1) << 16})
        .toList();
  }

  private static void checkPack(String function, int count, int min, int scale) {
    int width = Integer.SIZE / count;
    RUNNER.checkSamples(
        FunctionShader.of(function, List.of(FLOAT.withShape(count, 1)), DWORD),
        ALL_GPUS,
        new SampleGenerator(F32).generateTuples(count, 280),
        sample ->
            expectIntervals(
                Arrays.stream(sample)
                    .mapToObj(x -> Interval.of(Math.clamp(F32.decode(x), min, 1)))
                    .map(x -> SINGLE.multiply(x, scale).map(Math::rint))
                    .toList(),
                actual ->
                    i -> {
                      long top = (actual[0] >>> (width * i)) << -width;
                      return min < 0 ? top >> -width : top >>> -width;
                    }));
  }

  /** The results 0, 1 and -1 must be exact; the others inherit the error of a division. */
  private static void checkUnpack(String function, int count, IntToDoubleFunction reference) {
    RUNNER.checkPartitioned(
        FunctionShader.of(function, List.of(DWORD), FLOAT.withShape(count, 1)),
        enumerateDwords(),
        sample ->
            expectIntervals(
                IntStream.range(0, count)
                    .mapToDouble(i -> reference.applyAsDouble((int) sample[0] >>> (32 / count * i)))
                    .mapToObj(
                        x -> x % 1 == 0 ? Interval.of(x) : SINGLE.addUlpError(Interval.of(x), 2.5))
                    .toList(),
                actual -> i -> F32.decode(actual[i])));
  }

  private static Expectation expectBits(long... expected) {
    return new Expectation(
        Arrays.stream(expected).mapToObj(Long::toHexString).toList(),
        actual -> Arrays.equals(expected, actual));
  }

  /** {@code decoder} maps the result bits to the value of each component. */
  private static Expectation expectIntervals(
      List<Interval> expected, Function<long[], IntToDoubleFunction> decoder) {
    return new Expectation(
        expected,
        actual ->
            IntStream.range(0, expected.size())
                .allMatch(i -> expected.get(i).contains(decoder.apply(actual).applyAsDouble(i))));
  }
}
