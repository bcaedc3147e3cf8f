package dev.kiln.spirv.precision;

/** An IEEE 754 binary format. It shares no code with the compiler or the simulator. */
enum FloatFormat {
  F16(16, 10, 15),
  F32(32, 23, 127),
  F64(64, 52, 1023);

  final int bitWidth;
  final int fractionBitCount;
  final int maxExponent;
  final double minNormal;
  final double maxValue;

  FloatFormat(int bitWidth, int fractionBitCount, int maxExponent) {
    this.bitWidth = bitWidth;
    this.fractionBitCount = fractionBitCount;
    this.maxExponent = maxExponent;
    minNormal = Math.scalb(1.0, 1 - maxExponent);
    maxValue = Math.scalb(2 - Math.scalb(1.0, -fractionBitCount), maxExponent);
  }

  static FloatFormat ofBitWidth(int bitWidth) {
    return bitWidth == 16 ? F16 : bitWidth == 32 ? F32 : F64;
  }

  long encode(double value) {
    return switch (this) {
      case F16 -> Short.toUnsignedLong(Float.floatToFloat16((float) value));
      case F32 -> Integer.toUnsignedLong(Float.floatToRawIntBits((float) value));
      case F64 -> Double.doubleToRawLongBits(value);
    };
  }

  double decode(long bits) {
    return switch (this) {
      case F16 -> Float.float16ToFloat((short) bits);
      case F32 -> Float.intBitsToFloat((int) bits);
      case F64 -> Double.longBitsToDouble(bits);
    };
  }

  boolean isDenormal(double value) {
    return value != 0 && Math.abs(value) < minNormal;
  }

  /** Returns the distance between adjacent values in the binade of {@code value}. */
  double computeUlp(double value) {
    int exponent = Math.clamp(Math.getExponent(value), 1 - maxExponent, maxExponent);
    return Math.scalb(1.0, exponent - fractionBitCount);
  }
}
