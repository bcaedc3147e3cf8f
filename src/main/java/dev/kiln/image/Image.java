package dev.kiln.image;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * An image or texel buffer in linear memory, ordered by sample, x, y, slice and mip level.
 *
 * <p>Texel coordinates are in shader order: x, then y and z if the view type has them, then the
 * layer. The third coordinate of a cube is {@code 6 * cube + face}. Extra coordinates are ignored.
 * Out-of-bounds reads return zero, and out-of-bounds writes are discarded.
 *
 * @param slices the depth of a 3D image, or the layer count, with six layers per cube
 * @param data the little-endian texel data, with the first texel at index 0
 */
public record Image(
    ImageViewType shape,
    Format format,
    int width,
    int height,
    int slices,
    int levels,
    int samples,
    ByteBuffer data) {

  /** Allocates a zero-filled image. */
  public static Image allocate(
      ImageViewType viewType,
      Format format,
      int width,
      int height,
      int slices,
      int levels,
      int samples) {
    var layout =
        new Image(viewType, format, width, height, slices, levels, samples, ByteBuffer.allocate(0));
    return layout.over(
        ByteBuffer.allocate(layout.computeLevelOffset(levels)).order(ByteOrder.LITTLE_ENDIAN));
  }

  /** Allocates a zero-filled 2D image with one mip level. */
  public static Image plane(Format format, int width, int height) {
    return allocate(ImageViewType.PLANE, format, width, height, 1, 1, 1);
  }

  /**
   * Returns the image of a null descriptor, whose extents and layer, level and sample counts are
   * all 0.
   */
  public static Image ofNull(ImageViewType viewType) {
    return allocate(viewType, Format.R32G32B32A32_UINT, 0, 0, 0, 0, 0);
  }

  /** Returns a texel buffer view of {@code data}. */
  public static Image buffer(Format format, ByteBuffer data) {
    return new Image(ImageViewType.BUFFER, format, data.limit() / format.bytes(), 1, 1, 1, 1, data);
  }

  /** Returns whether this is the image of a null descriptor. */
  public boolean isNull() {
    return levels == 0;
  }

  /** Returns an image with the same layout that is backed by {@code memory}. */
  public Image over(ByteBuffer memory) {
    return new Image(shape, format, width, height, slices, levels, samples, memory);
  }

  /** Returns a view whose first mip level is level {@code base} of this image. */
  public Image fromLevel(int base) {
    int start = computeLevelOffset(base);
    ByteBuffer remainingData =
        data.slice(start, data.limit() - start).order(ByteOrder.LITTLE_ENDIAN);
    return new Image(
        shape,
        format,
        width(base),
        height(base),
        slices(base),
        levels - base,
        samples,
        remainingData);
  }

  /** Returns the width of mip level {@code level}. */
  public int width(int level) {
    return Math.max(1, width >> level);
  }

  /** Returns the height of mip level {@code level}. */
  public int height(int level) {
    return Math.max(1, height >> level);
  }

  /** Returns the depth of mip level {@code level} of a 3D image, and otherwise the layer count. */
  public int slices(int level) {
    return shape == ImageViewType.VOLUME ? Math.max(1, slices >> level) : slices;
  }

  /** Returns the array length. For a cube array, this is the number of cubes. */
  public int layers() {
    return shape.isCube() ? slices / ImageViewType.CUBE_FACES : shape.isArray() ? slices : 1;
  }

  /**
   * Returns the result of a size query at {@code level}: the extents, then the array length,
   * zero-padded to three components.
   */
  public int[] size(int level) {
    int[] size = new int[3];
    if (level >= 0 && level < levels) {
      int[] extents = {
        shape == ImageViewType.BUFFER ? width : width(level), height(level), slices(level)
      };
      System.arraycopy(extents, 0, size, 0, shape.axes());
      if (shape.isArray()) {
        size[shape.axes()] = layers();
      }
    }
    return size;
  }

  /**
   * Returns the byte offset of a texel in {@link #data}, or -1 if it is out of bounds. Atomics use
   * this offset.
   */
  public int offsetOf(int[] coordinates, int level, int sample) {
    int y = shape.axes() > 1 ? coordinates[1] : 0;
    boolean sliced = shape.isArray() || shape.isCube() || shape == ImageViewType.VOLUME;
    int slice = sliced ? coordinates[Math.min(shape.axes(), 2)] : 0;
    return offsetOf(coordinates[0], y, slice, level, sample);
  }

  /** Returns the byte offset of a texel in {@link #data}, or -1 if it is out of bounds. */
  public int offsetOf(int x, int y, int slice, int level, int sample) {
    boolean inBounds =
        width > 0
            && isInRange(level, levels)
            && isInRange(sample, samples)
            && isInRange(x, width(level))
            && isInRange(y, height(level))
            && isInRange(slice, slices(level));
    if (!inBounds) {
      return -1;
    }
    int texel = (slice * height(level) + y) * width(level) + x;
    return computeLevelOffset(level) + (texel * samples + sample) * format.bytes();
  }

  /** Fetches one texel without filtering. */
  public int[] read(int[] coordinates, int level, int sample) {
    int offset = offsetOf(coordinates, level, sample);
    return offset < 0 ? new int[format.isWide() ? 8 : 4] : format.unpack(data, offset);
  }

  /** Stores one texel. An out-of-bounds write is discarded. */
  public void write(int[] coordinates, int level, int sample, int[] texel) {
    int offset = offsetOf(coordinates, level, sample);
    if (offset >= 0) {
      format.pack(texel, data, offset);
    }
  }

  /** Writes {@code texel} to every sample of the first mip level. */
  public void fill(int[] texel) {
    int end = computeLevelOffset(1);
    if (end > 0) {
      format.pack(texel, data, 0);
    }
    for (int filled = format.bytes(), count; filled < end; filled += count) {
      count = Math.min(filled, end - filled);
      data.put(filled, data, 0, count);
    }
  }

  private int computeLevelOffset(int level) {
    long texels = 0;
    for (int previousLevel = 0; previousLevel < level; previousLevel++) {
      texels += (long) width(previousLevel) * height(previousLevel) * slices(previousLevel);
    }
    return Math.toIntExact(texels * samples * format.bytes());
  }

  private static boolean isInRange(int index, int count) {
    return index >= 0 && index < count;
  }
}
