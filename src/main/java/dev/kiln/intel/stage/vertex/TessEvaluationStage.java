package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Ir;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;

/**
 * Lowers tessellation evaluation shaders. The first slots of the patch are pushed, and its vertices
 * are read from the URB.
 */
public final class TessEvaluationStage extends SingleVertexStage {
  private static final int PATCH_HANDLE_DWORD = 0;
  private static final int PRIMITIVE_ID_DWORD = 1;
  private static final int COORDINATE_REGISTER = 1;
  private static final int HANDLE_REGISTER = 4;
  private static final int MAX_PUSHED_DWORDS = 128;

  private final UrbReader patchReader;
  private final UrbReader vertexReader;
  private final PatchVertexLoader vertexLoader;
  private int readLength;

  public TessEvaluationStage(StageContext context) {
    super(context, HANDLE_REGISTER);
    patchReader = new UrbReader(selection, true);
    vertexReader = new UrbReader(selection, false);
    vertexLoader = new PatchVertexLoader(context);
  }

  @Override
  public void beginLowering() {
    super.beginLowering();
    patchReader.collectReadMasks(usage, false);
    vertexReader.collectReadMasks(usage, false);
    readLength =
        Math.ceilDiv(
            patchReader.computeReadLength(MAX_PUSHED_DWORDS), UrbOffsets.DWORDS_PER_MESSAGE);
    metadata.set(Field.STAGE, StageState.Kind.TESS_EVALUATION);
    metadata.set(Field.URB_READ_LENGTH, readLength);
    PatchUrbLayout.addToMetadata(info.tessellation, metadata);
  }

  @Override
  int lowerInput(int inst, int address) {
    int dword = UrbReader.getDwordOffset(address);
    int index = getLoweredOperand(inst, 1);
    boolean isPerPatch = VaryingSlot.isPerPatch(address);
    if (PatchUrbLayout.isSwappedForIsolines(address)) {
      return PatchUrbLayout.emitIsolineSelect(
          builder, info, emitPushedDword(dword), emitPushedDword(dword ^ 1));
    }
    if (isPerPatch && index == NONE && dword < MAX_PUSHED_DWORDS) {
      return emitPushedDword(dword);
    }
    int vertex = getLoweredOperand(inst, 0);
    Ir ir = builder.ir();
    if (!isPerPatch
        && index == NONE
        && ir.isConstant(vertex)
        && ir.constantBits(vertex) < PipelineState.MAX_PATCH_VERTICES) {
      return vertexLoader.emitDwordRead(
          vertexReader, emitHeaderDword(PATCH_HANDLE_DWORD), (int) ir.constantBits(vertex), dword);
    }
    int dynamicSlotOffset = PatchUrbLayout.emitSlotOffset(builder, vertex, index);
    return (isPerPatch ? patchReader : vertexReader)
        .emitInputRead(
            emitHeaderDword(PATCH_HANDLE_DWORD),
            PatchUrbLayout.getFirstSlot(address),
            dynamicSlotOffset,
            dword,
            index != NONE);
  }

  private int emitPushedDword(int dword) {
    return TargetOp.INPUT_DWORD.emit(builder, dword * Integer.BYTES);
  }

  @Override
  public int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case TESS_COORD -> TargetOp.PAYLOAD_REGISTER.emit(builder, COORDINATE_REGISTER + component);
      case PRIMITIVE_ID -> emitHeaderDword(PRIMITIVE_ID_DWORD);
      case PATCH_VERTICES -> PushDataReader.emitDwordLoad(builder, Source.PATCH_VERTICES, 0);
      default -> throw createUnavailableError(value);
    };
  }

  @Override
  public void select(TargetOp op, int inst) {
    switch (op) {
      case PATCH_HEADER -> vertexLoader.selectHeader(inst);
      case URB_READ_PATCH -> vertexLoader.selectRead(inst);
      case PATCH_DWORD -> vertexLoader.selectDword(inst);
      default -> super.select(op, inst);
    }
  }

  @Override
  public int countInputRegisters() {
    return selection.device.countRegisters(
        readLength * UrbOffsets.DWORDS_PER_MESSAGE * Integer.BYTES);
  }
}
