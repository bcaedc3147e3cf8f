package dev.kiln.intel.message.memory;

import static dev.kiln.memory.PowersOfTwo.alignUp;
import static dev.kiln.memory.PowersOfTwo.roundUpToPowerOfTwo;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.message.send.DataPortDescriptor;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.mir.ByteRepacker;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/** Splits loads, stores and atomics of any size and alignment into messages. */
public final class MemoryLowering {
  /** The maximum number of bytes that a message transfers per lane. */
  public static final int MAX_LANE_BYTES = 4 * Integer.BYTES;

  /** Uniform loads from the same line of this many bytes of a buffer share one message. */
  private static final int LINE_BYTES = 128;

  private static final int LINE_TYPE = Type.ofVector(Type.B32, LINE_BYTES / Integer.BYTES);

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final LogicalSendBuilder sendBuilder;
  private final MessageAddressBuilder addressBuilder;
  private final ByteRepacker repacker;

  public MemoryLowering(
      SelectionContext selection, LogicalSendBuilder sendBuilder, PrivateArrayLayout arrays) {
    this.selection = selection;
    builder = selection.shader.builder();
    this.sendBuilder = sendBuilder;
    addressBuilder = new MessageAddressBuilder(selection, sendBuilder, arrays);
    repacker = new ByteRepacker(builder);
  }

  /**
   * Loads a value of {@code type} into {@code results}. {@code uniform} is true if {@code address}
   * is known to be uniform.
   */
  public void emitLoad(
      MemoryAddress address, int type, boolean invariant, boolean uniform, int[] results) {
    int size = Type.byteSize(type);
    int totalBytes = size * Type.componentCount(type);
    Op op = invariant ? Op.TARGET_VALUE : Op.TARGET_READ;
    repacker.clear();
    int skippedBytes = 0;
    if (uniform && invariant && canShareLines(address, totalBytes)) {
      skippedBytes = address.displacement % Integer.BYTES;
      emitLineReads(address, totalBytes);
    } else {
      while (repacker.size() < totalBytes) {
        emitNextRead(op, address, totalBytes - repacker.size(), uniform);
      }
    }
    for (int i = 0; i < Type.componentCount(type); i++) {
      results[i] = repacker.extractValue(skippedBytes + i * size, size);
    }
  }

  /**
   * Returns whether the load can read entire lines. With a variable offset, few loads share a line,
   * so one that would need two reads its own block instead.
   */
  private boolean canShareLines(MemoryAddress address, int totalBytes) {
    return address.isNoWrap
        && address.displacement >= 0
        && (address.variableOffset == Ir.NONE
            || address.displacement % LINE_BYTES + totalBytes <= LINE_BYTES)
        && canReadPastEnd(address)
        && (address.computeAlignmentAt(address.displacement) >= getBoundsCheckBytes()
            || address.isVariableMultipleOf(builder, getBoundsCheckBytes()));
  }

  /**
   * Returns whether a block that is aligned to {@link #getBoundsCheckBytes} may extend past the
   * requested bytes. Only uniform buffers are padded to owords.
   */
  private boolean canReadPastEnd(MemoryAddress address) {
    return !address.usesGlobalAddress
        && (address.space() == MemoryAccessFlags.UNIFORM
            || (address.space() == MemoryAccessFlags.STORAGE
                && selection.device.has(DeviceFeature.LSC)));
  }

  /** The load/store cache bounds-checks each dword of a block, and a data port each oword. */
  private int getBoundsCheckBytes() {
    return selection.device.has(DeviceFeature.LSC) ? Integer.BYTES : DataPort.OWORD_BYTES;
  }

  /** Extracts the dwords that contain the requested bytes from the block load of each line. */
  private void emitLineReads(MemoryAddress address, int totalBytes) {
    int start = address.displacement % LINE_BYTES;
    int first = start & -Integer.BYTES;
    // Value numbering needs identical loads of a line, so this drops the alignment and qualifiers.
    address.access = MemoryAccessFlags.of(address.space(), Integer.BYTES);
    address.displacement -= start;
    for (int offset = first; offset < start + totalBytes; offset += Integer.BYTES) {
      if (offset == first || offset % LINE_BYTES == 0) {
        int sendInfo = addressBuilder.beginMessage(address, offset & -LINE_BYTES, Integer.BYTES);
        sendBuilder.emitSend(Op.TARGET_VALUE, TargetOp.BLOCK_READ, sendInfo, LINE_TYPE, 0);
      }
      repacker.append(sendBuilder.getResult(offset % LINE_BYTES / Integer.BYTES));
    }
  }

