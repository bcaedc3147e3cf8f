package dev.kiln.spirv.precision;

import static dev.kiln.spirv.precision.SweepRunner.ALL_GPUS;

import dev.kiln.spirv.precision.SweepRunner.Expectation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Checks signed zeros, infinities and NaN under SignedZeroInfNanPreserve against IEEE 754. */
class SpecialValuesTest {
  private static final double[] VALUES = {
    0.0, -0.0, 1, -1, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN
  };

  @AutoClose private static final SweepRunner RUNNER = new SweepRunner();

  private record Case(String function, int operandCount, DoubleBinaryOperator reference) {
    static Case ofUnary(String function, DoubleUnaryOperator reference) {
      return new Case(function, 1, (x, _) -> reference.applyAsDouble(x));
    }
  }

  @TestFactory
  Stream<DynamicTest> checksFunctionsOfEveryWidth() {
    return createTests(
        List.of(FloatFormat.values()),
        Case.ofUnary("RoundEven", Math::rint),
        Case.ofUnary("Trunc", ScalarReference::truncate),
        Case.ofUnary("Floor", Math::floor),
        Case.ofUnary("Ceil", Math::ceil),
        Case.ofUnary("Fract", x -> x - Math.floor(x)),
        Case.ofUnary("FAbs", Math::abs),
        Case.ofUnary("Sqrt", Math::sqrt),
        Case.ofUnary("InverseSqrt", x -> 1 / Math.sqrt(x)),
        new Case("OpFDiv", 2, (x, y) -> x / y),
        new Case("NMin", 2, (x, y) -> Double.isNaN(x) ? y : Double.isNaN(y) ? x : Math.min(x, y)),
        new Case("NMax", 2, (x, y) -> Double.isNaN(x) ? y : Double.isNaN(y) ? x : Math.max(x, y)),
        new Case("Step", 2, (edge, x) -> x < edge ? 0 : 1));
  }

  @TestFactory
  Stream<DynamicTest> checksTranscendentalFunctions() {
    return createTests(
        List.of(FloatFormat.F16, FloatFormat.F32),
        Case.ofUnary("Radians", Math::toRadians),
        Case.ofUnary("Degrees", Math::toDegrees),
        Case.ofUnary("Sin", Math::sin),
        Case.ofUnary("Cos", Math::cos),
        Case.ofUnary("Tan", Math::tan),
        Case.ofUnary("Asin", Math::asin),
        Case.ofUnary("Acos", Math::acos),
        Case.ofUnary("Atan", Math::atan),
        Case.ofUnary("Sinh", Math::sinh),
        Case.ofUnary("Cosh", Math::cosh),
        Case.ofUnary("Tanh", Math::tanh),
        Case.ofUnary("Asinh", x -> Math.copySign(Math.log(Math.abs(x) + Math.hypot(x, 1)), x)),
        Case.ofUnary("Acosh", x -> Math.log(x + Math.sqrt(x * x - 1))),
        Case.ofUnary("Atanh", x -> (Math.log1p(x) - Math.log1p(-x)) / 2),
        Case.ofUnary("Exp", Math::exp),
        Case.ofUnary("Exp2", x -> Math.pow(2, x)),
        Case.ofUnary("Log", Math::log),
        Case.ofUnary("Log2", x -> Math.log(x) / Math.log(2)),
        new Case("Atan2", 2, Math::atan2));
  }

  private static Stream<DynamicTest> createTests(List<FloatFormat> formats, Case... cases) {
    List<DynamicTest> tests = new ArrayList<>();
    for (FloatFormat format : formats) {
      for (Case test : cases) {
        tests.add(
            DynamicTest.dynamicTest(test.function + " " + format, () -> checkCase(test, format)));
      }
    }
    return tests.stream();
  }

  private static void checkCase(Case test, FloatFormat format) {
    List<long[]> samples = new ArrayList<>();
    for (double x : VALUES) {
      if (test.operandCount == 1) {
        samples.add(new long[] {format.encode(x)});
        continue;
      }
      for (double y : VALUES) {
        samples.add(new long[] {format.encode(x), format.encode(y)});
      }
    }
    ValueType scalar = ValueType.ofFloat(format);
    RUNNER.checkSamples(
        FunctionShader.of(test.function, Collections.nCopies(test.operandCount, scalar), scalar)
            .withPreservation(true),
        ALL_GPUS,
        samples,
        sample -> {
          double expected =
              test.reference.applyAsDouble(
                  format.decode(sample[0]), format.decode(sample[sample.length - 1]));
          return new Expectation(expected, actual -> matches(expected, format.decode(actual[0])));
        });
  }

  /** A special result must be exact. FloatPrecisionTest bounds the others more tightly. */
  private static boolean matches(double expected, double actual) {
    return (expected == 0 || !Double.isFinite(expected))
        ? Double.compare(expected, actual) == 0
        : Math.abs(actual - expected) <= Math.abs(expected) * 0x1p-8;
  }
}
