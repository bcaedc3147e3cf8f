package dev.kiln.intel.mir.validate;

/** The result of register allocation, as {@link AllocationValidator} reads it. */
public interface RegisterAssignment {
  /** Returns the representative of the vregs that were coalesced with {@code vreg}. */
  int findLeader(int vreg);

  /** Returns the byte address in the register file at which {@code vreg} starts. */
  int getByteAddress(int vreg);
}
