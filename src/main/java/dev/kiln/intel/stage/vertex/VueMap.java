package dev.kiln.intel.stage.vertex;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.elf.StageState;
import dev.kiln.elf.Varying;
import dev.kiln.elf.Varying.Kind;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TransformFeedback;
import dev.kiln.ir.VaryingSlot;

/**
 * Records the URB slots of a stage's outputs and its transform-feedback captures in the metadata.
 */
final class VueMap {
  static final int MAX_ENTRY_BYTES = 32 * 1024;

  private final SelectionContext selection;
  private final ShaderInfo info;
  private final MetadataBuilder metadata;
  private final IoUsageAnalysis usage;
  private int vertexSlotCount;
  private int primitiveIdSlot;

  VueMap(StageContext context) {
    selection = context.selection;
    info = context.info;
    metadata = context.metadata;
    usage = context.usage;
  }

  /** Fills in the slot map, the distance masks and the captures. */
  void addOutputsToMetadata() {
    vertexSlotCount = Varying.POSITION_SLOT + 1;
    for (int slot = 0; slot < VaryingSlot.POSITION; slot++) {
      if (slot >= VaryingSlot.PATCH
          && info.outputs[slot] != 0
          && info.stage != StageState.Kind.TESS_CONTROL) {
        throw ShaderException.ofLimit(
            "an output has location %d, but the maximum is %d"
                .formatted(slot, VaryingSlot.LOCATION_COUNT - 1));
      }
      // A dynamic index may access any declared location.
      if ((info.outputs[slot] | usage.getOutputMask(slot)) != 0) {
        addOutput(
            slot < VaryingSlot.PATCH ? Kind.GENERIC : Kind.PATCH,
            slot % VaryingSlot.LOCATION_COUNT,
            slot,
            info.outputs[slot] | usage.getOutputMask(slot));
      }
    }
    addIfWritten(Kind.POSITION, 0, VaryingSlot.POSITION);
    addIfWritten(Kind.POINT_SIZE, 0, VaryingSlot.POINT_SIZE);
    if (selection.device.has(DeviceFeature.PRIMITIVE_SHADING_RATE)) {
      addIfWritten(Kind.SHADING_RATE, 0, VaryingSlot.SHADING_RATE);
    }
    addIfWritten(Kind.LAYER, 0, VaryingSlot.LAYER);
    addIfWritten(Kind.VIEWPORT, 0, VaryingSlot.VIEWPORT);
    addIfWritten(Kind.DISTANCES, 0, VaryingSlot.DISTANCES);
    addIfWritten(Kind.DISTANCES, 1, VaryingSlot.DISTANCES + 1);
    addOuterLevels();
    addIfWritten(Kind.TESS_LEVEL_INNER, 0, VaryingSlot.TESS_LEVEL_INNER);
    primitiveIdSlot = Math.max(vertexSlotCount, Varying.GENERIC_SLOT);
    if (usage.getOutputMask(VaryingSlot.PRIMITIVE_ID) != 0) {
      metadata.addOutput(Kind.PRIMITIVE_ID, 0, primitiveIdSlot, 1);
      vertexSlotCount = primitiveIdSlot + 1;
    }
    usage.addDistanceMasks(info, metadata);
    addCaptures();
  }

  /**
   * Adds the outer levels. The first two are swapped for isolines, so a write to either marks both.
   */
  private void addOuterLevels() {
    int writtenMask = usage.getOutputMask(VaryingSlot.TESS_LEVEL_OUTER);
    if (writtenMask != 0) {
      addOutput(
          Kind.TESS_LEVEL_OUTER,
          0,
          VaryingSlot.TESS_LEVEL_OUTER,
          writtenMask
              | ((writtenMask & PatchUrbLayout.SWAPPED_LEVEL_MASK) != 0
                  ? PatchUrbLayout.SWAPPED_LEVEL_MASK
                  : 0));
    }
  }

  private void addIfWritten(Kind kind, int location, int slot) {
    if (usage.getOutputMask(slot) != 0) {
      addOutput(kind, location, slot, usage.getOutputMask(slot));
    }
  }

  private void addOutput(Kind kind, int location, int slot, int componentMask) {
    int address = VaryingSlot.toAddress(slot, 0);
    int urbSlot = UrbOffsets.computeDwordOffset(address) / UrbOffsets.DWORDS_PER_SLOT;
    metadata.addOutput(kind, location, urbSlot, UrbOffsets.computeDwordMask(slot, componentMask));
    if (!VaryingSlot.isPerPatch(address)) {
      vertexSlotCount = Math.max(vertexSlotCount, urbSlot + 1);
    }
  }

  private void addCaptures() {
    TransformFeedback feedback = info.transformFeedback;
    for (int first = 0; first < feedback.size(); ) {
      int count = 1;
      while (first + count < feedback.size() && extendsPreviousCapture(feedback, first + count)) {
        count++;
      }
      int address = feedback.address(first);
      int dword = getDwordOffset(address);
      int buffer = feedback.buffer(first);
      int slot = dword / UrbOffsets.DWORDS_PER_SLOT;
      metadata.addCapture(
          info.geometry.outputStreams[address],
          buffer,
          feedback.strides[buffer],
          feedback.offset(first),
          slot,
          ((1 << count) - 1) << dword % UrbOffsets.DWORDS_PER_SLOT);
      vertexSlotCount = Math.max(vertexSlotCount, slot + 1);
      first += count;
    }
  }

  private static boolean extendsPreviousCapture(TransformFeedback feedback, int entry) {
    return VaryingSlot.component(feedback.address(entry)) > 0
        && feedback.address(entry) == feedback.address(entry - 1) + 1
        && feedback.buffer(entry) == feedback.buffer(entry - 1)
        && feedback.offset(entry) == feedback.offset(entry - 1) + Integer.BYTES;
  }

  /** Returns the URB dword offset of the output {@code address}, or {@link UrbOffsets#UNMAPPED}. */
  int getDwordOffset(int address) {
    return VaryingSlot.slot(address) == VaryingSlot.PRIMITIVE_ID
        ? primitiveIdSlot * UrbOffsets.DWORDS_PER_SLOT
        : UrbOffsets.computeDwordOffset(address);
  }

  /** The number of slots from the start of a vertex to the end of its last output. */
  int vertexSlotCount() {
    return vertexSlotCount;
  }

  void setEntrySlotCount(int slotCount) {
    int bytes = alignUp(slotCount * UrbOffsets.SLOT_BYTES, UrbOffsets.ENTRY_UNIT_BYTES);
    if (bytes > MAX_ENTRY_BYTES) {
      throw ShaderException.ofLimit(
          "the outputs need a URB entry of %d bytes, but the limit is %d"
              .formatted(bytes, MAX_ENTRY_BYTES));
    }
    metadata.set(Field.URB_ENTRY_BYTES, bytes);
  }
}
