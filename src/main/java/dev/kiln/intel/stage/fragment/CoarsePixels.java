package dev.kiln.intel.stage.fragment;

import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;

/** Lowers the built-ins of a fragment shader that is dispatched once for each coarse pixel. */
final class CoarsePixels {
  /**
   * The header dword whose two low bytes are the coarse pixel's width and height, instead of the
   * sample IDs.
   */
  private static final int SIZE_DWORD = FragmentPayload.SAMPLE_ID_DWORD;

  private static final int HORIZONTAL_RATE_SHIFT = 2;

  /** The dword indices of a plane's origin, its depth there and its slopes. */
  private record DepthPlane(int originX, int originY, int depth, int slopeX, int slopeY) {}

  private static final DepthPlane DEPTH_PLANE = new DepthPlane(2, 6, 3, 1, 0);
  private static final DepthPlane PACKED_DEPTH_PLANE = new DepthPlane(6, 7, 10, 9, 8);

  private CoarsePixels() {}

  /**
   * Returns whether the rate may differ from 1x1. Vulkan lets a device force 1x1 for sample
   * shading, sample masks, depth and stencil outputs, interlocks and conservative rasterization. A
   * sample position is also defined only for a single pixel.
   */
  static boolean needsCoarseDispatch(StageContext context) {
    IoUsageAnalysis usage = context.usage;
    ShaderInfo.Fragment fragment = context.info.fragment;
    return context.state.variableShadingRate()
        && !(context.state.conservativeRasterization()
            && usage.readsSystemValue(SystemValue.FULLY_COVERED))
        && !(context.state.maxSampleCount() > 1
            && (usage.usesInterpolationMode(InterpolationMode.AT_SAMPLE)
                || usage.usesInterpolationMode(
                    InterpolationMode.AT_SAMPLE | InterpolationMode.LINEAR)))
        && !context.state.sampleShading()
        && !fragment.sampleShading
        && fragment.interlock == ShaderInfo.Fragment.Interlock.NONE
        && !usage.readsSystemValue(SystemValue.SAMPLE_MASK)
        && usage.getOutputMask(VaryingSlot.SAMPLE_MASK) == 0
        && usage.getOutputMask(VaryingSlot.DEPTH) == 0
        && usage.getOutputMask(VaryingSlot.STENCIL) == 0;
  }

  static boolean isEnabled(StageContext context) {
    return context.metadata.hasMember(Field.FRAGMENT_FEATURES, Feature.PER_COARSE_PIXEL);
  }

  /**
   * Emits the depth at the framebuffer position ({@code x}, {@code y}). The hardware does not
   * interpolate the depth of a coarse pixel.
   */
  static int emitDepth(StageContext context, int x, int y) {
    IrBuilder builder = context.builder;
    context.metadata.addToSet(Field.FRAGMENT_PAYLOAD, Payload.DEPTH_PLANE);
    DepthPlane plane =
        context.selection.device.has(DeviceFeature.PACKED_ATTRIBUTE_PLANES)
            ? PACKED_DEPTH_PLANE
            : DEPTH_PLANE;
    int partial =
        emitDepthTerm(
            builder, x, plane.originX, plane.slopeX, emitPlaneDword(builder, plane.depth));
    return emitDepthTerm(builder, y, plane.originY, plane.slopeY, partial);
  }

  private static int emitDepthTerm(
      IrBuilder builder, int position, int originDword, int slopeDword, int addend) {
    int distance =
        builder.emit(
            Op.FADD, position, builder.emit(Op.FNEG, emitPlaneDword(builder, originDword)));
    return builder.emit(Op.FFMA, distance, emitPlaneDword(builder, slopeDword), addend);
  }

  private static int emitPlaneDword(IrBuilder builder, int dword) {
    return TargetOp.DEPTH_PLANE_DWORD.emit(builder, dword * Integer.BYTES);
  }

  /** Emits ShadingRateKHR, which has two bits for the logarithm of each size: 1, 2 or 4. */
  static int emitShadingRate(IrBuilder builder) {
    int horizontal = builder.emitWithConstant(Op.USHR, emitSize(builder, 0), 1);
    int vertical = builder.emitWithConstant(Op.USHR, emitSize(builder, 1), 1);
    return builder.emit(
        Op.OR, builder.emitWithConstant(Op.SHL, horizontal, HORIZONTAL_RATE_SHIFT), vertical);
  }

  /**
   * Emits the center of the lane's coarse pixel on {@code axis}, where {@code pixel} is the quad's
   * origin plus the lane's offset of 0 or 1.
   */
  static int emitCenter(IrBuilder builder, int pixel, int axis) {
    int lane = TargetOp.LANE_INDEX.emitZeroExtended(builder, 0);
    int offset = builder.emitBitExtract(lane, axis, 1);
    int origin = builder.emitConversion(Op.U2F, Type.B32, builder.emit(Op.ISUB, pixel, offset));
    int center =
        builder.emit(
            Op.FADD,
            builder.emitConversion(Op.U2F, Type.B32, offset),
            builder.getFloat(Type.B32, 0.5));
    return builder.emit(
        Op.FFMA, center, builder.emitConversion(Op.U2F, Type.B32, emitSize(builder, axis)), origin);
  }

  /** Converts {@code distance} on {@code axis} from pixels to coarse pixels. */
  static int emitFraction(IrBuilder builder, int distance, int axis) {
    int size = builder.emitConversion(Op.U2F, Type.B32, emitSize(builder, axis));
    return builder.emit(Op.FMUL, distance, builder.emit(Op.FRCP, size));
  }

  private static int emitSize(IrBuilder builder, int axis) {
    int sizes = TargetOp.PAYLOAD_DWORD.emit(builder, SIZE_DWORD * Integer.BYTES);
    return builder.emitWithConstant(Op.EXTRACT_U8, sizes, axis);
  }
}
