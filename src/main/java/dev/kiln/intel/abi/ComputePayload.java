package dev.kiln.intel.abi;

/** The compute payload sizes that are shared by a zebin's loader and its code. */
public final class ComputePayload {
  /**
   * The size of the cross-thread data that is passed in a register on Xe-HPG and later. The kernel
   * loads the remainder from memory.
   */
  public static final int INLINE_BYTES = 32;

  private ComputePayload() {}

  /**
   * Returns the size of one dimension of a thread's local IDs: 16 bits per lane, rounded up to a
   * register.
   */
  public static int computeLocalIdBytes(int registerBytes, int simdWidth) {
    return Math.max(registerBytes, simdWidth * Short.BYTES);
  }
}
