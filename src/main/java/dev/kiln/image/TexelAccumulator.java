package dev.kiln.image;

/** A weighted sum of float texels. */
public final class TexelAccumulator {
  private final double[] sum = new double[4];

  /** Creates an accumulator whose components are all zero. */
  public TexelAccumulator() {}

  /**
   * Adds {@code texel} multiplied by {@code weight}. A texel with weight 0 is ignored, even if it
   * is infinite.
   */
  public void add(double weight, int[] texel) {
    for (int component = 0; weight != 0 && component < sum.length; component++) {
      sum[component] += weight * Float.intBitsToFloat(texel[component]);
    }
  }

  /** Returns the sum as four dwords of float bits. */
  public int[] toTexel() {
    return TexelConversions.toBits((float) sum[0], (float) sum[1], (float) sum[2], (float) sum[3]);
  }
}
