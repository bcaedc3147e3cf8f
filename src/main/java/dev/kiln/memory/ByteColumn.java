package dev.kiln.memory;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;

/** A column of bytes: a little-endian output buffer. */
public final class ByteColumn extends Column {
  ByteColumn(ColumnArena arena) {
    super(arena, 1);
  }

  /** Returns the byte at {@code index}, from 0 to 255. */
  public int get(int index) {
    checkIndex(index);
    return RawMemory.getByte(base + index) & 0xff;
  }

  public void set(int index, int value) {
    checkIndex(index);
    RawMemory.setByte(base + index, (byte) value);
  }

  /**
   * Returns the {@code count} bytes at {@code index}, at most 8, as a zero-extended little-endian
   * integer.
   */
  public long getBytes(int index, int count) {
    long value = 0;
    for (int i = count - 1; i >= 0; i--) {
      value = value << Byte.SIZE | get(index + i);
    }
    return value;
  }

  public int getInt(int index) {
    return RawMemory.getInt(getRangeAddress(index, Integer.BYTES));
  }

  public void setInt(int index, int value) {
    RawMemory.setInt(getRangeAddress(index, Integer.BYTES), value);
  }

  public long getLong(int index) {
    return RawMemory.getLong(getRangeAddress(index, Long.BYTES));
  }

  public void setLong(int index, long value) {
    RawMemory.setLong(getRangeAddress(index, Long.BYTES), value);
  }

  /** Appends the low byte of a value and returns its index. */
  public int add(int value) {
    RawMemory.setByte(reserveBytes(1), (byte) value);
    return size - 1;
  }

  public void addShort(int value) {
    add(value);
    add(value >> Byte.SIZE);
  }

  public void addInt(int value) {
    RawMemory.setInt(reserveBytes(Integer.BYTES), value);
  }

  public void addLong(long value) {
    RawMemory.setLong(reserveBytes(Long.BYTES), value);
  }

  public void addAll(byte[] source) {
    MemorySegment.copy(
        source,
        0,
        RawMemory.ALL,
        ValueLayout.JAVA_BYTE,
        reserveBytes(source.length),
        source.length);
  }

  public void addAll(int[] source) {
    long address = reserveBytes(source.length * Integer.BYTES);
    MemorySegment.copy(
        source, 0, RawMemory.ALL, ValueLayout.JAVA_INT_UNALIGNED, address, source.length);
  }

  public void addAll(IntColumn source) {
    if (!source.isEmpty()) {
      int byteCount = Math.multiplyExact(source.size, Integer.BYTES);
      RawMemory.copy(source.base, reserveBytes(byteCount), byteCount);
    }
  }

  public void addAll(ByteColumn source) {
    addAll(source, 0, source.size);
  }

  public void addAll(ByteColumn source, int fromIndex, int count) {
    Objects.checkFromIndexSize(fromIndex, count, source.size);
    long destinationAddress = reserveBytes(count);
    RawMemory.copy(source.base + fromIndex, destinationAddress, count);
  }

  /** Replaces the contents with {@code newSize} copies of {@code value}. */
  public void reset(int newSize, int value) {
    size = 0;
    extend(newSize, value);
  }

  /** Appends copies of {@code value} until the column has at least {@code newSize} elements. */
  public void extend(int newSize, int value) {
    long pattern = (value & 0xffL) * 0x0101_0101_0101_0101L;
    while (newSize - size >= Long.BYTES) {
      addLong(pattern);
    }
    while (size < newSize) {
      add(value);
    }
  }

  /** Pads the column with zeros to a multiple of {@code alignment}, a power of two. */
  public void align(int alignment) {
    extend(alignUp(size, alignment), 0);
  }

  public void copyTo(MemorySegment destination, long offset) {
    MemorySegment.copy(RawMemory.ALL, base, destination, offset, size);
  }

  public byte[] toArray() {
    byte[] copy = new byte[size];
    MemorySegment.copy(RawMemory.ALL, ValueLayout.JAVA_BYTE, base, copy, 0, size);
    return copy;
  }

  private long reserveBytes(int count) {
    int oldSize = size;
    resize(oldSize + count);
    return base + oldSize;
  }

  private long getRangeAddress(int index, int count) {
    return base + Objects.checkFromIndexSize(index, count, size);
  }
}
