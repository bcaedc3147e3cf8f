package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.computeBitLength;

import dev.kiln.elf.PushedValue;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Works around {@link Erratum#PRIMITIVE_DATA_WITH_DISTANCES}. After all outputs are written, each
 * primitive gets a private copy of its provoking vertex, which also has the primitive's data. The
 * fragment shader reads that data as flat attributes.
 */
final class ProvokingVertexCopier {
  private final MeshShadingStage stage;
  private final IrBuilder builder;
  private final ShaderInfo info;
  private final MeshEntryLayout layout;
  private final MeshOutputAccess outputs;
  private final WorkgroupLoop loop;
  private final int[] dwords = new int[DWORDS_PER_MESSAGE];

  ProvokingVertexCopier(MeshShadingStage stage, MeshEntryLayout layout, MeshOutputAccess outputs) {
    this.stage = stage;
    this.layout = layout;
    this.outputs = outputs;
    builder = stage.builder;
    info = stage.info;
    loop = new WorkgroupLoop(stage.selection.shader);
  }

  void emitCopies() {
    loop.emitBarrier(BarrierFlags.OUTPUTS);
    stage.entry.setAddress(stage.emitOutputHandle(), NONE, 0, 0);
    stage.entry.emitReads(TargetOp.URB_READ_OUTPUT, dwords, 1);
    int primitive =
        loop.beginLoop(
            stage.lowerSystemValue(SystemValue.LOCAL_INDEX, 0), dwords[0], info.mesh.maxPrimitives);
    int copy = builder.emitWithConstant(Op.IADD, primitive, info.mesh.maxVertices);
    // The indices of a culled primitive may be undefined.
    int original =
        builder.emitWithConstant(
            Op.UMIN, replaceProvokingIndex(primitive, copy), info.mesh.maxVertices);
    for (int slot = 0; slot < VaryingSlot.COUNT; slot++) {
      if (layout.isPrimitiveData(slot)) {
        copySlot(MeshStoreGroups.PRIMITIVES, primitive, slot, copy);
      } else if (layout.getMask(slot) != 0 && !info.isPerPrimitive(slot)) {
        copySlot(MeshStoreGroups.VERTICES, original, slot, copy);
      }
    }
    loop.endLoop();
  }

  /**
   * Makes {@code vertex} the provoking vertex of {@code primitive}, and returns the previous one.
   */
  private int replaceProvokingIndex(int primitive, int vertex) {
    int last = info.mesh.verticesPerPrimitive - 1;
    Arrays.fill(dwords, NONE);
    outputs.emitRead(MeshStoreGroups.INDICES, primitive, NONE, 0, last + 1, dwords);
    int previous = dwords[0];
    dwords[0] = vertex;
    if (last > 0) {
      int isLast =
          builder.emitWithConstant(
              Op.INE,
              PushDataReader.emitDwordLoad(builder, PushedValue.Source.PROVOKING_VERTEX_LAST, 0),
              0);
      dwords[0] = builder.emit(Op.SELECT, isLast, previous, vertex);
      previous = builder.emit(Op.SELECT, isLast, dwords[last], previous);
      dwords[last] = builder.emit(Op.SELECT, isLast, vertex, dwords[last]);
    }
    outputs.emitWrite(MeshStoreGroups.INDICES, primitive, NONE, 0, dwords);
    return previous;
  }

  private void copySlot(int array, int element, int slot, int vertex) {
    int count = computeBitLength(layout.getMask(slot));
    outputs.emitRead(
        array, element, NONE, layout.getDwordOffset(VaryingSlot.toAddress(slot, 0)), count, dwords);
    outputs.emitWrite(
        MeshStoreGroups.VERTICES, vertex, NONE, MeshEntryLayout.getVertexDwordOffset(slot), dwords);
  }
}
