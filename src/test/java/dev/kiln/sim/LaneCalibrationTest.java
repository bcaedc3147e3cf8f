package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceTable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Verifies that Intel's code for the kernels of lanes.cl matches equivalent Java functions. */
final class LaneCalibrationTest {
  private static final int GROUP_SIZE = 75;
  private static final int LANE_COUNT = 4 * GROUP_SIZE;
  private static final int[] EDGE_VALUES = {
    0, 1, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0xffff
  };

  private interface ReferenceFunction {
    long apply(int a, int b, int c);
  }

  private final Map<String, ReferenceFunction> references = new TreeMap<>();

  @TestFactory
  Stream<DynamicTest> matchesJavaReferenceForEachKernel(@TempDir Path directory) {
    addIntegerCases();
    addNarrowAndWideIntegerCases();
    addFloatCases();
    addControlFlowCases();
    var kernels = new OpenClKernels("lanes.cl", directory);
    return Stream.of(Architecture.values())
        .flatMap(architecture ->
            references.keySet().stream()
                .filter(name ->
                    DeviceTable.findDevice(architecture).has(DeviceFeature.FLOAT64)
                        || !name.startsWith("double"))
                .map(name ->
                    DynamicTest.dynamicTest(
                        architecture + " " + name,
                        () -> checkKernel(kernels, architecture, name))));
  }

  private void checkKernel(OpenClKernels kernels, Architecture architecture, String name) {
    var random = new SplittableRandom(name.hashCode());
    int[] in = new int[3 * LANE_COUNT];
    Arrays.setAll(
        in,
        _ ->
            random.nextInt(5) == 0
                ? EDGE_VALUES[random.nextInt(EDGE_VALUES.length)]
                : random.nextInt());
    ReferenceFunction reference = Objects.requireNonNull(references.get(name));
    ZebinKernel kernel = kernels.loadKernel(architecture, name);
    assertTrue(
        !name.equals("spills") || kernels.usesScratch(architecture, name), "it does not spill");
    for (boolean fused : new boolean[] {false, true}) {
      ByteBuffer out = OpenClKernels.createBuffer(LANE_COUNT * Long.BYTES);
      kernel.setBuffer(0, out);
      kernel.setBuffer(1, OpenClKernels.createBuffer(in));
      kernel.device().setFused(fused);
      kernel.run(new WorkgroupSize(GROUP_SIZE, 1, 1), LANE_COUNT / GROUP_SIZE, 1, 1);
      for (int lane = 0; lane < LANE_COUNT; lane++) {
        int a = in[3 * lane];
        int b = in[3 * lane + 1];
        int c = in[3 * lane + 2];
        assertEquals(
            Long.toHexString(reference.apply(a, b, c)),
            Long.toHexString(out.getLong(lane * Long.BYTES)),
            "lane %d of %x, %x, %x; fused: %b".formatted(lane, a, b, c, fused));
      }
    }
  }

  private void addIntegerCases() {
    references.put("integer_arithmetic", (a, b, c) -> packDwords(a * b + c, a - b - c + 7));
    references.put(
        "multiply_high",
        (a, b, c) ->
            packDwords(
                (int) ((toUnsigned(a) * toUnsigned(b)) >> 32), (int) (((long) a * c) >> 32)));
    references.put(
        "unsigned_division",
        (a, b, c) ->
            packDwords(
                Integer.divideUnsigned(a, b >>> c | 1), Integer.remainderUnsigned(a, b >>> c | 1)));
    references.put(
        "signed_division",
        (a, b, c) -> packDwords(a / ((b >> c & ~1) | 2), a % ((b >> c & ~1) | 2)));
    references.put(
        "shifts", (a, b, c) -> packDwords(a << b ^ a >>> c, (a >> b) + Integer.rotateLeft(b, c)));
    references.put("logic", (a, b, c) -> packDwords((a & ~b) | (b ^ c), (a & ~c) | (b & c)));
    references.put(
        "bit_counts",
        (a, b, c) ->
            packDwords(
                Integer.bitCount(a) + (Integer.numberOfLeadingZeros(b >>> c) << 8),
                Integer.numberOfTrailingZeros(a << b)));
    references.put(
        "saturation",
        (a, b, c) ->
            packDwords(
                (int)
                    (Math.min(toUnsigned(a) + toUnsigned(b), toUnsigned(-1))
                        ^ Math.max(toUnsigned(b) - toUnsigned(c), 0)),
                Math.clamp((long) a + c, Integer.MIN_VALUE, Integer.MAX_VALUE)));
    references.put(
        "extremes",
        (a, b, c) ->
            packDwords(
                (int) Math.min(toUnsigned(a), toUnsigned(b)) ^ Math.max(b, c),
                (int) (Math.abs((long) a) + ((toUnsigned(b) + toUnsigned(c) + 1) >> 1))));
    references.put(
        "comparisons",
        (a, b, c) ->
            packBooleans(
                toUnsigned(a) < toUnsigned(b),
                a >= c,
                (a & 3) == (b & 3) && toUnsigned(c) > toUnsigned(a),
                toUnsigned(b) > toUnsigned(c) || b < 0));
  }

