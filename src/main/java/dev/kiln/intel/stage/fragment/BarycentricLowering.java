package dev.kiln.intel.stage.fragment;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.FragmentState.Barycentric;
import dev.kiln.elf.FragmentState.Payload;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.intel.mir.TargetRewriter;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Lowers barycentric weights and the interpolation that uses them.
 *
 * <p>The payload has the weights at the pixel center, centroid and sample. At other positions they
 * are extrapolated with quad derivatives: a weight divided by w is linear in screen space, and so
 * is 1/w. This is exact, and also works on Xe2, which has no pixel interpolator.
 */
final class BarycentricLowering {
  private static final int POSITION_BITS = 4;
  private static final int SAMPLES_PER_DWORD = 4;

  // The quantities that are linear in screen space. Each has a value and x and y derivatives.
  private static final int PERSPECTIVE_WEIGHT = 0;
  private static final int RECIPROCAL_W = 2;
  private static final int LINEAR_WEIGHT = 3;
  private static final int QUANTITY_COUNT = 5;

  private final StageContext context;
  private final IrBuilder builder;
  private final FragmentPayload payload;
  private final AttributeSetupLayout planes;
  private final int[] values = new int[QUANTITY_COUNT];
  private final int[] derivativesX = new int[QUANTITY_COUNT];
  private final int[] derivativesY = new int[QUANTITY_COUNT];
  private boolean perSample;

  BarycentricLowering(StageContext context, FragmentPayload payload, AttributeSetupLayout planes) {
    this.context = context;
    this.payload = payload;
    this.planes = planes;
    builder = context.builder;
  }

  /**
   * Emits the required derivatives at the shader's entry, where all lanes of each quad are active.
   */
  void beginLowering(boolean runsPerSample) {
    perSample = runsPerSample;
    if (needsExtrapolation(0)) {
      int reciprocal = builder.emit(Op.FRCP, payload.emitField(Payload.SOURCE_W));
      emitDerivatives(RECIPROCAL_W, reciprocal);
      for (int i = 0; i < 2; i++) {
        emitDerivatives(
            PERSPECTIVE_WEIGHT + i,
            builder.emit(Op.FMUL, payload.emitWeight(getInvocationMode(false), i), reciprocal));
      }
    }
    if (needsExtrapolation(InterpolationMode.LINEAR)) {
      for (int i = 0; i < 2; i++) {
        emitDerivatives(LINEAR_WEIGHT + i, payload.emitWeight(getInvocationMode(true), i));
      }
    }
  }

  private boolean needsExtrapolation(int linear) {
    return context.usage.usesInterpolationMode(InterpolationMode.AT_OFFSET | linear)
        || (context.usage.usesInterpolationMode(InterpolationMode.AT_SAMPLE | linear)
            && context.state.maxSampleCount() > 1);
  }

  private void emitDerivatives(int quantity, int value) {
    values[quantity] = value;
    derivativesX[quantity] = builder.emit(Op.DDX_FINE, value);
    derivativesY[quantity] = builder.emit(Op.DDY_FINE, value);
  }

  /**
   * Returns the mode of the invocation's own position, at which the payload's w is also evaluated.
   */
  private Barycentric getInvocationMode(boolean linear) {
    return toBarycentricMode(
        perSample ? InterpolationMode.SAMPLE : InterpolationMode.CENTER, linear);
  }

  private static Barycentric toBarycentricMode(int location, boolean linear) {
    return switch (location) {
      case InterpolationMode.CENTROID ->
          linear ? Barycentric.LINEAR_CENTROID : Barycentric.PERSPECTIVE_CENTROID;
      case InterpolationMode.SAMPLE ->
          linear ? Barycentric.LINEAR_SAMPLE : Barycentric.PERSPECTIVE_SAMPLE;
      default -> linear ? Barycentric.LINEAR_PIXEL : Barycentric.PERSPECTIVE_PIXEL;
    };
  }

  /** The payload's mode for an {@link InterpolationMode}, or null if it has to be computed. */
  @Nullable Barycentric findPayloadMode(int interpolation) {
    int location = InterpolationMode.location(interpolation);
    boolean linear = InterpolationMode.isLinear(interpolation);
    if (location == InterpolationMode.AT_OFFSET) {
      return null;
    }
    if (context.state.samples() == 1) {
      return toBarycentricMode(InterpolationMode.CENTER, linear);
    }
    if (location == InterpolationMode.AT_SAMPLE) {
      return null;
    }
    // For a draw with one sample, the driver enables the pixel mode in place of the sample mode.
    // The payload keeps its layout only if no other mode of the same perspective is in use.
    boolean onlySampleMode =
        context.state.sampleShading() || (perSample && SampleState.hasDynamicCount(context.state));
    return toBarycentricMode(onlySampleMode ? InterpolationMode.SAMPLE : location, linear);
  }

