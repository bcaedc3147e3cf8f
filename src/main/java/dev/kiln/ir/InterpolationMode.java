package dev.kiln.ir;

/**
 * The immediate of BARYCENTRIC: a sample location, plus LINEAR to disable perspective correction.
 */
public final class InterpolationMode {
  public static final int CENTER = 0;
  public static final int CENTROID = 1;
  public static final int SAMPLE = 2;
  public static final int AT_SAMPLE = 3;
  public static final int AT_OFFSET = 4;
  public static final int LINEAR = 8;

  private InterpolationMode() {}

  public static int location(int interpolation) {
    return interpolation & ~LINEAR;
  }

  public static boolean isLinear(int interpolation) {
    return (interpolation & LINEAR) != 0;
  }
}
