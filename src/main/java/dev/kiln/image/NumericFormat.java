package dev.kiln.image;

/** Vulkan's numeric format, which defines how the bits of a channel encode a number. */
public enum NumericFormat {
  UNORM,
  SNORM,
  USCALED,
  SSCALED,
  UINT,
  SINT,
  UFLOAT,
  SFLOAT,
  SRGB;

  /** An unsigned float is a half-precision float without the sign and the low mantissa bits. */
  private static final int HALF_MAGNITUDE_BITS = 15;

  private static final int HALF_INFINITY = 0x7c00;

  /** Returns whether a shader reads the channel as an integer. */
  public boolean isInteger() {
    return this == UINT || this == SINT;
  }

  /** Returns whether the channel is stored as a floating-point number. */
  public boolean isFloat() {
    return this == UFLOAT || this == SFLOAT;
  }

  /** Returns whether the channel can store negative values. */
  public boolean isSigned() {
    return this == SNORM || this == SSCALED || this == SINT || this == SFLOAT;
  }

  /**
   * Converts the field {@code stored}, of at most 32 {@code bits}, to the dword that a shader
   * reads.
   */
  public int decode(int stored, int bits) {
    int signed = stored << (Integer.SIZE - bits) >> (Integer.SIZE - bits);
    return switch (this) {
      case UINT -> stored;
      case SINT -> signed;
      case UNORM -> toFloatBits((double) stored / getMaxUnsigned(bits));
      case SNORM -> toFloatBits(Math.max(-1, (double) signed / getMaxUnsigned(bits - 1)));
      case USCALED -> toFloatBits(stored);
      case SSCALED -> toFloatBits(signed);
      case SRGB -> toFloatBits(toLinear((double) stored / getMaxUnsigned(bits)));
      case SFLOAT ->
          bits == Float.SIZE ? stored : toFloatBits(Float.float16ToFloat((short) stored));
      case UFLOAT ->
          toFloatBits(Float.float16ToFloat((short) (stored << (HALF_MAGNITUDE_BITS - bits))));
    };
  }

  /**
   * Converts the shader value {@code dword} to the nearest value of a field of at most 32 {@code
   * bits}.
   */
  public long encode(int dword, int bits) {
    float value = Float.intBitsToFloat(dword);
    long maxValue = getMaxUnsigned(isSigned() ? bits - 1 : bits);
    return switch (this) {
      case UINT -> Math.min(Integer.toUnsignedLong(dword), maxValue);
      case SINT -> Math.clamp(dword, -maxValue - 1, maxValue);
      case UNORM -> Math.round(Math.clamp(value, 0.0, 1.0) * maxValue);
      case SNORM -> (long) Math.rint(Math.clamp(value, -1.0, 1.0) * maxValue);
      case USCALED -> Math.clamp(Math.round(value), 0, maxValue);
      case SSCALED -> Math.clamp(Math.round(value), -maxValue - 1, maxValue);
      case SRGB -> Math.round(fromLinear(Math.clamp(value, 0.0, 1.0)) * maxValue);
      case SFLOAT -> bits == Float.SIZE ? dword : Float.floatToFloat16(value);
      case UFLOAT -> encodeUnsignedFloat(value, bits);
    };
  }

  /** Rounds toward zero, which Vulkan allows and which keeps finite values finite. */
  private static long encodeUnsignedFloat(float value, int bits) {
    if (Float.isNaN(value)) {
      return getMaxUnsigned(bits);
    }
    int half = value <= 0 ? 0 : Float.floatToFloat16(value);
    boolean roundedUp = half > 0 && Float.float16ToFloat((short) half) > value;
    return Math.min(roundedUp ? half - 1 : half, HALF_INFINITY) >> (HALF_MAGNITUDE_BITS - bits);
  }

  private static double toLinear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : Math.pow((encoded + 0.055) / 1.055, 2.4);
  }

  private static double fromLinear(double linear) {
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * Math.pow(linear, 1 / 2.4) - 0.055;
  }

  private static long getMaxUnsigned(int bits) {
    return (1L << bits) - 1;
  }

  private static int toFloatBits(double value) {
    return Float.floatToRawIntBits((float) value);
  }
}
