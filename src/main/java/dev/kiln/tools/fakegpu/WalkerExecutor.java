package dev.kiln.tools.fakegpu;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.sim.Device;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.sim.Program;
import dev.kiln.sim.SimulationException;
import java.nio.ByteBuffer;

/** Runs the workgroups of one walker in the simulator. */
final class WalkerExecutor {
  private static final int[] GROUP_ID_DWORDS = {1, 6, 7};
  private static final int COMPACTION_BIT = 1 << 29;
  private static final int COMPACT_INSTRUCTION_BYTES = 8;

  private final Device device;
  private final Walker walker;
  private final Program program;

  private WalkerExecutor(
      Architecture architecture, StreamerState state, Dwords command, BoundMemory memory) {
    walker =
        command.getBits(0, 31, 16) == GpgpuWalker.OPCODE
            ? GpgpuWalker.decode(command, state, memory)
            : new InlineDataWalker(command, state, memory, DeviceTable.findDevice(architecture));
    device = new Device(architecture);
    device.setStateHeaps(new DriverStateHeaps(memory, state, walker.descriptor()));
    memory.mapInto(device.memory());
    walker.mapIndirectData(device);
    long codeAddress = state.instructionBase() + walker.descriptor().getOffset(0, 6);
    program =
        Program.decode(
            architecture, walker.getRegisterCount(), copyCode(memory.sliceToEnd(codeAddress)));
  }

  /**
   * Executes {@code command}, or prints the cause of its fault and returns false. {@code
   * simulator.c} calls this method.
   *
   * @param buffers the bound memory, which starts at the corresponding GPU {@code addresses}
   */
  static boolean executeWalker(
      String architecture, long[] state, int[] command, long[] addresses, ByteBuffer[] buffers) {
    try {
      new WalkerExecutor(
              Architecture.valueOf(architecture),
              StreamerState.of(state),
              Dwords.of(command),
              new BoundMemory(addresses, buffers))
          .runGroups();
      return true;
    } catch (SimulationException | DispatchFault e) {
      System.err.println("fake-gpu: " + e.getMessage());
      return false;
    }
  }

  /** No state has the length of the code, so it ends at the zeros that the driver pads it with. */
  private static byte[] copyCode(ByteBuffer code) {
    int end = 0;
    while (end < code.limit() && code.get(end) != 0) {
      end += COMPACT_INSTRUCTION_BYTES * ((code.getInt(end) & COMPACTION_BIT) != 0 ? 1 : 2);
    }
    return Walker.copyBytes(code, 0, end);
  }

  private void runGroups() {
    for (int z = walker.getFirstGroup(2); z < walker.getEndGroup(2); z++) {
      for (int y = walker.getFirstGroup(1); y < walker.getEndGroup(1); y++) {
        for (int x = walker.getFirstGroup(0); x < walker.getEndGroup(0); x++) {
          runGroup(x, y, z);
        }
      }
    }
  }

  private void runGroup(int... groupId) {
    Dwords descriptor = walker.descriptor();
    int threadCount = descriptor.getBits(walker.getGroupDwordIndex(), 9, 0);
    int sharedBytes =
        Walker.decodeSharedKibibytes(descriptor.getBits(walker.getGroupDwordIndex(), 20, 16))
            * 1024;
    var group =
        new EuThreadGroup(device, program, threadCount, sharedBytes, walker.getScratchBytes());
    for (int threadIndex = 0; threadIndex < threadCount; threadIndex++) {
      EuThread thread = group.thread(threadIndex);
      for (int axis = 0; axis < groupId.length; axis++) {
        thread.setDword(0, GROUP_ID_DWORDS[axis], groupId[axis]);
      }
      int mask = threadIndex < threadCount - 1 ? -1 : walker.getLastThreadMask();
      thread.enableChannels(Math.min(Integer.bitCount(mask), walker.getSimdWidth()));
      walker.writePayload(thread, threadIndex);
    }
    group.run();
  }
}
