package dev.kiln.ir;

/**
 * Thrown when a shader cannot be compiled because of its content, as opposed to a bug in the
 * compiler.
 */
public final class ShaderException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The reason that the shader is rejected. */
  public enum Kind {
    /** The shader violates the SPIR-V or Vulkan specification. */
    INVALID,
    /** The shader uses a feature that Kiln or the target does not support. */
    UNSUPPORTED,
    /** The shader exceeds one of Kiln's documented limits. */
    LIMIT,
    /** The shader does not match the previous stage of its pipeline. */
    LINK
  }

  private final Kind kind;
  private int wordOffset = -1;
  private int line;

  public ShaderException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public static ShaderException ofInvalid(String message) {
    return new ShaderException(Kind.INVALID, message);
  }

  /** Returns an exception that names the unsupported {@code feature}. */
  public static ShaderException ofUnsupported(String feature) {
    return new ShaderException(Kind.UNSUPPORTED, feature + " is not supported");
  }

  public static ShaderException ofLimit(String message) {
    return new ShaderException(Kind.LIMIT, message);
  }

  public static ShaderException ofLink(String message) {
    return new ShaderException(Kind.LINK, message);
  }

  /** Records the location of the error in this exception and returns it. */
  public ShaderException withLocation(int wordOffset, int line) {
    this.wordOffset = wordOffset;
    this.line = line;
    return this;
  }

  public Kind kind() {
    return kind;
  }

  /** The offset in the SPIR-V module in words, or -1. */
  public int wordOffset() {
    return wordOffset;
  }

  /** The source line, or 0. */
  public int line() {
    return line;
  }
}
