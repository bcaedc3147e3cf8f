package dev.kiln.intel.stage.fragment;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.StageLowering;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;

/**
 * Lowers fragment system values, and delegates interpolation, discards and render-target writes.
 */
public final class FragmentStage extends StageLowering {
  private static final int LAYER_BITS = 11;
  private static final int VIEWPORT_BITS = 4;
  private static final int SAMPLE_ID_BITS = 4;

  private final FragmentPayload fragmentPayload;
  private final AttributeSetupLayout planes;
  private final PrimitiveInputs primitiveInputs;
  private final BarycentricLowering barycentrics;
  private final RenderTargetWrites writes;
  private final DiscardMaskTracker discardMask;
  private boolean perSample;
  private boolean truncatesFragCoord;

  public FragmentStage(StageContext context) {
    super(context);
    fragmentPayload = new FragmentPayload(context);
    planes = new AttributeSetupLayout(context);
    primitiveInputs = new PrimitiveInputs(context, planes);
    barycentrics = new BarycentricLowering(context, fragmentPayload, planes);
    writes = new RenderTargetWrites(context);
    discardMask = new DiscardMaskTracker(context, fragmentPayload);
  }

  @Override
  public void beginLowering() {
    ShaderInfo.Fragment fragment = info.fragment;
    perSample =
        context.state.maxSampleCount() > 1
            && (fragment.sampleShading || context.state.sampleShading());
    if (fragment.usesVertexOrder && !selection.device.has(DeviceFeature.VERTEX_ATTRIBUTES_BYPASS)) {
      throw ShaderException.ofUnsupported(
          "capability FragmentBarycentricKHR on " + selection.device);
    }
    truncatesFragCoord =
        usage.readsSystemValue(SystemValue.FRAG_COORD) && hasTruncatedFragCoord(sourceIr());
    discardMask.beginLowering();
    metadata.set(Field.STAGE, StageState.Kind.FRAGMENT);
    includeFeatureIf(perSample, Feature.PER_SAMPLE);
    includeFeatureIf(CoarsePixels.needsCoarseDispatch(context), Feature.PER_COARSE_PIXEL);
    includeFeatureIf(fragment.usesVertexOrder, Feature.VERTEX_ATTRIBUTES_BYPASS);
    includeFeatureIf(fragment.earlyTests, Feature.EARLY_FRAGMENT_TESTS);
    includeFeatureIf(fragment.postDepthCoverage, Feature.POST_DEPTH_COVERAGE);
    includeFeatureIf(fragment.interlock != ShaderInfo.Fragment.Interlock.NONE, Feature.INTERLOCK);
    fragmentPayload.beginLowering();
    primitiveInputs.assignSlots();
    planes.assignAttributes();
    barycentrics.beginLowering(perSample);
    writes.beginLowering();
  }

  private void includeFeatureIf(boolean condition, Feature feature) {
    if (condition) {
      metadata.addToSet(Field.FRAGMENT_FEATURES, feature);
    }
  }

  @Override
  public int lower(int inst) {
    Ir sourceIr = sourceIr();
    return switch (sourceIr.op(inst)) {
      case BARYCENTRIC -> NONE;
      case COMPONENT ->
          sourceIr.op(sourceIr.src0(inst)) == Op.BARYCENTRIC
              ? barycentrics.lowerWeight(sourceIr.src0(inst), sourceIr.src1(inst))
              : Selector.UNCHANGED;
      case INTERPOLATE -> barycentrics.lowerInterpolate(inst);
      case LOAD_INPUT -> lowerFlatInput(inst);
      case STORE_OUTPUT -> {
        writes.recordOutput(sourceIr.immediate(inst, 0), getLoweredOperand(inst, 2));
        yield NONE;
      }
      case DEMOTE, TERMINATE -> discardMask.lowerKill(inst);
      case IS_HELPER -> discardMask.lowerIsHelper();
      default -> Selector.UNCHANGED;
    };
  }

