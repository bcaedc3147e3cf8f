package dev.kiln.tools.fakegpu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A hardware command or state structure, whose fields are bit ranges of 32-bit words. */
record Dwords(ByteBuffer bytes) {
  static Dwords of(int[] dwords) {
    var bytes = ByteBuffer.allocate(dwords.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asIntBuffer().put(dwords);
    return new Dwords(bytes);
  }

  int get(int index) {
    return bytes.getInt(index * Integer.BYTES);
  }

  int getBits(int index, int high, int low) {
    return get(index) << (Integer.SIZE - 1 - high) >>> (Integer.SIZE - 1 - high + low);
  }

  boolean isSet(int index, int bit) {
    return getBits(index, bit, bit) != 0;
  }

  /** Returns the unsigned offset in bits 31 to {@code low}, without shifting it. */
  long getOffset(int index, int low) {
    return Integer.toUnsignedLong(get(index) & (-1 << low));
  }

  long getQword(int index) {
    return bytes.getLong(index * Integer.BYTES);
  }

  /** Returns the last {@code count} dwords. */
  Dwords sliceLast(int count) {
    int size = count * Integer.BYTES;
    return new Dwords(bytes.slice(bytes.limit() - size, size).order(ByteOrder.LITTLE_ENDIAN));
  }
}
