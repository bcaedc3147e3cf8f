package dev.kiln.intel.isa;

/**
 * The event that a {@code sync} instruction waits for, in addition to its scoreboard annotation.
 */
public enum SyncFunction {
  NOP(0),
  /** Waits until the tokens in source 0 (all tokens if it is null) have read their sources. */
  ALLRD(2),
  /** Waits until the tokens in source 0 (all tokens if it is null) have written their results. */
  ALLWR(3),
  FLUSH(12),
  FENCE(13),
  /** Waits for the workgroup barrier. */
  BAR(14),
  HOST(15);

  private static final SyncFunction[] ALL = values();

  private final int encoding;

  SyncFunction(int encoding) {
    this.encoding = encoding;
  }

  static SyncFunction ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  public int encoding() {
    return encoding;
  }
}
