package dev.kiln.intel.mir;

import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;

/**
 * The resources other than general registers that order instructions: flags, the accumulator, the
 * address register and memory. An <em>access mask</em> has a bit for each resource that an
 * instruction reads and, {@link #WRITE_SHIFT} bits higher, for each one that it writes.
 */
public final class MachineState {
  // Resources 0 to 7 are the 16-bit flag subregisters.
  private static final int ACCUMULATOR = 8;
  private static final int ADDRESS = 9;
  public static final int MEMORY = 10;
  public static final int RESOURCE_COUNT = 11;
  public static final int WRITE_SHIFT = 16;

  /** The access mask of an instruction that no other instruction may be moved across. */
  public static final int BARRIER = -1;

  private static final int LANES_PER_FLAG = 16;
  private static final long MOVABLE =
      OpcodeSet.ARITHMETIC | OpcodeSet.SEND | OpcodeSet.of(Opcode.DPAS);
  private static final long STATELESS =
      OpcodeSet.ARITHMETIC & ~OpcodeSet.ACCUMULATING & ~OpcodeSet.of(Opcode.MOVI);

  private MachineState() {}

  /**
   * Returns the access mask of an instruction with the sources {@code a}, {@code b} and {@code c}.
   */
  static int computeAccessMask(long control, long destination, long a, long b, long c) {
    if (InstructionControl.has(
            control, MachineInstructionFlags.PHI | InstructionControl.END_OF_THREAD)
        || !InstructionControl.isAnyOf(control, MOVABLE)) {
      return BARRIER;
    }
    int reads = InstructionControl.isPredicated(control) ? computeFlagMask(control) : 0;
    int writes = InstructionControl.writesFlag(control) ? computeFlagMask(control) : 0;
    if (Operand.isAnyArfOrIndirect(destination, a, b, c)) {
      if (Operand.isArf(destination, Arf.CONTROL) || Operand.isArf(destination, Arf.STATE)) {
        return BARRIER;
      }
      writes |= computeOperandMask(destination);
      reads |= computeOperandMask(a) | computeOperandMask(b) | computeOperandMask(c);
    }
    int mask = reads | writes << WRITE_SHIFT;
    return InstructionControl.isAnyOf(control, STATELESS)
        ? mask
        : mask | computeOpcodeMask(control);
  }

  private static int computeOpcodeMask(long control) {
    if (InstructionControl.isAnyOf(control, OpcodeSet.SEND)) {
      long addressOptions =
          InstructionControl.DESCRIPTOR_IN_ADDRESS | InstructionControl.EXTENDED_IN_ADDRESS;
      return (InstructionControl.has(control, addressOptions) ? 1 << ADDRESS : 0)
          | (InstructionControl.has(control, MachineInstructionFlags.INVARIANT) ? 0 : 1 << MEMORY)
          | (InstructionControl.has(control, InstructionControl.SIDE_EFFECTS)
              ? 1 << (MEMORY + WRITE_SHIFT)
              : 0);
    }
    if (InstructionControl.isAnyOf(control, OpcodeSet.ACCUMULATING)) {
      return 1 << ACCUMULATOR | 1 << (ACCUMULATOR + WRITE_SHIFT);
    }
    return InstructionControl.is(control, Opcode.MOVI) ? 1 << (ADDRESS + WRITE_SHIFT) : 0;
  }

  private static int computeFlagMask(long control) {
    int laneCount =
        Math.max(
            InstructionControl.execSize(control),
            InstructionControl.predicate(control).groupSize());
    int first =
        InstructionControl.flag(control)
            + InstructionControl.channelOffset(control) / LANES_PER_FLAG;
    return (laneCount > LANES_PER_FLAG ? 3 : 1) << first;
  }

  private static int computeOperandMask(long operand) {
    if (!Operand.isArf(operand)) {
      return Operand.isIndirect(operand) ? 1 << ADDRESS : 0;
    }
    int number = Operand.number(operand);
    return switch (Arf.kind(number)) {
      case Arf.FLAG ->
          (Operand.type(operand).bytes() > Short.BYTES ? 3 : 1)
              << (2 * Arf.index(number) + Operand.offset(operand) / Short.BYTES);
      case Arf.ACCUMULATOR -> 1 << ACCUMULATOR;
      case Arf.ADDRESS -> 1 << ADDRESS;
      case Arf.TIMESTAMP -> 1 << MEMORY;
      default -> 0;
    };
  }
}
