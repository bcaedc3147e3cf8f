package dev.kiln.intel.message.sampler;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** Lays out a {@link TextureRequest} as the parameters of one sampler message. */
public final class SamplerPayloadBuilder {
  private static final int CHANNEL_COUNT = 4;
  private static final int OFFSET_BITS = 4;
  private static final int GATHERED_CHANNEL_SHIFT = 16;

  /** Xe2 packs the cube array layer into these bits of the LOD or bias. */
  private static final int PACKED_LAYER_MASK = 0x1ff;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final LogicalSendBuilder sendBuilder;

  public SamplerPayloadBuilder(SelectionContext selection, LogicalSendBuilder sendBuilder) {
    this.selection = selection;
    builder = selection.shader.builder();
    this.sendBuilder = sendBuilder;
  }

  /** Emits a sample, gather or LOD query message. The send builder then has its result. */
  void emitSample(SamplerOp op, TextureRequest request) {
    sendBuilder.beginMessage();
    sendBuilder.setSurface(request.image);
    sendBuilder.setSampler(request.sampler);
    boolean offsetsInPayload =
        op == SamplerOp.GATHER_OFFSET || op == SamplerOp.GATHER_OFFSET_COMPARE;
    boolean readsTexels = op != SamplerOp.QUERY_LEVEL;
    setControl(op, request, readsTexels && !offsetsInPayload);
    int leadingCount = 0;
    if (readsTexels && request.hasReference()) {
      sendBuilder.addParameter(request.reference);
      leadingCount++;
    }
    int requiredCount = leadingCount + request.axisCount();
    switch (op) {
      case SAMPLE_GRADIENT, COMPARE_GRADIENT -> {
        addGradients(request);
        requiredCount = leadingCount + 3 * request.axisCount();
      }
      case GATHER_OFFSET, GATHER_OFFSET_COMPARE -> {
        addCoordinatesAndOffsets(request);
        requiredCount += 2;
      }
      case SAMPLE_BIAS, SAMPLE_LEVEL, COMPARE_BIAS, COMPARE_LEVEL -> {
        addLodAndCoordinates(op, request);
        requiredCount++;
      }
      default -> {
        addCoordinates(request, request.coordinates.length);
        sendBuilder.addParameter(readsTexels ? request.minLevel : NONE);
      }
    }
    sendBuilder.dropTrailingZeros(requiredCount);
    emitSend(op, readsTexels && request.hasFlag(TextureOperands.SPARSE));
  }

  private void addCoordinates(TextureRequest request, int count) {
    for (int i = 0; i < count; i++) {
      sendBuilder.addParameter(request.coordinates[i]);
    }
  }

  private void addGradients(TextureRequest request) {
    for (int i = 0; i < request.axisCount(); i++) {
      sendBuilder.addParameter(request.coordinates[i]);
      sendBuilder.addParameter(request.ddx[i]);
      sendBuilder.addParameter(request.ddy[i]);
    }
    sendBuilder.addParameter(request.coordinates[request.axisCount()]);
  }

  private void addCoordinatesAndOffsets(TextureRequest request) {
    addCoordinates(request, 2);
    sendBuilder.addParameter(request.offsets[0]);
    sendBuilder.addParameter(request.offsets[1]);
    sendBuilder.addParameter(request.coordinates[2]);
  }

  private void addLodAndCoordinates(SamplerOp op, TextureRequest request) {
    boolean packsLayer = selection.device.has(DeviceFeature.PACKED_LOD_AND_LAYER);
    sendBuilder.addFlag(packsLayer ? LogicalSend.PACKED_LAYER : 0);
    int cubeLayer = request.coordinates[3];
    sendBuilder.addParameter(
        packsLayer && cubeLayer != NONE
            ? packLayerIntoLod(request.level, cubeLayer)
            : request.level);
    addCoordinates(request, packsLayer ? 3 : 4);
    if (op == SamplerOp.SAMPLE_BIAS) {
      sendBuilder.addParameter(request.minLevel);
    }
  }

  private int packLayerIntoLod(int level, int layer) {
    int layerIndex =
        builder.emitConversion(
            Op.F2U,
            Type.B32,
            builder.emitWithConstant(Op.FMAX, builder.emit(Op.FROUND_EVEN, layer), 0));
    int bits = builder.emitWithConstant(Op.UMIN, layerIndex, PACKED_LAYER_MASK);
    return builder.emit(Op.OR, builder.emitWithConstant(Op.AND, level, ~PACKED_LAYER_MASK), bits);
  }

