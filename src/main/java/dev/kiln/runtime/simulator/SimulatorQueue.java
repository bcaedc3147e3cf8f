package dev.kiln.runtime.simulator;

import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.BackendQueue;
import dev.kiln.runtime.backend.DispatchState;

/** Submits commands to the {@link CommandExecutor} of a simulated device. */
final class SimulatorQueue implements BackendQueue {
  private final CommandExecutor executor;
  private final SimulatorResources resources;
  private long lastSequenceNumber;

  SimulatorQueue(CommandExecutor executor, SimulatorResources resources) {
    this.executor = executor;
    this.resources = resources;
  }

  @Override
  public void dispatch(BackendKernel kernel, DispatchState state) {
    submitCommand(((SimulatorKernel) kernel).captureDispatch(state));
  }

  @Override
  public void copyMemory(long sourceAddress, long destinationAddress, long byteCount) {
    submitCommand(() ->
        resources
            .sliceMemory(destinationAddress, byteCount)
            .put(resources.sliceMemory(sourceAddress, byteCount)));
  }

  @Override
  public void copyToImage(long sourceAddress, long image) {
    copyMemory(sourceAddress, image, resources.getImage(image).data().capacity());
  }

  @Override
  public void copyFromImage(long image, long destinationAddress) {
    copyMemory(image, destinationAddress, resources.getImage(image).data().capacity());
  }

  @Override
  public void appendBarrier() {
    // The executor completes each command before it starts the next.
  }

  @Override
  public void writeTimestamp(long address) {
    submitCommand(() -> resources.sliceMemory(address, Long.BYTES).putLong(System.nanoTime()));
  }

  private void submitCommand(Runnable command) {
    lastSequenceNumber = executor.submitCommand(command);
  }

  @Override
  public boolean awaitCompletion(long timeoutNanos) {
    return executor.awaitCommand(lastSequenceNumber, timeoutNanos);
  }

  @Override
  public void destroy() {
    // The executor belongs to the device.
  }
}
