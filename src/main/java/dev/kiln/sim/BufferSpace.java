package dev.kiln.sim;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A bounds-checked buffer surface. Out-of-bounds reads return zero, and out-of-bounds writes are
 * discarded.
 */
record BufferSpace(ByteBuffer data) implements AddressSpace {
  BufferSpace {
    if (data.order() != ByteOrder.LITTLE_ENDIAN) {
      throw new IllegalArgumentException(
          "buffer byte order is " + data.order() + ", expected LITTLE_ENDIAN");
    }
  }

  @Override
  public long read(long address, int bytes) {
    if (!contains(address, bytes)) {
      return 0;
    }
    int byteOffset = (int) address;
    return switch (bytes) {
      case 1 -> Byte.toUnsignedLong(data.get(byteOffset));
      case 2 -> Short.toUnsignedLong(data.getShort(byteOffset));
      case 4 -> Integer.toUnsignedLong(data.getInt(byteOffset));
      default -> data.getLong(byteOffset);
    };
  }

  @Override
  public void write(long address, int bytes, long value) {
    if (!contains(address, bytes)) {
      return;
    }
    int byteOffset = (int) address;
    switch (bytes) {
      case 1 -> data.put(byteOffset, (byte) value);
      case 2 -> data.putShort(byteOffset, (short) value);
      case 4 -> data.putInt(byteOffset, (int) value);
      default -> data.putLong(byteOffset, value);
    }
  }

  @Override
  public boolean contains(long address, int bytes) {
    return address >= 0 && address <= data.limit() - bytes;
  }
}
