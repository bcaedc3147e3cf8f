package dev.kiln.ir.rules;

import java.util.List;

/**
 * An algebraic rewrite rule: if the pattern matches and the guards are true, the replacement is
 * emitted instead.
 *
 * @param location the file name and line number
 * @param properties a mask of this class's constants
 * @param requiredOptions the {@code LoweringOption}s that must be set
 * @param excludedOptions the {@code LoweringOption}s that must be clear
 * @param slotCount the number of variables
 */
public record Rule(
    String location,
    RuleExpression pattern,
    List<RuleExpression> guards,
    RuleExpression replacement,
    int properties,
    int requiredOptions,
    int excludedOptions,
    int slotCount) {
  /** Applies only before the late pass. */
  public static final int EARLY = 1;

  /** Applies only in the late pass. */
  public static final int LATE = 1 << 1;

  /**
   * Exact for finite operands, except for the sign of zero. Applies only to relaxed float
   * instructions.
   */
  public static final int FINITE = 1 << 2;

  /** May also change rounding. Applies only to relaxed float instructions. */
  public static final int INEXACT = 1 << 3;

  /** Invalid if denormals are flushed. */
  public static final int UNFLUSHED = 1 << 4;

  /** Expands an operation that need not be correctly rounded, so it applies in every float mode. */
  public static final int APPROXIMATE = 1 << 5;

  /** The replacement relies on the rounding of each of its float operations. */
  public static final int STRICT = 1 << 6;

  /** Is not built in, so no test covers it, and its types are checked when it is applied. */
  public static final int EXTERNAL = 1 << 7;

  /** The maximum number of variables that a pattern may bind. */
  public static final int MAX_BINDINGS = 8;

  /** Returns the property bit for {@code keyword}, or 0 if it is not a property. */
  static int parseProperty(String keyword) {
    return switch (keyword) {
      case "early" -> EARLY;
      case "late" -> LATE;
      case "finite" -> FINITE;
      case "inexact" -> INEXACT;
      case "unflushed" -> UNFLUSHED;
      case "approximate" -> APPROXIMATE;
      case "strict" -> STRICT;
      default -> 0;
    };
  }

  /** Returns the line number in {@link #location}. */
  public int parseLine() {
    return Integer.parseInt(location.substring(location.lastIndexOf(':') + 1));
  }

  public boolean hasProperty(int property) {
    return (properties & property) != 0;
  }

  Rule withPattern(RuleExpression newPattern) {
    return new Rule(
        location,
        newPattern,
        guards,
        replacement,
        properties,
        requiredOptions,
        excludedOptions,
        slotCount);
  }
}
