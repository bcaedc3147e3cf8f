package dev.kiln.ir;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;

/** The transform feedback outputs: one entry for each captured 32-bit component. */
public final class TransformFeedback {
  public static final int BUFFER_COUNT = 4;

  /** The vertex stride of each buffer in bytes, or 0 if the buffer is unused. */
  public final int[] strides = new int[BUFFER_COUNT];

  private final IntColumn addresses;
  private final IntColumn buffers;
  private final IntColumn offsets;

  TransformFeedback(ColumnArena arena) {
    addresses = arena.newIntColumn();
    buffers = arena.newIntColumn();
    offsets = arena.newIntColumn();
  }

  void clear() {
    Arrays.fill(strides, 0);
    addresses.clear();
    buffers.clear();
    offsets.clear();
  }

  void copyFrom(TransformFeedback other) {
    System.arraycopy(other.strides, 0, strides, 0, BUFFER_COUNT);
    addresses.copyFrom(other.addresses);
    buffers.copyFrom(other.buffers);
    offsets.copyFrom(other.offsets);
  }

  public void add(int address, int buffer, int offset) {
    addresses.add(address);
    buffers.add(buffer);
    offsets.add(offset);
  }

  public int size() {
    return addresses.size();
  }

  /** The output's {@link VaryingSlot} address. */
  public int address(int entry) {
    return addresses.get(entry);
  }

  public int buffer(int entry) {
    return buffers.get(entry);
  }

  /** Returns the byte offset of {@code entry} from the start of the vertex. */
  public int offset(int entry) {
    return offsets.get(entry);
  }
}
