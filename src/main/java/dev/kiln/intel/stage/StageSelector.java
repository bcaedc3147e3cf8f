package dev.kiln.intel.stage;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.stage.common.PushDataAllocator;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.StageLowering;
import dev.kiln.intel.stage.common.ThreadPayload;
import dev.kiln.intel.stage.common.UrbMessages;
import dev.kiln.intel.stage.common.WorkgroupStage;
import dev.kiln.intel.stage.fragment.FragmentStage;
import dev.kiln.intel.stage.mesh.MeshStage;
import dev.kiln.intel.stage.mesh.TaskStage;
import dev.kiln.intel.stage.vertex.GeometryStage;
import dev.kiln.intel.stage.vertex.TessControlStage;
import dev.kiln.intel.stage.vertex.TessEvaluationStage;
import dev.kiln.intel.stage.vertex.VertexStage;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;
import org.jspecify.annotations.Nullable;

/**
 * Lowers and selects a shader's inputs, outputs and push data. Stage-specific instructions are
 * delegated to a {@link StageLowering}.
 */
public final class StageSelector implements Selector {
  /** The maximum payload size in registers up to which uniform buffer ranges are pushed. */
  private static final int PAYLOAD_BUDGET = 88;

  private final StageContext context;
  private final SelectionContext selection;
  private final ThreadPayload payload;
  private final PushDataAllocator pushData;
  private final UrbMessages urb;
  private final @Nullable StageLowering[] stageLowerings =
      new StageLowering[StageState.Kind.values().length];
  private StageLowering stageLowering;
  private boolean robust;
  private int pushedBytes;

  public StageSelector(SelectionContext selection, MetadataBuilder metadata) {
    this.selection = selection;
    context = new StageContext(selection, metadata);
    payload = context.payload;
    pushData = new PushDataAllocator(selection, metadata, payload, context.usage.ranges);
    urb = context.urb;
    stageLowering = getStageLowering(context.info.stage);
  }

  /** Creates each lowering on first use, so that a cold start loads only one stage's classes. */
  @SuppressWarnings("EnumOrdinal")
  private StageLowering getStageLowering(StageState.Kind stage) {
    StageLowering lowering = stageLowerings[stage.ordinal()];
    if (lowering == null) {
      lowering =
          switch (stage) {
            case VERTEX -> new VertexStage(context);
            case TESS_CONTROL -> new TessControlStage(context);
            case TESS_EVALUATION -> new TessEvaluationStage(context);
            case GEOMETRY -> new GeometryStage(context);
            case FRAGMENT -> new FragmentStage(context);
            case COMPUTE -> new ComputeStage(context);
            case TASK -> new TaskStage(context);
            case MESH -> new MeshStage(context);
          };
      stageLowerings[stage.ordinal()] = lowering;
    }
    return lowering;
  }

  /**
   * Begins a shader and runs its stage-specific passes. The metadata must be cleared and the device
   * set. With {@code robustBuffers}, no uniform buffer is pushed, because push data is not
   * bounds-checked.
   */
  public void prepare(PipelineState state, boolean robustBuffers) {
    context.state = state;
    robust = robustBuffers;
    if (state.variableShadingRate()
        && context.info.outputs[VaryingSlot.SHADING_RATE] != 0
        && !context.selection.device.has(DeviceFeature.PRIMITIVE_SHADING_RATE)) {
      throw ShaderException.ofUnsupported(
          "PrimitiveShadingRateKHR with a variable fragment shading rate on "
              + context.selection.device);
    }
    stageLowering = getStageLowering(context.info.stage);
    stageLowering.prepare();
  }

  /** Returns the minimum SIMD width of the shader. Valid after lowering. */
  public int computeMinWidth() {
    return stageLowering.computeMinWidth();
  }

  /** Returns the SIMD width to try first. Valid after lowering. */
  public int computePreferredWidth() {
    return stageLowering.computePreferredWidth();
  }

  /** As {@link #computeMinWidth}, for a compute shader that has not been translated yet. */
  public static int computeMinWorkgroupWidth(DeviceInfo device, int invocationCount) {
    return WorkgroupStage.computeMinWidth(device, invocationCount);
  }

  /** Returns the maximum SIMD width of the shader. Valid after lowering. */
  public int computeMaxWidth() {
    return stageLowering.computeMaxWidth();
  }

  /** Returns whether SIMD32 code can be dispatched only together with a narrower kernel. */
  public boolean needsNarrowKernel() {
    return stageLowering.needsNarrowKernel();
  }

  /** Lays out the push data of the final IR, which is the same at every SIMD width. */
  public void allocatePushData() {
    pushedBytes = pushData.allocateAreas();
  }

