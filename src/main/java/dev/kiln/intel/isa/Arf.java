package dev.kiln.intel.isa;

/**
 * The architecture register file (ARF) numbers: the kind is in the high nibble and the index in the
 * low nibble.
 */
public final class Arf {
  /** The most 16-bit flag subregisters that any device has. */
  public static final int MAX_FLAGS = 8;

  public static final int ADDRESS = 0x10;
  public static final int ACCUMULATOR = 0x20;
  public static final int FLAG = 0x30;

  /** {@code ce0}: the mask of the channels that control flow has left enabled. */
  public static final int CHANNEL_ENABLE = 0x40;

  public static final int MESSAGE_CONTROL = 0x50;

  /** {@code s0}: as source 0 of a send, one byte for the number of each payload register. */
  public static final int SCALAR = 0x60;

  /** {@code sr0}: the thread's hardware location and its dispatch masks. */
  public static final int STATE = 0x70;

  /** {@code cr0}: the floating-point mode. */
  public static final int CONTROL = 0x80;

  public static final int NOTIFICATION = 0x90;
  public static final int INSTRUCTION_POINTER = 0xa0;
  public static final int THREAD_DEPENDENCY = 0xb0;
  public static final int TIMESTAMP = 0xc0;

  private Arf() {}

  /** Returns the constant of this class for the register {@code number}. */
  public static int kind(int number) {
    return number & 0xf0;
  }

  /** Returns the index of register {@code number} within its kind, such as 1 for {@code acc1}. */
  public static int index(int number) {
    return number & 0x0f;
  }
}
