package dev.kiln.intel.stage;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.ComputePayload;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.WorkgroupStage;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.pass.lower.ComputeSystemValueBuilder.NativeIds;

/**
 * Lowers compute shaders for the zebin launch convention of Intel's runtime. A Xe-LP thread
 * receives its local IDs but not its thread index. On later devices it receives its thread index,
 * and local IDs would need a prologue.
 */
final class ComputeStage extends WorkgroupStage {
  private static final int AXIS_COUNT = 3;

  /** The dwords of r0 that contain the workgroup ID. */
  private static final int[] WORKGROUP_ID_DWORDS = {1, 6, 7};

  ComputeStage(StageContext context) {
    super(context);
  }

  private boolean hasLocalIdsInPayload() {
    return !selection.device.has(DeviceFeature.COMPUTE_INLINE_DATA);
  }

  @Override
  public void beginLowering() {
    beginWorkgroup(hasLocalIdsInPayload() ? NativeIds.LOCAL_IDS : NativeIds.LOCAL_INDEX);
    metadata.set(Field.LOCAL_ID_DIMENSIONS, getLocalIdDimensionCount());
    metadata.set(Field.STAGE, StageState.Kind.COMPUTE);
  }

  @Override
  protected int emitHardwareValue(SystemValue value, int axis) {
    return switch (value) {
      case WORKGROUP_ID -> emitHeaderDword(WORKGROUP_ID_DWORDS[axis]);
      case WORKGROUP_COUNT -> PushDataReader.emitDwordLoad(builder, Source.WORKGROUP_COUNT, axis);
      case WORKGROUP_SIZE -> emitWorkgroupSize(axis);
      case LOCAL_ID -> emitLocalId(TargetOp.LOCAL_ID, axis);

      case SUBGROUP_ID ->
          hasLocalIdsInPayload()
              ? emitSubgroupIdFromLocalIds()
              : super.emitHardwareValue(value, axis);
      default -> super.emitHardwareValue(value, axis);
    };
  }

  private int emitWorkgroupSize(int axis) {
    int staticSize = info.compute.workgroupSize[axis];
    return staticSize != 0
        ? builder.getInt32(staticSize)
        : PushDataReader.emitDwordLoad(builder, Source.WORKGROUP_SIZE, axis);
  }

  private int emitLocalId(TargetOp op, int axis) {
    if (info.compute.workgroupSize[axis] == 1) {
      return builder.getInt32(0);
    }

    return op.emitZeroExtended(builder, axis);
  }

  private int emitSubgroupIdFromLocalIds() {
    int index = emitLocalId(TargetOp.FIRST_LOCAL_ID, AXIS_COUNT - 1);
    for (int axis = AXIS_COUNT - 2; axis >= 0; axis--) {
      int scaledIndex = builder.emit(Op.UMUL_32X16, index, emitWorkgroupSize(axis));
      index = builder.emit(Op.IADD, scaledIndex, emitLocalId(TargetOp.FIRST_LOCAL_ID, axis));
    }
    return TargetOp.SUBGROUP_ID.emit(builder, Type.B32, index, 0);
  }

  /**
   * Returns 0 or 3, because Level Zero aborts on a kernel that requests only one or two local IDs.
   */
  private int getLocalIdDimensionCount() {
    return hasLocalIdsInPayload() ? AXIS_COUNT : 0;
  }

  @Override
  public int countFixedRegisters() {
    return 1 + getLocalIdDimensionCount() * countLocalIdRegisters();
  }

  private int countLocalIdRegisters() {
    int registerBytes = selection.device.registerBytes();
    return ComputePayload.computeLocalIdBytes(registerBytes, selection.machine.width())
        / registerBytes;
  }

  @Override
  public void select(TargetOp op, int inst) {
    Ir ir = selection.ir();
    ValueLocations values = selection.values;
    switch (op) {
      case LOCAL_ID ->
          values.bindLocation(inst, getLocalIdOperand(TargetOp.getImmediate(ir, inst)));
      case FIRST_LOCAL_ID ->
          values.bindLocation(
              inst, Operand.toScalar(getLocalIdOperand(TargetOp.getImmediate(ir, inst))));
      case SUBGROUP_ID ->
          selection.machine.emit(
              Opcode.SHR,
              values.allocateResult(inst),
              values.getSource(ir.operand(inst, 0)),
              getWidthShift());
      case LOCAL_INDEX -> selectLocalIndex(inst);
      default -> super.select(op, inst);
    }
  }

  private long getLocalIdOperand(int axis) {
    return Operand.withType(payload.getRegister(1 + axis * countLocalIdRegisters()), DataType.UW);
  }

  private long getWidthShift() {
    return Operand.ofUd(Integer.numberOfTrailingZeros(selection.machine.width()));
  }

  private void selectLocalIndex(int inst) {
    MachineBuilder machine = selection.machine;
    long lanes = payload.emitLaneIndices();
    if (info.compute.getMaxInvocationCount() <= machine.width()) {
      selection.values.bindLocation(inst, lanes);
      return;
    }
    long first = machine.allocateScalar(DataType.UW);
    long thread =
        Operand.withType(payload.getDwordAt(THREAD_INDEX_DWORD * Integer.BYTES), DataType.UB);
    machine
        .withScalar()
        .emit(
            Opcode.SHL,
            first,
            thread,
            Operand.ofUw(Integer.numberOfTrailingZeros(machine.width())));
    machine.emit(Opcode.ADD, selection.values.allocateResult(inst), lanes, first);
  }
}