  /** Returns whether the thread payload fits at {@code width}. Discards the selected code. */
  public boolean hasRoomForPayload(int width) {
    selection.machine.beginProgram(selection.device, width);
    return payload.hasRoomFor(
        stageLowering.countFixedRegisters()
            + stageLowering.countPrimitiveRegisters()
            + stageLowering.countInputRegisters(),
        pushedBytes);
  }

  @Override
  public void beginLowering() {
    if (context.info.stage.hasLocations()) {
      // A stage without locations has no varyings and no pushed uniform buffers.
      context.usage.analyze(selection.rewriter.source());
    }
    stageLowering.beginLowering();
    context.usage.ranges.chooseRanges(computeUboPushBudget(), selection.device.registerBytes());
  }

  private int computeUboPushBudget() {
    ShaderInfo info = context.info;
    if (robust || info.stage.hasWorkgroup()) {
      return 0;
    }
    int freeBytes =
        (PAYLOAD_BUDGET
                - stageLowering.countPrimitiveRegisters()
                - stageLowering.countInputRegisters())
            << selection.device.registerShift();
    return Math.min(freeBytes, PushDataReader.MAX_BYTES) - PushDataReader.estimatePushedBytes(info);
  }

  @Override
  public int lower(int inst) {
    Ir sourceIr = selection.rewriter.source();
    return switch (sourceIr.op(inst)) {
      case LOAD, LOAD_INVARIANT ->
          MemoryAccessFlags.space(sourceIr.immediate(inst, 0)) == MemoryAccessFlags.TASK_PAYLOAD
              ? stageLowering.lower(inst)
              : pushData.lowerLoad(inst);
      case SYSTEM_VALUE ->
          lowerSystemValue(
              SystemValue.ofCode(sourceIr.immediate(inst, 0)), sourceIr.immediate(inst, 1));
      default -> stageLowering.lower(inst);
    };
  }

  private int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case LANE -> TargetOp.LANE_INDEX.emitZeroExtended(context.builder, 0);
      case SUBGROUP_SIZE -> UNCHANGED;
      case VIEW_INDEX -> PushDataReader.emitDwordLoad(context.builder, Source.VIEW_INDEX, 0);
      default -> stageLowering.lowerSystemValue(value, component);
    };
  }

  @Override
  public void endLowering() {
    stageLowering.endLowering();
  }

  @Override
  public void beginSelection() {
    payload.reserveRegisters(
        stageLowering.countFixedRegisters(),
        pushedBytes,
        stageLowering.countPrimitiveRegisters(),
        stageLowering.countInputRegisters());
    stageLowering.beginSelection();
  }

  @Override
  public boolean select(int inst) {
    Ir ir = selection.ir();
    TargetOp op = TargetOp.of(ir, inst);
    if (op != null && !op.isMessageOperation()) {
      selectStageOp(op, inst, TargetOp.getImmediate(ir, inst));
    } else if (ir.op(inst) == Op.SYSTEM_VALUE) {
      selectSubgroupValue(inst, SystemValue.ofCode(ir.immediate(inst, 0)));
    } else {
      return stageLowering.selectUnlowered(inst);
    }
    return true;
  }

  private void selectStageOp(TargetOp op, int inst, int immediate) {
    ValueLocations values = selection.values;
    switch (op) {
      case PAYLOAD_DWORD -> values.bindLocation(inst, payload.getDwordAt(immediate));
      case PAYLOAD_REGISTER -> values.bindLocation(inst, payload.getRegister(immediate));
      case INPUT_DWORD -> values.bindLocation(inst, payload.getInputDword(immediate));
      case INPUT_REGISTER -> values.bindLocation(inst, payload.getInputRegister(immediate));
      case PRIMITIVE_DWORD -> values.bindLocation(inst, payload.getPrimitiveDword(immediate));
      case PUSH_DATA -> pushData.selectRead(inst);
      case PUSH_CONSTANT_INDIRECT -> pushData.selectIndexedRead(inst);
      case LANE_INDEX -> values.bindLocation(inst, payload.emitLaneIndices());
      case URB_READ_INPUT, URB_READ_OUTPUT -> urb.selectRead(inst, op == TargetOp.URB_READ_INPUT);
      case URB_WRITE, URB_WRITE_EOT -> urb.selectWrite(inst, op == TargetOp.URB_WRITE_EOT);
      default -> stageLowering.select(op, inst);
    }
  }

  /**
   * Selects the lane index or the subgroup size, which depend on the SIMD width. Other selectors
   * emit these system values during lowering.
   */
  private void selectSubgroupValue(int inst, SystemValue value) {
    MachineBuilder machine = selection.machine;
    long source =
        switch (value) {
          case LANE -> payload.emitLaneIndices();
          case SUBGROUP_SIZE -> Operand.ofUd(machine.width());
          default -> throw new IllegalStateException(value + " was not lowered");
        };
    machine.emitMov(selection.values.allocateResult(inst), source);
  }

  @Override
  public void endSelection() {
    stageLowering.endSelection();
  }
}