  private void addNarrowAndWideIntegerCases() {
    references.put(
        "bytes",
        (a, b, c) ->
            packDwords(
                packFields(
                    8,
                    bitOffset ->
                        (byte) (a >> bitOffset) * (c >> bitOffset)
                            + ((byte) (a >> bitOffset) >> 2)),
                packFields(
                    8,
                    bitOffset -> Math.min((b >> bitOffset & 255) + (c >> bitOffset & 255), 255))));
    references.put(
        "shorts",
        (a, b, c) ->
            packDwords(
                packFields(
                    16,
                    bitOffset ->
                        Math.max((short) (a >> bitOffset), (short) (c >> bitOffset))
                            * (a >> bitOffset)),
                packFields(
                    16,
                    bitOffset ->
                        ((b >> bitOffset & 0xffff) >> (c >> bitOffset & 15)) - (b >> bitOffset))));
    references.put(
        "narrowing",
        (a, b, _) -> packDwords(Math.clamp(a >> 22, -128, 127), Math.clamp(b >> 14, 0, 0xffff)));
    references.put(
        "byte_dot",
        (a, b, c) ->
            toUnsigned(
                c
                    + IntStream.of(0, 8, 16, 24)
                        .map(bitOffset -> (byte) (a >> bitOffset) * (b >> bitOffset & 255))
                        .sum()));
    references.put(
        "long_arithmetic", (a, b, c) -> packDwords(a, b) * packDwords(b, c) + packDwords(c, a) - b);
    references.put(
        "long_shifts",
        (a, b, c) -> packDwords(a, b) << c ^ packDwords(a, b) >>> b ^ packDwords(a, b) >> a);
    references.put(
        "long_comparisons",
        (a, b, c) ->
            Math.min(packDwords(a & 1, b), packDwords(c & 1, a))
                + Math.max(packDwords(a, c), packDwords(b, c)));
    references.put(
        "long_division",
        (a, b, c) -> Long.divideUnsigned(packDwords(a, b), packDwords(c, a) >>> b | 1));
  }

