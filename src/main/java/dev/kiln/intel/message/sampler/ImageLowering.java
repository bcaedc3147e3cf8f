package dev.kiln.intel.message.sampler;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/** Lowers the loads, stores and atomics of storage images to typed messages. */
public final class ImageLowering {
  private static final int MAX_CHANNELS = 4;

  // Operand indices of the image instructions.
  public static final int X = 1;
  static final int SAMPLE = 4;
  public static final int DATA = 5;
  public static final int COMPARATOR = 6;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final ResourceTable resources;
  private final LogicalSendBuilder sendBuilder;
  private final SamplerPayloadBuilder samplerPayload;
  private final TexelFormats formats;
  private final int[] coordinates = new int[3];
  private boolean writesSamples;

  public ImageLowering(
      SelectionContext selection,
      LogicalSendBuilder sendBuilder,
      SamplerPayloadBuilder samplerPayload) {
    this.selection = selection;
    builder = selection.shader.builder();
    resources = selection.shader.info().resources;
    this.sendBuilder = sendBuilder;
    this.samplerPayload = samplerPayload;
    formats = new TexelFormats(builder);
  }

  public void beginLowering(Ir sourceIr) {
    if (hasMultisampledAccess(sourceIr, Op.IMAGE_ATOMIC)) {
      throw ShaderException.ofUnsupported(
          "an atomic on a multisampled storage image (no atomic message has a sample index)");
    }
    writesSamples = hasMultisampledAccess(sourceIr, Op.IMAGE_STORE);
    if (writesSamples && !selection.device.has(DeviceFeature.TYPED_LSC)) {
      throw ShaderException.ofUnsupported("a write to a multisampled storage image before Xe2");
    }
  }

  private static boolean hasMultisampledAccess(Ir sourceIr, Op op) {
    int inst = sourceIr.findOpcode(op, Ir.FIRST);
    while (inst < sourceIr.size() && sourceIr.operand(inst, SAMPLE) == NONE) {
      inst = sourceIr.findOpcode(op, inst + 1);
    }
    return inst < sourceIr.size();
  }

  public static boolean isMultisampled(int[] operands) {
    return operands[SAMPLE] != NONE;
  }

  /**
   * Whether the shader writes a multisampled image. The sampler does not see those writes, so the
   * shader's loads of samples must then be typed messages too.
   */
  public boolean writesSamples() {
    return writesSamples;
  }

  public void emitLoad(
      TextureRequest request, int[] operands, int texture, int access, int type, int[] results) {
    ResourceHandle image = request.image;
    int format = getFormat(image);
    boolean raw =
        !selection.device.has(DeviceFeature.EXTENDED_TYPED_READS) && TexelFormats.isReadRaw(format);
    boolean wide = Type.scalarType(type) == Type.B64;
    int channelCount = raw ? 1 : wide ? 2 : TexelFormats.getChannelCount(format);
    int sendInfo = beginMessage(image, operands) | LogicalSend.encodeQualifiers(access);
    sendBuilder.emitSend(
        Op.TARGET_READ,
        TargetOp.TYPED_READ,
        sendInfo,
        Type.ofVector(Type.B32, channelCount),
        InstructionFlags.PER_LANE);
    for (int i = 0; i < MAX_CHANNELS; i++) {
      results[i] = i < channelCount ? sendBuilder.getResult(i) : emitDefaultChannel(i, texture);
    }
    if (raw) {
      formats.unpackTexel(format, results[0], results);
    }
    if (TextureOperands.hasFlag(texture, TextureOperands.SPARSE)) {
      addResidency(request, operands, texture, results);
    }
    if (wide) {
      widenTexelTo64Bits(builder, results, Type.componentCount(type));
    }
  }

  /**
   * Fills {@code request} with the sampler fetch that is equivalent to a multisampled image load.
   */
  public static void convertToFetch(int[] operands, int texture, TextureRequest request) {
    Arrays.fill(request.coordinates, NONE);
    Arrays.fill(request.offsets, NONE);
    System.arraycopy(operands, X, request.coordinates, 0, SAMPLE - X);
    request.level = operands[SAMPLE];
    request.textureFlags = TextureOperands.withKind(texture, TextureOperands.FETCH);
  }

