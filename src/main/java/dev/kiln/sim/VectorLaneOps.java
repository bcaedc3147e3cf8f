package dev.kiln.sim;

import static dev.kiln.sim.ScalarLaneOps.EXPONENT_MASK;
import static dev.kiln.sim.ScalarLaneOps.MIN_NORMAL_BITS;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * The Vector API implementation of {@link LaneOps}. It processes whole vectors, which the padding
 * of the arrays allows. Each operator is a constant at its call site, because the JIT otherwise
 * allocates the vectors.
 */
final class VectorLaneOps implements LaneOps {
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;

  /** Has as many lanes as {@link #LONGS}. */
  private static final VectorSpecies<Integer> NARROW_INTS =
      VectorSpecies.of(
          int.class, VectorShape.forBitSize(Math.max(Long.SIZE, LONGS.vectorBitSize() / 2)));

  /** The bit of each lane. Not every CPU has an instruction that converts bits to a mask. */
  private static final int[] INT_LANE_BITS =
      IntStream.range(0, MAX_LANES).map(lane -> 1 << lane).toArray();

  private static final long[] LONG_LANE_BITS =
      LongStream.range(0, MAX_LANES).map(lane -> 1L << lane).toArray();

  /**
   * Returns the interface so that verifying the caller does not load this class. The result is the
   * scalar implementation on a CPU whose vectors have one long, or more ints than an operand.
   */
  static LaneOps create() {
    return LONGS.length() > 1 && INTS.length() <= MAX_LANES
        ? new VectorLaneOps()
        : new ScalarLaneOps();
  }

  @Override
  public void loadFloats(
      int[] dwords,
      int index,
      int denormalMask,
      int andMask,
      int xorMask,
      int count,
      int[] results) {
    for (int lane = 0; lane < count; lane += INTS.length()) {
      IntVector bits = IntVector.fromArray(INTS, dwords, index + lane);
      bits.blend(bits.and(denormalMask), bits.and(EXPONENT_MASK).eq(0))
          .and(andMask)
          .lanewise(VectorOperators.XOR, xorMask)
          .intoArray(results, lane);
    }
  }

  @Override
  public void storeFloats(int[] values, int laneMask, int count, int[] dwords, int index) {
    for (int lane = 0; lane < count; lane += INTS.length()) {
      IntVector.fromArray(INTS, dwords, index + lane)
          .blend(IntVector.fromArray(INTS, values, lane), expandMask(INTS, laneMask, lane))
          .intoArray(dwords, index + lane);
    }
  }

  @Override
  public void multiplyAddFloats(int[] a, int[] b, int[] c, int count, int[] results) {
    for (int lane = 0; lane < count; lane += INTS.length()) {
      readFloats(a, lane)
          .fma(readFloats(b, lane), readFloats(c, lane))
          .reinterpretAsInts()
          .intoArray(results, lane);
    }
  }

  @Override
  public int findLessFloats(int[] a, int[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane += INTS.length()) {
      laneMask |= (int) readFloats(a, lane).lt(readFloats(b, lane)).toLong() << lane;
    }
    return laneMask;
  }

  @Override
  public int findEqualFloats(int[] a, int[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane += INTS.length()) {
      laneMask |= (int) readFloats(a, lane).eq(readFloats(b, lane)).toLong() << lane;
    }
    return laneMask;
  }

