package dev.kiln.intel.message.memory;

import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.pass.analysis.LoadStoreOperands;

/** The address of a memory instruction, in lowered values. One instance is reused. */
public final class MemoryAddress {
  /** The buffer handle, for the uniform and storage address spaces. */
  public final ResourceHandle buffer = new ResourceHandle();

  /**
   * Whether the buffer is accessed through the 64-bit address {@link #base} instead of its surface.
   */
  public boolean usesGlobalAddress;

  /** Whether helper lanes also write it, because each lane has its own memory. */
  public boolean includesHelpers;

  /** The address space, alignment and qualifiers, as {@link MemoryAccessFlags}. */
  public int access;

  /** The 64-bit base address, or the byte offset of a private array. */
  public int base;

  /** The cell size of a private array in bytes; see {@link PrivateArrayLayout}. */
  int cellBytes;

  /**
   * The variable term of the offset, or {@code NONE}. The offset is its sum with {@link
   * #displacement}.
   */
  int variableOffset;

  int displacement;

  /** Whether adding the displacement is known not to wrap. */
  boolean isNoWrap;

  public int space() {
    return MemoryAccessFlags.space(access);
  }

  /** Splits {@code offset} into a variable term and a constant displacement. */
  public void setOffset(IrBuilder builder, int offset) {
    Ir ir = builder.ir();
    variableOffset = LoadStoreOperands.getVariableOffset(ir, offset);
    displacement = LoadStoreOperands.getConstantOffset(ir, offset);
    boolean isSum = variableOffset != Ir.NONE && variableOffset != offset;
    isNoWrap =
        !isSum
            || (displacement >= 0
                && (ir.hasFlag(offset, InstructionFlags.NO_WRAP)
                    || builder.ranges().getUpperBound(variableOffset)
                        <= Integer.MAX_VALUE - displacement));
  }

  /**
   * Returns whether the variable term is known to be a multiple of {@code multiple}, a power of
   * two.
   */
  boolean isVariableMultipleOf(IrBuilder builder, int multiple) {
    return variableOffset == Ir.NONE
        || (builder.ranges().getPossibleOnes(variableOffset) & (multiple - 1)) == 0;
  }

  /** Returns the alignment of this address plus {@code byteOffset}. */
  int computeAlignmentAt(int byteOffset) {
    return Integer.lowestOneBit(MemoryAccessFlags.alignment(access) | byteOffset);
  }
}
