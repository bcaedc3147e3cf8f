package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_SLOT;
import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.UrbMessages;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Emits IR that reads and writes dwords at any offset of a task or mesh URB entry. On Xe2 a message
 * has a byte address. On Xe-HPG it addresses a 16-byte slot, so a dword within the slot is selected
 * by the channel mask of a write, or by select instructions after a read.
 */
final class UrbEntryAccess {
  /** The maximum size of an entry. */
  static final int MAX_ENTRY_BYTES = 64 * 1024;

  private final SelectionContext selection;
  private final IrBuilder builder;

  // The address is index * strideBytes + constantBytes in the entry. The index may be NONE.
  private int handle;
  private int index;
  private int strideBytes;
  private int constantBytes;

  UrbEntryAccess(SelectionContext selection) {
    this.selection = selection;
    builder = selection.shader.builder();
  }

  /**
   * Sets the address of dword 0 to {@code element * stride + offset} bytes in the entry {@code
   * entryHandle}. {@code element} may be NONE. The address must be a multiple of 4.
   */
  void setAddress(int entryHandle, int element, int stride, int offset) {
    Ir ir = builder.ir();
    int variable = element == NONE ? NONE : LoadStoreOperands.getVariableOffset(ir, element);
    int term = element == NONE ? 0 : LoadStoreOperands.getConstantOffset(ir, element);
    boolean splits = variable == NONE || canMoveToDescriptor(element, variable, term, stride);
    handle = entryHandle;
    index = splits ? variable : element;
    strideBytes = stride;
    // Only an out-of-bounds index exceeds the entry, and it must still fit in a descriptor.
    constantBytes = (offset + (splits ? term * stride : 0)) & (MAX_ENTRY_BYTES - 1);
  }

  /** The hardware adds the two parts of an address as unsigned numbers that must not wrap. */
  private boolean canMoveToDescriptor(int sum, int variable, int term, int stride) {
    return term > 0
        && term * stride % Integer.BYTES == 0
        && (builder.ir().hasFlag(sum, InstructionFlags.NO_WRAP)
            || builder.ranges().getUpperBound(variable) <= Integer.MAX_VALUE);
  }

  /** Writes {@code dwords[i]} to dword i, for each element below {@code count} that is not NONE. */
  void emitWrites(TargetOp op, int[] dwords, int count) {
    for (int first = 0; first < count; ) {
      if (dwords[first] == NONE) {
        first++;
      } else if (hasByteAddresses()) {
        first += emitContiguousWrite(op, dwords, first, count);
      } else if (isSlotAligned()) {
        first += emitMaskedWrite(op, dwords, first, count);
      } else {
        emitUnalignedWrite(op, dwords[first], first++);
      }
    }
  }

  /** Writes 1 to 4 dwords, or 8, and returns their count. */
  private int emitContiguousWrite(TargetOp op, int[] dwords, int first, int end) {
    int count = 1;
    while (count < DWORDS_PER_MESSAGE && first + count < end && dwords[first + count] != NONE) {
      count++;
    }
    count = count == DWORDS_PER_MESSAGE ? count : Math.min(count, DWORDS_PER_SLOT);
    int mark = builder.markOperands();
    int dwordOffset = pushAddress(first);
    builder.pushOperand(NONE);
    for (int i = 0; i < count; i++) {
      builder.pushOperand(dwords[first + i]);
    }
    op.emitWithOperands(builder, Type.VOID, mark, dwordOffset);
    return count;
  }

  /**
   * Writes at most two slots, and returns the number of dwords that it covers from {@code first}.
   */
  private int emitMaskedWrite(TargetOp op, int[] dwords, int first, int end) {
    int padding = getComponent(first);
    int mask = 0;
    for (int i = 0; padding + i < DWORDS_PER_MESSAGE && first + i < end; i++) {
      mask |= dwords[first + i] != NONE ? 1 << (padding + i) : 0;
    }
    int length = computeBitLength(mask);
    int mark = builder.markOperands();
    int dwordOffset = pushAddress(first - padding);
    builder.pushOperand(
        Integer.bitCount(mask) == length ? NONE : builder.getInt32(mask << UrbOffsets.MASK_SHIFT));
    for (int i = 0; i < length; i++) {
      builder.pushOperand(i < padding ? NONE : dwords[first + i - padding]);
    }
    op.emitWithOperands(builder, Type.VOID, mark, dwordOffset);
    return length - padding;
  }

  private void emitUnalignedWrite(TargetOp op, int value, int dword) {
    int address = emitDwordAddress(dword);
    int mark = builder.markOperands();
    pushSlotAddress(address);
    builder.pushOperand(
        builder.emit(
            Op.SHL,
            builder.getInt32(1 << UrbOffsets.MASK_SHIFT),
            builder.emitWithConstant(Op.AND, address, DWORDS_PER_SLOT - 1)));
    for (int i = 0; i < DWORDS_PER_SLOT; i++) {
      builder.pushOperand(value);
    }
    op.emitWithOperands(builder, Type.VOID, mark, 0);
  }

