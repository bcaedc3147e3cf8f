package dev.kiln.intel.stage.vertex;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_SLOT;
import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.Varying;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.UrbMessages;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Emits IR that reads dwords of a vertex or patch from the URB. Reads of adjacent slots emit
 * identical messages, which value numbering merges.
 */
final class UrbReader {
  private final SelectionContext selection;
  private final IrBuilder builder;
  private final boolean perPatch;
  // Indexed by URB slot: the mask of dwords that the shader reads.
  private final byte[] readMasks = new byte[Varying.PATCH_VERTEX_STRIDE + 1];

  /**
   * Creates a reader of the per-patch slots if {@code perPatch} is true, otherwise of the
   * per-vertex slots.
   */
  UrbReader(SelectionContext selection, boolean perPatch) {
    this.selection = selection;
    this.perPatch = perPatch;
    builder = selection.shader.builder();
  }

  /**
   * Collects the dwords that are read: of the shader's outputs if {@code outputs} is true,
   * otherwise of its inputs.
   */
  void collectReadMasks(IoUsageAnalysis usage, boolean outputs) {
    Arrays.fill(readMasks, (byte) 0);
    for (int slot = 0; slot < VaryingSlot.COUNT; slot++) {
      int componentMask = outputs ? usage.getOutputReadMask(slot) : usage.getInputMask(slot);
      int address = VaryingSlot.toAddress(slot, 0);
      if (componentMask != 0 && VaryingSlot.isPerPatch(address) == perPatch) {
        readMasks[getDwordOffset(address) / DWORDS_PER_SLOT] |=
            (byte) UrbOffsets.computeDwordMask(slot, componentMask);
      }
    }

    readMasks[0] |= (byte) (perPatch && readMasks[0] != 0 ? PatchUrbLayout.SWAPPED_LEVEL_MASK : 0);
  }

  static int getDwordOffset(int address) {
    int dword = UrbOffsets.computeDwordOffset(address);
    if (dword == UrbOffsets.UNMAPPED) {
      throw ShaderException.ofInvalid(
          "the built-in in varying slot "
              + VaryingSlot.slot(address)
              + " cannot be read as a per-vertex input");
    }
    return dword;
  }

  /** Returns the index of the last dword below {@code limit} that is read, plus one. */
  int computeReadLength(int limit) {
    for (int slot = Math.min(readMasks.length, limit / DWORDS_PER_SLOT) - 1; slot >= 0; slot--) {
      if (readMasks[slot] != 0) {
        return slot * DWORDS_PER_SLOT + computeBitLength(readMasks[slot]);
      }
    }
    return 0;
  }

  /**
   * Returns the first slot of the message that contains {@code dword}. Consecutive used slots are
   * read in pairs.
   */
  int findMessageSlot(int dword, boolean indexed) {
    int slot = dword / DWORDS_PER_SLOT;
    int rangeStart = slot;
    while (!indexed && rangeStart > 0 && readMasks[rangeStart - 1] != 0) {
      rangeStart--;
    }
    return slot - (slot - rangeStart) % 2;
  }

  /**
   * Returns the dword count of the message that starts at {@code slot}. Xe2 reads 1 to 4 dwords, or
   * 8.
   */
  int countMessageDwords(int slot, boolean indexed) {
    int count =
        computeBitLength(readMasks[slot] | (indexed ? 0 : readMasks[slot + 1] << DWORDS_PER_SLOT));
    return count > DWORDS_PER_SLOT && selection.device.has(DeviceFeature.LSC_URB)
        ? DWORDS_PER_MESSAGE
        : count;
  }

  /**
   * Emits the message that starts at {@code slot}.
   *
   * @param firstSlot the base slot of the vertex or patch in its entry, without {@code
   *     dynamicSlotOffset}
   * @param indexed whether the shader indexes an array of slots, so that the next slot may not
   *     exist
   */
  int emitReadMessage(
      TargetOp op, int handle, int firstSlot, int dynamicSlotOffset, int slot, boolean indexed) {
    int count = countMessageDwords(slot, indexed);
    boolean constant = dynamicSlotOffset != NONE && builder.ir().isConstant(dynamicSlotOffset);
    int constantSlotOffset =
        constant ? (int) builder.ir().constantBits(dynamicSlotOffset) & UrbMessages.MAX_SLOT : 0;
    int mark = builder.markOperands();
    UrbWriter.pushAddress(builder, selection.device, handle, constant ? NONE : dynamicSlotOffset);
    return op.emitWithOperands(
        builder,
        Type.ofVector(Type.B32, count),
        mark,
        (firstSlot + constantSlotOffset + slot) * DWORDS_PER_SLOT);
  }

  /** Emits a read of one dword of an input. */
  int emitInputRead(int handle, int firstSlot, int dynamicSlotOffset, int dword, boolean indexed) {
    int slot = findMessageSlot(dword, indexed);
    return builder.extractComponent(
        emitReadMessage(
            TargetOp.URB_READ_INPUT, handle, firstSlot, dynamicSlotOffset, slot, indexed),
        dword - slot * DWORDS_PER_SLOT);
  }
}
