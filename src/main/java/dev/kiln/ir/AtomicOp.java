package dev.kiln.ir;

/** Atomic operations. Atomic loads and stores are volatile, coherent LOADs and STOREs. */
public enum AtomicOp {
  IADD,
  IMIN,
  IMAX,
  UMIN,
  UMAX,
  AND,
  OR,
  XOR,
  EXCHANGE,
  COMPARE_EXCHANGE,
  FADD,
  FMIN,
  FMAX;

  private static final AtomicOp[] BY_CODE = values();

  public static AtomicOp ofCode(int code) {
    return BY_CODE[code];
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }
}
