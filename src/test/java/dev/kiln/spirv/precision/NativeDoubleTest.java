package dev.kiln.spirv.precision;

import dev.kiln.Gpu;
import dev.kiln.spirv.precision.SweepRunner.Expectation;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Checks the expansions for native doubles to their documented accuracy, also where Vulkan requires
 * none: for denormals and in the highest binades.
 */
class NativeDoubleTest {
  private static final int SAMPLE_COUNT = 2048;
  private static final int[] EDGE_EXPONENTS = {0, 1, 2, 1021, 1022, 1023, 1074, 1075, 2045, 2046};

  @AutoClose private static final SweepRunner RUNNER = new SweepRunner();

  @Test
  void dividesWithinOneUlp() {
    checkFunction("OpFDiv", 2, 1, (x, y) -> x / y);
  }

  @Test
  void computesRootsWithinOneUlp() {
    checkFunction("Sqrt", 1, 1, (x, _) -> Math.sqrt(x));
    // The reference is rounded twice.
    checkFunction("InverseSqrt", 1, 2, (x, _) -> 1 / Math.sqrt(x));
  }

  @Test
  void roundsToIntegersExactly() {
    checkFunction("Floor", 1, 0, (x, _) -> Math.floor(x));
    checkFunction("Ceil", 1, 0, (x, _) -> Math.ceil(x));
    checkFunction("RoundEven", 1, 0, (x, _) -> Math.rint(x));
  }

  private static void checkFunction(
      String function, int operandCount, int maxUlps, DoubleBinaryOperator reference) {
    var random = new SplittableRandom(function.hashCode());
    List<long[]> samples =
        Stream.generate(() -> generateOperands(random, operandCount)).limit(SAMPLE_COUNT).toList();
    ValueType scalar = ValueType.ofFloat(FloatFormat.F64);
    RUNNER.checkSamples(
        FunctionShader.of(function, Collections.nCopies(operandCount, scalar), scalar)
            .withPreservation(true),
        List.of(Gpu.LNL),
        samples,
        sample -> {
          double expected =
              reference.applyAsDouble(
                  Double.longBitsToDouble(sample[0]),
                  Double.longBitsToDouble(sample[operandCount - 1]));
          return new Expectation(expected, actual -> isWithinUlps(expected, actual[0], maxUlps));
        });
  }

  private static long[] generateOperands(SplittableRandom random, int count) {
    long[] operands = new long[count];
    Arrays.setAll(operands, _ -> generateBits(random));
    return operands;
  }

  private static long generateBits(SplittableRandom random) {
    long exponent =
        random.nextBoolean()
            ? random.nextInt(2047)
            : EDGE_EXPONENTS[random.nextInt(EDGE_EXPONENTS.length)];
    long fraction =
        switch (random.nextInt(4)) {
          case 0 -> random.nextLong() << random.nextInt(40, 53);
          case 1 -> random.nextLong(4) - 2;
          default -> random.nextLong();
        };
    return (random.nextLong() & Long.MIN_VALUE) | exponent << 52 | (fraction & ((1L << 52) - 1));
  }

  private static boolean isWithinUlps(double expected, long actualBits, int maxUlps) {
    if (Double.isNaN(expected)) {
      return Double.isNaN(Double.longBitsToDouble(actualBits));
    }
    long expectedBits = Double.doubleToRawLongBits(expected);
    return (expectedBits ^ actualBits) >= 0 && Math.abs(expectedBits - actualBits) <= maxUlps;
  }
}
