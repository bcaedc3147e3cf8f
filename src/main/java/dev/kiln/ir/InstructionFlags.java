package dev.kiln.ir;

/** Per-instruction flags. */
public final class InstructionFlags {
  /** No rewrite may change the result's rounding: NoContraction. */
  public static final int EXACT = 1;

  /** Signed zeros, infinities and NaNs must be preserved as IEEE 754 specifies. */
  public static final int KEEP_SPECIALS = 1 << 1;

  /** A resource whose array index may differ between lanes. */
  public static final int NON_UNIFORM = 1 << 2;

  /**
   * Integer arithmetic that does not wrap as unsigned, such as an offset into a buffer. On UMIN,
   * the first operand is an index that never exceeds the second.
   */
  public static final int NO_WRAP = 1 << 3;

  /** A target operation whose result is divergent regardless of its operands. */
  public static final int PER_LANE = 1 << 4;

  /** A position or an Invariant output depends on it, so no pass may change any of its bits. */
  public static final int INVARIANT = 1 << 5;

  /** A target read that is live even if its result is unused. */
  public static final int VOLATILE = 1 << 6;

  /** The flags that forbid rules which are inexact or assume finite operands. */
  public static final int STRICT_FLOAT = EXACT | KEEP_SPECIALS | INVARIANT;

  /** During the late pass, a value with more than one use. */
  public static final int MULTIPLE_USES = 1 << 8;

  /** An IF, ELSE or LOOP whose region has ended. */
  static final int CLOSED = 1 << 9;

  /**
   * During the late pass, a value that remains live even if every addition that uses it is fused.
   */
  public static final int NON_ADD_USE = 1 << 7;

  /** The flags that only the builder and the rules read. */
  public static final int INTERNAL = MULTIPLE_USES | CLOSED | NON_ADD_USE;

  private InstructionFlags() {}
}
