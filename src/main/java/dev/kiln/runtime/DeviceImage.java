package dev.kiln.runtime;

/**
 * An image or texel buffer in the device's own layout. {@link CommandQueue} copies its texels to
 * and from buffers.
 */
public final class DeviceImage extends DeviceResource implements AutoCloseable {
  final long handle;
  private final long byteSize;

  DeviceImage(ManagedDevice device, long handle, long byteSize) {
    super(device, "image");
    this.handle = handle;
    this.byteSize = byteSize;
  }

  /** Returns the size of the tightly packed texels. */
  public long byteSize() {
    return byteSize;
  }

  /** Frees the image once pending commands have been awaited. This method is idempotent. */
  @Override
  public void close() {
    device.closeResource(this);
  }

  @Override
  void destroy() {
    device.backend.destroyImage(handle);
  }
}
