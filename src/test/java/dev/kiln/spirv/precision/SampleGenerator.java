package dev.kiln.spirv.precision;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** Generates seeded, finite operands that cover the entire range of a float format. */
final class SampleGenerator {
  /** Multiplies the number of samples. */
  static final int DENSITY = Integer.getInteger("kiln.precision.density", 1);

  /** Whether every sample runs on every GPU, which takes minutes. */
  static final boolean IS_FULL_SWEEP = System.getProperty("kiln.precision.density") != null;

  private final FloatFormat format;
  private final SplittableRandom random = new SplittableRandom(1);
  private final double[] edgeValues;

  SampleGenerator(FloatFormat format) {
    this.format = format;
    double minDenormal = format.computeUlp(0);
    double minInteger = 1 / format.computeUlp(1);
    edgeValues =
        DoubleStream.of(
                0,
                minDenormal,
                format.minNormal - minDenormal,
                format.minNormal,
                0.5 - format.computeUlp(0.25),
                0.5,
                1 - format.computeUlp(0.5),
                1,
                1 + format.computeUlp(1),
                2,
                2.5,
                Math.PI,
                minInteger - 0.5,
                minInteger + 1,
                Math.log(format.maxValue) + 0.5,
                Math.sqrt(format.maxValue),
                1 / format.minNormal,
                1.5 / format.minNormal,
                format.maxValue)
            .flatMap(value -> DoubleStream.of(value, -value))
            .toArray();
  }

  /** Returns the edge values, every binade with both signs, and values of moderate size. */
  List<long[]> generateUnary() {
    List<long[]> samples = new ArrayList<>();
    for (double value : edgeValues) {
      samples.add(new long[] {format.encode(value)});
    }
    int countPerBinade = DENSITY * Math.max(1, 256 / format.maxExponent);
    for (int exponent = getMinExponent(); exponent <= format.maxExponent; exponent++) {
      for (int i = 0; i < countPerBinade; i++) {
        long bits = format.encode(generateInBinade(exponent));
        samples.add(new long[] {bits});
        samples.add(new long[] {bits ^ format.encode(-0.0)});
      }
    }
    for (int i = 0; i < 512 * DENSITY; i++) {
      samples.add(generateTuple(1, this::generateModerate));
    }
    return samples;
  }

  static List<long[]> enumerateFiniteHalves() {
    List<long[]> samples = new ArrayList<>();
    for (long bits = 0; bits < 1 << Short.SIZE; bits++) {
      if (Double.isFinite(FloatFormat.F16.decode(bits))) {
        samples.add(new long[] {bits});
      }
    }
    return samples;
  }

  List<long[]> enumerateEdgePairs() {
    List<long[]> samples = new ArrayList<>();
    for (double first : edgeValues) {
      for (double second : edgeValues) {
        samples.add(new long[] {format.encode(first), format.encode(second)});
      }
    }
    return samples;
  }

  /**
   * Returns {@code 4 * count * DENSITY} tuples, a quarter each of similar magnitudes across the
   * exponent range, of independent magnitudes, of edge values, and of moderate values.
   */
  List<long[]> generateTuples(int componentCount, int count) {
    List<long[]> samples = new ArrayList<>();
    int total = count * DENSITY;
    for (int i = 0; i < total; i++) {
      int exponent = format.maxExponent - i * (format.maxExponent - getMinExponent()) / total;
      samples.add(
          generateTuple(componentCount, () -> generateInBinade(exponent - random.nextInt(3))));
      samples.add(generateTuple(componentCount, this::generateInAnyBinade));
      samples.add(generateTuple(componentCount, this::generateEdgeOrModerate));
      samples.add(generateTuple(componentCount, this::generateModerate));
    }
    return samples;
  }

  private long[] generateTuple(int componentCount, DoubleSupplier supplier) {
    long[] tuple = new long[componentCount];
    Arrays.setAll(tuple, _ -> format.encode(supplier.getAsDouble()));
    return tuple;
  }

  private int getMinExponent() {
    return 1 - format.maxExponent - format.fractionBitCount;
  }

  private double generateInAnyBinade() {
    return generateInBinade(random.nextInt(getMinExponent(), format.maxExponent + 1));
  }

  /** A quarter of the significands are the first or last of the binade. */
  private double generateInBinade(int exponent) {
    double maxSignificand = 2 - format.computeUlp(1);
    double significand =
        switch (random.nextInt(8)) {
          case 0 -> 1;
          case 1 -> maxSignificand;
          default -> random.nextDouble(1, maxSignificand);
        };
    return Math.scalb(random.nextBoolean() ? significand : -significand, exponent);
  }

  private double generateEdgeOrModerate() {
    return random.nextInt(4) == 0
        ? generateModerate()
        : edgeValues[random.nextInt(edgeValues.length)];
  }

  private double generateModerate() {
    double value = random.nextDouble(-1, 1);
    return switch (random.nextInt(8)) {
      case 0 -> value * 100;
      case 1 -> Math.rint(value * 20) / 2;
      case 2 -> 1 + Math.scalb(value, -random.nextInt(format.fractionBitCount));
      case 3, 4 -> value * 4;
      default -> value;
    };
  }
}
