package dev.kiln.opengl;

/** Thrown when an OpenGL program cannot be built because of its content. */
public final class ProgramException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The reason that the program is rejected. */
  public enum Kind {
    /** One shader is invalid. */
    COMPILE,
    /** The shaders do not form a valid program, or they exceed a limit. */
    LINK,
    /** The program uses a feature that Kiln does not support. */
    UNSUPPORTED
  }

  private final Kind kind;

  public ProgramException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  static ProgramException ofLink(String message) {
    return new ProgramException(Kind.LINK, message);
  }

  public static ProgramException ofUnsupported(String message) {
    return new ProgramException(Kind.UNSUPPORTED, message);
  }

  static ProgramException ofMalformedModule(String message) {
    return new ProgramException(Kind.COMPILE, "invalid SPIR-V: " + message);
  }

  public Kind kind() {
    return kind;
  }
}
