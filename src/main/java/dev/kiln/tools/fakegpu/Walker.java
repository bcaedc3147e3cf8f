package dev.kiln.tools.fakegpu;

import dev.kiln.sim.Device;
import dev.kiln.sim.EuThread;
import java.nio.ByteBuffer;

/** A dispatch command, with the interface descriptor and the payload that it refers to. */
sealed interface Walker permits GpgpuWalker, InlineDataWalker {
  /** The shared local memory size in KiB for each value of the descriptor's field. */
  static int decodeSharedKibibytes(int code) {
    return switch (code) {
      case 0, 1, 2, 3, 4, 5, 6, 7 -> 1 << code >> 1;
      case 8 -> 24;
      case 9 -> 48;
      case 10 -> 96;
      case 11 -> 128;
      default -> throw DispatchFault.ofUnmodeled("the shared local memory size code " + code);
    };
  }

  /** Returns the interface descriptor. */
  Dwords descriptor();

  /** Returns the descriptor's dword that has the thread count and the shared memory size. */
  int getGroupDwordIndex();

  int getSimdWidth();

  /** Returns the number of registers that the driver programmed for each thread. */
  int getRegisterCount();

  /** Returns the execution mask of a workgroup's last thread. */
  int getLastThreadMask();

  int getFirstGroup(int axis);

  /** Returns the exclusive end of the workgroup IDs on {@code axis}. */
  int getEndGroup(int axis);

  /**
   * Returns the scratch size of one thread, or 0 if no scratch memory is bound. That is not a fault
   * until the code uses scratch, because the driver leaves stale state for a kernel that does not.
   */
  int getScratchBytes();

  /** Maps what the threads load from the general state heap, which starts at 0 in the simulator. */
  void mapIndirectData(Device device);

  void writePayload(EuThread thread, int threadIndex);

  static byte[] copyBytes(ByteBuffer source, int offset, int byteCount) {
    byte[] bytes = new byte[byteCount];
    source.get(offset, bytes);
    return bytes;
  }
}
