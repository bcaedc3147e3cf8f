package dev.kiln.ir;

import java.util.Arrays;
import java.util.Locale;

/**
 * Operations that a back end can have lowered to simpler ones. A set of options is a mask of their
 * {@link #bit}s; rules refer to an option as {@code lower_NAME}.
 */
public enum LoweringOption {
  FDIV,
  FLRP,
  /** FMOD and FREM. */
  FMOD,
  FPOW,
  /** FLDEXP and both results of frexp. */
  LDEXP,
  ISINF,
  EXTRACT_BYTE,
  EXTRACT_WORD,
  PACK_HALF,
  UNPACK_HALF,
  /** Extraction of constant fields. Variable fields always become shifts. */
  BITFIELD_EXTRACT,
  BITFIELD_INSERT,
  CARRY,
  BORROW,
  /** 32-bit division and remainder. Other bit sizes are always lowered to 32 bits. */
  DIVISION,
  /** 8-bit arithmetic, which is lowered to 16 bits. */
  INT8,
  /**
   * 64-bit addition, shifts, conversions, selects and phis, which are lowered to pairs of dwords.
   * The other 64-bit integer operations are always lowered.
   */
  INT64,
  /**
   * 64-bit FADD, FMUL, FFMA, sign changes, minima, maxima, comparisons and conversions, which are
   * emulated with integer operations. The other 64-bit float operations are always lowered to
   * these.
   */
  FLOAT64;

  /** The prefix of an option's name in rules; optional elsewhere. */
  public static final String PREFIX = "lower_";

  public static int toMask(LoweringOption... options) {
    int mask = 0;
    for (LoweringOption option : options) {
      mask |= option.bit();
    }
    return mask;
  }

  /** Returns the option called {@code name}, with or without {@link #PREFIX}. */
  public static LoweringOption ofName(String name) {
    for (LoweringOption option : values()) {
      if (name.equals(option.textName()) || name.equals(PREFIX.concat(option.textName()))) {
        return option;
      }
    }
    throw new IllegalArgumentException(
        "unknown lowering option '"
            + name
            + "'; expected one of "
            + Arrays.stream(values()).map(LoweringOption::textName).toList());
  }

  @SuppressWarnings("EnumOrdinal")
  public int bit() {
    return 1 << ordinal();
  }

  public boolean isIn(int mask) {
    return (mask & bit()) != 0;
  }

  public String textName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
