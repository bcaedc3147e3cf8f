package dev.kiln.tools.fakegpu;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.sim.Device;
import dev.kiln.sim.EuThread;
import java.nio.ByteBuffer;

/** Xe-LP's {@code GPGPU_WALKER}, which loads the whole payload into registers. */
record GpgpuWalker(Dwords command, Dwords descriptor, StreamerState state, BoundMemory memory)
    implements Walker {
  static final int OPCODE = 0x7105;

  private static final int DESCRIPTOR_BYTES = 32;
  private static final int REGISTER_BYTES = 32;
  private static final int[] FIRST_GROUP_DWORDS = {5, 8, 11};
  private static final int[] END_GROUP_DWORDS = {7, 10, 12};

  static GpgpuWalker decode(Dwords command, StreamerState state, BoundMemory memory) {
    long offset = state.descriptorTable() + (long) command.getBits(1, 5, 0) * DESCRIPTOR_BYTES;
    return new GpgpuWalker(
        command, memory.readDwords(state.dynamicBase() + offset, DESCRIPTOR_BYTES), state, memory);
  }

  @Override
  public int getGroupDwordIndex() {
    return 6;
  }

  @Override
  public int getSimdWidth() {
    return 8 << command.getBits(4, 31, 30);
  }

  @Override
  public int getRegisterCount() {
    return DeviceInfo.DEFAULT_REGISTER_COUNT;
  }

  @Override
  public int getLastThreadMask() {
    return command.get(13);
  }

  @Override
  public int getFirstGroup(int axis) {
    return command.get(FIRST_GROUP_DWORDS[axis]);
  }

  @Override
  public int getEndGroup(int axis) {
    return command.get(END_GROUP_DWORDS[axis]);
  }

  @Override
  public int getScratchBytes() {
    long offset = state.scratch() & ~0x3ffL;
    return offset != 0 && memory.isBound(state.generalBase() + offset)
        ? 1024 << (int) (state.scratch() & 0xf)
        : 0;
  }

  @Override
  public void mapIndirectData(Device device) {}

  /** The cross-thread data precedes the per-thread data in memory, and follows it in registers. */
  @Override
  public void writePayload(EuThread thread, int threadIndex) {
    int crossThreadBytes = descriptor.getBits(7, 7, 0) * REGISTER_BYTES;
    int perThreadBytes = descriptor.getBits(5, 31, 16) * REGISTER_BYTES;
    ByteBuffer data =
        memory.slice(state.indirectBase() + command.getOffset(3, 6), command.getBits(2, 16, 0));
    thread.write(
        REGISTER_BYTES,
        Walker.copyBytes(data, crossThreadBytes + threadIndex * perThreadBytes, perThreadBytes));
    thread.write(REGISTER_BYTES + perThreadBytes, Walker.copyBytes(data, 0, crossThreadBytes));
  }
}
