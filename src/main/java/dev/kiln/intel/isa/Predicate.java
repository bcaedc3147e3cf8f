package dev.kiln.intel.isa;

/** The predicate control, which maps flag bits to enabled channels. */
public enum Predicate {
  NONE,
  /** Each channel is enabled by its own flag bit. */
  NORMAL,
  /**
   * The OR of the channel's bits in two flag registers. The vertical and group modes exist only
   * before Xe2.
   */
  ANYV,
  ALLV,
  /** The OR of the bits in the channel's aligned group of two. */
  ANY2H,
  ALL2H,
  ANY4H,
  ALL4H,
  ANY8H,
  ALL8H,
  ANY16H,
  ALL16H,
  ANY32H,
  ALL32H,
  /** The OR of all bits within the execution size. Exists on Xe2 and later. */
  ANY,
  ALL;

  private static final Predicate[] VALUES = values();

  static Predicate ofOrdinal(int ordinal) {
    return VALUES[ordinal];
  }

  /**
   * Returns the number of flag bits that a horizontal predicate combines, or 1 for other
   * predicates.
   */
  public int groupSize() {
    boolean horizontal = compareTo(ANY2H) >= 0 && compareTo(ALL32H) <= 0;
    return horizontal ? 2 << ((ordinal() - ANY2H.ordinal()) / 2) : 1;
  }
}
