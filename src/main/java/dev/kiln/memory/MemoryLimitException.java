package dev.kiln.memory;

/** Thrown when an allocation would exceed the memory limit of a {@link ColumnArena}. */
public final class MemoryLimitException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  MemoryLimitException(long limit) {
    super("the compilation exceeds the memory limit of " + limit + " bytes");
  }
}
