package dev.kiln.image;

/** The view type ({@code VkImageViewType}), which defines the coordinates of an image. */
public enum ImageViewType {

  /** A texel buffer. */
  BUFFER(1, false),

  /** A 1D image. */
  LINE(1, false),

  /** An array of 1D images. */
  LINE_ARRAY(1, true),

  /** A 2D image. */
  PLANE(2, false),

  /** An array of 2D images. */
  PLANE_ARRAY(2, true),

  /** A 3D image. */
  VOLUME(3, false),

  /** A cube map. */
  CUBE(2, false),

  /** An array of cube maps. */
  CUBE_ARRAY(2, true);

  /** The number of layers of one cube, in the order +X, -X, +Y, -Y, +Z, -Z. */
  public static final int CUBE_FACES = 6;

  private final int axes;
  private final boolean arrayed;

  ImageViewType(int axes, boolean arrayed) {
    this.axes = axes;
    this.arrayed = arrayed;
  }

  /** Returns the number of dimensions that are halved in each mip level. */
  public int axes() {
    return axes;
  }

  /** Returns whether coordinates include an array layer. */
  public boolean isArray() {
    return arrayed;
  }

  /** Returns whether this is a cube map or an array of cube maps. */
  public boolean isCube() {
    return this == CUBE || this == CUBE_ARRAY;
  }

  /**
   * Returns the number of sampling coordinates before the layer, which is also the length of a
   * gradient.
   */
  public int spatialCoordinates() {
    return isCube() ? 3 : axes;
  }
}
