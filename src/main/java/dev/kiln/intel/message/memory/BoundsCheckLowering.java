package dev.kiln.intel.message.memory;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.intel.subgroup.SplitDwordPhi;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Bounds-checks buffer accesses in code, as a surface of the exact size does: out-of-bounds
 * components read as zero and are not written. An in-bounds vector is accessed with one message.
 * Only lanes with a partly out-of-bounds vector access each component separately.
 */
public final class BoundsCheckLowering {
  private final IrBuilder builder;
  private final MemoryLowering memory;
  private final SplitDwordPhi dwords;
  private final int[] lowDwords = new int[Type.MAX_COMPONENTS];
  private final int[] highDwords = new int[Type.MAX_COMPONENTS];
  private final int[] scalarDwords = new int[2 * Type.MAX_COMPONENTS];
  private int offset;
  private int bufferSize;

  public BoundsCheckLowering(IrBuilder builder, MemoryLowering memory) {
    this.builder = builder;
    this.memory = memory;
    dwords = new SplitDwordPhi(builder);
  }

  /**
   * Sets the byte {@code offset} of the next access and the {@code bufferSize} to check it against.
   */
  public void beginAccess(int offset, int bufferSize) {
    this.offset = offset;
    this.bufferSize = bufferSize;
  }

  /**
   * Emits a test that {@code bytes} bytes from the offset are in bounds, without any addition that
   * can overflow.
   */
  public int emitInBounds(int bytes) {
    Ir ir = builder.ir();
    int last = builder.getInt32(bytes - 1);
    if (ir.isConstant(offset) && (int) ir.constantBits(offset) >= 0) {
      return builder.emit(Op.ULT, builder.emit(Op.IADD, offset, last), bufferSize);
    }
    int offsetLimit = builder.emit(Op.ISUB, builder.emit(Op.UMAX, bufferSize, last), last);
    return builder.emit(Op.ULT, offset, offsetLimit);
  }

  public void emitLoad(MemoryAddress address, int type, boolean invariant, int[] results) {
    int scalar = Type.scalarType(type);
    int size = Type.byteSize(type);
    int count = Type.componentCount(type);
    if (count == 1) {
      results[0] = emitScalarLoad(address, scalar, invariant, size, results);
      return;
    }
    // A load may read to the end of its last dword.
    builder.beginIf(emitInBounds(alignUp(size * count, Integer.BYTES)));
    memory.emitLoad(address, type, invariant, false, results);
    for (int i = 0; i < count; i++) {
      lowDwords[i] = dwords.emitLowDword(results[i]);
      highDwords[i] = dwords.emitHighDword(results[i]);
    }
    builder.beginElse();
    for (int i = 0; i < count; i++, advanceAddress(address, size)) {
      int value = emitScalarLoad(address, scalar, invariant, (i + 1) * size, results);
      scalarDwords[2 * i] = dwords.emitLowDword(value);
      scalarDwords[2 * i + 1] = dwords.emitHighDword(value);
    }
    builder.endIf();
    for (int i = 0; i < count; i++) {
      lowDwords[i] = builder.emitIfPhi(lowDwords[i], scalarDwords[2 * i]);
      highDwords[i] = builder.emitIfPhi(highDwords[i], scalarDwords[2 * i + 1]);
    }
    for (int i = 0; i < count; i++) {
      results[i] = dwords.joinDwords(scalar, lowDwords[i], highDwords[i]);
    }
  }

  private int emitScalarLoad(
      MemoryAddress address, int type, boolean invariant, int end, int[] results) {
    builder.beginIf(emitInBounds(end));
    memory.emitLoad(address, type, invariant, false, results);
    return dwords.endIfElseZero(results[0]);
  }

  /** Stores {@code count} values, which start at {@code first} in the array. */
  public void emitStore(MemoryAddress address, int[] values, int first, int count) {
    int size = Type.byteSize(builder.ir().type(values[first]));
    builder.beginIf(emitInBounds(size * count));
    memory.emitStore(address, values, first, count);
    if (count > 1) {
      builder.beginElse();
    }
    // The last component is in bounds only if the entire vector is.
    for (int i = 0; i < count - 1; i++, advanceAddress(address, size)) {
      builder.beginIf(emitInBounds((i + 1) * size));
      memory.emitStore(address, values, first + i, 1);
      builder.endIf();
    }
    builder.endIf();
  }

  private static void advanceAddress(MemoryAddress address, int bytes) {
    address.access =
        MemoryAccessFlags.withAlignment(address.access, address.computeAlignmentAt(bytes));
    address.displacement += bytes;
  }
}
