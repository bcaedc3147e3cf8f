package dev.kiln.tools.interpreter;

/**
 * The inputs cause undefined behavior, so no result can be compared. The message states the cause.
 */
public final class UndefinedBehaviorException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final long stepCount;

  public UndefinedBehaviorException(String reason, long stepCount) {
    super(reason, null, false, false);
    this.stepCount = stepCount;
  }

  /** Returns the number of interpreter steps executed before the exception. */
  public long stepCount() {
    return stepCount;
  }
}
