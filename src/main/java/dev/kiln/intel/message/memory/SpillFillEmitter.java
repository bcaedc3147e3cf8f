package dev.kiln.intel.message.memory;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.SpillMessages;

/** Spills and fills entire registers with block messages to {@link ScratchLayout} memory. */
public final class SpillFillEmitter implements SpillMessages {
  // Xe-LP requires the scratch size in the same dword of the message header as in the thread
  // header.
  private static final int SIZE_DWORD = 3;
  private static final int SIZE_MASK = 0xf;

  /**
   * The a0 dword of a spill's extended descriptor. It differs from that of other sends, because a
   * spill can occur between their setup and the send.
   */
  private static final int ADDRESS_DWORD = 2;

  private static final int MAX_BLOCK_REGISTERS = 4;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final PrivateArrayLayout arrays;
  private final FenceEmitter fences;

  /** The message header on Xe-LP, or the scratch surface descriptor on later devices. */
  private long headerOrSurface = NULL;

  public SpillFillEmitter(
      SelectionContext selection, PrivateArrayLayout arrays, FenceEmitter fences) {
    this.selection = selection;
    machine = selection.machine;
    this.arrays = arrays;
    this.fences = fences;
  }

  @Override
  public void emitPrologue() {
    headerOrSurface =
        selection.device.has(DeviceFeature.SCRATCH_SURFACE)
            ? ScratchLayout.emitSurfaceDescriptor(machine)
            : emitHeader();
  }

  private long emitHeader() {
    long header = machine.allocateBlock(1);
    long size = Operand.selectElement(machine.threadHeader(), SIZE_DWORD);
    machine.withNoMask(selection.device.minSimdWidth()).emitMov(header, Operand.ofUd(0));
    machine
        .withScalar()
        .emit(Opcode.AND, Operand.selectElement(header, SIZE_DWORD), size, Operand.ofUd(SIZE_MASK));
    ScratchLayout.emitPointerRead(
        machine, Operand.selectElement(header, ScratchLayout.POINTER_DWORD));
    return header;
  }

  @Override
  public void emitSpill(long registerBlock, int registerCount, int byteOffset) {
    emitTransfer(true, registerBlock, registerCount, byteOffset);
  }

  @Override
  public void emitFill(long registerBlock, int registerCount, int byteOffset) {
    emitTransfer(false, registerBlock, registerCount, byteOffset);
  }

  @Override
  public void emitEpilogue() {
    fences.emitEndOfThreadDataPortFence();
  }

  private void emitTransfer(boolean write, long registerBlock, int registerCount, int byteOffset) {
    int shift = selection.device.registerShift();
    for (int registerIndex = 0; registerIndex < registerCount; ) {
      int count =
          Math.min(Integer.highestOneBit(registerCount - registerIndex), MAX_BLOCK_REGISTERS);
      emitBlockTransfer(
          write,
          Operand.addByteOffset(registerBlock, registerIndex << shift),
          count,
          arrays.computeSizeInBytes() + byteOffset + (registerIndex << shift));
      registerIndex += count;
    }
  }

  private void emitBlockTransfer(boolean write, long data, int registerCount, int offset) {
    int bytes = registerCount << selection.device.registerShift();
    long address = headerOrSurface;
    SharedFunction sharedFunction = SharedFunction.DATA_PORT_0;
    int descriptor;
    if (selection.device.has(DeviceFeature.SCRATCH_SURFACE)) {
      address = machine.allocateBlock(1);
      sharedFunction = SharedFunction.UGM;
      descriptor =
          LscDescriptor.encodeBlockAccess(write ? LscDescriptor.STORE : LscDescriptor.LOAD, bytes)
              | LscDescriptor.A32
              | LscDescriptor.SURFACE_STATE;
      machine.withScalar().emitMov(address, Operand.ofUd(offset));
      machine
          .withScalar()
          .emitMov(Operand.ofAddress(2 * ADDRESS_DWORD, DataType.UD), headerOrSurface);
      machine
          .withScalar()
          .withOptions(
              InstructionControl.withExtendedInAddress(
                  InstructionControl.EXTENDED_IS_SURFACE_OFFSET, ADDRESS_DWORD));
    } else {
      descriptor = DataPortDescriptor.encodeAlignedBlockAccess(write, bytes) | DataPort.STATELESS;
      machine
          .withScalar()
          .emitMov(
              Operand.selectElement(address, DataPortDescriptor.BLOCK_OFFSET_DWORD),
              Operand.ofUd(offset / DataPort.OWORD_BYTES));
      machine.withNoMask(DataPortDescriptor.getBlockExecSize(registerCount));
    }
    machine.withOptions(MachineInstructionFlags.SPECULATABLE | InstructionControl.SCRATCH);
    int send =
        write
            ? machine
                .withOptions(InstructionControl.SIDE_EFFECTS)
                .emitSend(sharedFunction, NULL, 0, address, 1, data, registerCount)
            : machine.emitSend(sharedFunction, data, registerCount, address, 1, NULL, 0);
    machine.code().setDescriptors(send, descriptor, 0);
  }
}
