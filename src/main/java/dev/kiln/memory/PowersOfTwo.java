package dev.kiln.memory;

/** Arithmetic on sizes, alignments and masks. */
public final class PowersOfTwo {
  private PowersOfTwo() {}

  /** Rounds {@code value} up to a multiple of {@code alignment}, which is a power of two. */
  public static int alignUp(int value, int alignment) {
    return (value + alignment - 1) & -alignment;
  }

  public static long alignUp(long value, int alignment) {
    return (value + alignment - 1) & -alignment;
  }

  /** Returns the smallest power of two that is at least {@code value}, which is positive. */
  public static int roundUpToPowerOfTwo(int value) {
    return Integer.highestOneBit(2 * value - 1);
  }

  /** Returns the number of bits up to and including the highest set bit of {@code mask}. */
  public static int computeBitLength(int mask) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(mask);
  }
}
