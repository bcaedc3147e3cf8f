package dev.kiln.tools.check.generate;

/**
 * The length class of a generated program. Long programs reach the limits of narrow bit fields and
 * sentinel values.
 */
public enum ProgramSize {
  SMALL(0, 0),

  /** From slightly under 2^14 instructions to a small multiple of that. */
  LARGE(130, 280),

  /** More than 2^16 instructions. */
  HUGE(800, 900);

  private static final int LARGE_PERIOD = 199;
  private static final int HUGE_PERIOD = 997;

  /** The bounds on the number of statement groups after the first. */
  final int minGroupCount;

  final int maxGroupCount;

  ProgramSize(int minGroupCount, int maxGroupCount) {
    this.minGroupCount = minGroupCount;
    this.maxGroupCount = maxGroupCount;
  }

  /**
   * The periods are prime, so that long programs are combined with every stage, SIMD width and
   * register limit.
   */
  public static ProgramSize ofSeed(long seed) {
    if (Math.floorMod(seed + 1, HUGE_PERIOD) == 0) {
      return HUGE;
    }
    return Math.floorMod(seed + 1, LARGE_PERIOD) == 0 ? LARGE : SMALL;
  }
}
