package dev.kiln.tools.glsl;

/** A source compilation error. Each line of the message starts with a file name. */
public final class SourceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public SourceException(String message) {
    super(message);
  }
}
