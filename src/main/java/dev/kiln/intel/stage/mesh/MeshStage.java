package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_SLOT;
import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PrimitiveShadingRate;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import java.util.Arrays;

/** Lowers mesh shaders, whose outputs are arrays in the URB that all invocations can access. */
public final class MeshStage extends MeshShadingStage {
  /** The dword of the thread header that has the task shader's entry. */
  private static final int TASK_HANDLE_DWORD = 7;

  private final MeshEntryLayout layout;
  private final MeshStoreGroups groups;
  private final MeshOutputAccess outputs;
  private final ProvokingVertexCopier copier;
  private final WorkgroupLoop loop;

  /** For each array, the values of its open store group. */
  private final int[][] pendingDwords = new int[MeshStoreGroups.ARRAY_COUNT][DWORDS_PER_MESSAGE];

  // The last LOAD_OUTPUT that emitted a read, and the dwords that it read.
  private int lastLoad;
  private final int[] loadedDwords = new int[DWORDS_PER_SLOT];
  private int loadedCount;

  public MeshStage(StageContext context) {
    super(context);
    layout = new MeshEntryLayout(context);
    groups = new MeshStoreGroups(selection, layout);
    outputs = new MeshOutputAccess(this, layout);
    copier = new ProvokingVertexCopier(this, layout, outputs);
    loop = new WorkgroupLoop(selection.shader);
  }

  @Override
  public void beginLowering() {
    beginStage(Op.SET_MESH_OUTPUTS);
    taskPayload.beginLowering();
    layout.assignSlots();
    groups.analyze(sourceIr());
    setEntryBytes(layout.assignOffsets(groups.storesEntireIndices()));
    for (int[] dwords : pendingDwords) {
      Arrays.fill(dwords, NONE);
    }
    lastLoad = NONE;
    if (layout.hasHeader() && !groups.storesHeaderWithIndices()) {
      initializeHeaders();
    }
  }

  private void initializeHeaders() {
    int count = info.mesh.maxPrimitives;
    int primitive =
        loop.beginLoop(
            lowerSystemValue(SystemValue.LOCAL_INDEX, 0), builder.getInt32(count), count);
    int[] dwords = pendingDwords[MeshStoreGroups.PRIMITIVES];
    setHeaderDefaults(dwords, false);
    outputs.emitWrite(MeshStoreGroups.PRIMITIVES, primitive, NONE, 0, dwords);
    loop.endLoop();
    loop.emitBarrier(BarrierFlags.OUTPUTS);
  }

  /** Sets the header fields to their defaults: all, or those that the shader never stores. */
  private void setHeaderDefaults(int[] dwords, boolean keepsOutputs) {
    if (!keepsOutputs || !layout.hasShadingRate()) {
      dwords[UrbOffsets.SHADING_RATE] = builder.getInt32(PrimitiveShadingRate.ONE_PIXEL);
    }
    setHeaderDefault(dwords, UrbOffsets.LAYER, VaryingSlot.LAYER, keepsOutputs);
    setHeaderDefault(dwords, UrbOffsets.VIEWPORT, VaryingSlot.VIEWPORT, keepsOutputs);
    setHeaderDefault(dwords, MeshEntryLayout.CULL_DWORD, VaryingSlot.CULL_PRIMITIVE, keepsOutputs);
  }

  private void setHeaderDefault(int[] dwords, int dword, int slot, boolean keepsOutputs) {
    if (!keepsOutputs || usage.getOutputMask(slot) == 0) {
      dwords[dword] = builder.getInt32(0);
    }
  }

  @Override
  public int lower(int inst) {
    return switch (sourceIr().op(inst)) {
      case SET_MESH_OUTPUTS -> {
        counts[0] = getLoweredOperand(inst, 1);
        emitCounts(1);
        yield NONE;
      }
      case STORE_OUTPUT -> lowerStoreOutput(inst);
      case LOAD_OUTPUT -> lowerLoadOutput(inst);
      case COMPONENT -> taskPayload.lowerComponent(inst);
      case LOAD, LOAD_INVARIANT ->
          taskPayload.lowerLoad(inst, TargetOp.URB_READ_INPUT, emitHeaderDword(TASK_HANDLE_DWORD));
      default -> Selector.UNCHANGED;
    };
  }

  private int lowerStoreOutput(int inst) {
    int address = sourceIr().immediate(inst, 0);
    int dword = layout.getDwordOffset(address);
    if (dword == UrbOffsets.UNMAPPED) {
      return NONE;
    }
    int slot = VaryingSlot.slot(address);
    int array = groups.getArray(slot);
    int[] dwords = pendingDwords[array];
    int value = getLoweredOperand(inst, 2);
    if (builder.ir().op(value) != Op.UNDEF) {
      dwords[dword % DWORDS_PER_MESSAGE] = convertCullFlag(slot, value);
      if (slot == VaryingSlot.SHADING_RATE && layout.hasShadingRate()) {
        dwords[UrbOffsets.SHADING_RATE] = PrimitiveShadingRate.emitEncoding(builder, value);
      }
    }
    if (groups.endsGroup(inst)) {
      if (array == MeshStoreGroups.PRIMITIVES
          && layout.isInHeader(dword)
          && groups.storesHeaderWithIndices()) {
        setHeaderDefaults(dwords, true);
      }
      outputs.emitWrite(
          array,
          getLoweredOperand(inst, 0),
          getLoweredOperand(inst, 1),
          dword & -DWORDS_PER_MESSAGE,
          dwords);
    }
    return NONE;
  }

  /** Converts between the IR's cull flag, 1, and the header's mask of all views. */
  private int convertCullFlag(int slot, int value) {
    return slot == VaryingSlot.CULL_PRIMITIVE ? builder.emit(Op.INEG, value) : value;
  }

  /** Lowers a LOAD_OUTPUT. Consecutive loads of ascending components share one read. */
  private int lowerLoadOutput(int inst) {
    int address = sourceIr().immediate(inst, 0);
    int slot = VaryingSlot.slot(address);
    if (lastLoad == NONE || inst - lastLoad >= loadedCount) {
      lastLoad = inst;
      loadedCount = 1;
      while (continuesLoad(inst, loadedCount)) {
        loadedCount++;
      }
      outputs.emitRead(
          groups.getArray(slot),
          getLoweredOperand(inst, 0),
          getLoweredOperand(inst, 1),
          layout.getDwordOffset(address),
          loadedCount,
          loadedDwords);
    }
    return convertCullFlag(slot, loadedDwords[inst - lastLoad]);
  }

  /**
   * Returns whether the instruction {@code distance} after {@code load} reads that much further.
   */
  private boolean continuesLoad(int load, int distance) {
    Ir sourceIr = sourceIr();
    int next = load + distance;
    int address = sourceIr.immediate(load, 0);
    return next < sourceIr.size()
        && VaryingSlot.component(address) + distance < VaryingSlot.COMPONENT_COUNT
        && sourceIr.op(next) == Op.LOAD_OUTPUT
        && sourceIr.immediate(next, 0) == address + distance
        && sourceIr.operand(next, 0) == sourceIr.operand(load, 0)
        && sourceIr.operand(next, 1) == sourceIr.operand(load, 1);
  }

  @Override
  public void endLowering() {
    if (layout.copiesToVertices()) {
      copier.emitCopies();
    }
  }
}
