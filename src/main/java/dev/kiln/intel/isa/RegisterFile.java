package dev.kiln.intel.isa;

/** The register file of an operand. */
public enum RegisterFile {
  /** The null register: an unused source or a discarded result. */
  NULL,
  /** A general register. */
  GRF,
  /** An architecture register: see {@link Arf}. */
  ARF,
  IMMEDIATE,
  /** General registers, addressed by a subregister of the address register. */
  INDIRECT,
  /** A virtual register, before register allocation. */
  VIRTUAL;

  private static final RegisterFile[] ALL = values();

  static RegisterFile ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }
}
