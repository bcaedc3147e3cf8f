package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;

/**
 * The general and architecture registers of one thread, in one array so that every operand is a
 * byte offset. All registers except the control register are initialized with a poison pattern.
 */
final class ThreadRegisters {
  private static final int MAX_REGISTER_BYTES = 64;
  private static final int ACCUMULATOR_BYTES = 4 * MAX_REGISTER_BYTES;
  private static final int FLAG_BYTES = 16;
  private static final int STATE_BYTES = 16;
  private static final int MISC_REGISTER_BYTES = 32;

  static final int ACCUMULATOR = DeviceInfo.MAX_REGISTER_COUNT * MAX_REGISTER_BYTES;
  static final int ADDRESS = ACCUMULATOR + ACCUMULATOR_BYTES;
  static final int FLAGS = ADDRESS + MAX_REGISTER_BYTES;
  static final int STATE = FLAGS + FLAG_BYTES;
  static final int CONTROL = STATE + STATE_BYTES;
  static final int CHANNEL_ENABLE = CONTROL + MISC_REGISTER_BYTES;
  static final int TIMESTAMP = CHANNEL_ENABLE + MISC_REGISTER_BYTES;
  static final int SCALAR = TIMESTAMP + MISC_REGISTER_BYTES;
  private static final int END = SCALAR + MISC_REGISTER_BYTES;

  static final int DISPATCH_MASK = STATE + 2 * Integer.BYTES;
  static final int VECTOR_MASK = STATE + 3 * Integer.BYTES;

  /** Padded so that {@link LaneOps} can access a whole vector at any operand. */
  private final int[] dwords = PoisonPattern.createDwords(END / Integer.BYTES + LaneOps.MAX_LANES);

  private final int generalBytes;

  /**
   * The upper 32 bits of each dword accumulator element. Integer accumulators have more precision
   * than their element type.
   */
  private final int[] accumulatorHigh = new int[ACCUMULATOR_BYTES / Integer.BYTES];

  ThreadRegisters(DeviceInfo deviceInfo) {
    generalBytes = deviceInfo.registerCount() * deviceInfo.registerBytes();
    setInt(CONTROL, 0);
  }

  /** Returns the byte offset of architecture register {@code number}. */
  static int getArfOffset(DeviceInfo deviceInfo, int number) {
    int index = Arf.index(number);
    return switch (Arf.kind(number)) {
      case Arf.ACCUMULATOR -> {
        if (index >= deviceInfo.accumulatorCount()) {
          throw SimulationException.ofUnsupported("acc" + index);
        }
        yield ACCUMULATOR + index * deviceInfo.registerBytes();
      }
      case Arf.FLAG -> {
        if (index >= deviceInfo.flagRegisterCount()) {
          throw new SimulationException("flag register f" + index + " does not exist");
        }
        yield FLAGS + index * Integer.BYTES;
      }
      case Arf.SCALAR -> {
        if (index > 0 || !deviceInfo.has(DeviceFeature.SCALAR_REGISTER)) {
          throw new SimulationException("scalar register s" + index + " does not exist");
        }
        yield SCALAR;
      }
      default ->
          switch (number) {
            case Arf.ADDRESS -> ADDRESS;
            case Arf.STATE -> STATE;
            case Arf.CONTROL -> CONTROL;
            case Arf.CHANNEL_ENABLE -> CHANNEL_ENABLE;
            case Arf.TIMESTAMP -> TIMESTAMP;
            default ->
                throw SimulationException.ofUnsupported(
                    "architecture register 0x" + Integer.toHexString(number));
          };
    };
  }

  int[] dwords() {
    return dwords;
  }

  long get(int byteOffset, int size) {
    return DwordArrays.get(dwords, byteOffset, size);
  }

  void set(int byteOffset, int size, long value) {
    DwordArrays.set(dwords, byteOffset, size, value);
  }

  int getInt(int byteOffset) {
    return (byteOffset & 3) == 0 ? dwords[byteOffset >> 2] : (int) get(byteOffset, Integer.BYTES);
  }

  void setInt(int byteOffset, int value) {
    set(byteOffset, Integer.BYTES, value);
  }

  /**
   * Returns the accumulator element at {@code byteOffset}, including the extra precision of a dword
   * element.
   */
  long getAccumulator(int byteOffset, int size) {
    return size == Integer.BYTES
        ? (long) accumulatorHigh[(byteOffset - ACCUMULATOR) / size] << Integer.SIZE
            | get(byteOffset, size)
        : get(byteOffset, size);
  }

  void setAccumulator(int byteOffset, int size, long value) {
    set(byteOffset, size, value);
    accumulatorHigh[(byteOffset - ACCUMULATOR) / Integer.BYTES] = (int) (value >> Integer.SIZE);
  }

  void requireGrfRange(int byteOffset, int size) {
    if (byteOffset < 0 || byteOffset + size > generalBytes) {
      throw new SimulationException(
          "bytes [%d, %d) are outside the %d bytes of the register file"
              .formatted(byteOffset, byteOffset + size, generalBytes));
    }
  }
}
