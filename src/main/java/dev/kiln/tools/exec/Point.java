package dev.kiln.tools.exec;

/** A position in pixels, relative to the framebuffer or to one pixel. */
public record Point(double x, double y) {
  public static final Point CENTER = new Point(0.5, 0.5);

  /**
   * Vulkan's standard sample locations in 1/16 pixel: x in the high nibble, y in the low nibble.
   */
  private static final int[][] STANDARD_LOCATIONS = {
    {0x88},
    {0xcc, 0x44},
    {0x62, 0xe6, 0x2a, 0xae},
    {0x95, 0x7b, 0xd9, 0x53, 0x3d, 0x17, 0xbf, 0xf1},
    {0x99, 0x75, 0x5a, 0xc7, 0x36, 0xad, 0xdb, 0xb3, 0x6e, 0x81, 0x42, 0x2c, 0x08, 0xf4, 0xef, 0x10}
  };

  /**
   * Returns the position of {@code sample} within its pixel, for a {@code sampleCount} from 1 to
   * 16.
   */
  public static Point ofSample(int sample, int sampleCount) {
    int location =
        STANDARD_LOCATIONS[Integer.numberOfTrailingZeros(sampleCount)][sample & sampleCount - 1];
    return new Point((location >> 4) / 16.0, (location & 15) / 16.0);
  }
}
