package dev.kiln.sim;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads and writes unsigned little-endian values of 1, 2, 4 or 8 bytes in a byte array. */
final class LittleEndian {
  private static final VarHandle SHORTS = createViewHandle(short[].class);
  private static final VarHandle INTS = createViewHandle(int[].class);
  private static final VarHandle LONGS = createViewHandle(long[].class);

  private LittleEndian() {}

  static long get(byte[] bytes, int byteOffset, int size) {
    return switch (size) {
      case 1 -> Byte.toUnsignedLong(bytes[byteOffset]);
      case 2 -> Short.toUnsignedLong((short) SHORTS.get(bytes, byteOffset));
      case 4 -> Integer.toUnsignedLong((int) INTS.get(bytes, byteOffset));
      default -> (long) LONGS.get(bytes, byteOffset);
    };
  }

  static void set(byte[] bytes, int byteOffset, int size, long value) {
    switch (size) {
      case 1 -> bytes[byteOffset] = (byte) value;
      case 2 -> SHORTS.set(bytes, byteOffset, (short) value);
      case 4 -> INTS.set(bytes, byteOffset, (int) value);
      default -> LONGS.set(bytes, byteOffset, value);
    }
  }

  private static VarHandle createViewHandle(Class<?> type) {
    return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.LITTLE_ENDIAN);
  }
}
