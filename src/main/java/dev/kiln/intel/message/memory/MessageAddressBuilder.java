package dev.kiln.intel.message.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** Starts a memory message with the surface and the address of a {@link MemoryAddress}. */
final class MessageAddressBuilder {
  private static final int BYTE_IN_DWORD_MASK = Integer.BYTES - 1;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final LogicalSendBuilder sendBuilder;
  private final PrivateArrayLayout arrays;

  MessageAddressBuilder(
      SelectionContext selection, LogicalSendBuilder sendBuilder, PrivateArrayLayout arrays) {
    this.arrays = arrays;
    this.selection = selection;
    builder = selection.shader.builder();
    this.sendBuilder = sendBuilder;
  }

  /** Begins a message for {@code address} plus {@code byteOffset}, and returns its send info. */
  int beginMessage(MemoryAddress address, int byteOffset, int elementBytes) {
    sendBuilder.beginMessage();
    int space =
        switch (address.space()) {
          case MemoryAccessFlags.SHARED -> addSharedAddress(address, byteOffset);
          case MemoryAccessFlags.PRIVATE -> addPrivateAddress(address, byteOffset);
          case MemoryAccessFlags.GLOBAL, MemoryAccessFlags.CONSTANT ->
              addGlobalAddress(address, byteOffset);
          default ->
              address.usesGlobalAddress
                  ? addGlobalAddress(address, byteOffset)
                  : addSurfaceAddress(address, byteOffset);
        };
    return LogicalSend.ofMemory(space, elementBytes)
        | LogicalSend.encodeQualifiers(address.access)
        | (address.includesHelpers ? LogicalSend.INCLUDES_HELPERS : 0)
        | (address.space() == MemoryAccessFlags.UNIFORM ? LogicalSend.CONSTANT : 0)
        | (address.computeAlignmentAt(byteOffset) >= elementBytes ? LogicalSend.ALIGNED : 0)
        | (space == LogicalSend.SHARED
                && address.computeAlignmentAt(byteOffset) >= DataPort.OWORD_BYTES
            ? LogicalSend.OWORD_ALIGNED
            : 0);
  }

  private int addSurfaceAddress(MemoryAddress address, int byteOffset) {
    int immediateBits = 0;
    if (selection.device.has(DeviceFeature.LSC)) {
      sendBuilder.setLscSurface(address.buffer);
      // The extended descriptor has no offset field if the binding-table index is in a register.
      boolean immediate = builder.ir().isConstant(address.buffer.value);
      immediateBits =
          address.buffer.bindless
              ? LscDescriptor.SURFACE_OFFSET_BITS
              : immediate ? LscDescriptor.BINDING_TABLE_OFFSET_BITS : 0;
    } else {
      sendBuilder.setSurface(address.buffer);
    }
    sendBuilder.addParameter(foldImmediateOffset(address, byteOffset, immediateBits));
    return LogicalSend.SURFACE;
  }

  private int addSharedAddress(MemoryAddress address, int byteOffset) {
    sendBuilder.addParameter(
        foldImmediateOffset(address, byteOffset, LscDescriptor.FLAT_OFFSET_BITS));
    return LogicalSend.SHARED;
  }

  private int addGlobalAddress(MemoryAddress address, int byteOffset) {
    int offset = foldImmediateOffset(address, byteOffset, LscDescriptor.FLAT_OFFSET_BITS);
    Op extend = address.space() == MemoryAccessFlags.GLOBAL ? Op.I2I : Op.U2U;
    sendBuilder.addParameter(
        builder.emit(Op.IADD, address.base, builder.emitConversion(extend, Type.B64, offset)));
    return LogicalSend.GLOBAL;
  }

  /**
   * Adds the cell's offset, which selection scales by the SIMD width, and the offset within its
   * row.
   */
  private int addPrivateAddress(MemoryAddress address, int byteOffset) {
    int constant = address.base + address.displacement + byteOffset;
    int offset = emitAddConstant(address.variableOffset, constant);
    int offsetInCell = builder.getInt32(0);
    if (address.isVariableMultipleOf(builder, address.cellBytes)) {
      offsetInCell = builder.getInt32(constant & (address.cellBytes - 1));
      offset = emitAddConstant(address.variableOffset, constant & -address.cellBytes);
    } else if (address.computeAlignmentAt(byteOffset) < address.cellBytes) {
      offsetInCell = builder.emitWithConstant(Op.AND, offset, address.cellBytes - 1);
      offset = builder.emitWithConstant(Op.AND, offset, -address.cellBytes);
    }
    sendBuilder.addParameter(offset);
    sendBuilder.addParameter(
        builder.emit(Op.IADD, arrays.emitLaneCellOffset(address.cellBytes), offsetInCell));
    return LogicalSend.SCRATCH;
  }

  /**
   * Folds up to {@code immediateBits} of the displacement into the message, and returns the
   * remaining offset.
   */
  private int foldImmediateOffset(MemoryAddress address, int byteOffset, int immediateBits) {
    int constant = address.displacement + byteOffset;
    int folded = 0;
    if (selection.device.has(DeviceFeature.LSC_IMMEDIATE_OFFSET) && immediateBits > 0) {
      // Folding only the low bits leaves an add that adjacent accesses share. One bit is the sign,
      // and one is reserved for selection to offset a block load.
      folded =
          (address.isNoWrap ? constant : byteOffset)
              & ((1 << (immediateBits - 2)) - 1)
              & ~BYTE_IN_DWORD_MASK;
      sendBuilder.setControl(builder.getInt32(folded));
    }
    return emitAddConstant(address.variableOffset, constant - folded);
  }

  private int emitAddConstant(int variable, int constant) {
    return variable == NONE
        ? builder.getInt32(constant)
        : builder.emitWithConstant(Op.IADD, variable, constant);
  }
}
