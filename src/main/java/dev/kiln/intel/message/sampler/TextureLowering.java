package dev.kiln.intel.message.sampler;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.Binding;
import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.elf.StageState;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Lowers texture instructions to sampler messages and the arithmetic on their parameters and
 * results.
 */
public final class TextureLowering {
  /** The component of a sparse read that has its residency code. */
  static final int RESIDENCY_COMPONENT = 4;

  private static final int CUBE_FACE_COUNT = 6;
  private static final int MIN_HEADER_OFFSET = -8;
  private static final int MAX_HEADER_OFFSET = 7;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final ShaderInfo info;
  private final LogicalSendBuilder sendBuilder;
  private final SamplerPayloadBuilder samplerPayload;
  private final GradientToLodLowering gradients;
  private final int[] sizes = new int[3];

  public TextureLowering(
      SelectionContext selection,
      LogicalSendBuilder sendBuilder,
      SamplerPayloadBuilder samplerPayload) {
    this.selection = selection;
    builder = selection.shader.builder();
    info = selection.shader.info();
    this.sendBuilder = sendBuilder;
    this.samplerPayload = samplerPayload;
    gradients = new GradientToLodLowering(builder);
  }

  /** Emits the texture operation {@code request} and stores its components in {@code results}. */
  public void lower(TextureRequest request, int[] results) {
    switch (TextureOperands.kind(request.textureFlags)) {
      case TextureOperands.QUERY_SIZE -> {
        lowerSizeQuery(request, results);
        return;
      }
      case TextureOperands.QUERY_SAMPLES -> {
        samplerPayload.emitSampleCountQuery(request.image);
        results[0] = sendBuilder.getResult(0);
        return;
      }
      case TextureOperands.FETCH -> lowerFetch(request);
      case TextureOperands.SAMPLE_GRADIENT -> lowerSampleGradient(request);
      case TextureOperands.SAMPLE_LEVEL -> lowerSampleLod(request);
      case TextureOperands.GATHER -> lowerGather(request);
      case TextureOperands.QUERY_LEVEL -> emitSample(SamplerOp.QUERY_LEVEL, request);
      default -> lowerSample(request);
    }
    for (int i = 0; i < RESIDENCY_COMPONENT; i++) {
      results[i] = sendBuilder.getResult(i);
    }
    if (request.hasFlag(TextureOperands.SPARSE)) {
      results[RESIDENCY_COMPONENT] =
          emitResidencyCode(builder, sendBuilder.getResult(RESIDENCY_COMPONENT));
    }
  }

  /**
   * Emits the lane's residency code from {@code residentLanes}, the sampler's mask of lanes whose
   * texels were all resident.
   */
  static int emitResidencyCode(IrBuilder builder, int residentLanes) {
    int lane = LaneOpEmitter.emitLaneIndex(builder);
    return builder.emitWithConstant(
        Op.AND, builder.emit(Op.NOT, builder.emit(Op.USHR, residentLanes, lane)), 1);
  }

  private void lowerSample(TextureRequest request) {
    boolean biased = request.level != NONE && !builder.ir().isZero(request.level);
    if (!hasQuads()) {
      request.level = request.level == NONE ? builder.getInt32(0) : request.level;
      lowerSampleLod(request);
    } else if (!request.hasReference()) {
      emitSample(biased ? SamplerOp.SAMPLE_BIAS : SamplerOp.SAMPLE, request);
    } else if (biased && request.minLevel != NONE) {
      // No message has parameters for a reference, a bias and a minimum LOD together.
      emitSample(SamplerOp.QUERY_LEVEL, request);
      request.level = builder.emit(Op.FADD, sendBuilder.getResult(1), request.level);
      lowerSampleLod(request);
    } else {
      emitSample(biased ? SamplerOp.COMPARE_BIAS : SamplerOp.COMPARE, request);
    }
  }

  private boolean hasQuads() {
    return info.stage == StageState.Kind.FRAGMENT
        || info.compute.derivativeGroup != DerivativeGroup.NONE;
  }

  private void lowerSampleLod(TextureRequest request) {
    if (request.minLevel != NONE) {
      request.level = builder.emit(Op.FMAX, request.level, request.minLevel);
      request.minLevel = NONE;
    }
    if (builder.ir().isZero(request.level)) {
      emitSample(request.hasReference() ? SamplerOp.COMPARE_BASE : SamplerOp.SAMPLE_BASE, request);
    } else {
      emitSample(
          request.hasReference() ? SamplerOp.COMPARE_LEVEL : SamplerOp.SAMPLE_LEVEL, request);
    }
  }

  private void lowerSampleGradient(TextureRequest request) {
    boolean planar =
        !request.hasDimension(TextureOperands.DIM_3D) && !request.hasFlag(TextureOperands.ARRAYED);
    // From Xe-HPG on, the message has gradients for two coordinates only.
    if (request.minLevel == NONE
        && !request.hasDimension(TextureOperands.DIM_CUBE)
        && (planar || selection.device.has(DeviceFeature.SAMPLE_GRADIENT_3D))) {
      emitSample(
          request.hasReference() ? SamplerOp.COMPARE_GRADIENT : SamplerOp.SAMPLE_GRADIENT, request);
    } else {
      request.level = gradients.emitLod(request, emitBaseLevelSize(request));
      lowerSampleLod(request);
    }
  }

