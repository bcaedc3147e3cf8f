package dev.kiln.intel.stage.common;

import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.ComputePayload;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.ShaderException;

/**
 * The initial registers of a thread: r0, the other fixed registers of its stage, the push data and
 * the inputs. From Xe-HPG on, a thread of a workgroup loads all push data except the inline data
 * from memory.
 */
public final class ThreadPayload {
  /**
   * The binding-table index on Xe2 of the general state heap, where Intel's runtime stores
   * cross-thread data.
   */
  private static final int STATELESS_ENTRY = 255;

  private static final int INDIRECT_DATA_MASK = -64;

  /** The minimum number of registers that the payload must leave for allocation. */
  public static final int MIN_FREE_REGISTERS = 6;

  private final SelectionContext selection;
  private final MetadataBuilder metadata;
  private long registersAfterHeader;
  private long loadedPushData;
  private long laneIndices;
  private int pushStart;
  private int primitiveStart;
  private int inputStart;

  ThreadPayload(SelectionContext selection, MetadataBuilder metadata) {
    this.selection = selection;
    this.metadata = metadata;
  }

  /**
   * Returns the size of the inline data, which precedes the loaded push data, or 0 if nothing is
   * loaded.
   */
  int getInlineDataBytes() {
    boolean loads =
        selection.shader.info().stage.hasWorkgroup()
            && selection.device.has(DeviceFeature.COMPUTE_INLINE_DATA);
    return loads ? ComputePayload.INLINE_BYTES : 0;
  }

  /**
   * Reserves the payload registers, and emits loads for the push data that is not delivered in
   * them.
   */
  public void reserveRegisters(
      int fixedRegisterCount, int pushedBytes, int primitiveRegisterCount, int inputRegisterCount) {
    DeviceInfo device = selection.device;
    int deliveredBytes = countDeliveredBytes(pushedBytes);
    laneIndices = Operand.NULL;
    pushStart = fixedRegisterCount;
    primitiveStart = pushStart + device.countRegisters(deliveredBytes);
    inputStart = primitiveStart + primitiveRegisterCount;
    metadata.set(Field.PUSH_START_REGISTER, pushStart);
    int totalRegisterCount = inputStart + inputRegisterCount;
    if (!hasRoomFor(
        fixedRegisterCount + primitiveRegisterCount + inputRegisterCount, pushedBytes)) {
      throw ShaderException.ofLimit(
          "the thread payload needs %d registers (limit %d) and %d bytes of push data (limit %d)"
              .formatted(
                  totalRegisterCount,
                  device.registerCount() - MIN_FREE_REGISTERS,
                  pushedBytes,
                  PushDataReader.MAX_BYTES));
    }
    if (totalRegisterCount > 1) {
      registersAfterHeader = selection.machine.allocateIncoming(totalRegisterCount - 1);
      selection.machine.setPhysicalRegister(registersAfterHeader, 1);
    }
    if (deliveredBytes < pushedBytes) {
      emitPushDataLoads(pushedBytes - deliveredBytes);
    }
  }

  /** Returns whether a thread can receive {@code pushedBytes} and that many other registers. */
  public boolean hasRoomFor(int otherRegisterCount, int pushedBytes) {
    DeviceInfo device = selection.device;
    return pushedBytes <= PushDataReader.MAX_BYTES
        && otherRegisterCount + device.countRegisters(countDeliveredBytes(pushedBytes))
            <= device.registerCount() - MIN_FREE_REGISTERS;
  }

  private int countDeliveredBytes(int pushedBytes) {
    return getInlineDataBytes() > 0 ? Math.min(pushedBytes, getInlineDataBytes()) : pushedBytes;
  }

