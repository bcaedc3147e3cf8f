package dev.kiln.intel.isa.timing;

/** What an instruction waits for before it is issued. */
public enum StallCause {
  NONE,
  /** Its functional unit is still executing an earlier instruction. */
  UNIT_BUSY,
  /** The result of an in-order instruction, through a register distance. */
  ARITHMETIC_RESULT,
  /** The flag of its predicate. */
  FLAG,
  /** The completion of a send, a {@code dpas} or an out-of-order {@code math}, through a token. */
  TOKEN_RESULT,
  /** The source reads of such an instruction, through a token. */
  TOKEN_SOURCE
}