  private void lowerGather(TextureRequest request) {
    if (request.level != NONE) {
      throw ShaderException.ofUnsupported("a gather with an explicit LOD or a bias");
    }
    boolean fitsHeader =
        canEncodeInHeader(request.offsets[0]) && canEncodeInHeader(request.offsets[1]);
    if (!fitsHeader && selection.device.has(DeviceFeature.GATHER_OFFSET_PARAMETERS)) {
      emitSample(
          request.hasReference() ? SamplerOp.GATHER_OFFSET_COMPARE : SamplerOp.GATHER_OFFSET,
          request);
      return;
    }
    if (!fitsHeader) {
      addOffsetsToCoordinates(request);
    }
    emitSample(request.hasReference() ? SamplerOp.GATHER_COMPARE : SamplerOp.GATHER, request);
  }

  private boolean canEncodeInHeader(int offset) {
    if (offset == NONE) {
      return true;
    }
    int texels =
        builder.ir().isConstant(offset)
            ? (int) builder.ir().constantBits(offset)
            : Integer.MAX_VALUE;
    return texels >= MIN_HEADER_OFFSET && texels <= MAX_HEADER_OFFSET;
  }

  private void addOffsetsToCoordinates(TextureRequest request) {
    int[] size = emitBaseLevelSize(request);
    for (int axis = 0; axis < 2; axis++) {
      int texels = builder.emitConversion(Op.I2F, Type.B32, request.offsets[axis]);
      request.coordinates[axis] =
          builder.emit(
              Op.FFMA, texels, builder.emit(Op.FRCP, size[axis]), request.coordinates[axis]);
      request.offsets[axis] = NONE;
    }
  }

  private void emitSample(SamplerOp op, TextureRequest request) {
    if (!request.hasDimension(TextureOperands.DIM_CUBE)) {
      samplerPayload.emitSample(op, request);
      return;
    }
    // The sampler requires the direction to be projected onto the unit cube.
    int[] direction = request.coordinates;
    int x = direction[0];
    int y = direction[1];
    int z = direction[2];
    int scale = builder.emit(Op.FRCP, gradients.emitMajorAxisMagnitude(direction));
    for (int axis = 0; axis < 3; axis++) {
      direction[axis] = builder.emit(Op.FMUL, direction[axis], scale);
    }
    samplerPayload.emitSample(op, request);
    direction[0] = x;
    direction[1] = y;
    direction[2] = z;
  }

  private void lowerFetch(TextureRequest request) {
    for (int axis = 0; axis < request.axisCount(); axis++) {
      if (request.offsets[axis] != NONE) {
        request.coordinates[axis] =
            builder.emit(Op.IADD, request.coordinates[axis], request.offsets[axis]);
      }
    }
    if (request.hasFlag(TextureOperands.MULTISAMPLED)) {
      samplerPayload.emitMultisampleFetch(request);
    } else {
      samplerPayload.emitFetch(
          request.image,
          request.coordinates,
          request.level,
          request.hasFlag(TextureOperands.SPARSE));
    }
  }

  /** Emits the base level's extents as floats. */
  private int[] emitBaseLevelSize(TextureRequest request) {
    samplerPayload.emitSizeQuery(request.image);
    for (int axis = 0; axis < sizes.length; axis++) {
      sizes[axis] = builder.emitConversion(Op.I2F, Type.B32, sendBuilder.getResult(axis));
    }
    return sizes;
  }

  private void lowerSizeQuery(TextureRequest request, int[] results) {
    samplerPayload.emitSizeQuery(request.image);
    int axisCount = request.hasDimension(TextureOperands.DIM_CUBE) ? 2 : request.axisCount();
    for (int i = 0; i <= TextureOperands.LEVEL_COUNT_COMPONENT; i++) {
      results[i] = sendBuilder.getResult(i);
    }
    // A null descriptor has a width of 0, and all of its other extents must be 0 too.
    int minExtent = builder.emitWithConstant(Op.UMIN, results[0], 1);
    for (int axis = 0;
        axis < axisCount && request.level != NONE && !builder.ir().isZero(request.level);
        axis++) {
      results[axis] =
          builder.emit(Op.UMAX, builder.emit(Op.USHR, results[axis], request.level), minExtent);
    }
    if (request.hasFlag(TextureOperands.ARRAYED)) {
      // A storage cube is bound as an array of faces.
      boolean countsFaces =
          request.hasDimension(TextureOperands.DIM_CUBE) && isStorageImage(request);
      int layers =
          countsFaces
              ? builder.emitWithConstant(Op.UDIV, results[axisCount], CUBE_FACE_COUNT)
              : results[axisCount];
      // On Xe-LP, drivers bind a single layer as a non-array surface for speed, which reports 0
      // layers.
      results[axisCount] =
          !selection.device.has(DeviceFeature.SINGLE_LAYER_NON_ARRAY)
              ? layers
              : builder.emit(Op.UMAX, layers, minExtent);
    }
  }

  private boolean isStorageImage(TextureRequest request) {
    return request.image.entry >= 0
        && info.resources.kind(request.image.entry) == Binding.Kind.STORAGE_IMAGE;
  }
}