  /** Lowers one of the two components of a BARYCENTRIC. */
  int lowerWeight(int barycentric, int index) {
    TargetRewriter rewriter = context.selection.rewriter;
    int interpolation = rewriter.source().immediate(barycentric, 0);
    Barycentric mode = findPayloadMode(interpolation);
    if (mode != null) {
      return payload.emitWeight(mode, index);
    }
    int x = emitRelativeOffset(barycentric, interpolation, 0);
    int y = emitRelativeOffset(barycentric, interpolation, 1);
    if (InterpolationMode.isLinear(interpolation)) {
      return emitExtrapolation(LINEAR_WEIGHT + index, x, y);
    }
    return builder.emit(
        Op.FMUL,
        emitExtrapolation(PERSPECTIVE_WEIGHT + index, x, y),
        builder.emit(Op.FRCP, emitExtrapolation(RECIPROCAL_W, x, y)));
  }

  /**
   * Emits the offset along {@code axis} from the invocation's position to the requested position.
   */
  private int emitRelativeOffset(int barycentric, int interpolation, int axis) {
    TargetRewriter rewriter = context.selection.rewriter;
    int position =
        InterpolationMode.location(interpolation) == InterpolationMode.AT_SAMPLE
            ? emitSamplePosition(rewriter.getLoweredOperand(barycentric, 0), axis)
            : NONE;
    if (position == NONE && !perSample) {
      int offset = rewriter.getLoweredOperand(barycentric, axis);
      return CoarsePixels.isEnabled(context)
          ? CoarsePixels.emitFraction(builder, offset, axis)
          : offset;
    }
    if (position == NONE) {
      position =
          builder.emit(
              Op.FADD,
              rewriter.getLoweredOperand(barycentric, axis),
              builder.getFloat(Type.B32, 0.5));
    }
    return builder.emit(Op.FADD, position, builder.emit(Op.FNEG, emitInvocationPosition(axis)));
  }

  /** Emits the invocation's position within its pixel along {@code axis}, from 0 to 1. */
  int emitInvocationPosition(int axis) {
    if (!perSample) {
      return builder.getFloat(Type.B32, 0.5);
    }
    int position =
        convertSixteenthsToFloat(
            builder.emitWithConstant(
                Op.EXTRACT_U8, payload.emitField(Payload.POSITION_OFFSETS), axis));
    return SampleState.selectPerSample(context, position, builder.getFloat(Type.B32, 0.5));
  }

  private int emitSamplePosition(int sample, int axis) {
    int dword = PushDataReader.emitDwordLoad(builder, Source.SAMPLE_POSITIONS, 0);
    for (int i = 1; i * SAMPLES_PER_DWORD < context.state.maxSampleCount(); i++) {
      int isAtOrAfterDword = builder.emitWithConstant(Op.UGE, sample, i * SAMPLES_PER_DWORD);
      dword =
          builder.emit(
              Op.SELECT,
              isAtOrAfterDword,
              PushDataReader.emitDwordLoad(builder, Source.SAMPLE_POSITIONS, i),
              dword);
    }
    int packedPosition = builder.emit(Op.USHR, dword, builder.emitWithConstant(Op.SHL, sample, 3));
    int field = builder.emitWithConstant(Op.USHR, packedPosition, axis == 0 ? POSITION_BITS : 0);
    return convertSixteenthsToFloat(
        builder.emitWithConstant(Op.AND, field, (1 << POSITION_BITS) - 1));
  }

  private int convertSixteenthsToFloat(int count) {
    return builder.emit(
        Op.FMUL,
        builder.emitConversion(Op.U2F, Type.B32, count),
        builder.getFloat(Type.B32, 1.0 / (1 << POSITION_BITS)));
  }

  private int emitExtrapolation(int quantity, int x, int y) {
    return builder.emit(
        Op.FFMA,
        derivativesX[quantity],
        x,
        builder.emit(Op.FFMA, derivativesY[quantity], y, values[quantity]));
  }

  /** Lowers an INTERPOLATE. */
  int lowerInterpolate(int inst) {
    TargetRewriter rewriter = context.selection.rewriter;
    Ir sourceIr = rewriter.source();
    int address = sourceIr.immediate(inst, 0);
    int first = sourceIr.src0(inst);
    Barycentric mode =
        sourceIr.op(first) == Op.COMPONENT && sourceIr.op(sourceIr.src0(first)) == Op.BARYCENTRIC
            ? findPayloadMode(sourceIr.immediate(sourceIr.src0(first), 0))
            : null;
    return mode != null
        ? emitInterpolation(mode, address)
        : emitPlaneValue(
            address, rewriter.getLoweredOperand(inst, 0), rewriter.getLoweredOperand(inst, 1));
  }

  private int emitInterpolation(Barycentric mode, int address) {
    return planes.isBypassed()
        ? emitPlaneValue(address, payload.emitWeight(mode, 0), payload.emitWeight(mode, 1))
        : payload.emitInterpolation(mode, planes.getPlaneIndex(address));
  }

  private int emitPlaneValue(int address, int secondWeight, int thirdWeight) {
    int partial =
        builder.emit(
            Op.FFMA,
            planes.emitCoefficient(address, 1),
            thirdWeight,
            planes.emitCoefficient(address, AttributeSetupLayout.CONSTANT_TERM));
    return builder.emit(Op.FFMA, planes.emitCoefficient(address, 0), secondWeight, partial);
  }

  int emitPointCoordinate(int axis) {
    return emitInterpolation(
        getInvocationMode(false), VaryingSlot.toAddress(AttributeSetupLayout.POINT_COORD, axis));
  }
}
