package dev.kiln.amber;

import java.util.ArrayList;
import java.util.List;

/** The maximum difference from an expected value, as an absolute amount or a percentage. */
record Tolerance(double amount, boolean percent) {
  static final Tolerance NONE = new Tolerance(0, false);

  /** Parses one to four tolerances, optionally separated by commas. */
  static List<Tolerance> parseTolerances(Tokenizer tokens) {
    List<Tolerance> tolerances = new ArrayList<>();
    while (Literal.isNumber(stripPercentSign(tokens.peek())) && tolerances.size() < 4) {
      String token = tokens.next("a tolerance");
      boolean percent = token.endsWith("%") || tokens.accept("%");
      tolerances.add(new Tolerance(new Literal(stripPercentSign(token)).toDouble(), percent));
      tokens.accept(",");
    }
    if (tolerances.isEmpty()) {
      throw tokens.createSyntaxError("a tolerance");
    }
    return tolerances;
  }

  /** Returns the tolerance of {@code component}, or the first one if the list is shorter. */
  static Tolerance selectForComponent(List<Tolerance> tolerances, int component) {
    return tolerances.get(component < tolerances.size() ? component : 0);
  }

  boolean acceptsValue(double actual, double expected) {
    if (!Double.isFinite(actual) || !Double.isFinite(expected)) {
      return Double.compare(actual, expected) == 0;
    }
    return acceptsError(actual - expected, expected);
  }

  boolean acceptsError(double error, double expected) {
    return Math.abs(error) <= (percent ? amount / 100 * Math.abs(expected) : amount);
  }

  private static String stripPercentSign(String token) {
    return token.endsWith("%") ? token.substring(0, token.length() - 1) : token;
  }
}