  /** Reads {@code count} dwords into {@code results}. They are uniform if the address is. */
  void emitReads(TargetOp op, int[] results, int count) {
    for (int first = 0; first < count; ) {
      first +=
          hasByteAddresses() || isSlotAligned()
              ? emitAlignedRead(op, results, first, count)
              : emitUnalignedRead(op, results, first, count);
    }
  }

  private int emitAlignedRead(TargetOp op, int[] results, int first, int end) {
    int padding = hasByteAddresses() ? 0 : getComponent(first);
    int length = Math.min(padding + end - first, DWORDS_PER_MESSAGE);
    int mark = builder.markOperands();
    int dwordOffset = pushAddress(first - padding);
    int response =
        emitRead(
            op,
            mark,
            hasByteAddresses() && length > DWORDS_PER_SLOT ? DWORDS_PER_MESSAGE : length,
            dwordOffset);
    for (int i = padding; i < length; i++) {
      results[first + i - padding] = builder.extractComponent(response, i);
    }
    return length - padding;
  }

  private int emitUnalignedRead(TargetOp op, int[] results, int first, int end) {
    int count = Math.min(end - first, DWORDS_PER_SLOT);
    int address = emitDwordAddress(first);
    int mark = builder.markOperands();
    pushSlotAddress(address);
    int response = emitRead(op, mark, count + DWORDS_PER_SLOT - 1, 0);
    int skipsOne = emitBitTest(address, 1);
    int skipsTwo = emitBitTest(address, 2);
    for (int i = 0; i < count; i++) {
      results[first + i] =
          builder.emit(
              Op.SELECT,
              skipsTwo,
              emitNeighborSelect(skipsOne, response, i + 2),
              emitNeighborSelect(skipsOne, response, i));
    }
    return count;
  }

  private int emitBitTest(int value, int bit) {
    return builder.emitWithConstant(Op.INE, builder.emitWithConstant(Op.AND, value, bit), 0);
  }

  private int emitNeighborSelect(int selectsNext, int response, int component) {
    return builder.emit(
        Op.SELECT,
        selectsNext,
        builder.extractComponent(response, component + 1),
        builder.extractComponent(response, component));
  }

  private int emitRead(TargetOp op, int mark, int dwordCount, int dwordOffset) {
    return op.emitWithOperands(
        builder, op.opcode(), 0, Type.ofVector(Type.B32, dwordCount), mark, dwordOffset);
  }

  /** Pushes the handle and slot offset operands for {@code dword}, and returns the immediate. */
  private int pushAddress(int dword) {
    int dwordOffset = constantBytes / Integer.BYTES + dword;
    if (hasByteAddresses()) {
      builder.pushOperand(
          index == NONE ? handle : builder.emit(Op.IADD, handle, emitScaledIndex(1)));
      builder.pushOperand(NONE);
      return dwordOffset;
    }
    int excessSlots = dwordOffset / DWORDS_PER_SLOT & ~UrbMessages.MAX_SLOT;
    builder.pushOperand(handle);
    builder.pushOperand(
        index == NONE && excessSlots == 0
            ? NONE
            : builder.emitWithConstant(
                Op.IADD, emitScaledIndex(UrbOffsets.SLOT_BYTES), excessSlots));
    return dwordOffset - excessSlots * DWORDS_PER_SLOT;
  }

  private void pushSlotAddress(int dwordAddress) {
    builder.pushOperand(handle);
    builder.pushOperand(emitDivision(dwordAddress, DWORDS_PER_SLOT));
  }

  private int emitDwordAddress(int dword) {
    return builder.emitWithConstant(
        Op.IADD, emitScaledIndex(Integer.BYTES), constantBytes / Integer.BYTES + dword);
  }

  /** Emits the variable part of the address in units of {@code unitBytes}. */
  private int emitScaledIndex(int unitBytes) {
    if (index == NONE) {
      return builder.getInt32(0);
    }
    return strideBytes % unitBytes == 0
        ? emitProduct(strideBytes / unitBytes)
        : emitDivision(emitProduct(strideBytes), unitBytes);
  }

  private int emitProduct(int factor) {
    return Integer.bitCount(factor) == 1
        ? builder.emitWithConstant(Op.SHL, index, Integer.numberOfTrailingZeros(factor))
        : builder.emitWithConstant(Op.UMUL_32X16, index, factor);
  }

  private int emitDivision(int value, int powerOfTwo) {
    return builder.emitWithConstant(Op.USHR, value, Integer.numberOfTrailingZeros(powerOfTwo));
  }

  /** Returns the position of {@code dword} in its slot, if the address {@link #isSlotAligned}. */
  private int getComponent(int dword) {
    return (constantBytes / Integer.BYTES + dword) % DWORDS_PER_SLOT;
  }

  /** Returns whether the variable part of the address is a multiple of the slot size. */
  private boolean isSlotAligned() {
    return index == NONE
        || Long.lowestOneBit(builder.ranges().getPossibleOnes(index))
                * strideBytes
                % UrbOffsets.SLOT_BYTES
            == 0;
  }

  private boolean hasByteAddresses() {
    return selection.device.has(DeviceFeature.LSC_URB);
  }
}