  private void addFloatCases() {
    references.put(
        "float_arithmetic",
        (a, b, c) ->
            packFloats(
                toFloatOperand(a) * toFloatOperand(b) - Math.abs(toFloatOperand(c)),
                Math.fma(toFloatOperand(a), -toFloatOperand(b), toFloatOperand(c))));
    references.put(
        "float_rounding",
        (a, b, c) ->
            packFloats(
                (float) Math.floor(toFloatOperand(a)) + 4096 * (float) Math.ceil(toFloatOperand(b)),
                (float) Math.rint(toFloatOperand(c & ~0x7ffff))
                    + 4096 * Math.copySign((float) (int) toFloatOperand(a), toFloatOperand(a))));
    references.put(
        "float_specials",
        (a, b, _) -> evaluateFloatSpecials(Float.intBitsToFloat(a), Float.intBitsToFloat(b)));
    references.put(
        "float_denormals",
        (a, b, c) ->
            packFloats(
                Float.intBitsToFloat(a & 0x80ff_ffff) * 0.375f,
                Float.intBitsToFloat(b >>> 9) + Float.intBitsToFloat(c >>> 9)));
    references.put(
        "float_to_integer",
        (a, b, _) ->
            packDwords(
                (int) Float.intBitsToFloat(a), (int) Math.max(Math.rint(toFloatOperand(b)), 0)));
    references.put("integer_to_float", (a, b, _) -> packFloats((float) toUnsigned(a), (float) b));
    references.put(
        "directed_rounding",
        (a, b, c) ->
            packFloats(roundDownToFloat(toUnsigned(a)), 0 - roundDownToFloat(-(long) b))
                ^ packFloats(roundDownToFloat(c), 0));
    references.put(
        "long_to_float",
        (a, b, c) ->
            packFloats(new BigDecimal(Long.toUnsignedString(packDwords(a, b))).floatValue(), 0)
                ^ (long) (toFloatOperand(c) * 0x1p40f));
    references.put(
        "exact_division",
        (a, b, c) ->
            packFloats(
                toFloatOperand(a) / toFloatOperand(b | 256),
                (float) Math.sqrt(Math.abs(toFloatOperand(c)))));
    references.put(
        "half_arithmetic",
        (a, b, c) ->
            packDwords(
                toHalf(
                    Float.float16ToFloat((short) toHalf(toHalfOperand(a) * toHalfOperand(b)))
                        + toHalfOperand(c)),
                toHalf(toHalfOperand(a) * toHalfOperand(b) + toHalfOperand(c))));
    references.put(
        "half_conversion",
        (a, b, c) ->
            packFloats(Float.float16ToFloat((short) (c & 0xbfff)), 0)
                | toUnsigned(
                    toHalf(toFloatOperand(a) * 0x1p-16f) << 16
                        | toHalfTowardZero(toFloatOperand(b))));
    references.put(
        "transcendentals", (a, _, _) -> evaluateTranscendentals((a >>> 8) * 0x1p-22f + 0.25f));
    references.put(
        "double_arithmetic",
        (a, b, c) ->
            Double.doubleToLongBits(
                Math.fma(toDoubleOperand(a, b), toDoubleOperand(b, c), toDoubleOperand(c, a))
                        * toDoubleOperand(a, c)
                    + (float) toDoubleOperand(b, a)));
    references.put(
        "double_division",
        (a, b, c) ->
            Double.doubleToLongBits(toDoubleOperand(a, b) / toDoubleOperand(c | 1, a))
                ^ Double.doubleToLongBits(Math.sqrt(Math.abs(toDoubleOperand(b, c)))));
  }

  private void addControlFlowCases() {
    references.put(
        "divergent_loop",
        (a, _, _) ->
            IntStream.iterate((a & 255) + 1, x -> x != 1, x -> x % 2 == 1 ? 3 * x + 1 : x / 2)
                .count());
    references.put("nested_loops", LaneCalibrationTest::evaluateNestedLoops);
    references.put("switch_in_loop", LaneCalibrationTest::evaluateSwitchInLoop);
    references.put(
        "indexed_registers",
        (a, b, c) -> {
          IntUnaryOperator table = i -> i == (c & 7) ? 99 : a * i + b;
          return packDwords(table.applyAsInt(a & 7), table.applyAsInt(b & 7));
        });
    references.put(
        "private_array",
        (a, b, c) -> {
          int[] table = IntStream.range(0, 300).map(i -> a * i + b).toArray();
          IntStream.range(0, c & 15)
              .forEach(i -> table[Integer.remainderUnsigned(a >>> i, 300)] += i);
          return packDwords(table[Integer.remainderUnsigned(a, 300)], table[(a >>> 1) % 300]);
        });
    references.put(
        "subroutine",
        (a, b, c) -> packDwords((a & 1) != 0 ? mixBits(b, c & 7) : 0, mixBits(c, a & 3)));
    references.put(
        "spills",
        (a, b, c) -> {
          int[] live = IntStream.range(0, 80).map(k -> a + k * b).toArray();
          IntStream.range(0, (c & 3) * 80).forEach(k -> live[k % 80] += live[(k + 37) % 80] >>> 3);
          return toUnsigned(IntStream.of(live).reduce(0, (x, y) -> x ^ y));
        });
  }

