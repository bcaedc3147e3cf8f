package dev.kiln.intel.isa;

import java.util.Objects;

/**
 * Sets of opcodes, each a bit mask indexed by ordinal. {@link InstructionControl#isAnyOf} tests a
 * control word for membership without loading its {@link Opcode}.
 */
public final class OpcodeSet {
  public static final long SEND = of(Opcode.Format.SEND);
  public static final long TERNARY = of(Opcode.Format.TERNARY);
  public static final long PSEUDO = of(Opcode.Format.PSEUDO);

  /** See {@link Opcode#isArithmetic}. */
  public static final long ARITHMETIC =
      of(Opcode.Format.UNARY) | of(Opcode.Format.BINARY) | TERNARY;

  /** See {@link Opcode#isBranch}. */
  public static final long BRANCH = of(Opcode.Format.JUMP) | of(Opcode.Format.JUMP_AND_JOIN);

  /** The pseudo opcodes that have no effect after register allocation. */
  public static final long MARKERS = of(Opcode.UNDEF, Opcode.SCHEDULE_BARRIER);

  /** The opcodes that read or write the accumulator implicitly. */
  public static final long ACCUMULATING =
      of(Opcode.MAC, Opcode.MACH, Opcode.MACL, Opcode.ADDC, Opcode.SUBB);

  private OpcodeSet() {}

  public static long of(Opcode... opcodes) {
    long set = 0;
    for (Opcode opcode : opcodes) {
      set |= 1L << Objects.checkIndex(opcode.ordinal(), Long.SIZE);
    }
    return set;
  }

  public static long of(Opcode.Format format) {
    long set = 0;
    for (Opcode opcode : Opcode.values()) {
      set |= opcode.format() == format ? of(opcode) : 0;
    }
    return set;
  }
}
