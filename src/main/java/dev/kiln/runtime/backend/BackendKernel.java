package dev.kiln.runtime.backend;

/** A compute shader that a {@link Backend} has loaded. */
public interface BackendKernel {
  void destroy();
}
