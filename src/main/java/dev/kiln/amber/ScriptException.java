package dev.kiln.amber;

/** Thrown when a script is malformed, fails an expectation or needs an unsupported feature. */
final class ScriptException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean unsupported;

  ScriptException(String message) {
    this(message, false);
  }

  private ScriptException(String message, boolean unsupported) {
    super(message);
    this.unsupported = unsupported;
  }

  /** Creates the exception for a valid but unsupported {@code feature}. */
  static ScriptException ofUnsupported(String feature) {
    return new ScriptException(feature + " is not supported", true);
  }

  boolean isUnsupported() {
    return unsupported;
  }
}
