package dev.kiln.sim;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The resource that a surface state describes: a raw buffer, an image or a texel buffer. */
public final class Surface {
  /** The null surface. Reads return zero and writes are discarded. */
  public static final Surface NULL = of(Image.ofNull(ImageViewType.PLANE));

  private final BufferSpace byteSpace;
  private final @Nullable Image image;

  private Surface(ByteBuffer data, @Nullable Image image) {
    this.byteSpace = new BufferSpace(data);
    this.image = image;
  }

  /**
   * Returns a raw buffer surface over the little-endian {@code data}, from index 0 to its limit.
   */
  public static Surface of(ByteBuffer data) {
    return new Surface(data, null);
  }

  /** Returns a typed surface over {@code image}, which may be a texel buffer. */
  public static Surface of(Image image) {
    return new Surface(image.data(), image);
  }

  BufferSpace byteSpace() {
    return byteSpace;
  }

  /**
   * Returns the image whose dimensions a size query reports. The size of a raw surface must be a
   * multiple of 4, so a driver rounds it up and adds the padding a second time, from which the
   * shader recovers the exact size.
   */
  Image getSizeQueryImage() {
    if (image != null) {
      return image;
    }
    int size = byteSpace.data().limit();
    int padding = -size & (Integer.BYTES - 1);
    return new Image(
        ImageViewType.BUFFER, Format.R8_UINT, size + 2 * padding, 1, 1, 1, 1, byteSpace.data());
  }

  Image requireImage() {
    if (image == null) {
      throw new SimulationException(
          "the message requires a typed surface, but the surface is a raw buffer");
    }
    return image;
  }
}
