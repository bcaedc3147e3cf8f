package dev.kiln.tools.exec;

/**
 * Thrown when a shader cannot execute with the given inputs, for example because it uses an unbound
 * descriptor.
 */
public final class ShaderExecutionException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean unsupported;

  public ShaderExecutionException(String message) {
    this(message, false);
  }

  private ShaderExecutionException(String message, boolean unsupported) {
    super(message);
    this.unsupported = unsupported;
  }

  /** Creates the exception for a valid shader or resource that the device does not support. */
  public static ShaderExecutionException ofUnsupported(String message) {
    return new ShaderExecutionException(message, true);
  }

  public boolean isUnsupported() {
    return unsupported;
  }
}
