package dev.kiln.intel.mir.validate;

/** Machine IR that violates an invariant. The message names the instruction and the invariant. */
public final class InvalidMachineIrException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  InvalidMachineIrException(String message) {
    super(message);
  }
}
