package dev.kiln.tools.interpreter;

import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.Type;
import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A byte buffer that, when tracking is enabled, records the error bound of each stored value and
 * the last accesses to each byte.
 */
public final class ShadowMemory {
  /** A stored value. */
  public record Cell(int offset, int size, long errorBound) {}

  /** The invocation that performs an access. */
  interface Accessor {
    long timestamp();

    boolean happensAfter(long earlier);
  }

  private static final int PAGE_BYTES = 64;

  // The kind of the last write to a byte. For a commutative atomic, it is ATOMIC plus the atomic's
  // code.
  private static final byte UNWRITTEN = 0;
  private static final byte STORED = 1;
  private static final byte ATOMIC = 2;

  private static final class Page {
    final int[] errorBounds = new int[PAGE_BYTES];

    /**
     * The size of the inexact value that contains each byte, and the byte's index in that value.
     */
    final byte[] sizes = new byte[PAGE_BYTES];

    final byte[] byteIndices = new byte[PAGE_BYTES];
    final byte[] writeKinds = new byte[PAGE_BYTES];
    final long[] writers = new long[PAGE_BYTES];
    final long[] readers = new long[PAGE_BYTES];
  }

  private final ByteBuffer bytes;
  private final boolean isTracked;
  private final long initialErrorBound;
  private final @Nullable DataRaceSet races;
  private final UndefinedValueTracker.@Nullable MemoryInitializer initializer;
  private final @Nullable Page[] pages;

  ShadowMemory(
      ByteBuffer bytes,
      boolean isTracked,
      long initialErrorBound,
      @Nullable DataRaceSet races,
      UndefinedValueTracker.@Nullable MemoryInitializer initializer) {
    this.bytes = bytes;
    this.isTracked = isTracked;
    this.initialErrorBound = initialErrorBound;
    this.races = races;
    this.initializer = initializer;
    pages = new Page[Math.ceilDiv(bytes.limit(), PAGE_BYTES)];
  }

  /** Reads 1, 2, 4 or 8 bytes, zero-extended. */
  public static long readBits(ByteBuffer source, int offset, int size) {
    return switch (size) {
      case 1 -> Byte.toUnsignedLong(source.get(offset));
      case 2 -> source.getChar(offset);
      case 4 -> Integer.toUnsignedLong(source.getInt(offset));
      default -> source.getLong(offset);
    };
  }

  public static void writeBits(ByteBuffer destination, int offset, int size, long bits) {
    switch (size) {
      case 1 -> destination.put(offset, (byte) bits);
      case 2 -> destination.putChar(offset, (char) bits);
      case 4 -> destination.putInt(offset, (int) bits);
      default -> destination.putLong(offset, bits);
    }
  }

  /**
   * Returns the inexact value that contains the byte at {@code offset}, or else that byte alone.
   */
  public Cell findCell(int offset) {
    long errorBound = getByteErrorBound(offset);
    Page page = pages[offset / PAGE_BYTES];
    if (page == null || errorBound == ErrorBound.EXACT || errorBound == ErrorBound.UNKNOWN) {
      return new Cell(offset, 1, errorBound);
    }
    int start = offset - page.byteIndices[offset % PAGE_BYTES];
    int size = page.sizes[offset % PAGE_BYTES];
    return isSingleValue(start, size)
        ? new Cell(start, size, errorBound)
        : new Cell(offset, 1, ErrorBound.UNKNOWN);
  }

  /**
   * Returns the number of bytes written; with {@code comparableOnly}, only those with a tight error
   * bound.
   */
  public int countWrittenBytes(boolean comparableOnly) {
    int count = 0;
    for (int start = 0; start < size(); start += PAGE_BYTES) {
      for (int address = start;
          pages[start / PAGE_BYTES] != null && address < start + PAGE_BYTES;
          address++) {
        count += isWritten(address) && (!comparableOnly || isComparable(findCell(address))) ? 1 : 0;
      }
    }
    return count;
  }

