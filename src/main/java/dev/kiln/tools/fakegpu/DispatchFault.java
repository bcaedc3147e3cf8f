package dev.kiln.tools.fakegpu;

/** Thrown when the driver programs state that is invalid or that is not modeled. */
final class DispatchFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  DispatchFault(String message) {
    super(message);
  }

  static DispatchFault ofUnmodeled(String feature) {
    return new DispatchFault("the stand-in does not model " + feature);
  }
}
