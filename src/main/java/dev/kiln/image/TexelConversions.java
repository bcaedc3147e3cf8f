package dev.kiln.image;

/** Converts between arrays of floats and arrays of their bit patterns. */
public final class TexelConversions {
  private TexelConversions() {}

  /** Returns the bit pattern of each of {@code values}. */
  public static int[] toBits(float... values) {
    int[] dwords = new int[values.length];
    for (int i = 0; i < dwords.length; i++) {
      dwords[i] = Float.floatToRawIntBits(values[i]);
    }
    return dwords;
  }

  /** Returns the float that each of {@code dwords} encodes. */
  public static float[] toFloats(int[] dwords) {
    float[] values = new float[dwords.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = Float.intBitsToFloat(dwords[i]);
    }
    return values;
  }
}
