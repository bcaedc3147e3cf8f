package dev.kiln.intel.stage.vertex;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_SLOT;
import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.Varying;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PrimitiveShadingRate;
import dev.kiln.intel.stage.common.UrbMessages;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Collects the dwords stored to one vertex or patch, and emits IR that writes them in few messages.
 * Before Xe2 a message starts at a slot and has an optional mask. On Xe2 it starts at any dword.
 */
final class UrbWriter {
  private static final int SLOT_COUNT = Varying.PATCH_VERTEX_STRIDE + 1;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final int[] dwordValues = new int[(SLOT_COUNT + 1) * DWORDS_PER_SLOT];
  private long pendingSlotMask;
  private int handle;
  private int slotOffset;
  private int firstSlot;

  UrbWriter(SelectionContext selection) {
    this.selection = selection;
    builder = selection.shader.builder();
  }

  /** Pushes the handle and slot offset operands of a message, in the device's format. */
  static void pushAddress(IrBuilder builder, DeviceInfo device, int handle, int slotOffset) {
    boolean addsOffsetToHandle = slotOffset != NONE && device.has(DeviceFeature.LSC_URB);
    int slotShift = Integer.numberOfTrailingZeros(DWORDS_PER_SLOT * Integer.BYTES);
    builder.pushOperand(
        addsOffsetToHandle
            ? builder.emit(Op.IADD, handle, builder.emitWithConstant(Op.SHL, slotOffset, slotShift))
            : handle);
    builder.pushOperand(addsOffsetToHandle ? NONE : slotOffset);
  }

  void clear() {
    for (; pendingSlotMask != 0; pendingSlotMask &= pendingSlotMask - 1) {
      int first = Long.numberOfTrailingZeros(pendingSlotMask) * DWORDS_PER_SLOT;
      Arrays.fill(dwordValues, first, first + DWORDS_PER_SLOT, NONE);
    }
  }

  void setDword(int dword, int value) {
    if (dword != UrbOffsets.UNMAPPED && builder.ir().op(value) != Op.UNDEF) {
      dwordValues[dword] = value;
      pendingSlotMask |= 1L << (dword / DWORDS_PER_SLOT);
    }
  }

  /** Sets {@code dword} of a vertex to the output {@code value}, in the hardware's encoding. */
  void setVertexOutput(int dword, int value) {
    if (dword != UrbOffsets.SHADING_RATE) {
      setDword(dword, value);
    } else if (selection.device.has(DeviceFeature.PRIMITIVE_SHADING_RATE)
        && builder.ir().op(value) != Op.UNDEF) {
      setDword(dword, PrimitiveShadingRate.emitEncoding(builder, value));
    }
  }

  /**
   * Fills in the unwritten dwords of the vertex header, which the clipper and the setup stage read
   * entirely.
   */
  void completeHeader() {
    for (int dword = 0; dword < DWORDS_PER_SLOT; dword++) {
      if (dwordValues[dword] == NONE) {
        setDword(
            dword,
            dword == UrbOffsets.SHADING_RATE ? emitDefaultShadingRate() : builder.getInt32(0));
      }
    }
  }

  /** Emits dword 0 of the vertex header, which is reserved on Xe-LP. */
  int emitDefaultShadingRate() {
    return builder.getInt32(
        selection.device.has(DeviceFeature.PRIMITIVE_SHADING_RATE)
            ? PrimitiveShadingRate.ONE_PIXEL
            : 0);
  }

  /** Removes and returns the pending value of {@code dword}, or returns NONE. */
  int removeDword(int dword) {
    int value = dwordValues[dword];
    dwordValues[dword] = NONE;
    return value;
  }

  /**
   * Sets the address of dword 0: {@code constantSlot} plus the optional {@code dynamicSlotOffset}
   * in the entry {@code entryHandle}.
   */
  void setDestination(int entryHandle, int constantSlot, int dynamicSlotOffset) {
    boolean constant = dynamicSlotOffset != NONE && builder.ir().isConstant(dynamicSlotOffset);
    handle = entryHandle;
    firstSlot =
        constantSlot
            + (constant
                ? (int) builder.ir().constantBits(dynamicSlotOffset) & UrbMessages.MAX_SLOT
                : 0);
    slotOffset = constant ? NONE : dynamicSlotOffset;
  }