  private void setControl(SamplerOp op, TextureRequest request, boolean withOffsets) {
    int channel = op.isGather() ? TextureOperands.gatheredComponent(request.textureFlags) : 0;
    int control = builder.getInt32(channel << GATHERED_CHANNEL_SHIFT);
    for (int axis = 0; withOffsets && axis < request.offsets.length; axis++) {
      if (request.offsets[axis] != NONE) {
        int bits = builder.emitWithConstant(Op.AND, request.offsets[axis], (1 << OFFSET_BITS) - 1);
        control =
            builder.emit(
                Op.OR, control, builder.emitWithConstant(Op.SHL, bits, (2 - axis) * OFFSET_BITS));
      }
    }
    Ir ir = builder.ir();
    // The presence of this operand requests a header, which a gather always needs.
    if (op.isGather() || !ir.isZero(control)) {
      sendBuilder.setControl(control);
    }
  }

  /** Reads the texel at integer coordinates. */
  void emitFetch(ResourceHandle image, int[] coordinates, int level, boolean sparse) {
    boolean base = level == NONE || builder.ir().isZero(level);
    beginWithoutSampler(image);
    sendBuilder.addParameter(coordinates[0]);
    sendBuilder.addParameter(coordinates[1]);
    if (!base) {
      sendBuilder.addParameter(level);
    }
    sendBuilder.addParameter(coordinates[2]);
    sendBuilder.dropTrailingZeros(1);
    emitSend(base ? SamplerOp.FETCH_BASE : SamplerOp.FETCH, sparse);
  }

  /** Reads one sample of a multisampled texel, which may be compressed. */
  void emitMultisampleFetch(TextureRequest request) {
    beginWithoutSampler(request.image);
    addSampleCoordinates(request);
    emitSend(SamplerOp.FETCH_SAMPLE_MAP, false);
    int low = sendBuilder.getResult(0);
    int high = sendBuilder.getResult(1);
    beginWithoutSampler(request.image);
    sendBuilder.addParameter(narrowParameter(request.level));
    addSampleMap(low);
    addSampleMap(high);
    addSampleCoordinates(request);
    emitSend(SamplerOp.FETCH_SAMPLE, request.hasFlag(TextureOperands.SPARSE));
  }

  private void addSampleCoordinates(TextureRequest request) {
    for (int i = 0; i < 3 && request.coordinates[i] != NONE; i++) {
      sendBuilder.addParameter(narrowParameter(request.coordinates[i]));
    }
  }

  private void addSampleMap(int dword) {
    if (selection.device.has(DeviceFeature.MULTISAMPLE_16_BIT_PARAMETERS)) {
      sendBuilder.addParameter(builder.emit(Op.UNPACK_LOW, dword));
      sendBuilder.addParameter(builder.emit(Op.UNPACK_HIGH, dword));
    } else {
      sendBuilder.addParameter(dword);
    }
  }

  /** From Xe-HPG on, multisample messages exist only with 16-bit parameters. */
  private int narrowParameter(int value) {
    return selection.device.has(DeviceFeature.MULTISAMPLE_16_BIT_PARAMETERS)
        ? builder.emit(Op.UNPACK_LOW, value)
        : value;
  }

  /**
   * Queries the base level's extents and the level count. Querying other levels triggers an
   * erratum.
   */
  public void emitSizeQuery(ResourceHandle image) {
    beginWithoutSampler(image);
    sendBuilder.addParameter(NONE);
    emitSend(SamplerOp.QUERY_SIZE, false);
  }

  void emitSampleCountQuery(ResourceHandle image) {
    beginWithoutSampler(image);
    sendBuilder.setControl(builder.getInt32(0));
    emitSend(SamplerOp.QUERY_SAMPLES, false);
  }

  private void beginWithoutSampler(ResourceHandle image) {
    sendBuilder.beginMessage();
    sendBuilder.setSurface(image);
  }

  private void emitSend(SamplerOp op, boolean sparse) {
    if (op.isMultisampled() && selection.device.has(DeviceFeature.MULTISAMPLE_16_BIT_PARAMETERS)) {
      sendBuilder.addFlag(LogicalSend.PARAMETERS_16);
    }
    sendBuilder.emitSend(
        op.hasImplicitDerivatives() ? Op.TARGET_READ : Op.TARGET_VALUE,
        TargetOp.SAMPLE,
        op.code(),
        Type.ofVector(Type.B32, sparse ? CHANNEL_COUNT + 1 : CHANNEL_COUNT),
        sparse || op.hasImplicitDerivatives() ? InstructionFlags.PER_LANE : 0);
  }
}
