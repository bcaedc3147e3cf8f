package dev.kiln.runtime.backend;

import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;

/** The type, format and extents of an image with one mip level. */
public record ImageLayout(
    ImageViewType type, Format format, int width, int height, int depthOrLayers) {
  /** Returns the size of the tightly packed texels. */
  public long byteSize() {
    return (long) width * height * depthOrLayers * format.bytes();
  }
}
