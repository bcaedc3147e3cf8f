package dev.kiln.sim;

/**
 * Executes pixel interpolator messages, which return barycentric coordinates at positions that are
 * not in the thread payload.
 */
final class PixelInterpolator {
  private static final int SHARED_OFFSET = 0;
  private static final int SAMPLE = 1;
  private static final int CENTROID = 2;
  private static final int LANE_OFFSETS = 3;

  private PixelInterpolator() {}

  static void executeMessage(SendMessage message) {
    int width = message.instruction.execSize;
    int group = message.deviceInfo().minSimdWidth();
    int registerBytes = message.deviceInfo().registerBytes();
    int vectorBytes = message.computeVectorBytes(width, Integer.BYTES);
    boolean matchesChannels =
        message.isDescriptorBitSet(16) == (width == 16)
            && message.getDescriptorField(11, 11) * 16 == message.instruction.channelOffset;
    if (!matchesChannels || message.isDescriptorBitSet(15)) {
      throw message.createUnsupportedError();
    }
    message.requireLengths(
        message.getDescriptorField(13, 12) == LANE_OFFSETS ? 2 * vectorBytes : registerBytes,
        2 * vectorBytes);
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      float[] coordinates = evaluateBarycentrics(message, lane, vectorBytes);
      // The two coordinates are interleaved in units of one register.
      int byteOffset = lane / group * 2 * registerBytes + lane % group * Float.BYTES;
      message.writeResponse(byteOffset, Float.BYTES, Float.floatToRawIntBits(coordinates[0]));
      message.writeResponse(
          byteOffset + registerBytes, Float.BYTES, Float.floatToRawIntBits(coordinates[1]));
    }
  }

  private static float[] evaluateBarycentrics(SendMessage message, int lane, int vectorBytes) {
    PixelPipeline pipeline = message.thread.pixelPipeline();
    int channel = message.instruction.channelOffset + lane;
    boolean perspective = !message.isDescriptorBitSet(14);
    return switch (message.getDescriptorField(13, 12)) {
      case SHARED_OFFSET ->
          pipeline.barycentricsAtOffset(
              channel,
              perspective,
              decodeOffset(message.getDescriptorField(3, 0)),
              decodeOffset(message.getDescriptorField(7, 4)));
      case SAMPLE ->
          pipeline.barycentricsAtSample(channel, perspective, message.getDescriptorField(7, 4));
      case CENTROID -> pipeline.barycentricsAtCentroid(channel, perspective);
      default ->
          pipeline.barycentricsAtOffset(
              channel,
              perspective,
              decodeOffset(message.readDword(0, lane)),
              decodeOffset(message.readDword(vectorBytes, lane)));
    };
  }

  private static float decodeOffset(int bits) {
    return BitExtraction.extractSigned(bits, 3, 0) / 16f;
  }
}
