package dev.kiln;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.MemoryLimitException;
import org.jspecify.annotations.Nullable;

/** Thrown when a compilation fails. The {@link Compiler} remains usable. */
public final class CompileException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The category of the failure. */
  public enum Kind {
    /** The module violates the SPIR-V or Vulkan specification. */
    INVALID,
    /** The shader uses a feature that Kiln or the GPU does not support. */
    UNSUPPORTED,
    /** The shader exceeds one of Kiln's documented limits. */
    LIMIT,
    /** The options do not select exactly one entry point. */
    ENTRY_POINT,
    /** The compilation exceeded the compiler's memory limit. */
    MEMORY,
    /** The compilation exceeded the timeout in the options. */
    TIMEOUT,
    /** The caller cancelled the compilation. */
    CANCELLED,
    /** The destination buffer is smaller than the ELF file. */
    BUFFER_TOO_SMALL,
    /** A bug in Kiln; the cause has the stack trace. */
    INTERNAL,
    /** The stages of a pipeline are out of order, or an input does not match its output. */
    LINK
  }

  private final Kind kind;
  private final int wordOffset;
  private final int line;
  private int stageIndex;

  CompileException(Kind kind, String message) {
    this(kind, message, null, -1, 0);
  }

  private CompileException(
      Kind kind, @Nullable String message, @Nullable Throwable cause, int wordOffset, int line) {
    super(message, cause);
    this.kind = kind;
    this.wordOffset = wordOffset;
    this.line = line;
  }

  /** Converts {@code cause}, which a pass threw, to the public exception type. */
  static CompileException of(Throwable cause) {
    return switch (cause) {
      case CompileException e -> e;
      case ShaderException e ->
          new CompileException(toPublicKind(e), e.getMessage(), e, e.wordOffset(), e.line());
      case MemoryLimitException e -> new CompileException(Kind.MEMORY, e.getMessage(), e, -1, 0);
      case OutOfMemoryError e -> new CompileException(Kind.MEMORY, "out of memory", e, -1, 0);
      default -> new CompileException(Kind.INTERNAL, "internal error: " + cause, cause, -1, 0);
    };
  }

  private static Kind toPublicKind(ShaderException e) {
    return switch (e.kind()) {
      case INVALID -> Kind.INVALID;
      case UNSUPPORTED -> Kind.UNSUPPORTED;
      case LIMIT -> Kind.LIMIT;
      case LINK -> Kind.LINK;
    };
  }

  /** The category of the failure. */
  public Kind kind() {
    return kind;
  }

  /** Returns the offset of the error in the module, in 32-bit words, or -1 if it is unknown. */
  public int wordOffset() {
    return wordOffset;
  }

  /**
   * Returns the index of the stage that failed in {@link Compiler#link}, or 0 for any other
   * compilation. A mismatch belongs to the stage that has the input.
   */
  public int stageIndex() {
    return stageIndex;
  }

  void setStageIndex(int stageIndex) {
    this.stageIndex = stageIndex;
  }

  /** Returns the source line of the error, or 0 if the module has no line information. */
  public int line() {
    return line;
  }
}
