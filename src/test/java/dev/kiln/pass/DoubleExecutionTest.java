package dev.kiln.pass;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ResourceBindings;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

/** Compares double-precision division and square root in the simulator with Java's results. */
class DoubleExecutionTest {
  private static final int LANE_COUNT = 32;
  private static final int RANDOM_CASE_COUNT = Integer.getInteger("kiln.doubles.cases", 1000);
  private static final double[] EDGE_VALUES = {
    0,
    Double.MIN_VALUE,
    3 * Double.MIN_VALUE,
    Math.nextDown(Double.MIN_NORMAL),
    Double.MIN_NORMAL,
    Math.nextDown(1.0),
    1,
    Math.nextUp(1.0),
    Math.nextDown(2.0),
    2,
    3,
    Math.nextDown(4.0),
    0x1p52,
    Double.MAX_VALUE,
    Double.POSITIVE_INFINITY,
    Double.NaN
  };
  private static final ComputeShader SHADER =
      new ComputeShader(
          """
          layout(local_size_x = 32) in;
          layout(binding = 0) buffer Pairs { dvec2 pairs[]; };
          void main() {
            dvec2 pair = pairs[gl_GlobalInvocationID.x];
            pairs[gl_GlobalInvocationID.x] = dvec2(pair.x / pair.y, sqrt(pair.x));
          }
          """);

  private record Pair(double a, double b) {
    boolean involvesDenormals() {
      return DoubleStream.of(a, b, a / b).anyMatch(x -> x != 0 && Math.abs(x) < Double.MIN_NORMAL);
    }
  }

  @Test
  void roundsEmulatedResultsCorrectly() {
    assertResults(List.of(Gpu.TGL, Gpu.DG2), generatePairs(), 0);
  }

  /** Without a float control the hardware flushes denormals, as Vulkan allows. */
  @Test
  void keepsNativeResultsWithinOneUlp() {
    assertResults(
        List.of(Gpu.LNL),
        generatePairs().stream().filter(pair -> !pair.involvesDenormals()).toList(),
        1);
  }

  private static void assertResults(List<Gpu> gpus, List<Pair> pairs, int maxUlps) {
    int groupCount = Math.ceilDiv(pairs.size(), LANE_COUNT);
    SHADER.runOnTargets(
        gpus,
        build -> {
          ByteBuffer memory =
              ResourceBindings.allocateMemory(groupCount * LANE_COUNT * 2 * Double.BYTES);
          var doubles = memory.asDoubleBuffer();
          pairs.forEach(pair -> doubles.put(pair.a()).put(pair.b()));
          build
              .program()
              .dispatch(
                  new ResourceBindings().bind(0, 0, Descriptor.of(memory)),
                  new DispatchSize(groupCount, 1, 1));
          doubles.rewind();
          for (Pair pair : pairs) {
            assertWithinUlps(maxUlps, pair.a() / pair.b(), doubles.get(), pair);
            assertWithinUlps(maxUlps, Math.sqrt(pair.a()), doubles.get(), pair);
          }
        });
  }

  private static void assertWithinUlps(int maxUlps, double expected, double actual, Pair pair) {
    if (maxUlps == 0 || Double.isNaN(expected)) {
      assertEquals(expected, actual, pair::toString);
    } else {
      long distance = Double.doubleToLongBits(expected) - Double.doubleToLongBits(actual);
      assertTrue(
          distance >= -maxUlps && distance <= maxUlps,
          () -> pair + " gave " + actual + ", not " + expected);
    }
  }

  private static List<Pair> generatePairs() {
    List<Pair> pairs = new ArrayList<>();
    for (double a : EDGE_VALUES) {
      for (double b : EDGE_VALUES) {
        pairs.addAll(List.of(new Pair(a, b), new Pair(-a, b), new Pair(a, -b)));
      }
    }
    var random = new SplittableRandom(1);
    for (int i = 0; i < RANDOM_CASE_COUNT; i++) {
      double root = random.nextInt(1, 1 << 26);
      pairs.add(
          new Pair(
              Double.longBitsToDouble(random.nextLong() >>> 1),
              Double.longBitsToDouble(random.nextLong())));
      pairs.add(new Pair(random.nextDouble() * 0x1p-1020, random.nextDouble(1, 1 << 20)));
      pairs.add(new Pair(root * root, root));
      pairs.add(generateQuotientNearTie(random));
      pairs.add(generateRootNearTie(random));
    }
    return pairs;
  }

  /** If a * 2^54 = odd * b + 1 or - 1, the quotient is as close as possible to a rounding tie. */
  private static Pair generateQuotientNearTie(SplittableRandom random) {
    long b = random.nextLong(1L << 52, 1L << 53) | 1;
    long a = BigInteger.ONE.shiftLeft(54).modInverse(BigInteger.valueOf(b)).longValueExact();
    return new Pair((double) (random.nextBoolean() ? a : b - a), (double) b);
  }

  /** Returns the rounded square of a number halfway between two doubles. */
  private static Pair generateRootNearTie(SplittableRandom random) {
    long tie = (1L << 53) + 2L * random.nextInt(1 << 20) + 1;
    return new Pair(BigInteger.valueOf(tie).pow(2).doubleValue(), 3);
  }
}
