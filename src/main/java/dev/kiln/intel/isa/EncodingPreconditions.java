package dev.kiln.intel.isa;

import java.util.Locale;

/**
 * Rejects invalid instructions. It is a separate class because the JIT does not inline methods of
 * exception classes.
 */
public final class EncodingPreconditions {
  private EncodingPreconditions() {}

  public static void require(boolean condition, String rule) {
    if (!condition) {
      throw new InvalidInstructionException(rule);
    }
  }

  /** Throws unless {@code condition} is true. {@code format} is applied only on failure. */
  public static void require(boolean condition, String format, int value) {
    if (!condition) {
      throw createException(format, value);
    }
  }

  public static void require(boolean condition, String format, int value, int limit) {
    if (!condition) {
      throw createException(format, value, limit);
    }
  }

  public static void require(boolean condition, String format, Object value) {
    if (!condition) {
      throw createException(format, value);
    }
  }

  public static void require(boolean condition, String format, Object first, Object second) {
    if (!condition) {
      throw createException(format, first, second);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The callers pass primitives to avoid boxing.
  private static InvalidInstructionException createException(String format, Object... values) {
    return new InvalidInstructionException(String.format(Locale.ROOT, format, values));
  }
}
