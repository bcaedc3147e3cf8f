package dev.kiln.intel.raytracing;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.message.memory.MemoryAddress;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** Emits the dword accesses to ray stacks and BVH nodes, whose addresses are pairs of dwords. */
final class RayMemory {
  private final SelectionContext selection;
  private final IrBuilder builder;
  private final MemoryLowering memory;
  private final MemoryAddress address = new MemoryAddress();

  RayMemory(SelectionContext selection, MemoryLowering memory) {
    this.selection = selection;
    this.memory = memory;
    builder = selection.shader.builder();
    address.access = MemoryAccessFlags.of(MemoryAccessFlags.GLOBAL, Integer.BYTES);
    address.includesHelpers = true;
  }

  /**
   * Sets the address of the next access to {@code offset} bytes after {@code high:low}. Adding the
   * remainder of {@code offset} by {@code blockBytes} to {@code low} must not carry.
   */
  void setAddress(int low, int high, int blockBytes, int offset) {
    int lowOffset =
        selection.device.has(DeviceFeature.LSC_IMMEDIATE_OFFSET) ? 0 : offset % blockBytes;
    address.base = builder.emit(Op.PACK, builder.emitWithConstant(Op.IADD, low, lowOffset), high);
    address.setOffset(builder, builder.getInt32(offset - lowOffset));
  }

  void load(int count, boolean isInvariant, int[] results) {
    memory.emitLoad(address, Type.ofVector(Type.B32, count), isInvariant, false, results);
  }

  /** Loads {@code count} constant dwords at the 64-bit address {@code base}. */
  void loadInvariant(int base, int count, int[] results) {
    address.base = base;
    address.setOffset(builder, builder.getInt32(0));
    load(count, true, results);
  }

  void store(int[] dwords, int count) {
    memory.emitStore(address, dwords, 0, count);
  }
}
