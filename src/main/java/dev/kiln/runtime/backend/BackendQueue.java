package dev.kiln.runtime.backend;

/** An asynchronous queue of a {@link Backend}. Addresses are the device's. */
public interface BackendQueue {
  /**
   * Submits a dispatch, without allocating on the heap once warm. The caller may then modify {@code
   * state}.
   */
  void dispatch(BackendKernel kernel, DispatchState state);

  void copyMemory(long sourceAddress, long destinationAddress, long byteCount);

  void copyToImage(long sourceAddress, long image);

  void copyFromImage(long image, long destinationAddress);

  void appendBarrier();

  void writeTimestamp(long address);

  /**
   * Returns whether all commands completed within {@code timeoutNanos}; {@link Long#MAX_VALUE} is
   * no timeout.
   */
  boolean awaitCompletion(long timeoutNanos);

  void destroy();
}
