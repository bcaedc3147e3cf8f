package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.Command;
import dev.kiln.testing.EdgeValues;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Compares the Vector API implementation of {@link LaneOps} with the scalar one. */
final class LaneOpsTest {
  private static final int CASE_COUNT = 40;
  private static final LaneOps SCALAR = new ScalarLaneOps();

  private final SplittableRandom random = new SplittableRandom(1);

  @Test
  void agreesAtEveryExecutionSize() {
    Command.runJavaWithVectorApi(VectorProcess.class).assertSuccess();
  }

  static final class VectorProcess {
    private static final LaneOps VECTOR = new VectorLaneOps();

    private VectorProcess() {}

    static void main() {
      LaneOpsTest test = new LaneOpsTest();
      for (int count = 1; count <= LaneOps.MAX_LANES; count *= 2) {
        test.assertSameFloatResults(count);
        test.assertSameIntegerResults(count);
      }
    }
  }

  private void assertSameFloatResults(int count) {
    for (int i = 0; i < CASE_COUNT; i++) {
      int[] a = createDwords();
      int[] b = createDwords();
      int[] c = createDwords();
      int lanes = (i % 4 == 0 ? -1 : random.nextInt()) & BitExtraction.createLowMask(count);
      int index = random.nextInt(LaneOps.MAX_LANES);
      int[] masks = random.ints(3).toArray();
      assertSameDwords(
          count, (ops, out) -> ops.loadFloats(a, index, masks[0], masks[1], masks[2], count, out));
      assertSameDwords(a.length, (ops, out) -> ops.storeFloats(a, lanes, count, out, index));
      assertSameDwords(count, (ops, out) -> ops.selectFloats(lanes, a, b, count, out));
      assertSameDwords(
          count,
          (ops, out) -> {
            ops.multiplyAddFloats(a, b, c, count, out);
            Arrays.setAll(out, lane -> Float.floatToIntBits(Float.intBitsToFloat(out[lane])));
          });
      assertSameMask(count, ops -> ops.findLessFloats(a, b, count));
      assertSameMask(count, ops -> ops.findEqualFloats(a, b, count));
      assertSameMask(count, ops -> ops.findSpecialFloats(a, count));
    }
  }

  private void assertSameIntegerResults(int count) {
    for (int i = 0; i < CASE_COUNT; i++) {
      int[] dwords = createDwords();
      long[] a = random.longs(LaneOps.MAX_LANES).toArray();
      long[] b =
          Arrays.stream(a)
              .map(value -> random.nextInt(4) == 0 ? value : random.nextLong())
              .toArray();
      int lanes = random.nextInt() & BitExtraction.createLowMask(count);
      int index = random.nextInt(LaneOps.MAX_LANES);
      int bitCount = Byte.SIZE << random.nextInt(3);
      int firstBit = bitCount * random.nextInt(Integer.SIZE / bitCount);
      boolean isSigned = random.nextBoolean();
      assertSameLongs(
          count,
          (ops, out) -> ops.loadIntegers(dwords, index, firstBit, bitCount, isSigned, count, out));
      assertSameDwords(
          dwords.length,
          (ops, out) -> ops.storeIntegers(a, lanes, firstBit, bitCount, count, out, index));
      assertSameLongs(count, (ops, out) -> ops.selectIntegers(lanes, a, b, count, out));
      assertSameMask(count, ops -> ops.findLessIntegers(a, b, count));
      for (LaneOps.IntegerOp op : LaneOps.IntegerOp.values()) {
        assertSameLongs(count, (ops, out) -> ops.combineIntegers(op, a, b, count, out));
      }
    }
  }

  private int[] createDwords() {
    return IntStream.generate(() -> EdgeValues.nextDword(random, 2))
        .limit(2 * LaneOps.MAX_LANES)
        .toArray();
  }

  private void assertSameDwords(int count, BiConsumer<LaneOps, int[]> operation) {
    int[] expected = createDwords();
    int[] actual = expected.clone();
    operation.accept(SCALAR, expected);
    operation.accept(VectorProcess.VECTOR, actual);
    assertArrayEquals(Arrays.copyOf(expected, count), Arrays.copyOf(actual, count));
  }

  private static void assertSameLongs(int count, BiConsumer<LaneOps, long[]> operation) {
    long[] expected = new long[LaneOps.MAX_LANES];
    long[] actual = new long[LaneOps.MAX_LANES];
    operation.accept(SCALAR, expected);
    operation.accept(VectorProcess.VECTOR, actual);
    assertArrayEquals(Arrays.copyOf(expected, count), Arrays.copyOf(actual, count));
  }

  private static void assertSameMask(int count, ToIntFunction<LaneOps> operation) {
    int lanes = BitExtraction.createLowMask(count);
    assertEquals(
        operation.applyAsInt(SCALAR) & lanes, operation.applyAsInt(VectorProcess.VECTOR) & lanes);
  }
}
