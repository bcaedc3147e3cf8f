package dev.kiln.intel.message;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.SurfaceRecord;
import dev.kiln.intel.message.memory.MemoryAddress;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.message.sampler.ImageLowering;
import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;

/**
 * Computes the 64-bit address of a buffer or texel, for accesses that no surface message supports.
 */
final class SurfaceAddresses {
  private static final int MAX_COORDINATES = 3;

  /**
   * The record bytes loaded for a buffer. The size is fixed so that all its accesses share one
   * load.
   */
  private static final int BUFFER_BYTES = SurfaceRecord.SIZE + Integer.BYTES;

  private final IrBuilder builder;
  private final ResourceTable resources;
  private final MemoryLowering memory;
  private final MemoryAddress recordAddress = new MemoryAddress();
  private final int[] recordDwords = new int[SurfaceRecord.BYTES / Integer.BYTES];

  SurfaceAddresses(Shader shader, MemoryLowering memory) {
    builder = shader.builder();
    resources = shader.info().resources;
    this.memory = memory;
  }

  int emitBufferAddress(ResourceHandle buffer) {
    if (buffer.entry >= 0 && resources.descriptorCount(buffer.entry) == 1) {
      return PushDataReader.emitAddressLoad(builder, Source.BUFFER_ADDRESS, buffer.entry);
    }
    return loadRecord(buffer, BUFFER_BYTES);
  }

  int emitBufferSize(ResourceHandle buffer) {
    loadRecord(buffer, BUFFER_BYTES);
    return getRecordDword(SurfaceRecord.SIZE, 0);
  }

  /**
   * Sets {@code texel} to the address of a 64-bit texel of a linear image, and returns the
   * in-bounds condition.
   */
  int emitTexelAddress(ResourceHandle image, int[] operands, MemoryAddress texel) {
    int address = loadRecord(image, SurfaceRecord.BYTES);
    int inBounds = builder.getBool(true);
    for (int axis = 0;
        axis < MAX_COORDINATES && operands[ImageLowering.X + axis] != Ir.NONE;
        axis++) {
      int coordinate = operands[ImageLowering.X + axis];
      int pitch =
          axis == 0
              ? builder.getInt32(Long.BYTES)
              : getRecordDword(SurfaceRecord.PITCHES, axis - 1);
      inBounds =
          builder.emit(
              Op.AND,
              inBounds,
              builder.emit(Op.ULT, coordinate, getRecordDword(SurfaceRecord.EXTENTS, axis)));
      address =
          builder.emit(
              Op.IADD, address, builder.emit(Op.IMUL, zeroExtend(coordinate), zeroExtend(pitch)));
    }
    texel.access = MemoryAccessFlags.of(MemoryAccessFlags.GLOBAL, Long.BYTES);
    texel.base = address;
    texel.setOffset(builder, builder.getInt32(0));
    return inBounds;
  }

  /**
   * Loads the first {@code bytes} of the record of {@code surface}, and returns its address field.
   */
  private int loadRecord(ResourceHandle surface, int bytes) {
    int index =
        surface.bindless
            ? builder.emitWithConstant(
                Op.USHR, surface.value, BindingTableAllocator.SURFACE_STATE_SHIFT)
            : surface.value;
    recordAddress.access = MemoryAccessFlags.of(MemoryAccessFlags.GLOBAL, SurfaceRecord.BYTES);
    recordAddress.base =
        PushDataReader.emitAddressLoad(
            builder, surface.bindless ? Source.BINDLESS_RECORDS : Source.TABLE_RECORDS, 0);
    recordAddress.setOffset(builder, builder.emitWithConstant(Op.IMUL, index, SurfaceRecord.BYTES));
    memory.emitLoad(
        recordAddress, Type.ofVector(Type.B32, bytes / Integer.BYTES), true, false, recordDwords);
    return builder.emit(
        Op.PACK,
        getRecordDword(SurfaceRecord.ADDRESS, 0),
        getRecordDword(SurfaceRecord.ADDRESS, 1));
  }

  private int getRecordDword(int offset, int index) {
    return recordDwords[offset / Integer.BYTES + index];
  }

  private int zeroExtend(int dword) {
    return builder.emitConversion(Op.U2U, Type.B64, dword);
  }
}
