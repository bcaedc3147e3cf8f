package dev.kiln.tools.cli;

import org.jspecify.annotations.Nullable;

/**
 * Arguments that parse but are invalid. {@link Main} reports it in the same way as a parse error.
 */
final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  UsageException(@Nullable String message) {
    super(message);
  }
}