  private boolean isComparable(Cell cell) {
    return ErrorBound.isComparable(
        Type.ofBits(cell.size * Byte.SIZE),
        readBits(bytes, cell.offset, cell.size),
        cell.errorBound);
  }

  int size() {
    return bytes.limit();
  }

  boolean isWritten(int offset) {
    Page page = pages[offset / PAGE_BYTES];
    return page != null && page.writeKinds[offset % PAGE_BYTES] != UNWRITTEN;
  }

  /** Generates the initial value of the unwritten bytes that {@code load} is about to read. */
  void initializeRange(int offset, int size, InstructionSnapshot load, int component) {
    if (initializer != null) {
      long initial = initializer.generateBits(offset, size, load, component);
      for (int i = 0; i < size; i++) {
        if (!isWritten(offset + i)) {
          bytes.put(offset + i, (byte) (initial >>> (i * Byte.SIZE)));
        }
      }
    }
  }

  /** Reads a value without recording the access for race detection. */
  LaneValue readUntracked(int offset, int size) {
    return new LaneValue(
        readBits(bytes, offset, size),
        isTracked ? computeRangeErrorBound(offset, size) : ErrorBound.EXACT);
  }

  LaneValue load(int offset, int size, Accessor accessor) {
    if (isTracked && races != null) {
      long timestamp = accessor.timestamp();
      for (int address = offset; address < offset + size; address++) {
        Page page = getOrCreatePage(address);
        int i = address % PAGE_BYTES;
        if (!accessor.happensAfter(page.writers[i])) {
          races.markRaced(address);
        }
        page.readers[i] =
            accessor.happensAfter(page.readers[i])
                ? timestamp
                : AccessTimestamp.mergeTimestamps(page.readers[i], timestamp);
      }
    }
    return readUntracked(offset, size);
  }

  void store(int offset, int size, LaneValue value, Accessor accessor) {
    long errorBound = value.errorBound();
    if (isTracked && races != null) {
      // Two unordered stores of the same value are not a race.
      boolean same = readBits(bytes, offset, size) == value.bits();
      if (recordWrite(races, offset, size, accessor, same ? STORED : UNWRITTEN)) {
        errorBound = ErrorBound.computeUnion(errorBound, computeRangeErrorBound(offset, size));
      }
    }
    writeValue(offset, size, value.bits(), errorBound, STORED);
  }

  /** Stores a dword that an earlier stage wrote, which is ordered before every access. */
  void storeInput(int offset, int dword) {
    writeValue(offset, Integer.BYTES, Integer.toUnsignedLong(dword), ErrorBound.EXACT, STORED);
  }

  /** Returns the old value. */
  LaneValue updateAtomically(
      int offset,
      int size,
      AtomicOp atomic,
      UnaryOperator<LaneValue> updateFunction,
      Accessor accessor) {
    boolean commutes = atomic != AtomicOp.EXCHANGE && atomic != AtomicOp.COMPARE_EXCHANGE;
    byte kind = (byte) (ATOMIC + atomic.code());
    if (isTracked
        && races != null
        && recordWrite(races, offset, size, accessor, commutes ? kind : UNWRITTEN)) {
      races.markContended(offset);
    }
    LaneValue old = readUntracked(offset, size);
    LaneValue changed = updateFunction.apply(old);
    writeValue(offset, size, changed.bits(), changed.errorBound(), kind);
    return old.withDefinedness(races == null || !races.isContended(offset));
  }

  /** Marks {@code size} bytes from {@code offset} as undefined. */
  void markUndefined(int offset, int size) {
    for (int address = offset; address < offset + size; address++) {
      writeValue(address, 1, bytes.get(address), ErrorBound.UNKNOWN, STORED);
    }
  }

  /** Marks all bytes as raced, because an undefined value may be stored at any offset and time. */
  void markAllRaced() {
    if (races != null) {
      races.markAllRaced();
    }
  }