  /**
   * Writes the pending dwords. The position is written last: it is nearly always computed, so it
   * can be allocated to the registers that the end-of-thread message requires.
   *
   * @param preservesOthers whether dwords that were not set must keep their content
   * @param endsThread whether the last message ends the thread
   * @return whether any message was emitted
   */
  boolean flush(boolean preservesOthers, boolean endsThread) {
    long remaining = 0;
    for (long slotMask = pendingSlotMask; slotMask != 0; slotMask &= slotMask - 1) {
      remaining |=
          computePendingMask(
                      Long.numberOfTrailingZeros(slotMask) * DWORDS_PER_SLOT, DWORDS_PER_SLOT)
                  != 0
              ? Long.lowestOneBit(slotMask)
              : 0;
    }
    boolean hasWrites = remaining != 0;
    while (remaining != 0) {
      int top = Long.SIZE - 1 - Long.numberOfLeadingZeros(remaining);
      int slot = top > 0 && (remaining >> (top - 1) & 1) != 0 ? top - 1 : top;
      remaining &= (1L << slot) - 1;
      int first = slot * DWORDS_PER_SLOT;
      int mask = computePendingMask(first, (top - slot + 1) * DWORDS_PER_SLOT);
      if (selection.device.has(DeviceFeature.LSC_URB)) {
        emitContiguousWrites(first, mask, preservesOthers, endsThread && remaining == 0);
      } else {
        boolean needsMask = preservesOthers && Integer.bitCount(mask + 1) != 1;
        emitWrite(
            first,
            computeBitLength(mask),
            needsMask ? builder.getInt32(mask << UrbOffsets.MASK_SHIFT) : NONE,
            endsThread && remaining == 0);
      }
    }
    clear();
    return hasWrites;
  }

  private int computePendingMask(int first, int count) {
    int mask = 0;
    for (int i = 0; i < count; i++) {
      mask |= dwordValues[first + i] != NONE ? 1 << i : 0;
    }
    return mask;
  }

  /** Splits a write into the lengths that Xe2 supports: 1 to 4 dwords, or 8. */
  private void emitContiguousWrites(
      int first, int mask, boolean preservesOthers, boolean endsThread) {
    for (int remaining = mask; remaining != 0; ) {
      int start = Integer.numberOfTrailingZeros(remaining);
      int count =
          preservesOthers
              ? Integer.numberOfTrailingZeros(~(remaining >> start))
              : computeBitLength(remaining) - start;
      if (count > DWORDS_PER_SLOT && count < DWORDS_PER_MESSAGE) {
        start = preservesOthers ? start : 0;
        count = preservesOthers ? DWORDS_PER_SLOT : DWORDS_PER_MESSAGE;
      }
      remaining &= -1 << (start + count);
      emitWrite(first + start, count, NONE, endsThread && remaining == 0);
    }
  }

  private void emitWrite(int first, int count, int mask, boolean endsThread) {
    int mark = builder.markOperands();
    pushAddress(builder, selection.device, handle, slotOffset);
    builder.pushOperand(mask);
    for (int i = 0; i < count; i++) {
      builder.pushOperand(dwordValues[first + i]);
    }
    emitWriteInstruction(mark, firstSlot * DWORDS_PER_SLOT + first, endsThread);
  }

  private void emitWriteInstruction(int mark, int dword, boolean endsThread) {
    (endsThread ? TargetOp.URB_WRITE_EOT : TargetOp.URB_WRITE)
        .emitWithOperands(builder, Type.VOID, mark, dword);
  }

  /**
   * Immediately writes {@code value} to the single dword {@code index}, which is below {@code
   * limit} and relative to {@code slot}.
   */
  void emitDwordWrite(
      int entryHandle, int slot, int index, int limit, int value, boolean endsThread) {
    int mark = builder.markOperands();
    int first = slot * DWORDS_PER_SLOT;
    int copyCount = 1;
    if (builder.ir().isConstant(index)) {
      first += (int) builder.ir().constantBits(index);
      int paddingCount = selection.device.has(DeviceFeature.LSC_URB) ? 0 : first % DWORDS_PER_SLOT;
      builder.pushOperand(entryHandle);
      builder.pushOperand(NONE);
      builder.pushOperand(
          paddingCount == 0 ? NONE : builder.getInt32(1 << (UrbOffsets.MASK_SHIFT + paddingCount)));
      for (int i = 0; i < paddingCount; i++) {
        builder.pushOperand(NONE);
      }
    } else if (selection.device.has(DeviceFeature.LSC_URB)) {
      builder.pushOperand(
          builder.emit(Op.IADD, entryHandle, builder.emitWithConstant(Op.SHL, index, 2)));
      builder.pushOperand(NONE);
      builder.pushOperand(NONE);
    } else {
      boolean oneSlot = limit <= DWORDS_PER_SLOT;
      int component =
          oneSlot ? index : builder.emitWithConstant(Op.AND, index, DWORDS_PER_SLOT - 1);
      builder.pushOperand(entryHandle);
      builder.pushOperand(oneSlot ? NONE : builder.emitWithConstant(Op.USHR, index, 2));
      builder.pushOperand(
          builder.emit(Op.SHL, builder.getInt32(1 << UrbOffsets.MASK_SHIFT), component));
      copyCount = Math.min(limit, DWORDS_PER_SLOT);
    }
    for (int i = 0; i < copyCount; i++) {
      builder.pushOperand(value);
    }
    emitWriteInstruction(mark, first, endsThread);
  }

  /**
   * Ends a thread that has no pending writes by writing {@code dword}, which is in the entry's
   * first two slots.
   */
  void emitEndOfThread(int entryHandle, int dword, int value) {
    emitDwordWrite(entryHandle, 0, builder.getInt32(dword), DWORDS_PER_MESSAGE, value, true);
  }
}
