package dev.kiln.runtime.levelzero;

import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.BackendQueue;
import dev.kiln.runtime.backend.DispatchState;
import java.lang.foreign.Arena;

/**
 * An asynchronous immediate command list on queue group 0, which is the compute group of Intel's
 * driver.
 */
final class LevelZeroQueue implements BackendQueue {
  private static final int MODE_ASYNCHRONOUS = 2;

  /** {@code UINT64_MAX}. */
  private static final long NO_TIMEOUT = -1;

  private final long device;
  private final long commandList;

  LevelZeroQueue(long context, long device) {
    this.device = device;
    try (Arena arena = Arena.ofConfined()) {
      var descriptor =
          new ZeStructure(arena, ZeStructure.Type.COMMAND_QUEUE_DESC)
              .setInt(ZeStructure.QUEUE_MODE, MODE_ASYNCHRONOUS);
      commandList =
          ZeFunction.LIST_CREATE_IMMEDIATE.createHandle(context, device, descriptor.address());
    }
  }

  @Override
  public void dispatch(BackendKernel kernel, DispatchState state) {
    ((LevelZeroKernel) kernel).appendLaunch(commandList, state);
  }

  @Override
  public void copyMemory(long sourceAddress, long destinationAddress, long byteCount) {
    ZeFunction.APPEND_MEMORY_COPY.call(commandList, destinationAddress, sourceAddress, byteCount);
  }

  @Override
  public void copyToImage(long sourceAddress, long image) {
    ZeFunction.APPEND_IMAGE_COPY_FROM_MEMORY.call(commandList, image, sourceAddress, 0);
  }

  @Override
  public void copyFromImage(long image, long destinationAddress) {
    ZeFunction.APPEND_IMAGE_COPY_TO_MEMORY.call(commandList, destinationAddress, image, 0);
  }

  @Override
  public void appendBarrier() {
    ZeFunction.APPEND_BARRIER.call(commandList, 0, 0, 0);
  }

  @Override
  public void writeTimestamp(long address) {
    ZeFunction.APPEND_WRITE_GLOBAL_TIMESTAMP.call(commandList, address, 0, 0);
  }

  @Override
  public boolean awaitCompletion(long timeoutNanos) {
    int result =
        ZeFunction.LIST_HOST_SYNCHRONIZE.invoke(
            commandList, timeoutNanos == Long.MAX_VALUE ? NO_TIMEOUT : timeoutNanos, 0, 0, 0, 0, 0);
    if (result == ZeResult.NOT_READY) {
      // The driver checks for a loss only periodically during a wait, so a short wait never does.
      ZeFunction.DEVICE_GET_STATUS.call(device, 0, 0, 0);
      return false;
    }
    ZeFunction.LIST_HOST_SYNCHRONIZE.checkResult(result);
    return true;
  }

  @Override
  public void destroy() {
    ZeFunction.LIST_DESTROY.destroyHandle(commandList, 0);
  }
}
