package dev.kiln.intel.isa;

/**
 * A conditional modifier: the comparison whose result an instruction writes to its flag register.
 */
public enum ConditionalModifier {
  NONE(0),
  EQ(1),
  NE(2),
  GT(3),
  GE(4),
  LT(5),
  LE(6),
  /** Overflow. */
  OV(8),
  /** Unordered: an operand is NaN. */
  UN(9);

  private static final ConditionalModifier[] ALL = values();

  private final int encoding;

  ConditionalModifier(int encoding) {
    this.encoding = encoding;
  }

  static ConditionalModifier ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  public int encoding() {
    return encoding;
  }

  /** Returns the encoding in the 2-bit condition field of {@code bfn}, or -1 if there is none. */
  public int bfnEncoding() {
    return switch (this) {
      case NONE -> 0;
      case EQ -> 1;
      case GT -> 2;
      case LT -> 3;
      default -> -1;
    };
  }

  /** Returns the condition that has the same result with the two sources swapped. */
  public ConditionalModifier swapOperands() {
    return switch (this) {
      case GT -> LT;
      case GE -> LE;
      case LT -> GT;
      case LE -> GE;
      default -> this;
    };
  }
}
