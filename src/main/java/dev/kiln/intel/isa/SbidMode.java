package dev.kiln.intel.isa;

/** How an instruction uses the scoreboard token (SBID) in its annotation. */
public enum SbidMode {
  NONE,
  /** Waits until the token is free, then owns it until the instruction completes. */
  SET,
  /** Waits until the token's owner has read its sources. */
  SRC,
  /** Waits until the token's owner has completed. */
  DST;

  private static final SbidMode[] ALL = values();

  static SbidMode ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }
}
