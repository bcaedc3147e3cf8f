package dev.kiln.sim;

/**
 * Thrown when code performs an operation that the hardware forbids or that the simulator does not
 * model.
 */
public sealed class SimulationException extends RuntimeException permits StepLimitException {
  private static final long serialVersionUID = 1;

  SimulationException(String message) {
    super(message);
  }

  SimulationException(String message, Throwable cause) {
    super(message, cause);
  }

  static SimulationException ofUnsupported(String feature) {
    return new SimulationException("the simulator does not model " + feature);
  }
}
