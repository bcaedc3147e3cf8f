package dev.kiln.intel.mir;

/**
 * Emits NoMask messages that copy entire registers to and from scratch memory. The code can be
 * inserted between any two instructions, so it must preserve the flags, the accumulator and the
 * address subregisters that other sends use.
 */
public interface SpillMessages {
  /**
   * Emits the setup code for {@link #emitSpill} and {@link #emitFill}, at the start of a program
   * that spills.
   */
  void emitPrologue();

  /**
   * Stores {@code registerCount} registers of {@code block}. {@code byteOffset} is relative to the
   * spill area and is a multiple of the register size.
   */
  void emitSpill(long block, int registerCount, int byteOffset);

  void emitFill(long block, int registerCount, int byteOffset);

  /** Emits the code that a program with spills needs before each end-of-thread send. */
  void emitEpilogue();
}
