package dev.kiln.elf;

/** Thrown if a file is not a valid GPU binary. The message states the cause. */
public final class ElfException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ElfException(String message) {
    super(replaceControlCharacters(message));
  }

  ElfException(String message, Throwable cause) {
    super(replaceControlCharacters(message), cause);
  }

  /** Sanitizes {@code message}, which may quote arbitrary names from the file. */
  private static String replaceControlCharacters(String message) {
    return message.replaceAll("\\p{Cntrl}", "?");
  }
}