  private static long evaluateNestedLoops(int a, int b, int c) {
    int sum = 0;
    for (int i = 0; i < (a & 15); i++) {
      if ((b >> i & 1) != 0) {
        continue;
      }
      for (int j = 0; ; j++) {
        sum = sum * 3 + j;
        if (j >= (c >> i & 7)) {
          break;
        }
        if (toUnsigned(sum) % 61 == 0) {
          return packDwords(i, sum);
        }
      }
    }
    return toUnsigned(sum);
  }

  private static long evaluateSwitchInLoop(int a, int b, int c) {
    int value = b;
    for (int i = 0; i < (c & 7); i++) {
      value =
          switch (a >> (3 * i) & 7) {
            case 0 -> (value + 11) * 5 + 1;
            case 1 -> value * 5 + 1;
            case 3 -> value ^ value >>> 7;
            case 6 -> -value;
            default -> value - i + 1;
          };
    }
    return toUnsigned(value);
  }

  private static int mixBits(int x, int iterationCount) {
    return iterationCount == 0 ? x : mixBits(x * 33 ^ x >>> 5, iterationCount - 1);
  }

  private static long evaluateFloatSpecials(float x, float y) {
    boolean isMinimumAmbiguous = (Float.isNaN(x) && Float.isNaN(y)) || x == y;
    float minimum = Float.isNaN(x) ? y : Float.isNaN(y) ? x : Math.min(x, y);
    return packFloats(isMinimumAmbiguous ? 0 : minimum, 0)
        | packBooleans(x < y, x != y, Float.isNaN(x), Float.isInfinite(y), !(x >= y));
  }

  /**
   * The hardware approximates these functions. The test verifies which function each encoding
   * selects.
   */
  private static long evaluateTranscendentals(float x) {
    double[] terms = {
      Math.sin(x),
      Math.cos(x),
      Math.pow(2, x),
      Math.log(x) / Math.log(2),
      1 / Math.sqrt(x),
      Math.sqrt(x),
      1.0 / x
    };
    float sum = 0;
    for (int i = 0; i < terms.length; i++) {
      sum += (i + 1) * (float) terms[i];
    }
    return packFloats(0, sum);
  }

  private static int packFields(int bits, IntUnaryOperator fieldAt) {
    int packed = 0;
    for (int bitOffset = 0; bitOffset < Integer.SIZE; bitOffset += bits) {
      packed |= (fieldAt.applyAsInt(bitOffset) & ((1 << bits) - 1)) << bitOffset;
    }
    return packed;
  }

  private static int packBooleans(boolean... bits) {
    return IntStream.range(0, bits.length).map(i -> bits[i] ? 1 << i : 0).sum();
  }

  private static float roundDownToFloat(long value) {
    float nearest = (float) value;
    return (long) nearest > value ? Math.nextDown(nearest) : nearest;
  }

  private static int toHalf(float value) {
    return Short.toUnsignedInt(Float.floatToFloat16(value));
  }

  private static int toHalfTowardZero(float value) {
    int nearest = toHalf(value);
    return Math.abs(Float.float16ToFloat((short) nearest)) > Math.abs(value)
        ? nearest - 1
        : nearest;
  }

  private static float toFloatOperand(int bits) {
    return (bits >> 8) * 0x1p-12f;
  }

  private static float toHalfOperand(int bits) {
    return (bits >> 21) * 0x1p-6f;
  }

  private static double toDoubleOperand(int high, int low) {
    return (double) (packDwords(high, low) >> 11) * 0x1p-40;
  }

  private static long toUnsigned(int value) {
    return Integer.toUnsignedLong(value);
  }

  private static long packFloats(float high, float low) {
    return packDwords(Float.floatToRawIntBits(high), Float.floatToRawIntBits(low));
  }

  private static long packDwords(int high, int low) {
    return (long) high << 32 | toUnsigned(low);
  }
}
