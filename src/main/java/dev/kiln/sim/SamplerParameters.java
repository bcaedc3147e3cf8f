package dev.kiln.sim;

import dev.kiln.image.ImageViewType;
import dev.kiln.image.Lookup;
import dev.kiln.sim.SamplerMessage.Kind;
import dev.kiln.sim.SamplerMessage.Parameter;

/** Reads the parameters of one lane from a sampler message, in any order and packing. */
final class SamplerParameters {
  private static final int LAYER_BITS = 9;
  private static final int PACKED_BITS = 12;

  private final SendMessage message;
  private final SamplerMessage layout;
  private final int size;
  private final int vectorBytes;
  private final int parameterCount;

  SamplerParameters(SendMessage message, SamplerMessage layout, int width, int size) {
    this.message = message;
    this.layout = size == Short.BYTES ? layout.withUnpackedLayer() : layout;
    this.size = size;
    vectorBytes = message.computeVectorBytes(width, size);
    int sentCount = (message.payloadBytes() - message.headerBytes()) / vectorBytes;
    parameterCount =
        Math.clamp(sentCount, message.hasHeader() ? 0 : 1, this.layout.parameters().size());
    if (size == Short.BYTES && this.layout.parameters().stream().anyMatch(Parameter::isPacked)) {
      throw message.createUnsupportedError();
    }
  }

  int getPayloadBytes() {
    return message.headerBytes() + parameterCount * vectorBytes;
  }

  int readInteger(Parameter parameter, int lane) {
    return hasParameter(parameter)
        ? (int)
            BitExtraction.signExtend(
                message.readPayload(getParameterOffset(parameter) + lane * size, size), size)
        : 0;
  }

  float readFloat(Parameter parameter, int lane) {
    return (float) FloatControlState.decodeFloat(readInteger(parameter, lane), size);
  }

  /** Returns the spatial coordinates of {@code lane}, followed by the array layer. */
  float[] readCoordinates(int lane) {
    float r =
        hasParameter(Parameter.OFFSETS_R)
            ? readInteger(Parameter.OFFSETS_R, lane) & BitExtraction.createLowMask(PACKED_BITS)
            : readFloat(Parameter.R, lane);
    float layer =
        hasParameter(Parameter.LOD_AI)
            ? readInteger(Parameter.LOD_AI, lane) & BitExtraction.createLowMask(LAYER_BITS)
            : readFloat(Parameter.AI, lane);
    return new float[] {readFloat(Parameter.U, lane), readFloat(Parameter.V, lane), r, layer};
  }

  /** Returns the level of detail of {@code lane}, or its bias. */
  float readLod(int lane, ImageViewType viewType) {
    if (hasParameter(Parameter.LOD_OFFSETS)) {
      return Float.intBitsToFloat(readInteger(Parameter.LOD_OFFSETS, lane) & -1 << PACKED_BITS);
    }
    if (hasParameter(Parameter.LOD_AI)) {
      int lodMask = viewType == ImageViewType.CUBE_ARRAY ? -1 << LAYER_BITS : -1;
      return Float.intBitsToFloat(readInteger(Parameter.LOD_AI, lane) & lodMask);
    }
    return readFloat(Parameter.LOD, lane);
  }

  /** Returns the sum of the texel offsets in the header and those of {@code lane}. */
  int[] readOffsets(int lane) {
    int header = message.hasHeader() ? message.readHeaderDword(2) : 0;
    int packed =
        readInteger(Parameter.OFFSETS, lane)
            | readInteger(Parameter.LOD_OFFSETS, lane)
            | readInteger(Parameter.OFFSETS_R, lane) >>> PACKED_BITS;
    int bits = layout.kind() == Kind.GATHER ? 6 : 4;
    int[] offsets = {
      BitExtraction.extractSigned(header, 11, 8)
          + BitExtraction.extractSigned(readInteger(Parameter.OFFU, lane), 5, 0),
      BitExtraction.extractSigned(header, 7, 4)
          + BitExtraction.extractSigned(readInteger(Parameter.OFFV, lane), 5, 0),
      BitExtraction.extractSigned(header, 3, 0)
    };
    for (int axis = 0; axis < PACKED_BITS / bits; axis++) {
      offsets[axis] += BitExtraction.extractSigned(packed, (axis + 1) * bits - 1, axis * bits);
    }
    return offsets;
  }

  Lookup createLookup(int lane) {
    Lookup lookup = Lookup.of(readCoordinates(lane)).withOffset(readOffsets(lane));
    if (layout.parameters().contains(Parameter.REF)) {
      lookup = lookup.withReference(readFloat(Parameter.REF, lane));
    }
    return hasParameter(Parameter.MLOD)
        ? lookup.withMinLod(readFloat(Parameter.MLOD, lane))
        : lookup;
  }

  private boolean hasParameter(Parameter parameter) {
    int index = layout.parameters().indexOf(parameter);
    return index >= 0 && index < parameterCount;
  }

  private int getParameterOffset(Parameter parameter) {
    return message.headerBytes() + layout.parameters().indexOf(parameter) * vectorBytes;
  }
}
