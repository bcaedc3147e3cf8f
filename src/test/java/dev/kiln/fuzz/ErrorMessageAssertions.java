package dev.kiln.fuzz;

import dev.kiln.amber.Outcome;

/** Assertions on the error messages with which parsers reject input. */
final class ErrorMessageAssertions {
  private ErrorMessageAssertions() {}

  static void assertNotInternal(Outcome outcome) {
    if (outcome.detail().contains("internal error")) {
      throw new AssertionError(outcome.detail());
    }
  }

  static void assertOneLine(Exception error) {
    String message = error.getMessage();
    if (message == null || message.lines().count() != 1) {
      throw new AssertionError("the error message is not one line: " + message, error);
    }
  }
}
