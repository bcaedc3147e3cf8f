package dev.kiln.tools.check;

/**
 * A distribution of input values. No single distribution suits every shader, so a check cycles
 * through them.
 */
enum InputDistribution {
  /** Small counts and indices, and positive floats. */
  SMALL,
  /** Extents that are multiples of the tile size, and floats of either sign. */
  TILED,
  /** Extents that are not multiples of the tile size, and larger floats. */
  PARTIAL_TILES,
  /** Every integer that controls execution is one, and offsets are zero. */
  UNIT,
  /** The minimum number of invocations for the stage, which excludes data races. */
  SINGLE_INVOCATION,
  /** Extents of thousands, which reach the unrolled main loops. */
  LARGE_EXTENTS,
  /**
   * Floats and texels with few significant bits, whose sums and products are exact and often equal.
   */
  LOW_PRECISION,
  /** Arbitrary integers, biased toward boundary values. */
  FULL_RANGE,
  /** Each extent has an independent scale, from one to many thousands. */
  MIXED;

  private static final InputDistribution[] ALL = values();

  /**
   * Returns the maximum difference between texels. Low contrast limits the error of dependent
   * lookups.
   */
  float getContrast() {
    return this == UNIT || this == SINGLE_INVOCATION ? 1 / 256f : 1;
  }

  /** After each distribution has been used once, every second attempt uses {@link #MIXED}. */
  static InputDistribution ofAttempt(int attempt) {
    if (attempt < ALL.length) {
      return ALL[attempt];
    }
    int repeatIndex = attempt - ALL.length;
    return repeatIndex % 2 == 0 ? MIXED : ALL[repeatIndex / 2 % ALL.length];
  }
}
