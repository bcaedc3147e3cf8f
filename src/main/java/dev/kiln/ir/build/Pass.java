package dev.kiln.ir.build;

/** A transformation of the shader that was passed to its constructor. */
public interface Pass {
  /** The name in {@code kiln opt}, in tests and in timings. */
  String name();

  /** Runs the pass if it is applicable, and returns whether it ran. */
  boolean apply();

  /** Whether code generation depends on the pass, so that it cannot be disabled. */
  default boolean isRequired() {
    return false;
  }
}
