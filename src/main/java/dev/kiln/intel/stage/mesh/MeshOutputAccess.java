package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/** Emits IR that reads and writes the elements of a mesh shader's three output arrays. */
final class MeshOutputAccess {
  private final MeshShadingStage stage;
  private final IrBuilder builder;
  private final UrbEntryAccess entry;
  private final MeshEntryLayout layout;

  MeshOutputAccess(MeshShadingStage stage, MeshEntryLayout layout) {
    this.stage = stage;
    this.layout = layout;
    builder = stage.builder;
    entry = stage.entry;
  }

  /**
   * Writes the elements of {@code dwords} that are not NONE from {@code firstDword} of one element
   * of {@code array}, and resets them to NONE. {@code slotOffset} may be NONE.
   */
  void emitWrite(int array, int element, int slotOffset, int firstDword, int[] dwords) {
    if (array == MeshStoreGroups.INDICES && layout.packsIndices()) {
      packIndices(dwords);
    }
    setAddress(array, element, slotOffset, firstDword);
    entry.emitWrites(TargetOp.URB_WRITE, dwords, DWORDS_PER_MESSAGE);
    Arrays.fill(dwords, NONE);
  }

  private void packIndices(int[] dwords) {
    int packed = builder.getInt32(0);
    for (int corner = 0; corner < stage.info.mesh.verticesPerPrimitive; corner++) {
      if (dwords[corner] != NONE) {
        packed =
            builder.emit(
                Op.OR,
                packed,
                builder.emitWithConstant(Op.SHL, dwords[corner], corner * Byte.SIZE));
      }
      dwords[corner] = NONE;
    }
    dwords[0] = packed;
  }

  /** Reads {@code count} dwords from {@code firstDword} of one element into {@code results}. */
  void emitRead(int array, int element, int slotOffset, int firstDword, int count, int[] results) {
    boolean isPacked = array == MeshStoreGroups.INDICES && layout.packsIndices();
    setAddress(array, element, slotOffset, isPacked ? 0 : firstDword);
    entry.emitReads(TargetOp.URB_READ_OUTPUT, results, isPacked ? 1 : count);
    for (int i = isPacked ? count - 1 : -1; i >= 0; i--) {
      results[i] = builder.emitWithConstant(Op.EXTRACT_U8, results[0], firstDword + i);
    }
  }

  private void setAddress(int array, int element, int slotOffset, int firstDword) {
    int offset = layout.getOffset(array) + firstDword * Integer.BYTES;
    int stride = layout.getStride(array);
    if (slotOffset == NONE) {
      entry.setAddress(stage.emitOutputHandle(), element, stride, offset);
      return;
    }
    int firstSlot =
        builder.emitWithConstant(Op.UMUL_32X16, element, stride / UrbOffsets.SLOT_BYTES);
    entry.setAddress(
        stage.emitOutputHandle(),
        builder.emit(Op.IADD, firstSlot, slotOffset),
        UrbOffsets.SLOT_BYTES,
        offset);
  }
}