  @Override
  public int findSpecialFloats(int[] values, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane += INTS.length()) {
      IntVector magnitude = IntVector.fromArray(INTS, values, lane).and(Integer.MAX_VALUE);
      long nans = magnitude.compare(VectorOperators.GT, EXPONENT_MASK).toLong();
      long denormals = magnitude.sub(1).compare(VectorOperators.ULT, MIN_NORMAL_BITS - 1).toLong();
      laneMask |= (int) (nans | denormals) << lane;
    }
    return laneMask;
  }

  @Override
  public void selectFloats(int laneMask, int[] a, int[] b, int count, int[] results) {
    for (int lane = 0; lane < count; lane += INTS.length()) {
      IntVector.fromArray(INTS, b, lane)
          .blend(IntVector.fromArray(INTS, a, lane), expandMask(INTS, laneMask, lane))
          .intoArray(results, lane);
    }
  }

  @Override
  public void loadIntegers(
      int[] dwords,
      int index,
      int firstBit,
      int bitCount,
      boolean isSigned,
      int count,
      long[] results) {
    int rightShift = Integer.SIZE - bitCount;
    long valueMask = isSigned ? -1 : (1L << bitCount) - 1;
    for (int lane = 0; lane < count; lane += LONGS.length()) {
      IntVector fields =
          IntVector.fromArray(NARROW_INTS, dwords, index + lane)
              .lanewise(VectorOperators.LSHL, rightShift - firstBit)
              .lanewise(VectorOperators.ASHR, rightShift);
      ((LongVector) fields.convertShape(VectorOperators.I2L, LONGS, 0))
          .and(valueMask)
          .intoArray(results, lane);
    }
  }

  @Override
  public void storeIntegers(
      long[] values, int laneMask, int firstBit, int bitCount, int count, int[] dwords, int index) {
    int fieldMask = BitExtraction.createLowMask(bitCount) << firstBit;
    for (int lane = 0; lane < count; lane += LONGS.length()) {
      IntVector old = IntVector.fromArray(NARROW_INTS, dwords, index + lane);
      IntVector fields =
          ((IntVector) readLongs(values, lane).convertShape(VectorOperators.L2I, NARROW_INTS, 0))
              .lanewise(VectorOperators.LSHL, firstBit);
      old.blend(
              old.and(~fieldMask).or(fields.and(fieldMask)),
              expandMask(NARROW_INTS, laneMask, lane))
          .intoArray(dwords, index + lane);
    }
  }

  @Override
  public void combineIntegers(IntegerOp op, long[] a, long[] b, int count, long[] results) {
    for (int lane = 0; lane < count; lane += LONGS.length()) {
      LongVector left = readLongs(a, lane);
      LongVector right = readLongs(b, lane);
      switch (op) {
        case ADD -> left.lanewise(VectorOperators.ADD, right).intoArray(results, lane);
        case MULTIPLY -> left.lanewise(VectorOperators.MUL, right).intoArray(results, lane);
        case AND -> left.lanewise(VectorOperators.AND, right).intoArray(results, lane);
        case OR -> left.lanewise(VectorOperators.OR, right).intoArray(results, lane);
        case XOR -> left.lanewise(VectorOperators.XOR, right).intoArray(results, lane);
        case SHIFT_LEFT -> left.lanewise(VectorOperators.LSHL, right).intoArray(results, lane);
        case SHIFT_RIGHT_ARITHMETIC ->
            left.lanewise(VectorOperators.ASHR, right).intoArray(results, lane);
        case SHIFT_RIGHT_LOGICAL ->
            left.lanewise(VectorOperators.LSHR, right).intoArray(results, lane);
      }
    }
  }

  @Override
  public int findLessIntegers(long[] a, long[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane += LONGS.length()) {
      laneMask |= (int) readLongs(a, lane).lt(readLongs(b, lane)).toLong() << lane;
    }
    return laneMask;
  }

  @Override
  public void selectIntegers(int laneMask, long[] a, long[] b, int count, long[] results) {
    for (int lane = 0; lane < count; lane += LONGS.length()) {
      VectorMask<Long> isSelected =
          readLongs(LONG_LANE_BITS, lane).and(laneMask).compare(VectorOperators.NE, 0);
      readLongs(b, lane).blend(readLongs(a, lane), isSelected).intoArray(results, lane);
    }
  }

  private static FloatVector readFloats(int[] bits, int lane) {
    return IntVector.fromArray(INTS, bits, lane).reinterpretAsFloats();
  }

  private static LongVector readLongs(long[] values, int lane) {
    return LongVector.fromArray(LONGS, values, lane);
  }

  private static VectorMask<Integer> expandMask(
      VectorSpecies<Integer> species, int laneMask, int firstLane) {
    return IntVector.fromArray(species, INT_LANE_BITS, firstLane)
        .and(laneMask)
        .compare(VectorOperators.NE, 0);
  }
}
