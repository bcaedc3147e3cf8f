package dev.kiln.intel.message.memory;

import static dev.kiln.memory.PowersOfTwo.roundUpToPowerOfTwo;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.ir.ShaderException;

/**
 * The address and size limits of a thread's scratch memory. It contains the private arrays ({@link
 * PrivateArrayLayout}), followed by the spill slots ({@link SpillFillEmitter}).
 */
public final class ScratchLayout {
  /** The dword of the thread header that contains the scratch pointer. */
  static final int POINTER_DWORD = 5;

  private static final int POINTER_MASK = ~0x3ff;

  /** From Xe-HPG on, the pointer is a surface state offset shifted left by this many bits. */
  private static final int SURFACE_SHIFT = 4;

  private static final int MIN_BYTES = 1 << 10;
  private static final int MAX_BYTES = 2 << 20;

  /** From Xe-HPG on, the per-thread size is the pitch of the scratch surface. */
  private static final int MAX_SURFACE_PITCH = 256 << 10;

  private ScratchLayout() {}

  static int getMaxBytes(DeviceInfo device) {
    return device.has(DeviceFeature.SCRATCH_SURFACE) ? MAX_SURFACE_PITCH : MAX_BYTES;
  }

  static void checkSize(DeviceInfo device, long bytes) {
    int maxBytes = getMaxBytes(device);
    if (bytes > maxBytes) {
      throw ShaderException.ofLimit(
          "the shader needs at least %d bytes of scratch memory per thread, but the limit is %d"
              .formatted(bytes, maxBytes));
    }
  }

  /** Returns the per-thread allocation for {@code usedBytes}: a power of two, or 0. */
  public static int computeAllocationSize(DeviceInfo device, long usedBytes) {
    checkSize(device, usedBytes);
    return usedBytes == 0 ? 0 : Math.max(MIN_BYTES, roundUpToPowerOfTwo((int) usedBytes));
  }

  /** Reads the scratch pointer into {@code destination}. On Xe-LP it is a stateless address. */
  public static void emitPointerRead(MachineBuilder machine, long destination) {
    long pointer = Operand.selectElement(machine.threadHeader(), POINTER_DWORD);
    machine.withScalar().emit(Opcode.AND, destination, pointer, Operand.ofUd(POINTER_MASK));
  }

  /** Emits the extended descriptor of the scratch surface for the load/store cache. */
  static long emitSurfaceDescriptor(MachineBuilder machine) {
    long pointer = machine.allocateScalar(DataType.UD);
    long surface = machine.allocateScalar(DataType.UD);
    emitPointerRead(machine, pointer);
    machine.withScalar().emit(Opcode.SHR, surface, pointer, Operand.ofUd(SURFACE_SHIFT));
    return surface;
  }
}
