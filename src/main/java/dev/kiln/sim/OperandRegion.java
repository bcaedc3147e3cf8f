package dev.kiln.sim;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.RegisterFile;
import java.util.Arrays;

/** An operand whose region parameters are decoded before execution. */
final class OperandRegion {
  private static final int VECTOR_LANES = 8;

  final DataType type;
  final int size;
  final boolean negate;
  final boolean absolute;
  final boolean isNull;
  final boolean isAccumulator;
  final boolean isChannelEnable;
  final boolean isTimestamp;
  final boolean isScalar;

  /** Whether the elements of consecutive lanes are in consecutive dwords of the registers. */
  final boolean hasDwordStride;

  private final RegisterFile file;
  private final long immediate;
  private final int start;
  private final int addressWord;
  private final boolean addressPerRow;
  private final int widthShift;
  private final int rowBytes;
  private final int columnBytes;

  OperandRegion(DeviceInfo deviceInfo, long operand, long wideImmediate, int execSize) {
    type = Operand.type(operand);
    size = type.bytes();
    file = Operand.file(operand);
    isNull = file == RegisterFile.NULL;
    isAccumulator = Operand.isArf(operand, Arf.ACCUMULATOR);
    isTimestamp = Operand.isArf(operand, Arf.TIMESTAMP);
    isChannelEnable = Operand.isArf(operand, Arf.CHANNEL_ENABLE);
    isScalar = Operand.isScalar(operand) && !type.isPackedVector();
    negate = Operand.isNegated(operand);
    absolute = Operand.isAbsolute(operand);
    immediate =
        size == Long.BYTES ? wideImmediate : Integer.toUnsignedLong(Operand.immediateBits(operand));
    addressWord = Operand.number(operand);
    addressPerRow = Operand.hasAddressPerRow(operand);
    widthShift = Integer.numberOfTrailingZeros(Operand.width(operand));
    rowBytes = addressPerRow ? 0 : Operand.verticalStride(operand) * size;
    columnBytes = Operand.horizontalStride(operand) * size;
    start =
        Operand.offset(operand)
            + switch (file) {
              case GRF -> Operand.number(operand) * deviceInfo.registerBytes();
              case ARF -> ThreadRegisters.getArfOffset(deviceInfo, Operand.number(operand));
              default -> 0;
            };
    boolean isStrided =
        (file == RegisterFile.GRF || file == RegisterFile.ARF)
            && start % Integer.BYTES + size <= Integer.BYTES;
    for (int lane = 1; isStrided && lane < execSize; lane++) {
      isStrided = getOffset(lane) == start + lane * Integer.BYTES;
    }
    hasDwordStride = isStrided;
  }

  /** Returns the index of the dword that contains the element of lane 0. */
  int getDwordIndex() {
    return start / Integer.BYTES;
  }

  /** Returns the position of the element of lane 0 in its dword. */
  int getFirstBit() {
    return start % Integer.BYTES * Byte.SIZE;
  }

  boolean hasModifier() {
    return negate || absolute;
  }

  boolean isInRegister() {
    return !isNull && file != RegisterFile.IMMEDIATE;
  }

  boolean isDirect() {
    return file == RegisterFile.GRF;
  }

  /**
   * Returns the byte offset of the element of {@code lane}. For an indirect operand it is relative
   * to the address register.
   */
  int getOffset(int lane) {
    int row = lane >> widthShift;
    return start + row * rowBytes + (lane - (row << widthShift)) * columnBytes;
  }

  int resolveOffset(ThreadRegisters registers, int lane) {
    int byteOffset = getOffset(lane);
    if (file == RegisterFile.INDIRECT) {
      int word = addressWord + (addressPerRow ? lane >> widthShift : 0);
      byteOffset =
          (short)
              (byteOffset
                  + registers.get(ThreadRegisters.ADDRESS + word * Short.BYTES, Short.BYTES));
      registers.requireGrfRange(byteOffset, size);
      if (byteOffset % size != 0) {
        throw new SimulationException(
            "indirect address " + byteOffset + " is not aligned for " + type);
      }
    }
    return byteOffset;
  }

  /**
   * Stores the result of {@link #readBits} in {@code values} for the {@code enabled} lanes below
   * {@code count}, sign-extended if the type is a signed integer. Other lanes may also be written.
   */
  void loadLanes(ThreadRegisters registers, int enabled, int count, long[] values) {
    if (isScalar) {
      Arrays.fill(values, 0, count, readExtended(registers, 0));
    } else if (hasDwordStride) {
      LaneOps.PREFERRED.loadIntegers(
          registers.dwords(),
          getDwordIndex(),
          getFirstBit(),
          size * Byte.SIZE,
          type.isSignedInteger(),
          count,
          values);
    } else {
      for (int lane = 0; lane < count; lane++) {
        if (BitExtraction.isBitSet(enabled, lane)) {
          values[lane] = readExtended(registers, lane);
        }
      }
    }
  }

  private long readExtended(ThreadRegisters registers, int lane) {
    long bits = readBits(registers, lane);
    return type.isSignedInteger() ? BitExtraction.signExtend(bits, size) : bits;
  }

  /** Returns the element of {@code lane}, zero-extended and without source modifiers. */
  long readBits(ThreadRegisters registers, int lane) {
    if (file != RegisterFile.IMMEDIATE) {
      return isNull ? 0 : registers.get(resolveOffset(registers, lane), size);
    }
    int nibble = 4 * (lane % VECTOR_LANES);
    return switch (type) {
      case UV -> BitExtraction.extractUnsigned((int) immediate, nibble + 3, nibble);
      case V -> BitExtraction.extractSigned((int) immediate, nibble + 3, nibble) & 0xffff;
      case VF -> decodeVectorFloat((int) (immediate >> (Byte.SIZE * (lane % 4))));
      default -> immediate;
    };
  }

  /**
   * Converts an 8-bit float (1 sign, 3 exponent and 4 fraction bits, no denormals) to single
   * precision.
   */
  private static long decodeVectorFloat(int bits) {
    long sign = (bits & 0x80L) << 24;
    int magnitude = bits & 0x7f;
    return magnitude == 0 ? sign : sign | (magnitude + ((127 - 3) << 4)) << 19;
  }
}
