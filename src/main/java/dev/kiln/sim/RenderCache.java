package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Executes render-target writes. The payload contains, in order and each only if present, the alpha
 * of target 0, the sample mask, one or two colors, the depth and the stencil reference.
 */
final class RenderCache {
  private static final int WRITE = 12;
  private static final int ABSENT = -1;
  private static final int SLOT_GROUP = 16;

  private final SendMessage message;
  private final PixelPipeline pipeline;
  private final boolean hasWideWrites;
  private final int width;
  private final int colorSize;
  private int payloadEnd;

  private RenderCache(SendMessage message) {
    this.message = message;
    pipeline = message.thread.pixelPipeline();
    hasWideWrites = message.deviceInfo().has(DeviceFeature.WIDE_RENDER_TARGET_WRITES);
    width = message.instruction.execSize;
    colorSize = message.isDescriptorBitSet(30) ? Short.BYTES : Integer.BYTES;
  }

  static void executeMessage(SendMessage message) {
    if (message.getDescriptorField(17, 14) != WRITE
        || message.hasHeader()
        || message.isDescriptorBitSet(18)
            != message.thread.pixelPipeline().dispatchesCoarsePixels()) {
      throw message.createUnsupportedError();
    }
    new RenderCache(message).executeWrite();
  }

  private void executeWrite() {
    int subtype = message.getDescriptorField(10, 8);
    boolean dual = subtype == 2 || subtype == 3;
    boolean replicated = !hasWideWrites && subtype == 1;
    requireChannels(subtype);
    int registerBytes = message.deviceInfo().registerBytes();
    int vector = message.computeVectorBytes(width, Integer.BYTES);
    int colorBytes = replicated ? registerBytes : 4 * message.computeVectorBytes(width, colorSize);
    int alpha =
        allocatePayloadField(
            BitExtraction.isBitSet(message.extendedDescriptor, 15),
            message.computeVectorBytes(width, colorSize));
    int sampleMask =
        allocatePayloadField(checkPresence(12, pipeline.takesSampleMask()), registerBytes);
    int color = allocatePayloadField(true, colorBytes);
    int secondColor = allocatePayloadField(dual, colorBytes);
    int depth = allocatePayloadField(checkPresence(13, pipeline.takesDepth()), vector);
    int stencil = allocatePayloadField(checkPresence(14, pipeline.takesStencil()), registerBytes);
    message.requireLengths(payloadEnd, 0);

    List<RenderTargetWrite.Pixel> pixels = new ArrayList<>();
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int channel = message.instruction.channelOffset + lane;
      // The sample masks occupy a full register even if the message has half as many channels.
      int maskOffset = sampleMask + channel * Short.BYTES % registerBytes;
      pixels.add(
          new RenderTargetWrite.Pixel(
              channel,
              replicated ? readColor(color, 0, colorSize) : readColor(color, lane, colorBytes / 4),
              dual ? readColor(secondColor, lane, colorBytes / 4) : null,
              alpha == ABSENT
                  ? null
                  : Float.valueOf(Float.intBitsToFloat(readComponent(alpha, lane))),
              sampleMask == ABSENT
                  ? null
                  : Integer.valueOf((int) message.readPayload(maskOffset, Short.BYTES)),
              depth == ABSENT
                  ? null
                  : Float.valueOf(Float.intBitsToFloat(message.readDword(depth, lane))),
              stencil == ABSENT
                  ? null
                  : Integer.valueOf((int) message.readPayload(stencil + lane, 1))));
    }
    int blendState =
        hasWideWrites
            ? BitExtraction.extractUnsigned(message.extendedDescriptor, 23, 21)
            : BitExtraction.extractUnsigned(message.extendedDescriptor, 14, 12);
    boolean nullTarget = BitExtraction.isBitSet(message.extendedDescriptor, 20);
    pipeline.write(
        new RenderTargetWrite(
            message.getDescriptorField(7, 0),
            blendState,
            nullTarget,
            message.isDescriptorBitSet(12),
            pixels));
  }

  /**
   * Verifies that the pixels selected by {@code subtype} and the slot group match the channels of
   * the send.
   */
  private void requireChannels(int subtype) {
    int offset = message.instruction.channelOffset;
    boolean matches =
        switch (subtype) {
          case 0 -> width == 16 || (hasWideWrites && width == 32);
          case 1 -> width == (hasWideWrites ? 32 : 16);
          case 2 -> width == message.deviceInfo().minSimdWidth() && offset % SLOT_GROUP == 0;
          case 3 -> !hasWideWrites && width == 8 && offset % SLOT_GROUP == 8;
          case 4 -> !hasWideWrites && width == 8;
          default -> throw message.createUnsupportedError();
        };
    if (!matches || message.getDescriptorField(11, 11) != offset / SLOT_GROUP) {
      throw new SimulationException(
          "render-target write subtype %d and slot group %d do not match execution size %d at channel %d"
              .formatted(subtype, message.getDescriptorField(11, 11), width, offset));
    }
  }

  private boolean checkPresence(int extendedBit, boolean inPipelineState) {
    if (hasWideWrites
        && BitExtraction.isBitSet(message.extendedDescriptor, extendedBit) != inPipelineState) {
      throw new SimulationException(
          "bit "
              + extendedBit
              + " of the extended descriptor is "
              + !inPipelineState
              + ", but the pipeline state specifies "
              + inPipelineState);
    }
    return inPipelineState;
  }

  private int allocatePayloadField(boolean present, int bytes) {
    if (!present) {
      return ABSENT;
    }
    payloadEnd += bytes;
    return payloadEnd - bytes;
  }

  private int[] readColor(int start, int lane, int stride) {
    int[] color = new int[4];
    Arrays.setAll(color, index -> readComponent(start + index * stride, lane));
    return color;
  }

  private int readComponent(int vector, int lane) {
    int bits = (int) message.readPayload(vector + lane * colorSize, colorSize);
    return colorSize == Short.BYTES
        ? Float.floatToRawIntBits(Float.float16ToFloat((short) bits))
        : bits;
  }
}
