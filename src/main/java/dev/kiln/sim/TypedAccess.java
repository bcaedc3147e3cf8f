package dev.kiln.sim;

import dev.kiln.image.Image;

/**
 * A typed load, store or atomic on an image. The payload contains up to four coordinates, as many
 * as its length implies, followed by the data.
 *
 * @param multisampled whether the fourth coordinate is the sample index instead of the mip level
 */
record TypedAccess(
    SendMessage message, Surface surface, int width, int coordinateOffset, boolean multisampled) {
  private static final int MAX_COORDINATE_COUNT = 4;

  void transferData(boolean store, int components) {
    int dataBytes = Integer.bitCount(components) * getVectorBytes();
    int dataOffset = computeDataOffset(store ? dataBytes : 0, store ? 0 : dataBytes);
    Image image = surface.requireImage();
    TypedFormats.requireSupport(message.deviceInfo(), image.format(), store);
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int offset = computeTexelOffset(lane, dataOffset);
      int[] texel =
          offset < 0
              ? new int[4]
              : store ? Texel.readTexel(image, offset) : loadTexel(image, offset);
      int byteOffset = lane * Integer.BYTES;
      for (int remainingComponents = components;
          remainingComponents != 0;
          remainingComponents &= remainingComponents - 1, byteOffset += getVectorBytes()) {
        int component = Integer.numberOfTrailingZeros(remainingComponents);
        if (store) {
          texel[component] = message.readDword(dataOffset + byteOffset);
        } else {
          message.writeResponse(byteOffset, Integer.BYTES, texel[component]);
        }
      }
      if (store && offset >= 0) {
        Texel.writeTexel(image, offset, texel);
      }
    }
  }

  void executeAtomic(AtomicOperation operation, int size, boolean returnsValue) {
    int vector = message.computeVectorBytes(width, Math.max(size, Integer.BYTES));
    int dataOffset =
        computeDataOffset(operation.operandCount() * vector, returnsValue ? vector : 0);
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int offset = computeTexelOffset(lane, dataOffset);
      if (offset >= 0 && surface.requireImage().format().bytes() != size) {
        throw new SimulationException(
            "atomic size of %d bytes does not match the texel size of %s"
                .formatted(size, surface.requireImage().format()));
      }
      operation.executeLane(message, lane, surface.byteSpace(), offset, size, dataOffset, vector);
    }
  }

  private int[] loadTexel(Image image, int offset) {
    boolean raw = TypedFormats.isReadRaw(message.deviceInfo(), image.format());
    return raw ? new int[] {image.data().getInt(offset), 0, 0, 1} : Texel.readTexel(image, offset);
  }

  private int computeDataOffset(int dataBytes, int responseBytes) {
    int coordinates = (message.payloadBytes() - coordinateOffset - dataBytes) / getVectorBytes();
    int dataOffset =
        coordinateOffset + Math.clamp(coordinates, 1, MAX_COORDINATE_COUNT) * getVectorBytes();
    message.requireWidth(width);
    message.requireLengths(dataOffset + dataBytes, responseBytes);
    return dataOffset;
  }

  private int computeTexelOffset(int lane, int end) {
    if (!multisampled && surface.requireImage().samples() > 1) {
      throw new SimulationException(
          "a typed message without a sample index accesses an image with %d samples"
              .formatted(surface.requireImage().samples()));
    }
    int[] coordinates = new int[MAX_COORDINATE_COUNT];
    for (int axis = 0; coordinateOffset + axis * getVectorBytes() < end; axis++) {
      coordinates[axis] = message.readDword(coordinateOffset + axis * getVectorBytes(), lane);
    }
    int last = coordinates[MAX_COORDINATE_COUNT - 1];
    return surface
        .requireImage()
        .offsetOf(coordinates, multisampled ? 0 : last, multisampled ? last : 0);
  }

  private int getVectorBytes() {
    return message.computeVectorBytes(width, Integer.BYTES);
  }
}