  /**
   * Records a write, and returns whether an earlier write is unordered with it. One of {@code
   * benignWriteKind} is not a race.
   */
  private boolean recordWrite(
      DataRaceSet raceSet, int offset, int size, Accessor accessor, byte benignWriteKind) {
    boolean hasUnorderedWrite = false;
    long timestamp = accessor.timestamp();
    for (int address = offset; address < offset + size; address++) {
      Page page = getOrCreatePage(address);
      int i = address % PAGE_BYTES;
      boolean ordered = accessor.happensAfter(page.writers[i]);
      if (!accessor.happensAfter(page.readers[i])
          || !(ordered || page.writeKinds[i] == benignWriteKind)) {
        raceSet.markRaced(address);
      }
      page.writers[i] =
          ordered ? timestamp : AccessTimestamp.mergeTimestamps(page.writers[i], timestamp);
      hasUnorderedWrite |= !ordered;
    }
    return hasUnorderedWrite;
  }

  private void writeValue(int offset, int size, long bits, long errorBound, byte kind) {
    if (ErrorBound.isPair(errorBound)) {
      int half = size / 2;
      writeValue(offset, half, bits, ErrorBound.getLowHalf(errorBound), kind);
      writeValue(
          offset + half,
          half,
          bits >>> (half * Byte.SIZE),
          ErrorBound.getHighHalf(errorBound),
          kind);
      return;
    }
    writeBits(bytes, offset, size, bits);
    for (int byteIndex = 0; byteIndex < size; byteIndex++) {
      Page page = getOrCreatePage(offset + byteIndex);
      int i = (offset + byteIndex) % PAGE_BYTES;
      page.errorBounds[i] = (int) errorBound;
      page.sizes[i] = (byte) size;
      page.byteIndices[i] = (byte) byteIndex;
      page.writeKinds[i] = kind;
    }
  }

  private long computeRangeErrorBound(int offset, int size) {
    boolean isUnaccessed =
        pages[offset / PAGE_BYTES] == null && pages[(offset + size - 1) / PAGE_BYTES] == null;
    if (isUnaccessed && (races == null || races.isEmpty())) {
      return initialErrorBound;
    }
    long first = getByteErrorBound(offset);
    boolean isUniform = true;
    for (int address = offset + 1; address < offset + size; address++) {
      isUniform &= getByteErrorBound(address) == first;
    }
    if (isUniform
        && (first == ErrorBound.EXACT
            || first == ErrorBound.UNKNOWN
            || isSingleValue(offset, size))) {
      return first;
    }
    int half = size / 2;
    return half == 0
        ? ErrorBound.UNKNOWN
        : ErrorBound.ofPair(
            computeRangeErrorBound(offset, half), computeRangeErrorBound(offset + half, half));
  }

  private boolean isSingleValue(int offset, int size) {
    for (int byteIndex = 0; byteIndex < size; byteIndex++) {
      Page page = pages[(offset + byteIndex) / PAGE_BYTES];
      int i = (offset + byteIndex) % PAGE_BYTES;
      if (page == null
          || page.sizes[i] != size
          || page.byteIndices[i] != byteIndex
          || getByteErrorBound(offset + byteIndex) == ErrorBound.UNKNOWN) {
        return false;
      }
    }
    return true;
  }

  private long getByteErrorBound(int offset) {
    if (races != null && races.isRaced(offset)) {
      return ErrorBound.UNKNOWN;
    }
    Page page = pages[offset / PAGE_BYTES];
    int i = offset % PAGE_BYTES;
    return page == null || page.writeKinds[i] == UNWRITTEN
        ? initialErrorBound
        : page.errorBounds[i];
  }

  private Page getOrCreatePage(int offset) {
    Page page = pages[offset / PAGE_BYTES];
    if (page == null) {
      page = new Page();
      pages[offset / PAGE_BYTES] = page;
    }
    return page;
  }
}
