package dev.kiln.tools.io;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/** Formats exceptions as messages for users. */
public final class ErrorMessages {
  private ErrorMessages() {}

  /** Replaces the characters of {@code text} that a terminal would interpret. */
  public static String replaceControls(String text) {
    return text.replaceAll("\\p{Cc}", "?");
  }

  /** Returns a message that includes the cause, which file system exceptions omit. */
  public static String describeException(Exception cause) {
    return switch (cause) {
      case NoSuchFileException e -> e.getFile() + ": no such file or directory";
      case AccessDeniedException e -> e.getFile() + ": permission denied";
      case FileAlreadyExistsException e -> e.getFile() + ": exists and is not a directory";
      case FileSystemLoopException e -> e.getFile() + ": symbolic link loop";
      default -> Objects.requireNonNullElseGet(cause.getMessage(), cause::toString);
    };
  }
}
