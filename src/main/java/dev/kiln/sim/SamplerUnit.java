package dev.kiln.sim;

import dev.kiln.image.Image;
import dev.kiln.image.Lookup;
import dev.kiln.image.SampledImage;
import dev.kiln.image.TexelConversions;
import dev.kiln.sim.SamplerMessage.Kind;
import dev.kiln.sim.SamplerMessage.Parameter;
import java.util.Arrays;

/**
 * Executes sampler messages. It decodes the parameters and delegates filtering to {@link
 * SampledImage}.
 */
final class SamplerUnit {
  private static final int HALF_PARAMETERS_BIT = 29;
  private static final int HALF_RESULTS_BIT = 30;
  private static final int RESIDENCY_BIT = 23;
  private static final int STATE_POINTER_MASK = -1 << 5;
  private static final float CUBE_TOLERANCE = 0.01f;

  private final SendMessage message;
  private final Kind kind;
  private final int width;
  private final SamplerParameters parameters;
  private final int options;

  private SamplerUnit(SendMessage message) {
    this.message = message;
    int mode = message.getDescriptorField(18, 17);
    if (mode != 1 && mode != 2) {
      throw message.createUnsupportedError();
    }
    SamplerMessage layout = SamplerMessage.of(message);
    kind = layout.kind();
    width = mode * message.deviceInfo().minSimdWidth();
    int size = message.isDescriptorBitSet(HALF_PARAMETERS_BIT) ? Short.BYTES : Integer.BYTES;
    parameters = new SamplerParameters(message, layout, width, size);
    options = message.hasHeader() ? message.readHeaderDword(2) : 0;
  }

  static void executeMessage(SendMessage message) {
    new SamplerUnit(message).writeResponse();
  }

  private void writeResponse() {
    int size = message.isDescriptorBitSet(HALF_RESULTS_BIT) ? Short.BYTES : Integer.BYTES;
    int vectorBytes = message.computeVectorBytes(width, size);
    boolean residency = BitExtraction.isBitSet(options, RESIDENCY_BIT);
    // The header contains the mask of disabled components. Without a header, the response length
    // determines the component count.
    int components =
        message.hasHeader()
            ? ~BitExtraction.extractUnsigned(options, 15, 12) & 0xf
            : BitExtraction.createLowMask(Math.clamp(message.responseBytes() / vectorBytes, 1, 4));
    int texelBytes = Integer.bitCount(components) * vectorBytes;
    message.requireWidth(width);
    message.requireLengths(
        parameters.getPayloadBytes(),
        texelBytes + (residency ? message.deviceInfo().registerBytes() : 0));
    Surface surface = message.resolveSurface();
    Image image = kind == Kind.QUERY_SIZE ? surface.getSizeQueryImage() : surface.requireImage();
    for (int remainingLanes = message.laneMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int lane = Integer.numberOfTrailingZeros(remainingLanes);
      int[] texel = image.width() == 0 ? new int[4] : computeLaneResult(image, lane);
      int byteOffset = lane * size;
      for (int remainingComponents = components;
          remainingComponents != 0;
          remainingComponents &= remainingComponents - 1, byteOffset += vectorBytes) {
        int dword = texel[Integer.numberOfTrailingZeros(remainingComponents)];
        boolean narrows = size == Short.BYTES && isFloat(image);
        message.writeResponse(
            byteOffset, size, narrows ? Float.floatToFloat16(Float.intBitsToFloat(dword)) : dword);
      }
    }
    if (residency) {
      message.writeResponse(texelBytes, Integer.BYTES, BitExtraction.createLowMask(width));
    }
  }

  private int[] computeLaneResult(Image image, int lane) {
    return switch (kind) {
      case QUERY_SIZE -> querySize(image, parameters.readInteger(Parameter.LOD, lane));
      case QUERY_SAMPLES -> new int[] {image.samples(), 0, 0, 0};
      // No surface is compressed, so the subsequent fetch ignores this MCS value.
      case FETCH_CONTROL -> new int[] {0x7654_3210, 0xfedc_ba98, 0, 0};
      case FETCH -> fetchTexel(image, lane);
      case GATHER ->
          bindSampler(image)
              .gather(createLookup(image, lane), BitExtraction.extractUnsigned(options, 17, 16));
      case QUERY_LOD -> {
        SampledImage sampled = bindSampler(image);
        yield Arrays.copyOf(
            TexelConversions.toBits(sampled.queryLod(computeImplicitLod(sampled, lane))), 4);
      }
      case IMPLICIT, EXPLICIT, GRADIENT -> filterTexel(bindSampler(image), lane);
    };
  }

