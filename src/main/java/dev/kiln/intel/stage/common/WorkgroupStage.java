package dev.kiln.intel.stage.common;

import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.pass.lower.ComputeSystemValueBuilder;

/** The lowering that the compute, task and mesh stages share: IDs, SIMD widths and thread end. */
public abstract class WorkgroupStage extends StageLowering {
  private static final int MAX_THREADS = 64;

  /** From Xe-HPG on, the dword of r0 whose low byte is the thread's index in its workgroup. */
  protected static final int THREAD_INDEX_DWORD = 2;

  private final ComputeSystemValueBuilder ids;

  protected WorkgroupStage(StageContext context) {
    super(context);
    ids = new ComputeSystemValueBuilder(selection.shader, this::emitHardwareValue);
  }

  /** Validates the workgroup and records it in the metadata. */
  protected final void beginWorkgroup(ComputeSystemValueBuilder.NativeIds nativeIds) {
    ids.beginShader(nativeIds);
    ShaderInfo.Compute compute = info.compute;
    int maxBytes = selection.device.maxSharedBytes();
    if (compute.sharedBytes > maxBytes) {
      throw ShaderException.ofLimit(
          "the shader has %d bytes of workgroup memory, but the limit is %d"
              .formatted(compute.sharedBytes, maxBytes));
    }
    metadata.set(Field.WORKGROUP_SIZE_X, compute.workgroupSize[0]);
    metadata.set(Field.WORKGROUP_SIZE_Y, compute.workgroupSize[1]);
    metadata.set(Field.WORKGROUP_SIZE_Z, compute.workgroupSize[2]);
    metadata.set(Field.SHARED_BYTES, compute.sharedBytes);
    metadata.set(Field.DERIVATIVE_GROUP, compute.derivativeGroup);
  }

  @Override
  public final int lowerSystemValue(SystemValue value, int axis) {
    return ids.emitSystemValue(value, axis);
  }

  /** Emits a system value that is not derived from the others. */
  protected int emitHardwareValue(SystemValue value, int axis) {
    return switch (value) {
      case LANE -> TargetOp.LANE_INDEX.emitZeroExtended(builder, 0);
      case SUBGROUP_SIZE -> builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, value.code(), 0, 0);
      case LOCAL_INDEX -> TargetOp.LOCAL_INDEX.emitZeroExtended(builder, 0);
      case SUBGROUP_ID -> builder.emitBitExtract(emitHeaderDword(THREAD_INDEX_DWORD), 0, Byte.SIZE);
      default -> throw createUnavailableError(value);
    };
  }

  @Override
  public int computeMinWidth() {
    return computeMinWidth(selection.device, info.compute.countInvocations());
  }

  /**
   * Returns the narrowest width for workgroups of {@code invocationCount}, which is 0 if unknown.
   */
  public static int computeMinWidth(DeviceInfo device, int invocationCount) {
    int width = device.minSimdWidth();
    while (width * MAX_THREADS
        < (invocationCount == 0
            ? ShaderInfo.Compute.MAX_DISPATCH_TIME_INVOCATIONS
            : invocationCount)) {
      width *= 2;
    }
    return width;
  }

  /**
   * Prefers two registers per value, which saturates the ALUs, unless the workgroup is too small to
   * use the extra lanes.
   */
  @Override
  public int computePreferredWidth() {
    int minSimd = selection.device.minSimdWidth();
    return info.compute.getMaxInvocationCount() <= minSimd
        ? minSimd
        : Math.max(computeMinWidth(), 2 * minSimd);
  }

  @Override
  public int computeMaxWidth() {
    return DeviceInfo.MAX_SIMD_WIDTH;
  }

  @Override
  public int countInputRegisters() {
    return 0;
  }

  @Override
  public void endSelection() {
    MachineBuilder machine = selection.machine;
    DeviceInfo device = selection.device;
    SharedFunction sharedFunction =
        !device.has(DeviceFeature.THREAD_SPAWNER)
            ? SharedFunction.GATEWAY
            : SharedFunction.THREAD_SPAWNER;
    int send =
        machine
            .withNoMask(device.minSimdWidth())
            .withOptions(InstructionControl.END_OF_THREAD | InstructionControl.SIDE_EFFECTS)
            .emitSend(sharedFunction, Operand.NULL, 0, machine.threadHeader(), 1, Operand.NULL, 0);
    machine.code().setDescriptors(send, 0, 0);
    // The preemption save routine reads r0, and can run at any instruction.
    machine.reserveThreadHeader();
  }
}
