package dev.kiln.intel.message.send;

import dev.kiln.intel.isa.DataPort;

/**
 * Encodes descriptors for the data ports, which handle all memory on Xe-LP and also typed images on
 * Xe-HPG. The length fields and the binding-table index are zero.
 */
public final class DataPortDescriptor {

  public static final int HEADER_PRESENT = 1 << 19;

  /** The maximum SIMD width of a typed message or an A64 atomic. */
  public static final int NARROW_LANES = 8;

  public static final int WIDE_LANES = 16;

  /** The header dword that contains the offset of a block message. */
  public static final int BLOCK_OFFSET_DWORD = 2;

  /** The maximum size of a block message. */
  public static final int MAX_BLOCK_BYTES = 128;

  // Message types of port 0 and of the constant cache.
  private static final int BLOCK_READ = 0;
  private static final int UNALIGNED_BLOCK_READ = 1;
  private static final int BYTE_READ = 4;
  private static final int FENCE = 7;
  private static final int BLOCK_WRITE = 8;
  private static final int BYTE_WRITE = 12;

  // Message types of port 1.
  private static final int UNTYPED_READ = 0x01;
  private static final int UNTYPED_ATOMIC = 0x02;
  private static final int TYPED_READ = 0x05;
  private static final int TYPED_ATOMIC = 0x06;
  private static final int UNTYPED_WRITE = 0x09;
  private static final int TYPED_WRITE = 0x0d;
  private static final int A64_BYTE_READ = 0x10;
  private static final int A64_UNTYPED_READ = 0x11;
  private static final int A64_ATOMIC = 0x12;
  private static final int A64_WORD_ATOMIC = 0x13;
  private static final int A64_BLOCK_READ = 0x14;
  private static final int A64_UNTYPED_WRITE = 0x19;
  private static final int A64_BYTE_WRITE = 0x1a;
  private static final int FLOAT_ATOMIC = 0x1b;
  private static final int A64_FLOAT_ATOMIC = 0x1d;

  private static final int RETURN_DATA = 1 << 5;
  private static final int COMMIT = 1 << 5;
  private static final int A64_UNALIGNED = 1 << 3;

  private DataPortDescriptor() {}

  /**
   * Encodes a per-lane access of those of four consecutive dwords that {@code mask} enables. Uses
   * data port 1.
   */
  public static int encodeUntypedAccess(boolean write, boolean a64, int mask, int laneCount) {
    int type =
        a64
            ? (write ? A64_UNTYPED_WRITE : A64_UNTYPED_READ)
            : (write ? UNTYPED_WRITE : UNTYPED_READ);
    return encodeMessage(
        type, encodeDisabledChannels(mask) | (laneCount == WIDE_LANES ? 1 : 2) << 4);
  }

  /**
   * Encodes an unaligned access of 1, 2 or 4 bytes, held in one dword per lane. Uses data port 1 if
   * {@code a64} is true, otherwise data port 0.
   */
  public static int encodeByteAccess(boolean write, boolean a64, int byteCount, int laneCount) {
    int size = Integer.numberOfTrailingZeros(byteCount) << 2;
    int wide = laneCount == WIDE_LANES ? 1 : 0;
    return a64
        ? encodeMessage(write ? A64_BYTE_WRITE : A64_BYTE_READ, size | wide << 4)
        : encodeMessage(write ? BYTE_WRITE : BYTE_READ, size | wide);
  }

  public static int encodeAtomic(HardwareAtomicOp operation, int laneCount, boolean returnsData) {
    int narrow = laneCount == WIDE_LANES ? 0 : 1 << 4;
    return encodeMessage(
        operation.isFloat() ? FLOAT_ATOMIC : UNTYPED_ATOMIC,
        encodeAtomicControl(operation, returnsData) | narrow);
  }

  /** Encodes an atomic with a 64-bit address, the only message for 16- and 64-bit data. */
  public static int encodeA64Atomic(HardwareAtomicOp operation, int bytes, boolean returnsData) {

    int integerType = bytes == Short.BYTES ? A64_WORD_ATOMIC : A64_ATOMIC;
    int qwords = bytes == Long.BYTES ? 1 << 4 : 0;
    return encodeMessage(
        operation.isFloat() ? A64_FLOAT_ATOMIC : integerType,
        encodeAtomicControl(operation, returnsData) | qwords);
  }

  /**
   * Encodes an access of the texel channels in {@code mask}, for the eight lanes from {@code
   * firstLane}.
   */
  public static int encodeTypedAccess(boolean write, int mask, int firstLane) {
    return encodeMessage(
        write ? TYPED_WRITE : TYPED_READ,
        encodeDisabledChannels(mask) | (1 + getSlotGroup(firstLane)) << 4);
  }

  public static int encodeTypedAtomic(
      HardwareAtomicOp operation, int firstLane, boolean returnsData) {
    return encodeMessage(
        TYPED_ATOMIC, encodeAtomicControl(operation, returnsData) | getSlotGroup(firstLane) << 4);
  }

  /** Returns the execution size of a block message of {@code registerCount} registers. */
  public static int getBlockExecSize(int registerCount) {
    return registerCount == 1 ? NARROW_LANES : WIDE_LANES;
  }

  /** Encodes a block access whose header contains the offset in owords. */
  public static int encodeAlignedBlockAccess(boolean write, int bytes) {
    return encodeMessage(write ? BLOCK_WRITE : BLOCK_READ, encodeBlockSize(bytes)) | HEADER_PRESENT;
  }

  /** Encodes a block read whose header contains a dword-aligned byte offset. */
  public static int encodeBlockRead(int bytes) {
    return encodeMessage(UNALIGNED_BLOCK_READ, encodeBlockSize(bytes)) | HEADER_PRESENT;
  }

  /**
   * Encodes a block read whose header starts with a dword-aligned 64-bit address. Uses data port 1.
   */
  public static int encodeA64BlockRead(int bytes) {
    return encodeMessage(A64_BLOCK_READ, A64_UNALIGNED | encodeBlockSize(bytes)) | HEADER_PRESENT;
  }

  /**
   * Encodes a fence that responds once earlier writes are visible. It applies to shared memory with
   * the index {@link DataPort#SHARED}, otherwise to all memory.
   */
  public static int encodeFence() {
    return encodeMessage(FENCE, COMMIT) | HEADER_PRESENT;
  }

  private static int encodeMessage(int type, int control) {
    return type << 14 | control << 8;
  }

  private static int encodeAtomicControl(HardwareAtomicOp operation, boolean returnsData) {
    return operation.dataPortOpcode() | (returnsData ? RETURN_DATA : 0);
  }

  private static int encodeDisabledChannels(int mask) {
    return ~mask & 0xf;
  }

  private static int getSlotGroup(int firstLane) {
    return firstLane / NARROW_LANES % 2;
  }

  private static int encodeBlockSize(int bytes) {
    // Code 1 would put a single oword in the register's upper half.
    return bytes == DataPort.OWORD_BYTES
        ? 0
        : Integer.numberOfTrailingZeros(bytes / DataPort.OWORD_BYTES) + 1;
  }
}