  private void emitNextRead(Op op, MemoryAddress address, int remainingBytes, boolean uniform) {
    int alignment = address.computeAlignmentAt(repacker.size());
    // If the first byte of a dword is readable, the entire dword is.
    int readable =
        alignment >= Integer.BYTES && remainingBytes > Short.BYTES
            ? alignUp(remainingBytes, Integer.BYTES)
            : remainingBytes;
    if (uniform
        && readable > MAX_LANE_BYTES
        && alignment >= getBoundsCheckBytes()
        && canReadPastEnd(address)) {
      readable = roundUpToPowerOfTwo(readable);
    }
    if (uniform && readable >= 2 * MAX_LANE_BYTES && alignment >= getBlockAlignment(address)) {
      int dwordCount =
          Math.min(Integer.highestOneBit(readable), DataPortDescriptor.MAX_BLOCK_BYTES)
              / Integer.BYTES;
      emitRead(op, TargetOp.BLOCK_READ, address, Type.ofVector(Type.B32, dwordCount));
    } else {
      emitRead(op, TargetOp.UNTYPED_READ, address, chooseChunkType(address, alignment, readable));
    }
  }

  /** A data port addresses blocks of shared memory in owords. */
  private int getBlockAlignment(MemoryAddress address) {
    return address.space() == MemoryAccessFlags.SHARED && !selection.device.has(DeviceFeature.LSC)
        ? DataPort.OWORD_BYTES
        : Integer.BYTES;
  }

  private void emitRead(Op op, TargetOp targetOp, MemoryAddress address, int type) {
    int sendInfo = addressBuilder.beginMessage(address, repacker.size(), Type.byteSize(type));
    sendBuilder.emitSend(
        op,
        targetOp,
        sendInfo,
        type,
        address.space() == MemoryAccessFlags.PRIVATE ? InstructionFlags.PER_LANE : 0);
    for (int i = 0; i < Type.componentCount(type); i++) {
      repacker.append(sendBuilder.getResult(i));
    }
  }

  /** Returns the largest type that one message can transfer of {@code remainingBytes}. */
  private int chooseChunkType(MemoryAddress address, int alignment, int remainingBytes) {
    boolean scratch = address.space() == MemoryAccessFlags.PRIVATE;
    if (alignment >= Integer.BYTES && remainingBytes >= Integer.BYTES) {
      int maxBytes = scratch ? Math.min(alignment, address.cellBytes) : MAX_LANE_BYTES;
      return Type.ofVector(Type.B32, Math.min(remainingBytes, maxBytes) / Integer.BYTES);
    }
    // The data ports' byte-scattered messages accept any alignment.
    int limit = selection.device.has(DeviceFeature.LSC) || scratch ? alignment : Integer.BYTES;
    return Type.ofBits(Math.min(Integer.highestOneBit(remainingBytes), limit) * Byte.SIZE);
  }

  /** Stores {@code count} values, which start at {@code first} in the array. */
  public void emitStore(MemoryAddress address, int[] values, int first, int count) {
    repacker.clear();
    for (int i = 0; i < count; i++) {
      repacker.append(values[first + i]);
    }
    for (int storedBytes = 0; storedBytes < repacker.size(); ) {
      int type =
          chooseChunkType(
              address, address.computeAlignmentAt(storedBytes), repacker.size() - storedBytes);
      int size = Type.byteSize(type);
      int sendInfo = addressBuilder.beginMessage(address, storedBytes, size);
      for (int i = 0; i < Type.componentCount(type); i++, storedBytes += size) {
        sendBuilder.addParameter(repacker.extractValue(storedBytes, size));
      }
      sendBuilder.emitSend(Op.TARGET_EFFECT, TargetOp.UNTYPED_WRITE, sendInfo, Type.VOID, 0);
    }
  }

  /** Emits an atomic that the hardware supports natively. */
  public int emitAtomic(
      MemoryAddress address, HardwareAtomicOp operation, int type, int data, int comparator) {
    int sendInfo = addressBuilder.beginMessage(address, 0, Type.byteSize(type)) | operation.code();
    operation.addDataParameters(sendBuilder, data, comparator);
    sendBuilder.emitSend(
        Op.TARGET_EFFECT, TargetOp.UNTYPED_ATOMIC, sendInfo, type, InstructionFlags.PER_LANE);
    return sendBuilder.getResult(0);
  }
}
