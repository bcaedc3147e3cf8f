package dev.kiln.tools.fakegpu;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.sim.Device;
import dev.kiln.sim.EuThread;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The {@code COMPUTE_WALKER} of Xe-HPG and later. It delivers inline data and can generate local
 * IDs; the kernel loads the rest of its payload.
 */
record InlineDataWalker(
    Dwords command, StreamerState state, BoundMemory memory, DeviceInfo deviceInfo)
    implements Walker {
  private static final int DESCRIPTOR_DWORDS_FROM_END = 21;
  private static final int INLINE_DWORDS = 8;
  private static final int SURFACE_SCRATCH = 6;
  private static final int LARGE_GRF_MODE = 1 << 15;
  private static final int REGISTERS_PER_BLOCK = 32;

  /** The axes for each value of the walk order field, fastest first. */
  private static final int[][] WALK_ORDERS = {
    {0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}
  };

  @Override
  public Dwords descriptor() {
    return command.sliceLast(DESCRIPTOR_DWORDS_FROM_END);
  }

  @Override
  public int getGroupDwordIndex() {
    return 5;
  }

  @Override
  public int getSimdWidth() {
    return 8 << command.getBits(4, 31, 30);
  }

  @Override
  public int getRegisterCount() {
    if (deviceInfo.has(DeviceFeature.VARIABLE_REGISTERS)) {
      return (descriptor().getBits(2, 30, 26) + 1) * REGISTERS_PER_BLOCK;
    }
    return (state.computeMode() & LARGE_GRF_MODE) != 0
        ? DeviceInfo.MAX_REGISTER_COUNT
        : DeviceInfo.DEFAULT_REGISTER_COUNT;
  }

  @Override
  public int getLastThreadMask() {
    return command.get(5);
  }

  @Override
  public int getFirstGroup(int axis) {
    return command.get(10 + axis);
  }

  @Override
  public int getEndGroup(int axis) {
    return command.get(7 + axis);
  }

  @Override
  public int getScratchBytes() {
    long offset = (state.scratch() >> 10) * Device.SURFACE_STATE_BYTES;
    if (offset == 0 || !memory.isBound(state.surfaceBase() + offset)) {
      return 0;
    }
    Dwords surface = memory.readDwords(state.surfaceBase() + offset, Device.SURFACE_STATE_BYTES);
    boolean isValid =
        surface.getBits(0, 31, 29) == SURFACE_SCRATCH && memory.isBound(surface.getQword(8));
    return isValid ? surface.getBits(3, 17, 0) + 1 : 0;
  }

  @Override
  public void mapIndirectData(Device device) {
    if (command.getBits(2, 16, 0) != 0) {
      long offset = command.getOffset(3, 6);
      device.memory().map(offset, memory.sliceToEnd(state.generalBase() + offset));
    }
  }

  @Override
  public void writePayload(EuThread thread, int threadIndex) {
    thread.setDword(0, 0, (int) command.getOffset(3, 6));
    thread.setDword(0, 2, thread.dword(0, 2) | threadIndex);
    thread.setDword(0, 4, (thread.dword(0, 4) & ~0xff) | threadIndex);
    int offset = deviceInfo.registerBytes();
    for (int axis = 0; command.getBits(4, 28, 26) >> axis != 0; axis++) {
      byte[] ids = generateLocalIds(threadIndex, axis);
      thread.write(offset, ids);
      offset += ids.length;
    }
    if (command.isSet(4, 25)) {
      thread.write(
          offset,
          Walker.copyBytes(
              command.sliceLast(INLINE_DWORDS).bytes(), 0, INLINE_DWORDS * Integer.BYTES));
    }
  }

  private int getLocalSize(int axis) {
    return command.getBits(6, 10 * axis + 9, 10 * axis) + 1;
  }

  private byte[] generateLocalIds(int threadIndex, int axis) {
    int simdWidth = getSimdWidth();
    int stride = 1;
    for (int fasterAxis : WALK_ORDERS[command.getBits(4, 24, 22)]) {
      if (fasterAxis == axis) {
        break;
      }
      stride *= getLocalSize(fasterAxis);
    }
    var ids =
        ByteBuffer.allocate(Math.max(simdWidth * Short.BYTES, deviceInfo.registerBytes()))
            .order(ByteOrder.LITTLE_ENDIAN);
    for (int lane = 0; lane < simdWidth; lane++) {
      ids.putShort((short) ((threadIndex * simdWidth + lane) / stride % getLocalSize(axis)));
    }
    return ids.array();
  }
}
