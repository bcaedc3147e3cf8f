package dev.kiln.intel.message.send;

import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Type;

/** The hardware atomic operations, with their data-port and load/store cache opcodes. */
public enum HardwareAtomicOp {
  INCREMENT(5, 8),
  DECREMENT(6, 9),
  EXCHANGE(4, 11),
  ADD(7, 12),
  IMIN(11, 14),
  IMAX(10, 15),
  UMIN(13, 16),
  UMAX(12, 17),
  COMPARE_EXCHANGE(14, 18),
  AND(1, 24),
  OR(2, 25),
  XOR(3, 26),
  /** Not supported by the data ports of Xe-LP. */
  FADD(4, 19),
  FMIN(2, 21),
  FMAX(1, 22);

  private static final HardwareAtomicOp[] BY_CODE = values();

  private final int dataPortOpcode;
  private final int lscOpcode;

  HardwareAtomicOp(int dataPortOpcode, int lscOpcode) {
    this.dataPortOpcode = dataPortOpcode;
    this.lscOpcode = lscOpcode;
  }

  /**
   * Returns the operation for {@code atomic}. Adding a constant {@code data} of 1 or -1 becomes an
   * increment or decrement, which needs no data payload.
   */
  public static HardwareAtomicOp of(AtomicOp atomic, Ir ir, int data) {
    return switch (atomic) {
      case IADD -> chooseAddOp(ir, data);
      case IMIN -> IMIN;
      case IMAX -> IMAX;
      case UMIN -> UMIN;
      case UMAX -> UMAX;
      case AND -> AND;
      case OR -> OR;
      case XOR -> XOR;
      case EXCHANGE -> EXCHANGE;
      case COMPARE_EXCHANGE -> COMPARE_EXCHANGE;
      case FADD -> FADD;
      case FMIN -> FMIN;
      case FMAX -> FMAX;
    };
  }

  private static HardwareAtomicOp chooseAddOp(Ir ir, int data) {
    long amount = ir.isConstant(data) ? Type.signExtend(ir.type(data), ir.constantBits(data)) : 0;
    return amount == 1 ? INCREMENT : amount == -1 ? DECREMENT : ADD;
  }

  /** Appends the operation's data to a message. */
  public void addDataParameters(LogicalSendBuilder sendBuilder, int data, int comparator) {
    if (this == COMPARE_EXCHANGE) {
      sendBuilder.addParameter(comparator);
    }
    if (this != INCREMENT && this != DECREMENT) {
      sendBuilder.addParameter(data);
    }
  }

  public static HardwareAtomicOp ofCode(int code) {
    return BY_CODE[code];
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  public boolean isFloat() {
    return compareTo(FADD) >= 0;
  }

  int dataPortOpcode() {
    return dataPortOpcode;
  }

  public int lscOpcode() {
    return lscOpcode;
  }
}
