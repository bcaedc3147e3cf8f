package dev.kiln.intel.message.memory;

import static dev.kiln.memory.PowersOfTwo.computeBitLength;
import static dev.kiln.memory.PowersOfTwo.roundUpToPowerOfTwo;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.SendBuilder;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/** Selects block loads, which read consecutive dwords from one address once per thread. */
final class BlockLoadSelector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final SendBuilder sends;
  private final LaneOpEmitter laneOps;

  BlockLoadSelector(SelectionContext selection, SendBuilder sends) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    this.sends = sends;
    laneOps = new LaneOpEmitter(selection);
  }

  /** Returns whether the uniform read {@code inst} can be a block load. */
  boolean canUseBlockLoad(int inst, int sendInfo) {
    boolean oword =
        Type.componentCount(selection.ir().type(inst)) * Integer.BYTES == DataPort.OWORD_BYTES;
    boolean addressable =
        LogicalSend.space(sendInfo) != LogicalSend.SHARED
            || LogicalSend.hasFlag(sendInfo, LogicalSend.OWORD_ALIGNED);
    return LogicalSend.hasAlignedDwords(sendInfo)
        && (selection.device.has(DeviceFeature.LSC) || (oword && addressable));
  }

  /**
   * Loads the smallest block that contains the used dwords and lies within the range of {@code
   * inst}.
   */
  void select(int inst, int sendInfo) {
    boolean lsc = selection.device.has(DeviceFeature.LSC);
    int componentCount = Type.componentCount(selection.ir().type(inst));
    int usedMask = values.getUsedComponentMask(inst) == 0 ? 1 : values.getUsedComponentMask(inst);
    int granule = lsc ? 1 : DataPort.OWORD_BYTES / Integer.BYTES;
    int end = computeBitLength(usedMask);
    int first =
        canOffsetAddressForFree(inst, sendInfo)
            ? Integer.numberOfTrailingZeros(usedMask) & -granule
            : 0;
    int count = roundUpBlockDwords(Math.max(granule, end - first));
    first = Math.min(first, componentCount - count);
    int length = selection.device.countRegisters(count * Integer.BYTES);
    long response = machine.allocateBlock(length);
    sends.beginMessage(inst, lsc ? 1 : DataPortDescriptor.getBlockExecSize(length));
    if (lsc) {
      boolean immediate = sends.hasImmediateOffset(inst);
      if (immediate && hasConstantSurfaceAddress(inst)) {
        // Nearby loads differ only in their immediate offsets, so they share a cached payload.
        sends.splitParameters(1);
      } else {
        sends.setFirstPayload(emitBlockAddress(immediate ? 0 : first), 1);
      }
      sends.setImmediateOffset(immediate ? first * Integer.BYTES : 0);
      int block = LscDescriptor.encodeBlockAccess(LscDescriptor.LOAD, count * Integer.BYTES);
      sends.emitSend(
          LogicalSend.getLscSharedFunction(sendInfo),
          block
              | LogicalSend.encodeLscAddressing(sendInfo)
              | LogicalSend.encodeCachePolicy(selection.device, false, sendInfo),
          response,
          length);
    } else {
      emitDataPortBlockRead(sendInfo, first, count * Integer.BYTES, response, length);
    }
    for (int remaining = usedMask; remaining != 0; remaining &= remaining - 1) {
      int component = Integer.numberOfTrailingZeros(remaining);
      values.bindComponent(inst, component, Operand.selectElement(response, component - first));
    }
  }

  private boolean hasConstantSurfaceAddress(int inst) {
    Ir ir = selection.ir();
    int address = sends.getParameter(0);
    return values.isUniform(inst) && ir.isConstant(address) && ir.type(address) == Type.B32;
  }

  private static int roundUpBlockDwords(int minDwordCount) {
    return minDwordCount <= 4 ? minDwordCount : roundUpToPowerOfTwo(minDwordCount);
  }

  /** Returns whether a constant can be added to the block address without an extra instruction. */
  private boolean canOffsetAddressForFree(int inst, int sendInfo) {
    Ir ir = selection.ir();
    int address = ir.operand(inst, LogicalSend.FIRST_PARAMETER);
    boolean copied =
        !selection.device.has(DeviceFeature.LSC)
            && LogicalSend.space(sendInfo) == LogicalSend.SURFACE;
    return sends.hasImmediateOffset(inst)
        || (LogicalSend.space(sendInfo) != LogicalSend.GLOBAL
            && (copied || ir.isConstant(address)));
  }

  /**
   * Returns a register whose first element is the address of dword {@code firstDword} of the block.
   */
  private long emitBlockAddress(int firstDword) {
    long address = laneOps.emitReadFirst(sends.getParameter(0));
    if (Operand.isImmediate(address)) {
      // A shared constant would keep its entire register live throughout a loop, so this makes a
      // copy.
      long start = Operand.ofUd(Operand.immediateBits(address) + firstDword * Integer.BYTES);
      address = machine.allocateScalar(DataType.UD);
      machine.withScalar().emitMov(address, start);
    } else if (!sends.isRegisterAligned(address)) {
      address = machine.allocateScalar(Operand.type(address));
      emitByteAddress(address, 0);
    }
    return Operand.withStride(Operand.withType(address, DataType.UD), 1);
  }

  private void emitDataPortBlockRead(
      int sendInfo, int firstDword, int bytes, long response, int length) {
    if (LogicalSend.space(sendInfo) == LogicalSend.GLOBAL) {
      sends.setFirstPayload(emitBlockAddress(0), 1);
      sends.emitSend(
          SharedFunction.DATA_PORT_1,
          DataPortDescriptor.encodeA64BlockRead(bytes) | DataPort.STATELESS,
          response,
          length);
      return;
    }
    // The data port reads only the address field of the header.
    long header = machine.allocateBlock(1);
    long offset = Operand.selectElement(header, DataPortDescriptor.BLOCK_OFFSET_DWORD);
    sends.setFirstPayload(header, 1);
    if (LogicalSend.space(sendInfo) == LogicalSend.SHARED) {
      emitOwordAddress(offset, firstDword * Integer.BYTES);
      sends.emitSend(
          SharedFunction.DATA_PORT_0,
          DataPortDescriptor.encodeAlignedBlockAccess(false, bytes) | DataPort.SHARED,
          response,
          length);
    } else {
      emitByteAddress(offset, firstDword * Integer.BYTES);
      SharedFunction sharedFunction =
          LogicalSend.hasFlag(sendInfo, LogicalSend.CONSTANT)
              ? SharedFunction.CONSTANT_CACHE
              : SharedFunction.DATA_PORT_0;
      sends.emitSend(sharedFunction, DataPortDescriptor.encodeBlockRead(bytes), response, length);
    }
  }

  /** Writes the address in owords. {@code byteOffset} is nonzero only for a constant address. */
  private void emitOwordAddress(long destination, int byteOffset) {
    long address = laneOps.emitReadFirst(sends.getParameter(0));
    if (Operand.isImmediate(address)) {
      machine
          .withScalar()
          .emitMov(
              destination,
              Operand.ofUd((Operand.immediateBits(address) + byteOffset) / DataPort.OWORD_BYTES));
    } else {
      machine
          .withScalar()
          .emit(
              Opcode.SHR,
              destination,
              address,
              Operand.ofUd(Integer.numberOfTrailingZeros(DataPort.OWORD_BYTES)));
    }
  }

  /**
   * Writes the address plus {@code byteOffset}. A single-use add of a constant is recomputed in
   * {@code destination}, which makes the original add dead.
   */
  private void emitByteAddress(long destination, int byteOffset) {
    Ir ir = selection.ir();
    int value = sends.getParameter(0);
    int constant = byteOffset;
    if (ir.op(value) == Op.IADD
        && ir.type(value) == Type.B32
        && ir.isConstant(ir.src1(value))
        && selection.uses.useCount(value) == 1) {
      constant += (int) ir.constantBits(ir.src1(value));
      value = ir.src0(value);
    }
    long address = laneOps.emitReadFirst(value);
    if (Operand.isImmediate(address)) {
      machine
          .withScalar()
          .emitMov(destination, Operand.ofUd(Operand.immediateBits(address) + constant));
    } else if (constant == 0) {
      machine.withScalar().emitMov(destination, address);
    } else {
      machine.withScalar().emit(Opcode.ADD, destination, address, Operand.ofUd(constant));
    }
  }
}
