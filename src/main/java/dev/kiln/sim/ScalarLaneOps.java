package dev.kiln.sim;

import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

/** The scalar implementation of {@link LaneOps}. */
final class ScalarLaneOps implements LaneOps {
  static final int EXPONENT_MASK = 0x7f80_0000;
  static final int MIN_NORMAL_BITS = 0x0080_0000;

  @Override
  public void loadFloats(
      int[] dwords,
      int index,
      int denormalMask,
      int andMask,
      int xorMask,
      int count,
      int[] results) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] = modifyFloat(dwords[index + lane], denormalMask, andMask, xorMask);
    }
  }

  /** Applies the masks of {@link #loadFloats} to one float. */
  static int modifyFloat(int bits, int denormalMask, int andMask, int xorMask) {
    return (bits & (denormalMask | -(bits & EXPONENT_MASK) >> 31) & andMask) ^ xorMask;
  }

  @Override
  public void storeFloats(int[] values, int laneMask, int count, int[] dwords, int index) {
    if (laneMask == BitExtraction.createLowMask(count)) {
      System.arraycopy(values, 0, dwords, index, count);
      return;
    }
    for (int lane = 0; lane < count; lane++) {
      if (BitExtraction.isBitSet(laneMask, lane)) {
        dwords[index + lane] = values[lane];
      }
    }
  }

  @Override
  public void multiplyAddFloats(int[] a, int[] b, int[] c, int count, int[] results) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] =
          floatToRawIntBits(
              Math.fma(intBitsToFloat(a[lane]), intBitsToFloat(b[lane]), intBitsToFloat(c[lane])));
    }
  }

  @Override
  public int findLessFloats(int[] a, int[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane++) {
      laneMask |= intBitsToFloat(a[lane]) < intBitsToFloat(b[lane]) ? 1 << lane : 0;
    }
    return laneMask;
  }

  @Override
  public int findEqualFloats(int[] a, int[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane++) {
      laneMask |= intBitsToFloat(a[lane]) == intBitsToFloat(b[lane]) ? 1 << lane : 0;
    }
    return laneMask;
  }

  @Override
  public int findSpecialFloats(int[] values, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane++) {
      int magnitude = values[lane] & Integer.MAX_VALUE;
      if (magnitude > EXPONENT_MASK || (magnitude < MIN_NORMAL_BITS && magnitude != 0)) {
        laneMask |= 1 << lane;
      }
    }
    return laneMask;
  }

  @Override
  public void selectFloats(int laneMask, int[] a, int[] b, int count, int[] results) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & -(laneMask >>> lane & 1));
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
    int leftShift = rightShift - firstBit;
    long valueMask = isSigned ? -1 : (1L << bitCount) - 1;
    for (int lane = 0; lane < count; lane++) {
      results[lane] = (dwords[index + lane] << leftShift >> rightShift) & valueMask;
    }
  }

  @Override
  public void storeIntegers(
      long[] values, int laneMask, int firstBit, int bitCount, int count, int[] dwords, int index) {
    int fieldMask = BitExtraction.createLowMask(bitCount) << firstBit;
    for (int lane = 0; lane < count; lane++) {
      int old = dwords[index + lane];
      dwords[index + lane] =
          old ^ ((old ^ (int) values[lane] << firstBit) & fieldMask & -(laneMask >>> lane & 1));
    }
  }

  @Override
  public void combineIntegers(IntegerOp op, long[] a, long[] b, int count, long[] results) {
    switch (op) {
      case ADD -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] + b[lane];
        }
      }
      case MULTIPLY -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] * b[lane];
        }
      }
      case AND -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] & b[lane];
        }
      }
      case OR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] | b[lane];
        }
      }
      case XOR -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] ^ b[lane];
        }
      }
      case SHIFT_LEFT -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] << b[lane];
        }
      }
      case SHIFT_RIGHT_ARITHMETIC -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] >> b[lane];
        }
      }
      case SHIFT_RIGHT_LOGICAL -> {
        for (int lane = 0; lane < count; lane++) {
          results[lane] = a[lane] >>> b[lane];
        }
      }
    }
  }

  @Override
  public int findLessIntegers(long[] a, long[] b, int count) {
    int laneMask = 0;
    for (int lane = 0; lane < count; lane++) {
      laneMask |= a[lane] < b[lane] ? 1 << lane : 0;
    }
    return laneMask;
  }

  @Override
  public void selectIntegers(int laneMask, long[] a, long[] b, int count, long[] results) {
    for (int lane = 0; lane < count; lane++) {
      results[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & -(laneMask >>> lane & 1));
    }
  }
}
