package dev.kiln.ir;

/**
 * What the translation of cooperative matrices must know about the back end. The number of elements
 * in each invocation is a constant of the module, so it cannot be left to a later pass.
 */
public interface MatrixTarget {
  /** A target with subgroups of 32 lanes and without {@link Op#MATRIX_MULTIPLY_ADD}. */
  MatrixTarget GENERIC = new MatrixTarget() {};

  /**
   * Returns the subgroup size of a shader with cooperative matrices.
   *
   * @param invocationCount the number of invocations in a workgroup, or 0 if it is unknown
   */
  default int selectMatrixSubgroupSize(int invocationCount) {
    return Integer.SIZE;
  }

  /** Returns the column count of {@link Op#MATRIX_MULTIPLY_ADD}, or 0 if the target lacks it. */
  default int tileColumnCount() {
    return 0;
  }

  /** Returns whether {@link Op#MATRIX_MULTIPLY_ADD} can have a 16-bit result. */
  default boolean hasNarrowAccumulators() {
    return false;
  }
}
