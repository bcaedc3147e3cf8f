package dev.kiln.ir;

/** The opcode properties that passes may rely on. */
final class OpProperties {
  /** The result depends only on the operands, so equal instructions can be merged. */
  static final int PURE = 1;

  /** Arithmetic: pure, foldable, and safe to execute speculatively. */
  static final int ARITHMETIC = 1 << 1 | PURE;

  /** The first two operands may be swapped. */
  static final int COMMUTATIVE = 1 << 2;

  /** Reads state that can change: removable when unused, but neither merged nor moved. */
  static final int READS = 1 << 3;

  /** Has a side effect, so it is not removed even if its result is unused. */
  static final int EFFECT = 1 << 4;

  /** Depends on other lanes, so it must not move into or out of control flow. */
  static final int CONVERGENT = 1 << 5;

  /** Begins, ends or exits a region. */
  static final int CONTROL = 1 << 6;

  static final int PHI = 1 << 7;

  /** Its operands are floats. */
  static final int FLOAT = 1 << 8;

  static final int INT_OP = ARITHMETIC;
  static final int FLOAT_OP = ARITHMETIC | FLOAT;

  private OpProperties() {}
}
