package dev.kiln.runtime;

/** A sampler state on a device. */
public final class DeviceSampler extends DeviceResource implements AutoCloseable {
  final long handle;

  DeviceSampler(ManagedDevice device, long handle) {
    super(device, "sampler");
    this.handle = handle;
  }

  /** Destroys the sampler once pending commands have been awaited. This method is idempotent. */
  @Override
  public void close() {
    device.closeResource(this);
  }

  @Override
  void destroy() {
    device.backend.destroySampler(handle);
  }
}
