package dev.kiln.sim;

/**
 * Thrown when a thread group executes more instructions than {@link Device#setStepLimit} allows.
 */
public final class StepLimitException extends SimulationException {
  private static final long serialVersionUID = 1;

  StepLimitException(long limit, String location) {
    super("exceeded the step limit of " + limit + " instructions, " + location);
  }
}
