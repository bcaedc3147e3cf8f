package dev.kiln.memory;

import java.util.ArrayList;
import java.util.List;

/**
 * The off-heap memory of one compiler. Columns are created once and grow on demand. They may
 * contain state for one shader only, because {@link #release} may clear them all between shaders.
 */
public final class ColumnArena implements AutoCloseable {
  private final List<Column> columns = new ArrayList<>();
  private final Watchdog watchdog = new Watchdog();
  private final NativeAllocator allocator = new NativeAllocator();
  private long allocatedBytes;
  private long limitBytes = Long.MAX_VALUE;
  private boolean closed;

  public IntColumn newIntColumn() {
    return registerColumn(new IntColumn(this));
  }

  public IntTable newIntTable() {
    return registerColumn(new IntTable(this));
  }

  public LongColumn newLongColumn() {
    return registerColumn(new LongColumn(this));
  }

  public IntRecordColumn newIntRecordColumn() {
    return registerColumn(new IntRecordColumn(this));
  }

  public LongRecordColumn newLongRecordColumn() {
    return registerColumn(new LongRecordColumn(this));
  }

  public ByteColumn newByteColumn() {
    return registerColumn(new ByteColumn(this));
  }

  public BitColumn newBitColumn() {
    return new BitColumn(newLongColumn());
  }

  public Watchdog watchdog() {
    return watchdog;
  }

  /** Returns the number of bytes currently allocated. */
  public long allocatedBytes() {
    return allocatedBytes;
  }

  /**
   * Sets the memory limit. An allocation that exceeds {@code byteCount} in total throws {@link
   * MemoryLimitException}.
   */
  public void setLimit(long byteCount) {
    limitBytes = byteCount;
  }

  /** Clears every column and frees the memory. The arena remains usable. */
  public void release() {
    for (Column column : columns) {
      column.detachMemory();
    }
    allocator.freeAll();
    allocatedBytes = 0;
  }

  @Override
  public void close() {
    release();
    closed = true;
  }

  private <T extends Column> T registerColumn(T column) {
    columns.add(column);
    return column;
  }

  /**
   * Allocates {@code byteCount} bytes. A column's old blocks are not freed until {@link #release};
   * capacities double, so old blocks total less than the live ones.
   */
  long allocate(long byteCount) {
    if (closed) {
      throw new IllegalStateException("the arena is closed");
    }
    if (byteCount > limitBytes - allocatedBytes) {
      throw new MemoryLimitException(limitBytes);
    }
    long address = allocator.allocate(byteCount);
    allocatedBytes += byteCount;
    return address;
  }
}