  private int lowerFlatInput(int inst) {
    Ir sourceIr = sourceIr();
    int address = sourceIr.immediate(inst, 0);
    boolean hasVertex = sourceIr.src0(inst) != NONE;
    if ((hasVertex && !planes.isBypassed()) || sourceIr.src1(inst) != NONE) {
      throw ShaderException.ofUnsupported(
          "a fragment input with a vertex index or a dynamically indexed location");
    }
    if (hasVertex) {
      return planes.emitVertexValue(address, getLoweredOperand(inst, 0));
    }
    if (PrimitiveInputs.isPrimitiveData(context, VaryingSlot.slot(address))) {
      return primitiveInputs.emitRead(address);
    }
    return VaryingSlot.slot(address) == VaryingSlot.VIEWPORT
        ? emitPolygonField(27, 12, VIEWPORT_BITS)
        : planes.emitFlatValue(address);
  }

  /**
   * Emits a bit field of the header's polygon dword, at {@code offset} or, on Xe2, at {@code
   * xe2Offset}.
   */
  private int emitPolygonField(int offset, int xe2Offset, int bitCount) {
    return builder.emitBitExtract(
        emitHeaderDword(FragmentPayload.POLYGON_DWORD),
        selection.device.has(DeviceFeature.PER_HALF_FRAGMENT_HEADER) ? xe2Offset : offset,
        bitCount);
  }

  @Override
  public int lowerSystemValue(SystemValue value, int component) {
    return switch (value) {
      case FRAG_COORD -> emitFragCoord(component);
      case POINT_COORD -> barycentrics.emitPointCoordinate(component);
      case FRONT_FACING -> emitFrontFacing();
      case LAYER -> emitPolygonField(16, 0, LAYER_BITS);
      case SAMPLE_ID -> emitSampleId();
      case SAMPLE_POSITION -> barycentrics.emitInvocationPosition(component);
      case SAMPLE_MASK -> emitSampleMask();
      case SHADING_RATE ->
          CoarsePixels.isEnabled(context)
              ? CoarsePixels.emitShadingRate(builder)
              : builder.getInt32(0);
      case FULLY_COVERED -> emitFullyCovered();
      default -> throw createUnavailableError(value);
    };
  }

  private int emitFragCoord(int axis) {
    if (axis == 2 && CoarsePixels.isEnabled(context)) {
      return CoarsePixels.emitDepth(context, emitFragCoord(0), emitFragCoord(1));
    }
    if (axis >= 2) {
      return axis == 2
          ? fragmentPayload.emitField(Payload.SOURCE_DEPTH)
          : builder.emit(Op.FRCP, fragmentPayload.emitField(Payload.SOURCE_W));
    }
    if (!perSample && !CoarsePixels.isEnabled(context) && !truncatesFragCoord) {
      return TargetOp.PIXEL_CENTER.emit(
          builder, Type.B32, TargetOp.QUAD_COORDS.emit(builder, 0), axis);
    }
    int pixel =
        builder.emitWithConstant(Op.EXTRACT_U16, TargetOp.PIXEL_COORD.emit(builder, 0), axis);
    if (CoarsePixels.isEnabled(context)) {
      return CoarsePixels.emitCenter(builder, pixel, axis);
    }
    return builder.emit(
        Op.FADD,
        builder.emitConversion(Op.U2F, Type.B32, pixel),
        barycentrics.emitInvocationPosition(axis));
  }

