package dev.kiln.intel.isa;

/**
 * Encodes message descriptors for the load/store cache (LSC) of Xe-HPG and later. The fields are
 * combined with bitwise OR.
 */
public final class LscDescriptor {
  // Opcodes. The atomic opcodes are in HardwareAtomicOp.
  public static final int LOAD = 0;
  public static final int STORE = 4;
  public static final int LOAD_CHANNELS = 2;
  public static final int STORE_CHANNELS = 6;
  public static final int FENCE = 31;
  public static final int LOAD_SAMPLE = 49;
  public static final int STORE_SAMPLE = 50;

  public static final int A32 = 2 << 7;
  public static final int A64 = 3 << 7;

  // Address types, which define the meaning of the extended descriptor.
  public static final int FLAT = 0;
  public static final int BINDLESS = 1 << 29;
  public static final int SURFACE_STATE = 2 << 29;
  public static final int BINDING_TABLE = 3 << 29;

  public static final int MAX_BLOCK_DWORDS = 64;

  public static final int TYPED_LANES = 32;

  // Cache policies. Xe2 has one more bit below these, which Kiln leaves clear.
  public static final int UNCACHED = 1 << 17;
  public static final int SKIP_L1 = 2 << 17;

  // Fence scopes.
  public static final int WORKGROUP_SCOPE = 0;
  public static final int LOCAL_SCOPE = 1 << 9;
  public static final int TILE_SCOPE = 2 << 9;
  public static final int GPU_SCOPE = 3 << 9;

  // L1 cache flush types of a fence.
  public static final int KEEP = 0;
  public static final int EVICT = 1 << 12;

  /** As {@link #KEEP}, but Xe-HPG does not narrow the fence's scope. */
  public static final int KEEP_IN_FULL_SCOPE = 6 << 12;

  // Widths of the signed immediate address offset on Xe2, which must be a multiple of 4.
  public static final int FLAT_OFFSET_BITS = 20;
  public static final int SURFACE_OFFSET_BITS = 17;
  public static final int BINDING_TABLE_OFFSET_BITS = 12;

  public static final int BINDING_TABLE_SHIFT = 24;

  public static final int TRANSPOSED = 1 << 15;

  private LscDescriptor() {}

  /**
   * Encodes an element size of {@code bytes}. An 8-bit or 16-bit element occupies a dword of the
   * register.
   */
  public static int encodeElementSize(int bytes) {
    int code =
        switch (bytes) {
          case Byte.BYTES -> 4;
          case Short.BYTES -> 5;
          case Integer.BYTES -> 2;
          default -> 3;
        };
    return code << 9;
  }

  /**
   * Encodes a vector size of {@code count}: 1 to 4, or a larger power of two for a block access.
   */
  public static int encodeVectorSize(int count) {
    return (count <= 4 ? count - 1 : Integer.numberOfTrailingZeros(count) + 1) << 12;
  }

  /**
   * Encodes a transposed access to {@code bytes} consecutive bytes at one address, which are packed
   * in the registers as dwords.
   */
  public static int encodeBlockAccess(int operation, int bytes) {
    return operation
        | TRANSPOSED
        | encodeElementSize(Integer.BYTES)
        | encodeVectorSize(bytes / Integer.BYTES);
  }

  /**
   * Encodes an access to the texel channels in {@code channelMask}. With {@code multisampled},
   * which needs Xe2, the fourth coordinate is the sample index instead of the mip level.
   */
  public static int encodeTypedAccess(boolean write, boolean multisampled, int channelMask) {
    int load = multisampled ? LOAD_SAMPLE : LOAD_CHANNELS;
    int store = multisampled ? STORE_SAMPLE : STORE_CHANNELS;
    return (write ? store : load) | encodeElementSize(Integer.BYTES) | channelMask << 12;
  }

  public static int encodeFence(int scope, int flush) {
    return FENCE | A32 | scope | flush;
  }

  /** Encodes the positive {@code offset} for an immediate extended descriptor. */
  public static int encodeImmediateOffset(int offset) {
    return offset << 12;
  }

  /**
   * Encodes {@code offset} in the extended descriptor bits that remain in the instruction when the
   * surface is in a register.
   */
  public static int encodeSplitOffset(int offset) {
    return (offset >> 4) << 19 | (offset & 0xf) << 12;
  }
}
