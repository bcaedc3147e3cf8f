package dev.kiln.runtime;

import org.jspecify.annotations.Nullable;

/**
 * Thrown when a {@link ComputeDevice}, or an object that it created, cannot perform an operation.
 */
public final class DeviceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The category of the failure. */
  public enum Kind {
    /** The Level Zero loader is not installed. */
    LOADER_MISSING,
    /** No GPU has the requested index. */
    NO_DEVICE,
    /** Kiln does not support the GPU, or the shader is for another GPU. */
    WRONG_GPU,
    /** The workgroup exceeds the device's limit. */
    WORKGROUP_TOO_LARGE,
    /** A descriptor, the push constants or a dispatch-time workgroup size is not set. */
    UNBOUND_RESOURCE,
    /** Level Zero cannot express the shader, image or sampler. */
    UNSUPPORTED,
    /** The object, or a resource that it uses, is closed. */
    CLOSED,
    /** A command faulted or hung. The device can only be closed. */
    DEVICE_LOST,
    /** The commands did not complete within the timeout. They continue to run. */
    TIMEOUT,
    /** Host or device memory is exhausted. */
    OUT_OF_MEMORY,
    /** The driver returned another error. */
    DRIVER
  }

  private final Kind kind;

  /** Creates an exception without a cause. */
  public DeviceException(Kind kind, String message) {
    this(kind, message, null);
  }

  /** Creates an exception that wraps {@code cause}. */
  public DeviceException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  /** Returns the category of the failure. */
  public Kind kind() {
    return kind;
  }
}
