package dev.kiln.spirv.precision;

import static dev.kiln.spirv.precision.SampleGenerator.IS_FULL_SWEEP;
import static dev.kiln.spirv.precision.SweepRunner.ALL_GPUS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.Gpu;
import dev.kiln.spirv.precision.SweepRunner.Expectation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * Sweeps the float functions over finite operands, with and without DenormPreserve. {@code
 * -Dkiln.precision.density=N} runs N times the samples, and each of them on every GPU.
 */
@Tag("slow")
class FloatPrecisionTest {
  private static final String UNARY =
      "Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt";
  private static final String UNARY_WITHOUT_DOUBLES =
      "Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2"
          + " Log2";
  private static final String BINARY = "OpFDiv OpFMod OpFRem FMin FMax NMin NMax Step";
  private static final String BINARY_WITHOUT_DOUBLES = "Atan2 Pow";
  private static final String TERNARY = "FClamp NClamp FMix SmoothStep Fma";

  private static final int MAX_EMULATED_COMPONENT_COUNT = 3;
  private static final int EMULATED_SAMPLE_COUNT = 48;

  @AutoClose private static final SweepRunner RUNNER = new SweepRunner();

  /** One function in one float format and denormal mode. */
  private record Sweep(String function, IntervalArithmetic math) {
    FloatFormat format() {
      return math.format();
    }

    ValueType scalarType() {
      return ValueType.ofFloat(format());
    }

    FunctionShader createShader(List<ValueType> operands, ValueType... results) {
      return FunctionShader.of(function, operands, results)
          .withPreservation(math.preservesDenormals());
    }

    int countOperands() {
      if (List.of(TERNARY.split(" ")).contains(function)) {
        return 3;
      }
      return List.of((BINARY + " " + BINARY_WITHOUT_DOUBLES).split(" ")).contains(function) ? 2 : 1;
    }

    FunctionShader createScalarShader(int operandCount) {
      return createShader(Collections.nCopies(operandCount, scalarType()), scalarType());
    }

    Interval decode(long bits) {
      return math.applyRange(Interval.of(format().decode(bits)));
    }

    List<Interval> evaluateScalar(long[] sample) {
      var reference = new ScalarReference(math);
      Interval x = decode(sample[0]);
      return List.of(
          switch (sample.length) {
            case 1 -> reference.evaluateUnary(function, x);
            case 2 -> reference.evaluateBinary(function, x, decode(sample[1]));
            default -> reference.evaluateTernary(function, x, decode(sample[1]), decode(sample[2]));
          });
    }
  }

  @TestFactory
  Stream<DynamicTest> checksUnaryFunctions() {
    return createTests(
        listSweeps(UNARY, UNARY_WITHOUT_DOUBLES),
        sweep -> checkUnary(sweep, sweep.createScalarShader(1), sweep::evaluateScalar));
  }

  @TestFactory
  Stream<DynamicTest> checksBinaryFunctions() {
    return createTests(
        listSweeps(BINARY, BINARY_WITHOUT_DOUBLES),
        sweep -> {
          var generator = new SampleGenerator(sweep.format());
          List<long[]> samples = generator.generateTuples(2, IS_FULL_SWEEP ? 280 : 70);
          samples.addAll(generator.enumerateEdgePairs());
          checkSamples(sweep.createScalarShader(2), samples, sweep::evaluateScalar);
        });
  }

  @TestFactory
  Stream<DynamicTest> checksTernaryFunctions() {
    return createTests(
        listSweeps(TERNARY, ""),
        sweep -> {
          List<long[]> samples =
              new SampleGenerator(sweep.format()).generateTuples(3, IS_FULL_SWEEP ? 280 : 70);
          checkSamples(sweep.createScalarShader(3), samples, sweep::evaluateScalar);
        });
  }

