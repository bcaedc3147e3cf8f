package dev.kiln.image;

import java.util.List;

/**
 * Vulkan's sampler state, without anisotropy.
 *
 * @param addressModes the address modes of u, v and w
 * @param comparison the operator for lookups that have a depth reference
 */
public record Sampler(
    Filter magnification,
    Filter minification,
    Filter betweenLevels,
    List<AddressMode> addressModes,
    Border border,
    float lodBias,
    float minLod,
    float maxLod,
    CompareOp comparison,
    boolean normalized) {

  /** A maximum level of detail that disables clamping. */
  public static final float NO_LOD_CLAMP = 1000;

  /** Returns a sampler that uses {@code filter} and {@code mode} for all axes and mip levels. */
  public static Sampler of(Filter filter, AddressMode mode) {
    return new Sampler(
        filter,
        filter,
        filter,
        List.of(mode, mode, mode),
        Border.TRANSPARENT_BLACK,
        0,
        0,
        NO_LOD_CLAMP,
        CompareOp.LESS_OR_EQUAL,
        true);
  }

  /** The filter for adjacent texels or mip levels. */
  public enum Filter {
    NEAREST,
    LINEAR
  }

  /** The handling of coordinates outside the image. */
  public enum AddressMode {
    REPEAT,
    MIRRORED_REPEAT,
    CLAMP_TO_EDGE,
    CLAMP_TO_BORDER,
    MIRROR_CLAMP_TO_EDGE;

    /**
     * Maps {@code index} to a texel index. A result outside [0, {@code size}) selects the border
     * color.
     */
    int wrapIndex(int index, int size) {
      return switch (this) {
        case REPEAT -> Math.floorMod(index, size);
        case MIRRORED_REPEAT -> size - 1 - mirrorIndex(Math.floorMod(index, 2 * size) - size);
        case CLAMP_TO_EDGE -> Math.clamp(index, 0, size - 1);
        case CLAMP_TO_BORDER -> index;
        case MIRROR_CLAMP_TO_EDGE -> Math.min(mirrorIndex(index), size - 1);
      };
    }

    private static int mirrorIndex(int index) {
      return index >= 0 ? index : -1 - index;
    }
  }

  /** The border color. It is an integer or float color, depending on the image format. */
  public enum Border {
    TRANSPARENT_BLACK,
    OPAQUE_BLACK,
    OPAQUE_WHITE;

    int[] createTexel(Format format) {
      int[] texel = format.defaultTexel();
      int one = format.isInteger() ? 1 : Float.floatToRawIntBits(1);
      for (Channel channel : format.channels()) {
        boolean isOne = this == OPAQUE_WHITE || (this == OPAQUE_BLACK && channel.component() == 3);
        texel[channel.component()] = isOne ? one : 0;
      }
      return texel;
    }
  }
}
