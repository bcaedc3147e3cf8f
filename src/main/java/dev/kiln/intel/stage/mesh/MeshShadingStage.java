package dev.kiln.intel.stage.mesh;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.elf.TaskState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.intel.stage.common.WorkgroupStage;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.pass.lower.ComputeSystemValueBuilder;

/**
 * The lowering that task and mesh shaders share: the thread payload, the task payload, and the
 * counts at the start of the output entry.
 */
abstract class MeshShadingStage extends WorkgroupStage {

  // The dwords of the thread header.
  private static final int WORKGROUP_INDEX_DWORD = 1;
  private static final int DRAW_INDEX_DWORD = 3;
  private static final int COUNT_YZ_DWORD = 4;
  private static final int COUNT_X_DWORD = 6;
  private static final int XE_HPG_OUTPUT_DWORD = 6;
  private static final int XE2_OUTPUT_DWORD = 8;

  private static final int LOCAL_INDEX_REGISTER = 1;

  final UrbEntryAccess entry;
  final PayloadAccess taskPayload;

  /** The dwords that {@link #emitCounts} writes. */
  final int[] counts = new int[UrbOffsets.DWORDS_PER_SLOT];

  MeshShadingStage(StageContext context) {
    super(context);
    entry = new UrbEntryAccess(selection);
    taskPayload = new PayloadAccess(selection, entry);
  }

  /**
   * Fills in the metadata that both stages have. Unless every workgroup executes {@code countOp},
   * also emits a write of zero to the first count.
   */
  final void beginStage(Op countOp) {
    if (!selection.device.has(DeviceFeature.MESH_SHADING)) {
      throw ShaderException.ofUnsupported("capability MeshShadingEXT on this GPU");
    }
    int maxPayloadBytes = UrbEntryAccess.MAX_ENTRY_BYTES - TaskState.PAYLOAD_OFFSET;
    if (info.mesh.payloadBytes > maxPayloadBytes) {
      throw ShaderException.ofLimit(
          "the task payload has %d bytes, but the limit is %d"
              .formatted(info.mesh.payloadBytes, maxPayloadBytes));
    }
    beginWorkgroup(ComputeSystemValueBuilder.NativeIds.LOCAL_INDEX);
    metadata.set(Field.STAGE, info.stage);
    metadata.set(Field.TASK_PAYLOAD_BYTES, info.mesh.payloadBytes);
    Ir sourceIr = sourceIr();
    int inst = sourceIr.findOpcode(countOp, Ir.FIRST);
    if (inst == sourceIr.size() || sourceIr.region(inst) != NONE) {
      counts[0] = builder.getInt32(0);
      emitCounts(1);
    }
  }

  final void setEntryBytes(int bytes) {
    metadata.set(Field.URB_ENTRY_BYTES, alignUp(bytes, UrbOffsets.ENTRY_UNIT_BYTES));
  }

  /** Makes the first invocation write {@code dwordCount} of the {@link #counts}. */
  final void emitCounts(int dwordCount) {
    entry.setAddress(emitOutputHandle(), NONE, 0, 0);
    entry.emitWrites(TargetOp.URB_WRITE_FIRST, counts, dwordCount);
  }

  final int emitOutputHandle() {
    return selection.device.has(DeviceFeature.LSC_URB)
        ? emitHeaderDword(XE2_OUTPUT_DWORD)
        : emitHeaderWord(XE_HPG_OUTPUT_DWORD, 0);
  }

  private int emitHeaderWord(int dword, int word) {
    return builder.emitWithConstant(Op.EXTRACT_U16, emitHeaderDword(dword), word);
  }

  @Override
  protected final int emitHardwareValue(SystemValue value, int axis) {
    return switch (value) {
      case WORKGROUP_COUNT -> emitWorkgroupCount(axis);
      case WORKGROUP_ID -> emitWorkgroupId(axis);
      case DRAW_INDEX -> {
        metadata.set(Field.READS_DRAW_INDEX, true);
        yield emitHeaderDword(DRAW_INDEX_DWORD);
      }
      case LOCAL_INDEX ->
          info.compute.getMaxInvocationCount() == 1
              ? builder.getInt32(0)
              : super.emitHardwareValue(value, axis);
      default -> super.emitHardwareValue(value, axis);
    };
  }

  private int emitWorkgroupCount(int axis) {
    return axis == 0 ? emitHeaderWord(COUNT_X_DWORD, 1) : emitHeaderWord(COUNT_YZ_DWORD, axis - 1);
  }

  /**
   * Derives a workgroup ID from the linear index that the hardware supplies. The index is below
   * 2^22, so its product with the reciprocal of a count is the quotient or one less.
   */
  private int emitWorkgroupId(int axis) {
    int index = emitHeaderDword(WORKGROUP_INDEX_DWORD);
    for (int lowerAxis = 0; lowerAxis < 2; lowerAxis++) {
      int count = emitWorkgroupCount(lowerAxis);
      int reciprocal = builder.emit(Op.FRCP, builder.emitConversion(Op.U2F, Type.B32, count));
      int product =
          builder.emit(Op.FMUL, builder.emitConversion(Op.U2F, Type.B32, index), reciprocal);
      int quotient = builder.emitConversion(Op.F2U, Type.B32, product);
      int remainder = builder.emit(Op.ISUB, index, builder.emit(Op.UMUL_32X16, quotient, count));
      if (lowerAxis == axis) {
        return builder.emit(Op.UMIN, remainder, builder.emit(Op.ISUB, remainder, count));
      }
      int correction =
          builder.emitConversion(Op.B2I, Type.B32, builder.emit(Op.UGE, remainder, count));
      index = builder.emit(Op.IADD, quotient, correction);
    }
    return index;
  }

  @Override
  public final int countFixedRegisters() {
    return LOCAL_INDEX_REGISTER
        + selection.device.countRegisters(selection.machine.width() * Short.BYTES);
  }

  @Override
  public final void select(TargetOp op, int inst) {
    long localIndices = Operand.withType(payload.getRegister(LOCAL_INDEX_REGISTER), DataType.UW);
    switch (op) {
      case LOCAL_INDEX -> selection.values.bindLocation(inst, localIndices);
      case URB_WRITE_FIRST -> context.urb.selectFirstInvocationWrite(inst, localIndices);
      default -> super.select(op, inst);
    }
  }
}