  /** Packs the two dwords of a 64-bit texel into component 0, and widens the other components. */
  public static void widenTexelTo64Bits(IrBuilder builder, int[] results, int componentCount) {
    results[0] = builder.emit(Op.PACK, results[0], results[1]);
    for (int i = 1; i < componentCount; i++) {
      results[i] =
          i < MAX_CHANNELS
              ? builder.getConstant(Type.B64, i == MAX_CHANNELS - 1 ? 1 : 0)
              : builder.emitConversion(Op.U2U, Type.B64, results[i]);
    }
  }

  private int emitDefaultChannel(int channel, int texture) {
    int one =
        TextureOperands.hasFlag(texture, TextureOperands.INTEGER) ? 1 : Float.floatToRawIntBits(1);
    return builder.getInt32(channel == MAX_CHANNELS - 1 ? one : 0);
  }

  /**
   * Adds the residency code with a sampler fetch. Only the sampler reports residency, and only it
   * returns a defined value for a nonresident texel.
   */
  private void addResidency(TextureRequest request, int[] operands, int texture, int[] results) {
    ResourceHandle image = request.image;
    if (isMultisampled(operands)) {
      convertToFetch(operands, texture, request);
      samplerPayload.emitMultisampleFetch(request);
    } else {
      samplerPayload.emitFetch(image, coordinates, NONE, true);
    }
    int residencyCode =
        TextureLowering.emitResidencyCode(
            builder, sendBuilder.getResult(TextureLowering.RESIDENCY_COMPONENT));
    int resident = builder.emitWithConstant(Op.IEQ, residencyCode, 0);
    for (int i = 0; i < MAX_CHANNELS; i++) {
      boolean stored = i < TexelFormats.getChannelCount(getFormat(image));
      results[i] =
          builder.emit(
              Op.SELECT,
              resident,
              results[i],
              stored ? builder.getInt32(0) : emitDefaultChannel(i, texture));
    }
    results[TextureLowering.RESIDENCY_COMPONENT] = residencyCode;
  }

  public void emitStore(ResourceHandle image, int[] operands, int access) {
    int sendInfo = beginMessage(image, operands) | LogicalSend.encodeQualifiers(access);
    if (builder.ir().type(operands[DATA]) == Type.B64) {
      sendBuilder.addParameter(builder.emit(Op.UNPACK_LOW, operands[DATA]));
      sendBuilder.addParameter(builder.emit(Op.UNPACK_HIGH, operands[DATA]));
    } else {
      for (int i = 0, channelCount = TexelFormats.getChannelCount(getFormat(image));
          i < channelCount;
          i++) {
        sendBuilder.addParameter(operands[DATA + i]);
      }
    }
    sendBuilder.emitSend(Op.TARGET_EFFECT, TargetOp.TYPED_WRITE, sendInfo, Type.VOID, 0);
  }

  /** Emits an atomic that the hardware supports natively. */
  public int emitAtomic(
      ResourceHandle image, int[] operands, HardwareAtomicOp operation, int data, int comparator) {
    int sendInfo = beginMessage(image, operands) | operation.code();
    operation.addDataParameters(sendBuilder, data, comparator);
    sendBuilder.emitSend(
        Op.TARGET_EFFECT, TargetOp.TYPED_ATOMIC, sendInfo, Type.B32, InstructionFlags.PER_LANE);
    return sendBuilder.getResult(0);
  }

  private int beginMessage(ResourceHandle image, int[] operands) {
    sendBuilder.beginMessage();
    if (selection.device.has(DeviceFeature.TYPED_LSC)) {
      sendBuilder.setLscSurface(image);
    } else {
      sendBuilder.setSurface(image);
    }
    System.arraycopy(operands, X, coordinates, 0, coordinates.length);
    if (isMultisampled(operands)) {
      // The sample index is always the fourth parameter, so an absent layer is sent as 0.
      for (int coordinate : coordinates) {
        sendBuilder.addParameter(coordinate);
      }
      sendBuilder.addParameter(operands[SAMPLE]);
      return LogicalSend.ofImage(coordinates.length) | LogicalSend.MULTISAMPLED;
    }
    int count = 0;
    while (count < coordinates.length && coordinates[count] != NONE) {
      sendBuilder.addParameter(coordinates[count++]);
    }
    return LogicalSend.ofImage(count);
  }

  private int getFormat(ResourceHandle image) {
    return image.entry < 0 ? TexelFormats.UNKNOWN : resources.format(image.entry);
  }
}