  private int[] filterTexel(SampledImage sampled, int lane) {
    float lod = parameters.readLod(lane, sampled.image().shape());
    if (kind == Kind.IMPLICIT) {
      lod += computeImplicitLod(sampled, lane);
    } else if (kind == Kind.GRADIENT) {
      lod =
          sampled.computeLod(
              parameters.readCoordinates(lane),
              readGradient(lane, Parameter.DUDX, Parameter.DVDX, Parameter.DRDX),
              readGradient(lane, Parameter.DUDY, Parameter.DVDY, Parameter.DRDY));
    }
    return sampled.sample(createLookup(sampled.image(), lane), lod);
  }

  /**
   * Creates the lookup of {@code lane}. Cube coordinates must be normalized: the hardware selects
   * the face whose coordinate has magnitude 1 and does not divide.
   */
  private Lookup createLookup(Image image, int lane) {
    Lookup lookup = parameters.createLookup(lane);
    if (image.shape().isCube()) {
      float[] direction = lookup.coordinates();
      float major =
          Math.max(
              Math.abs(direction[0]), Math.max(Math.abs(direction[1]), Math.abs(direction[2])));
      if (Math.abs(major - 1) > CUBE_TOLERANCE && major != 0 && Float.isFinite(major)) {
        throw new SimulationException(
            "cube coordinates are not normalized: the major axis has magnitude "
                + major
                + ", expected 1");
      }
    }
    return lookup;
  }

  private float[] readGradient(int lane, Parameter u, Parameter v, Parameter r) {
    return new float[] {
      parameters.readFloat(u, lane), parameters.readFloat(v, lane), parameters.readFloat(r, lane)
    };
  }

  /**
   * Computes one level of detail for the quad of {@code lane} from its first three lanes, including
   * disabled ones.
   */
  private float computeImplicitLod(SampledImage sampled, int lane) {
    int corner = lane & ~3;
    float[] origin = parameters.readCoordinates(corner);
    float[] gradientX = parameters.readCoordinates(corner + 1);
    float[] gradientY = parameters.readCoordinates(corner + 2);
    for (int axis = 0; axis < origin.length; axis++) {
      gradientX[axis] -= origin[axis];
      gradientY[axis] -= origin[axis];
    }
    return sampled.computeLod(origin, gradientX, gradientY);
  }

  private int[] fetchTexel(Image image, int lane) {
    int[] coordinates = {
      parameters.readInteger(Parameter.U, lane),
      parameters.readInteger(Parameter.V, lane),
      parameters.readInteger(Parameter.R, lane)
    };
    int[] offsets = parameters.readOffsets(lane);
    for (int axis = 0; axis < image.shape().axes(); axis++) {
      coordinates[axis] += offsets[axis];
    }
    int level = parameters.readInteger(Parameter.LOD, lane);
    int offset = image.offsetOf(coordinates, level, parameters.readInteger(Parameter.SI, lane));
    return offset < 0 ? new int[4] : Texel.readTexel(image, offset);
  }

  private static int[] querySize(Image image, int level) {
    int[] size = Arrays.copyOf(image.size(level), 4);
    size[3] = image.levels();
    return size;
  }

  private boolean isFloat(Image image) {
    return switch (kind) {
      case QUERY_SIZE, QUERY_SAMPLES, FETCH_CONTROL -> false;
      case QUERY_LOD -> true;
      default -> !image.format().isInteger();
    };
  }

  private SampledImage bindSampler(Image image) {
    int table =
        message.hasHeader()
            ? message.readHeaderDword(3) & STATE_POINTER_MASK
            : Device.SAMPLER_TABLE;
    int state = table + message.getDescriptorField(11, 8) * Device.SAMPLER_STATE_BYTES;
    return new SampledImage(image, message.device.getSampler(state));
  }
}
