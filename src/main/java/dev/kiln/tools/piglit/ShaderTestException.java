package dev.kiln.tools.piglit;

/** Thrown when a test is malformed, a probe fails, or the runner lacks a feature. */
final class ShaderTestException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean unsupported;

  ShaderTestException(String message) {
    this(message, false);
  }

  private ShaderTestException(String message, boolean unsupported) {
    super(message);
    this.unsupported = unsupported;
  }

  /** Creates the exception that skips a test which needs {@code feature}. */
  static ShaderTestException ofUnsupported(String feature) {
    return new ShaderTestException(feature + " is not supported", true);
  }

  boolean isUnsupported() {
    return unsupported;
  }
}
