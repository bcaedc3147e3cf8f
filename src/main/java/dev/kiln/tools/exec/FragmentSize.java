package dev.kiln.tools.exec;

/** A fragment shading rate: the width and the height of a fragment in pixels. */
public record FragmentSize(int width, int height) {
  public static final FragmentSize ONE_PIXEL = new FragmentSize(1, 1);

  /** Decodes a shading rate built-in, which has two bits for the logarithm of each size. */
  public static FragmentSize ofShadingRate(int rate) {
    return new FragmentSize(1 << (rate >> 2 & 3), 1 << (rate & 3));
  }

  /** Returns the value of the shading rate built-ins. */
  public int toShadingRate() {
    return Integer.numberOfTrailingZeros(width) << 2 | Integer.numberOfTrailingZeros(height);
  }

  public int pixelCount() {
    return width * height;
  }
}
