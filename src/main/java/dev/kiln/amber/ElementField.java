package dev.kiln.amber;

import dev.kiln.image.Channel;
import dev.kiln.image.NumericFormat;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/**
 * One scalar of a buffer element. Scripts specify stored values, so a normalized channel is treated
 * as an integer.
 */
record ElementField(int offset, int bits, NumericFormat encoding) {
  private static final double MIN_NORMAL_HALF = 0x1p-14;
  private static final double HALF_INFINITY = 0x1p16;

  ElementField withAddedOffset(int bytes) {
    return new ElementField(offset + bytes, bits, encoding);
  }

  int endOffset() {
    return offset + bits / Byte.SIZE;
  }

  boolean isFloat() {
    return encoding.isFloat();
  }

  long loadBits(ByteBuffer data, int elementOffset) {
    return toChannel().load(data, elementOffset + offset);
  }

  void storeBits(long stored, ByteBuffer data, int elementOffset) {
    toChannel().store(stored, data, elementOffset + offset);
  }

  long encodeLiteral(Literal literal) {
    return isFloat()
        ? encodeFloat(literal.toDouble())
        : literal.toLong() & (-1L >>> (Long.SIZE - bits));
  }

  /**
   * Encodes {@code value}. As in Amber, half-precision values are truncated, and 65536 encodes
   * infinity.
   */
  long encodeFloat(double value) {
    if (bits == Double.SIZE) {
      return Double.doubleToRawLongBits(value);
    }
    if (bits == Float.SIZE) {
      return Float.floatToRawIntBits((float) value);
    }
    short half = Float.floatToFloat16((float) value);
    boolean roundedUp = Math.abs(Float.float16ToFloat(half)) > Math.abs((float) value);
    return roundedUp && Math.abs(value) < HALF_INFINITY ? half - 1 : half;
  }

  /** Returns the numeric value of the bits {@code stored}. */
  double decodeValue(long stored) {
    if (isFloat()) {
      return bits == Double.SIZE
          ? Double.longBitsToDouble(stored)
          : Float.intBitsToFloat(encoding.decode((int) stored, bits));
    }
    return decodeInteger(stored).doubleValue();
  }

  /**
   * Decodes {@code stored} as Amber does: it supports no half-precision denormals or infinities.
   */
  double decodeLikeAmber(long stored) {
    double value = decodeValue(stored);
    if (bits != Short.SIZE || Double.isNaN(value)) {
      return value;
    }
    return Math.abs(value) < MIN_NORMAL_HALF ? 0 : Math.clamp(value, -HALF_INFINITY, HALF_INFINITY);
  }

  BigInteger decodeInteger(long stored) {
    return encoding.isSigned()
        ? BigInteger.valueOf(stored << (Long.SIZE - bits) >> (Long.SIZE - bits))
        : new BigInteger(Long.toUnsignedString(stored));
  }

  String formatValue(long stored) {
    if (!isFloat()) {
      return decodeInteger(stored).toString();
    }
    return bits == Double.SIZE
        ? Double.toString(decodeValue(stored))
        : Float.toString((float) decodeValue(stored));
  }

  private Channel toChannel() {
    return new Channel(0, 0, bits, encoding);
  }
}
