package dev.kiln.intel.mir;

import dev.kiln.intel.isa.InstructionControl;

/** Machine instruction flags that are used only by the compiler and never encoded. */
public final class MachineInstructionFlags {
  /**
   * A move of entire virtual registers that coalescing may remove. It is split after allocation.
   */
  public static final long COPY = InstructionControl.ofCompilerFlag(1);

  /** A write of a phi on a control-flow edge, which must stay adjacent to the branch. */
  public static final long PHI = InstructionControl.ofCompilerFlag(2);

  /** A send whose result no store of this shader can change. */
  public static final long INVARIANT = InstructionControl.ofCompilerFlag(3);

  /** A read, immediately after a loop, of the value that each lane had when it exited the loop. */
  public static final long AFTER_LOOP = InstructionControl.ofCompilerFlag(4);

  /** An unmasked load that is safe at any address, and so needs no guard on fused EUs. */
  public static final long SPECULATABLE = InstructionControl.ofCompilerFlag(5);

  /** A gather with a scalar offset that reads consecutive elements instead of broadcasting one. */
  public static final long CONSECUTIVE = InstructionControl.ofCompilerFlag(7);

  private MachineInstructionFlags() {}
}
