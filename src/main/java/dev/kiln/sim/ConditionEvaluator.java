package dev.kiln.sim;

import dev.kiln.intel.isa.ConditionalModifier;

/** Evaluates conditional modifiers. */
final class ConditionEvaluator {
  private ConditionEvaluator() {}

  /**
   * Returns whether {@code condition} is true for two integers whose three-way comparison returned
   * {@code order}.
   */
  static boolean evaluateCondition(ConditionalModifier condition, int order) {
    return evaluateLanes(condition, order < 0 ? -1 : 0, order > 0 ? -1 : 0) != 0;
  }

  /**
   * Returns the lanes where {@code condition} is true for two integers, given the lanes where the
   * first is less and those where it is greater.
   */
  static int evaluateLanes(ConditionalModifier condition, int lessMask, int greaterMask) {
    return switch (condition) {
      case EQ -> ~(lessMask | greaterMask);
      case NE -> lessMask | greaterMask;
      case GT -> greaterMask;
      case GE -> ~lessMask;
      case LT -> lessMask;
      case LE -> ~greaterMask;
      case UN -> 0;
      case NONE, OV ->
          throw new SimulationException(
              "conditional modifier " + condition + " is not a comparison");
    };
  }

  static boolean evaluateCondition(ConditionalModifier condition, double left, double right) {
    if (Double.isNaN(left) || Double.isNaN(right)) {
      return condition == ConditionalModifier.NE || condition == ConditionalModifier.UN;
    }
    return evaluateCondition(condition, left < right ? -1 : left > right ? 1 : 0);
  }
}
