package dev.kiln.tools.piglit;

import java.util.List;

/** A comparison operator of a requirement or a probe. */
record Comparison(String operator) {
  static Comparison parseOperator(String operator) {
    if (!List.of("==", "!=", "<", "<=", ">", ">=").contains(operator)) {
      throw new ShaderTestException("expected a comparison operator, found '" + operator + "'");
    }
    return new Comparison(operator);
  }

  /** Returns whether the operator holds for operands whose {@code compare} gave {@code order}. */
  boolean holdsFor(int order) {
    return operator.equals("!=")
        ? order != 0
        : operator.contains(order < 0 ? "<" : order > 0 ? ">" : "=");
  }
}
