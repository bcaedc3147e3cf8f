package dev.kiln.ir;

/** A pass produced code that a validator rejects. This is always a bug in the compiler. */
public final class PassValidationException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  /** Adds the name of the pass to the validator's exception, {@code cause}. */
  public PassValidationException(String passName, RuntimeException cause) {
    super("after pass '" + passName + "': " + cause.getMessage(), cause);
  }
}