  /** Returns whether the rules can reduce some use of FragCoord to the pixel's integer position. */
  private static boolean hasTruncatedFragCoord(Ir ir) {
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      boolean truncates =
          switch (ir.op(inst)) {
            case F2I, F2U, FFLOOR, FTRUNC -> true;
            case FADD -> ir.isConstant(ir.src1(inst));
            default -> false;
          };
      if (truncates
          && ir.op(ir.src0(inst)) == Op.SYSTEM_VALUE
          && SystemValue.ofCode(ir.immediate(ir.src0(inst), 0)) == SystemValue.FRAG_COORD) {
        return true;
      }
    }
    return false;
  }

  private int emitFrontFacing() {
    int backFacingBit =
        builder.getInt32(
            1 << (selection.device.has(DeviceFeature.PER_HALF_FRAGMENT_HEADER) ? 11 : 15));
    return builder.emitWithConstant(
        Op.IEQ,
        builder.emit(Op.AND, emitHeaderDword(FragmentPayload.POLYGON_DWORD), backFacingBit),
        0);
  }

  /**
   * Emits the sample ID. Each subspan has four bits, so its first lane index is also its bit
   * offset.
   */
  private int emitSampleId() {
    if (!perSample) {
      return builder.getInt32(0);
    }
    int offset =
        builder.emitWithConstant(
            Op.AND, TargetOp.LANE_INDEX.emitZeroExtended(builder, 0), -SAMPLE_ID_BITS);
    int sampleId =
        builder.emitBitExtract(
            builder.emit(Op.USHR, emitHeaderDword(FragmentPayload.SAMPLE_ID_DWORD), offset),
            0,
            SAMPLE_ID_BITS);
    return SampleState.selectPerSample(context, sampleId, builder.getInt32(0));
  }

  private int emitSampleMask() {
    int coverage = fragmentPayload.emitField(Payload.COVERAGE_MASK);
    return perSample
        ? builder.emit(Op.AND, coverage, builder.emit(Op.SHL, builder.getInt32(1), emitSampleId()))
        : coverage;
  }

  /** A fully covered pixel has every sample in its inner conservative coverage mask. */
  private int emitFullyCovered() {
    if (!context.state.conservativeRasterization()) {
      return builder.getBool(false);
    }
    if (usage.readsSystemValue(SystemValue.SAMPLE_MASK) || info.fragment.postDepthCoverage) {
      throw ShaderException.ofUnsupported(
          "FullyCoveredEXT together with an input SampleMask or PostDepthCoverage under"
              + " conservative rasterization");
    }
    metadata.addToSet(Field.FRAGMENT_FEATURES, Feature.INNER_COVERAGE);
    int allSamples =
        builder.emit(
            Op.NOT, builder.emit(Op.SHL, builder.getInt32(-1), SampleState.emitCount(context)));
    int enabled = PushDataReader.emitDwordLoad(builder, Source.CONSERVATIVE_RASTERIZATION, 0);
    return builder.emit(
        Op.AND,
        builder.emit(Op.IEQ, fragmentPayload.emitField(Payload.COVERAGE_MASK), allSamples),
        builder.emitWithConstant(Op.IEQ, enabled, 1));
  }

  @Override
  public void endLowering() {
    writes.endLowering();
  }

  /** 3DSTATE_PS does not allow SIMD32 with per-sample dispatch or with 16 samples. */
  @Override
  public int computeMaxWidth() {
    if (writes.needsMinWidth()) {
      return computeMinWidth();
    }
    boolean isCoarseLimited =
        CoarsePixels.isEnabled(context) && !selection.device.has(DeviceFeature.COARSE_SIMD32);
    return perSample || isCoarseLimited || context.state.samples() == PipelineState.MAX_SAMPLES
        ? 16
        : 32;
  }

  /**
   * SIMD32 cannot be enabled alone before Xe2, nor at all in a draw with 16 samples. On any GPU, a
   * driver that implements only the primary kernel must not need SIMD32.
   */
  @Override
  public boolean needsNarrowKernel() {
    return true;
  }

  @Override
  public int countFixedRegisters() {
    return fragmentPayload.layOutFields();
  }

  @Override
  public int countPrimitiveRegisters() {
    return primitiveInputs.countRegisters();
  }

  @Override
  public int countInputRegisters() {
    return planes.countRegisters();
  }

  @Override
  public void beginSelection() {
    fragmentPayload.beginSelection();
    discardMask.beginSelection();
  }

  @Override
  public boolean selectUnlowered(int inst) {
    return discardMask.selectSingleKill(inst);
  }

  @Override
  public void select(TargetOp op, int inst) {
    int immediate = TargetOp.getImmediate(selection.ir(), inst);
    switch (op) {
      case PIXEL_COORD -> fragmentPayload.selectPixel(inst);
      case QUAD_COORDS -> fragmentPayload.selectQuadCoords(inst);
      case PIXEL_CENTER -> fragmentPayload.selectPixelCenter(inst, immediate);
      case FRAGMENT_FIELD -> fragmentPayload.selectField(inst, immediate);
      case DEPTH_PLANE_DWORD -> fragmentPayload.selectDepthPlaneDword(inst, immediate);
      case INTERPOLATE_PLANE -> fragmentPayload.selectInterpolation(inst, immediate);
      case KILL -> discardMask.selectKill(inst, immediate != 0);
      case IS_HELPER_LANE -> discardMask.selectIsHelper(inst);
      case RENDER_TARGET_WRITE -> writes.selectWrite(inst, discardMask.prepareRenderTargetWrite());
      default -> super.select(op, inst);
    }
  }
}