  /** Constant operands select other algebraic rules, and constant folding. */
  @TestFactory
  Stream<DynamicTest> checksConstantOperands() {
    return createTests(
        listSweeps(BINARY + " " + TERNARY, BINARY_WITHOUT_DOUBLES)
            .filter(sweep -> !sweep.math.preservesDenormals()),
        sweep -> {
          int operandCount = sweep.countOperands();
          var generator = new SampleGenerator(sweep.format());
          var random = new SplittableRandom(2);
          List<Gpu> gpus = IS_FULL_SWEEP ? ALL_GPUS : List.of(Gpu.LNL);
          for (long[] tuple : generator.generateTuples(operandCount, IS_FULL_SWEEP ? 3 : 1)) {
            Map<Integer, Long> constants = new HashMap<>();
            int mask = random.nextInt(1, 1 << operandCount);
            for (int i = 0; i < operandCount; i++) {
              if ((mask >> i & 1) != 0) {
                constants.put(i, tuple[i]);
              }
            }
            checkWithConstants(sweep, operandCount, constants, gpus, sweep::evaluateScalar);
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> flushesDenormalResults() {
    return createTests(
        listSweeps(
                String.join(" ", UNARY, BINARY, TERNARY),
                String.join(" ", UNARY_WITHOUT_DOUBLES, BINARY_WITHOUT_DOUBLES))
            .filter(sweep -> !sweep.math.preservesDenormals()),
        sweep -> {
          FunctionShader shader =
              sweep
                  .createScalarShader(sweep.countOperands())
                  .withExecutionModes("DenormFlushToZero");
          var expectation =
              new Expectation(
                  "no denormal",
                  actual -> !sweep.format().isDenormal(sweep.format().decode(actual[0])));
          RUNNER.checkSamples(
              shader,
              IS_FULL_SWEEP ? ALL_GPUS : List.of(chooseGpu(shader)),
              new SampleGenerator(sweep.format()).generateTuples(sweep.countOperands(), 64),
              _ -> expectation);
        });
  }

  /** The reciprocal of such a divisor is denormal, so Vulkan does not bound the quotient. */
  @TestFactory
  Stream<DynamicTest> dividesByHugeConstants() {
    return createTests(
        listSweeps("OpFDiv", ""),
        sweep -> {
          for (double divisor :
              new double[] {sweep.format().maxValue, -1.5 / sweep.format().minNormal}) {
            checkWithConstants(
                sweep,
                2,
                Map.of(1, sweep.format().encode(divisor)),
                ALL_GPUS,
                sample ->
                    List.of(
                        sweep.math.divideByAnyDivisor(
                            sweep.decode(sample[0]), Interval.of(divisor))));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> mixesConstantsWhoseDifferenceOverflows() {
    return createTests(
        listSweeps("FMix", ""),
        sweep -> {
          double bound = 0.75 * sweep.format().maxValue;
          var constants = Map.of(0, sweep.format().encode(-bound), 1, sweep.format().encode(bound));
          checkWithConstants(sweep, 3, constants, ALL_GPUS, sweep::evaluateScalar);
        });
  }

  @TestFactory
  Stream<DynamicTest> checksModf() {
    return createTests(
        listSweeps("Modf ModfStruct", ""),
        sweep ->
            checkUnary(
                sweep,
                sweep.createShader(
                    List.of(sweep.scalarType()), sweep.scalarType(), sweep.scalarType()),
                sample -> {
                  Interval x = sweep.decode(sample[0]);
                  return List.of(
                      x.map(v -> v - ScalarReference.truncate(v)),
                      x.map(ScalarReference::truncate));
                }));
  }

  @TestFactory
  Stream<DynamicTest> checksFrexp() {
    return createTests(
        listSweeps("Frexp FrexpStruct", ""),
        sweep ->
            checkUnary(
                sweep,
                sweep.createShader(
                    List.of(sweep.scalarType()), sweep.scalarType(), ValueType.ofInteger(32)),
                sample -> {
                  Interval x = sweep.decode(sample[0]);
                  return List.of(
                      x.map(v -> Math.scalb(v, -computeExponent(v))),
                      x.map(FloatPrecisionTest::computeExponent));
                }));
  }

  @TestFactory
  Stream<DynamicTest> checksLdexp() {
    return createTests(
        listSweeps("Ldexp", ""),
        sweep -> {
          var random = new SplittableRandom(3);
          int limit = 3 * sweep.format().maxExponent;
          List<long[]> samples = new ArrayList<>();
          for (long[] sample : new SampleGenerator(sweep.format()).generateUnary()) {
            int exponent =
                switch (random.nextInt(16)) {
                  case 0 -> Integer.MIN_VALUE;
                  case 1 -> Integer.MAX_VALUE;
                  default -> random.nextInt(-limit, limit);
                };
            samples.add(new long[] {sample[0], Integer.toUnsignedLong(exponent)});
          }
          checkSamples(
              sweep.createShader(
                  List.of(sweep.scalarType(), ValueType.ofInteger(32)), sweep.scalarType()),
              samples,
              sample -> {
                Interval exact = sweep.decode(sample[0]).map(v -> Math.scalb(v, (int) sample[1]));
                boolean isNormal = exact.minMagnitude() >= sweep.format().minNormal;
                return List.of(isNormal ? sweep.math.applyRange(exact) : sweep.math.round(exact));
              });
        });
  }

  @TestFactory
  Stream<DynamicTest> checksGeometricFunctions() {
    return createTests(
        listSweeps("Length Distance Normalize Cross FaceForward Reflect Refract", ""),
        sweep -> {
          List<Integer> sizes = IS_FULL_SWEEP ? List.of(1, 2, 3, 4) : List.of(1, 3);
          for (int size : sweep.function.equals("Cross") ? List.of(3) : sizes) {
            ValueType vector = sweep.scalarType().withShape(size, 1);
            List<ValueType> operands =
                switch (sweep.function) {
                  case "Length", "Normalize" -> List.of(vector);
                  case "FaceForward" -> List.of(vector, vector, vector);
                  case "Refract" -> List.of(vector, vector, sweep.scalarType());
                  default -> List.of(vector, vector);
                };
            boolean isScalar = List.of("Length", "Distance").contains(sweep.function);
            checkLinearAlgebra(sweep, operands, isScalar ? sweep.scalarType() : vector);
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> checksMatrixFunctions() {
    return createTests(
        listSweeps("Determinant MatrixInverse", ""),
        sweep -> {
          for (int order = 2; order <= 4; order++) {
            ValueType matrix = sweep.scalarType().withShape(order, order);
            boolean isScalar = sweep.function.equals("Determinant");
            checkLinearAlgebra(sweep, List.of(matrix), isScalar ? sweep.scalarType() : matrix);
          }
        });
  }

  private static int computeExponent(double value) {
    if (value == 0) {
      return 0;
    }
    return Math.abs(value) < 1
        ? Math.getExponent(value * 0x1p64) - 63
        : Math.getExponent(value) + 1;
  }

  private static void checkUnary(
      Sweep sweep, FunctionShader shader, Function<long[], List<Interval>> reference) {
    checkSamples(shader, new SampleGenerator(sweep.format()).generateUnary(), reference);
    if (sweep.format() == FloatFormat.F16 && (IS_FULL_SWEEP || !shader.preservesDenormals())) {
      RUNNER.checkPartitioned(
          shader, SampleGenerator.enumerateFiniteHalves(), toExpectation(shader, reference));
    }
  }

  private static void checkWithConstants(
      Sweep sweep,
      int operandCount,
      Map<Integer, Long> constants,
      List<Gpu> gpus,
      Function<long[], List<Interval>> reference) {
    List<long[]> samples = new SampleGenerator(sweep.format()).generateTuples(operandCount, 16);
    samples.forEach(sample -> constants.forEach((index, bits) -> sample[index] = bits));
    FunctionShader shader = sweep.createScalarShader(operandCount).withConstants(constants);
    RUNNER.checkSamples(shader, gpus, samples, toExpectation(shader, reference));
  }

  private static void checkLinearAlgebra(Sweep sweep, List<ValueType> operands, ValueType result) {
    int componentCount = FunctionShader.flattenTypes(operands).size();
    checkSamples(
        sweep.createShader(operands, result),
        new SampleGenerator(sweep.format()).generateTuples(componentCount, 16),
        sample -> {
          List<Interval> components = Arrays.stream(sample).mapToObj(sweep::decode).toList();
          List<List<Interval>> values = new ArrayList<>();
          int start = 0;
          for (ValueType operand : operands) {
            values.add(components.subList(start, start + operand.componentCount()));
            start += operand.componentCount();
          }
          return new LinearAlgebraReference(sweep.math).evaluate(sweep.function, values);
        });
  }

  /** Also requires a bounded result for a tenth of the samples. */
  private static void checkSamples(
      FunctionShader shader, List<long[]> samples, Function<long[], List<Interval>> reference) {
    long boundedCount =
        samples.stream().filter(sample -> reference.apply(sample).getFirst().isFinite()).count();
    assertTrue(
        boundedCount >= samples.size() / 10,
        "only %d of %d samples have a bounded result".formatted(boundedCount, samples.size()));
    Function<long[], Expectation> expectation = toExpectation(shader, reference);
    if (IS_FULL_SWEEP) {
      RUNNER.checkSamples(shader, ALL_GPUS, samples, expectation);
    } else if (shader.results().getFirst().bitWidth() == Double.SIZE) {
      checkDoubleSubset(shader, samples, expectation);
    } else {
      RUNNER.checkSamples(
          shader,
          shader.preservesDenormals() ? List.of(chooseGpu(shader)) : ALL_GPUS,
          samples,
          expectation);
    }
  }

  /** Emulated doubles take hundreds of instructions per operation, so they get fewer samples. */
  private static void checkDoubleSubset(
      FunctionShader shader, List<long[]> samples, Function<long[], Expectation> expectation) {
    RUNNER.checkSamples(shader, List.of(Gpu.LNL), samples, expectation);
    if (samples.getFirst().length <= MAX_EMULATED_COMPONENT_COUNT) {
      // An odd stride selects each kind of tuple and both signs.
      int stride = samples.size() / EMULATED_SAMPLE_COUNT | 1;
      List<Gpu> gpus = List.of(shader.preservesDenormals() ? Gpu.TGL : Gpu.DG2);
      RUNNER.checkSamples(shader, gpus, SweepRunner.selectEvery(samples, stride, 0), expectation);
    }
  }

  private static Gpu chooseGpu(FunctionShader shader) {
    return ALL_GPUS.get(Math.floorMod(shader.function().hashCode(), ALL_GPUS.size()));
  }

  private static Function<long[], Expectation> toExpectation(
      FunctionShader shader, Function<long[], List<Interval>> reference) {
    List<ValueType> types = FunctionShader.flattenTypes(shader.results());
    return reference.andThen(
        expected -> new Expectation(expected, actual -> containsAll(expected, types, actual)));
  }

  private static boolean containsAll(
      List<Interval> expected, List<ValueType> types, long[] actual) {
    for (int i = 0; i < actual.length; i++) {
      ValueType type = types.get(i);
      double value =
          type.isFloat()
              ? FloatFormat.ofBitWidth(type.bitWidth()).decode(actual[i])
              : (int) actual[i];
      if (!expected.get(i).contains(value)) {
        return false;
      }
    }
    return true;
  }

  /** Both parameters are function names separated by spaces. */
  private static Stream<Sweep> listSweeps(String functions, String functionsWithoutDoubles) {
    List<Sweep> sweeps = new ArrayList<>();
    for (FloatFormat format : FloatFormat.values()) {
      String names =
          format == FloatFormat.F64 ? functions : functions + " " + functionsWithoutDoubles;
      for (String function : names.trim().split(" ", -1)) {
        sweeps.add(new Sweep(function, new IntervalArithmetic(format, false)));
        sweeps.add(new Sweep(function, new IntervalArithmetic(format, true)));
      }
    }
    return sweeps.stream();
  }

  private static Stream<DynamicTest> createTests(
      Stream<Sweep> sweeps, ThrowingConsumer<Sweep> test) {
    return DynamicTest.stream(
        sweeps,
        sweep ->
            sweep.function
                + " "
                + sweep.format()
                + (sweep.math.preservesDenormals() ? " DenormPreserve" : ""),
        test);
  }
}