  private void emitPushDataLoads(int bytes) {
    MachineBuilder machine = selection.machine;
    DeviceInfo device = selection.device;
    loadedPushData = machine.allocateBlock(device.countRegisters(bytes));
    long base = machine.allocateScalar(DataType.UD);
    machine.withScalar().emit(Opcode.AND, base, getDwordAt(0), Operand.ofUd(INDIRECT_DATA_MASK));
    boolean usesBindingTable =
        device.has(DeviceFeature.STATELESS_INDIRECT_DATA)
            && !selection.shader.info().stage.isMeshShading();
    for (int offset = 0; offset < bytes; ) {
      int chunkBytes =
          Integer.highestOneBit(
              Math.min(bytes - offset, LscDescriptor.MAX_BLOCK_DWORDS * Integer.BYTES));
      long address = base;
      if (offset > 0) {
        address = machine.allocateScalar(DataType.UD);
        machine.withScalar().emit(Opcode.ADD, address, base, Operand.ofUd(offset));
      }
      int send =
          machine
              .withScalar()
              .withOptions(MachineInstructionFlags.INVARIANT)
              .emitSend(
                  SharedFunction.UGM,
                  Operand.addByteOffset(loadedPushData, offset),
                  device.countRegisters(chunkBytes),
                  address,
                  1,
                  Operand.NULL,
                  0);
      int descriptor =
          LscDescriptor.encodeBlockAccess(LscDescriptor.LOAD, chunkBytes) | LscDescriptor.A32;
      machine
          .code()
          .setDescriptors(
              send,
              descriptor | (usesBindingTable ? LscDescriptor.BINDING_TABLE : LscDescriptor.FLAT),
              usesBindingTable ? STATELESS_ENTRY << LscDescriptor.BINDING_TABLE_SHIFT : 0);
      offset += chunkBytes;
    }
  }

  /** Returns a vector of consecutive dwords at {@code byteOffset} from r0. */
  public long getVectorAt(int byteOffset) {
    int registerBytes = selection.device.registerBytes();
    return byteOffset < registerBytes
        ? Operand.addByteOffset(selection.machine.threadHeader(), byteOffset)
        : selection.machine.normalizeOperand(
            Operand.addByteOffset(registersAfterHeader, byteOffset - registerBytes));
  }

  /** Returns the scalar dword at {@code byteOffset} from r0. */
  public long getDwordAt(int byteOffset) {
    return Operand.toScalar(getVectorAt(byteOffset));
  }

  public long getRegister(int registerNumber) {
    return getVectorAt(registerNumber << selection.device.registerShift());
  }

  /** Returns the scalar dword at {@code byteOffset} in the push data. */
  long getPushDataDword(int byteOffset) {
    int inline = getInlineDataBytes();
    boolean isLoaded = inline > 0 && byteOffset >= inline;
    return Operand.toScalar(
        isLoaded
            ? Operand.addByteOffset(loadedPushData, byteOffset - inline)
            : Operand.addByteOffset(getRegister(pushStart), byteOffset));
  }

  /** Returns the scalar dword at {@code byteOffset} in the inputs. */
  public long getInputDword(int byteOffset) {
    return getDwordAt((inputStart << selection.device.registerShift()) + byteOffset);
  }

  /** Returns the scalar dword at {@code byteOffset} in the per-primitive inputs. */
  public long getPrimitiveDword(int byteOffset) {
    return getDwordAt((primitiveStart << selection.device.registerShift()) + byteOffset);
  }

  public long getInputRegister(int index) {
    return getRegister(inputStart + index);
  }

  /**
   * Returns a {@code uw} vector of lane indices. A vector emitted outside control flow is cached.
   */
  public long emitLaneIndices() {
    if (!Operand.isNull(laneIndices)) {
      return laneIndices;
    }
    MachineBuilder machine = selection.machine;
    long lanes = machine.allocateVector(DataType.UW);
    machine.appendInstruction(
        machine.withNoMask(8).takeControl(Opcode.MOV),
        lanes,
        Operand.ofImmediate(DataType.V, 0x76543210),
        Operand.NULL,
        Operand.NULL);
    for (int offset = 8; offset < machine.width(); offset *= 2) {
      machine
          .withNoMask(offset)
          .emit(Opcode.ADD, Operand.advanceToChannel(lanes, offset), lanes, Operand.ofUw(offset));
    }
    laneIndices = machine.isInControlFlow() ? Operand.NULL : lanes;
    return lanes;
  }
}
