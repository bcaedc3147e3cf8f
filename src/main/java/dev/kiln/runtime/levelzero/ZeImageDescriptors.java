package dev.kiln.runtime.levelzero;

import dev.kiln.image.Channel;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.NumericFormat;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.backend.ImageLayout;
import java.lang.foreign.Arena;
import java.util.List;

/**
 * Builds the Level Zero descriptors of images and samplers. The numbers are the enumerators of
 * {@code ze_api.h}.
 */
final class ZeImageDescriptors {
  private static final int IMAGE_FLAG_KERNEL_WRITE = 1;

  /** The channel widths of each {@code ze_image_format_layout_t}, sorted in descending order. */
  private static final List<List<Integer>> LAYOUTS =
      List.of(
          List.of(8),
          List.of(16),
          List.of(32),
          List.of(8, 8),
          List.of(8, 8, 8, 8),
          List.of(16, 16),
          List.of(16, 16, 16, 16),
          List.of(32, 32),
          List.of(32, 32, 32, 32),
          List.of(10, 10, 10, 2),
          List.of(11, 11, 10));

  private ZeImageDescriptors() {}

  static ZeStructure describeImage(Arena arena, ImageLayout layout) {
    ImageViewType type = layout.type();
    List<Channel> channels = layout.format().channels();
    var descriptor =
        new ZeStructure(arena, ZeStructure.Type.IMAGE_DESC)
            .setInt(ZeStructure.IMAGE_FLAGS, IMAGE_FLAG_KERNEL_WRITE)
            .setInt(ZeStructure.IMAGE_TYPE, encodeImageType(type))
            .setInt(
                ZeStructure.IMAGE_FORMAT_LAYOUT,
                LAYOUTS.indexOf(channels.stream().map(Channel::bits).sorted().toList().reversed()))
            .setInt(
                ZeStructure.IMAGE_FORMAT_TYPE, encodeNumericFormat(channels.getFirst().encoding()))
            .setLong(ZeStructure.IMAGE_WIDTH, layout.width())
            .setInt(ZeStructure.IMAGE_HEIGHT, layout.height())
            .setInt(ZeStructure.IMAGE_DEPTH, type.isArray() ? 1 : layout.depthOrLayers())
            .setInt(ZeStructure.IMAGE_ARRAY_LEVELS, type.isArray() ? layout.depthOrLayers() : 0);
    for (int component = 0; component < 4; component++) {
      descriptor.setInt(ZeStructure.IMAGE_SWIZZLES + component * Integer.BYTES, component);
    }
    return descriptor;
  }

  /** A texel buffer is a 1D image, because the messages that access the two are the same. */
  private static int encodeImageType(ImageViewType type) {
    return switch (type) {
      case BUFFER, LINE -> 0;
      case LINE_ARRAY -> 1;
      case PLANE -> 2;
      case PLANE_ARRAY -> 3;
      case VOLUME -> 4;
      case CUBE, CUBE_ARRAY ->
          throw new IllegalArgumentException("Level Zero has no image type " + type);
    };
  }

  private static int encodeNumericFormat(NumericFormat format) {
    return switch (format) {
      case UINT -> 0;
      case SINT -> 1;
      case UNORM -> 2;
      case SNORM -> 3;
      case SFLOAT, UFLOAT -> 4;
      default -> throw new IllegalArgumentException("Level Zero has no format type " + format);
    };
  }

  static ZeStructure describeSampler(Arena arena, Sampler sampler) {
    int addressMode =
        switch (sampler.addressModes().getFirst()) {
          case REPEAT -> 1;
          case CLAMP_TO_EDGE -> 2;
          case CLAMP_TO_BORDER -> 3;
          case MIRRORED_REPEAT -> 4;
          case MIRROR_CLAMP_TO_EDGE ->
              throw new IllegalArgumentException(
                  "Level Zero has no address mode MIRROR_CLAMP_TO_EDGE");
        };
    return new ZeStructure(arena, ZeStructure.Type.SAMPLER_DESC)
        .setInt(ZeStructure.SAMPLER_ADDRESS_MODE, addressMode)
        .setInt(
            ZeStructure.SAMPLER_FILTER_MODE,
            sampler.magnification() == Sampler.Filter.LINEAR ? 1 : 0)
        .setInt(ZeStructure.SAMPLER_IS_NORMALIZED, sampler.normalized() ? 1 : 0);
  }
}
