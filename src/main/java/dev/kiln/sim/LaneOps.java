package dev.kiln.sim;

/**
 * Operations on all lanes of an operand. The scalar and Vector API implementations return identical
 * results, except for the payload of a NaN that {@link #multiplyAddFloats} produces.
 *
 * <p>An {@code int[]} contains the bits of single-precision floats, and a {@code long[]} contains
 * integers that are extended to 64 bits. Every array must have {@link #MAX_LANES} elements from the
 * first one accessed. Elements and mask bits from {@code count} on are unspecified in a result.
 */
interface LaneOps {
  int MAX_LANES = Integer.SIZE;

  /**
   * The Vector API implementation if the JVM was started with its module, otherwise the scalar one.
   */
  LaneOps PREFERRED =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent()
          ? VectorLaneOps.create()
          : new ScalarLaneOps();

  /** An operation on two integers. A shift uses the low six bits of its count. */
  enum IntegerOp {
    ADD,
    MULTIPLY,
    AND,
    OR,
    XOR,
    SHIFT_LEFT,
    SHIFT_RIGHT_ARITHMETIC,
    SHIFT_RIGHT_LOGICAL
  }

  /**
   * Loads floats from {@code dwords[index]} on. Each is ANDed with {@code denormalMask} if its
   * exponent is zero, then ANDed with {@code andMask} and XORed with {@code xorMask}.
   */
  void loadFloats(
      int[] dwords,
      int index,
      int denormalMask,
      int andMask,
      int xorMask,
      int count,
      int[] results);

  /** Stores the elements of {@code laneMask} from {@code dwords[index]} on, and no others. */
  void storeFloats(int[] values, int laneMask, int count, int[] dwords, int index);

  /** Computes {@code a * b + c}, rounded once to nearest. */
  void multiplyAddFloats(int[] a, int[] b, int[] c, int count, int[] results);

  /** Returns the lanes where {@code a < b}. */
  int findLessFloats(int[] a, int[] b, int count);

  /** Returns the lanes where {@code a == b}. */
  int findEqualFloats(int[] a, int[] b, int count);

  /** Returns the lanes whose value is a NaN or a denormal. */
  int findSpecialFloats(int[] values, int count);

  /** Selects {@code a} in the lanes of {@code laneMask}, and {@code b} in the others. */
  void selectFloats(int laneMask, int[] a, int[] b, int count, int[] results);

  /**
   * Loads the field of {@code bitCount} bits at bit {@code firstBit} of each dword from {@code
   * dwords[index]} on, and extends it.
   */
  void loadIntegers(
      int[] dwords,
      int index,
      int firstBit,
      int bitCount,
      boolean isSigned,
      int count,
      long[] results);

  /**
   * Stores the elements of {@code laneMask} in the field of {@code bitCount} bits at bit {@code
   * firstBit} of each dword from {@code dwords[index]} on.
   */
  void storeIntegers(
      long[] values, int laneMask, int firstBit, int bitCount, int count, int[] dwords, int index);

  /** Computes {@code a op b}. {@code results} may be either operand. */
  void combineIntegers(IntegerOp op, long[] a, long[] b, int count, long[] results);

  /** Returns the lanes where {@code a < b} as signed integers. */
  int findLessIntegers(long[] a, long[] b, int count);

  /** Selects {@code a} in the lanes of {@code laneMask}, and {@code b} in the others. */
  void selectIntegers(int laneMask, long[] a, long[] b, int count, long[] results);
}
