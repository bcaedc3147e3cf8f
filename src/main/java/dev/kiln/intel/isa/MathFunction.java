package dev.kiln.intel.isa;

/** The function of a {@code math} instruction, named as in iga64. */
public enum MathFunction {
  INV(1, 1),
  /** The base-two logarithm. */
  LOG(2, 1),
  /** Two to the power of the source. */
  EXP(3, 1),
  SQT(4, 1),
  RSQT(5, 1),
  SIN(6, 1),
  COS(7, 1),

  /** The integer quotient, then the remainder in the next register. */
  IDIV(11, 2),
  /** The integer quotient. */
  IQOT(12, 2),
  IREM(13, 2),
  /** The first step of a correctly rounded division. */
  INVM(14, 2),
  /** The first step of a correctly rounded square root. */
  RSQTM(15, 1);

  private static final MathFunction[] ALL = values();

  private final int encoding;
  private final int sourceCount;

  MathFunction(int encoding, int sourceCount) {
    this.encoding = encoding;
    this.sourceCount = sourceCount;
  }

  static MathFunction ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  public int encoding() {
    return encoding;
  }

  public int sourceCount() {
    return sourceCount;
  }

  /** Returns whether the operands encode macro accumulators instead of subregisters. */
  public boolean isMacro() {
    return this == INVM || this == RSQTM;
  }
}
