package dev.kiln.runtime;

import dev.kiln.runtime.DeviceException.Kind;

/**
 * An object whose backend state is destroyed after it is closed and no pending command can use it.
 */
abstract class DeviceResource {
  final ManagedDevice device;
  private final String typeName;

  // Guarded by the device's lock.
  boolean isClosed;

  /** The device's submission count when this resource was closed. */
  long closedAtSubmission;

  DeviceResource(ManagedDevice device, String typeName) {
    this.device = device;
    this.typeName = typeName;
  }

  /** Revokes the host's access when the resource is closed. */
  void revokeHostAccess() {}

  abstract void destroy();

  /**
   * Verifies that this resource is open and belongs to {@code expectedDevice}, whose lock the
   * caller holds.
   */
  @SuppressWarnings("ReferenceEquality")
  final void requireOpenOn(ManagedDevice expectedDevice) {
    if (device != expectedDevice) {
      throw new IllegalArgumentException("the " + typeName + " belongs to another device");
    }
    if (isClosed) {
      throw new DeviceException(Kind.CLOSED, "the " + typeName + " is closed");
    }
  }
}
