package dev.kiln.intel.matrix;

import java.nio.ByteBuffer;

/** The GLSL component types of cooperative matrices, and their encodings in a buffer. */
public enum ComponentType {
  F16("float16_t", 2),
  BF16("bfloat16_t", 2),
  F32("float", 4),

  S8("int8_t", 1),
  U8("uint8_t", 1),
  S16("int16_t", 2),
  S32("int", 4),
  U32("uint", 4);

  public final String glsl;
  public final int bytes;

  ComponentType(String glsl, int bytes) {
    this.glsl = glsl;
    this.bytes = bytes;
  }

  /** Writes {@code value}, which a float type must represent exactly. An integer wraps. */
  public void put(ByteBuffer buffer, int index, long value) {
    switch (this) {
      case F16 -> buffer.putShort(2 * index, Float.floatToFloat16((float) value));
      case BF16 -> buffer.putShort(2 * index, (short) (Float.floatToIntBits((float) value) >> 16));
      case F32 -> buffer.putFloat(4 * index, (float) value);

      case S8, U8 -> buffer.put(index, (byte) value);
      case S16 -> buffer.putShort(2 * index, (short) value);
      case S32, U32 -> buffer.putInt(4 * index, (int) value);
    }
  }

  public double get(ByteBuffer buffer, int index) {
    return switch (this) {
      case F16 -> Float.float16ToFloat(buffer.getShort(2 * index));
      case BF16 -> Float.intBitsToFloat(buffer.getShort(2 * index) << 16);
      case F32 -> buffer.getFloat(4 * index);

      case S8 -> buffer.get(index);
      case U8 -> Byte.toUnsignedInt(buffer.get(index));
      case S16 -> buffer.getShort(2 * index);
      case S32 -> buffer.getInt(4 * index);
      case U32 -> Integer.toUnsignedLong(buffer.getInt(4 * index));
    };
  }

  public boolean isFloat() {
    return compareTo(F32) <= 0;
  }
}
