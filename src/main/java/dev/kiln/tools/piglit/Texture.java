package dev.kiln.tools.piglit;

import dev.kiln.image.CompareOp;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.image.Sampler.AddressMode;
import dev.kiln.image.Sampler.Filter;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A texture object: an image with its sampler state. */
final class Texture {
  private static final int MAX_IMAGE_BYTES = 1 << 28;

  /** A maximum level of detail that selects the base level, but keeps the minification filter. */
  private static final float BASE_LEVEL_LOD = 0.25f;

  final Image image;
  final AddressMode[] addressModes = new AddressMode[3];

  /** The source component of each of the four components. */
  final int[] swizzle = {0, 1, 2, 3};

  Filter magnification = Filter.NEAREST;
  Filter minification = Filter.NEAREST;

  /** The filter between levels, or null if the texture is not mipmapped. */
  @Nullable Filter betweenLevels;

  Sampler.Border border = Sampler.Border.TRANSPARENT_BLACK;
  CompareOp comparison = CompareOp.GREATER;
  float lodBias;
  int baseLevel;
  int maxLevel = Integer.MAX_VALUE;

  Texture(Image image) {
    this.image = image;
    Arrays.fill(addressModes, AddressMode.CLAMP_TO_EDGE);
  }

  /** Allocates an image whose {@code size} is its width, height and slice count. */
  static Image allocateImage(
      ImageViewType shape, Format format, int[] size, int levels, int samples) {
    long bytes = (long) size[0] * size[1] * size[2] * samples * format.bytes();
    if (bytes == 0 || bytes > MAX_IMAGE_BYTES || levels == 0) {
      throw new ShaderTestException(
          "an image of size %s with %d levels is empty or larger than %d bytes"
              .formatted(Arrays.toString(size), levels, MAX_IMAGE_BYTES));
    }
    return Image.allocate(shape, format, size[0], size[1], size[2], levels, samples);
  }

  Image createSliceView(int level, int slice) {
    int offset = image.offsetOf(0, 0, slice, level, 0);
    if (offset < 0) {
      throw new ShaderTestException(
          "the texture has no slice %d at level %d".formatted(slice, level));
    }
    int width = image.width(level);
    int height = image.height(level);
    ByteBuffer data = image.data().slice(offset, width * height * image.format().bytes());
    return new Image(
        ImageViewType.PLANE,
        image.format(),
        width,
        height,
        1,
        1,
        1,
        data.order(ByteOrder.LITTLE_ENDIAN));
  }

  /** Returns the first level as an image of {@code format}, which must have the same texel size. */
  Image createStorageView(Format format) {
    if (format.bytes() != image.format().bytes()) {
      throw new ShaderTestException(
          "a texture of " + image.format() + " cannot be bound as " + format);
    }
    return createView(image, format, 1);
  }

  Descriptor createDescriptor(boolean normalized) {
    int firstLevel = Math.min(baseLevel, image.levels() - 1);
    int lastLevel = Math.clamp(maxLevel, firstLevel, image.levels() - 1);
    Image view =
        createView(image.fromLevel(firstLevel), image.format(), lastLevel - firstLevel + 1);
    return Descriptor.of(
        Arrays.equals(swizzle, new int[] {0, 1, 2, 3}) ? view : copySwizzled(view),
        new Sampler(
            magnification,
            minification,
            betweenLevels == null ? Filter.NEAREST : betweenLevels,
            List.of(addressModes),
            border,
            lodBias,
            0,
            betweenLevels == null ? BASE_LEVEL_LOD : Sampler.NO_LOD_CLAMP,
            comparison,
            normalized));
  }

  private Image copySwizzled(Image source) {
    Format format = source.format();
    if (format.channels().size() != swizzle.length) {
      throw ShaderTestException.ofUnsupported("a swizzle of " + format);
    }
    ByteBuffer data = ResourceBindings.allocateMemory(source.data().limit());
    for (int offset = 0; offset < data.limit(); offset += format.bytes()) {
      int[] texel = format.unpack(source.data(), offset);
      format.pack(
          Arrays.stream(swizzle).map(component -> texel[component]).toArray(), data, offset);
    }
    return source.over(data);
  }

  private static Image createView(Image source, Format format, int levels) {
    return new Image(
        source.shape(),
        format,
        source.width(),
        source.height(),
        source.slices(),
        levels,
        1,
        source.data());
  }
}
