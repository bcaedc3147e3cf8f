package dev.kiln.intel.message.send;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.MemoryAccessFlags;

/**
 * The layout of a message between lowering and selection: a target operation whose second immediate
 * is the <em>send info</em>, with the bit fields defined here. The operands are four optional
 * values that are uniform across the active lanes, followed by the payload parameters.
 */
public final class LogicalSend {
  /** Bits of the descriptor: binding-table and sampler indices. */
  static final int DESCRIPTOR_OPERAND = TargetOp.SAMPLE.findOperand("descriptor");

  /** Bits of the extended descriptor: a bindless surface, or the load/store cache's table index. */
  static final int EXTENDED_OPERAND = TargetOp.SAMPLE.findOperand("extended_descriptor");

  /** Texel offsets and the gathered channel, or the constant that Xe2 adds to addresses. */
  public static final int CONTROL_OPERAND = TargetOp.SAMPLE.findOperand("control");

  /** A bindless sampler. */
  public static final int SAMPLER_OPERAND = TargetOp.SAMPLE.findOperand("sampler");

  public static final int FIRST_PARAMETER = TargetOp.SAMPLE.getFixedOperandNames().size();

  /** The address spaces of a memory message. */
  public static final int SURFACE = 0;

  public static final int GLOBAL = 1;
  public static final int SHARED = 2;
  public static final int SCRATCH = 3;

  /** A typed message whose fourth coordinate is a sample index. */
  public static final int MULTISAMPLED = 1 << 11;

  public static final int BINDLESS = 1 << 12;

  static final int COHERENT = 1 << 13;
  static final int VOLATILE = 1 << 14;

  /** The message reads a uniform buffer, so it can use the constant cache. */
  public static final int CONSTANT = 1 << 15;

  /** The address is a multiple of the element's size. */
  public static final int ALIGNED = 1 << 16;

  /** An address in shared memory that is a multiple of 16. */
  public static final int OWORD_ALIGNED = 1 << 17;

  /** A sampler message that has no cube layer parameter, because its LOD or bias contains it. */
  public static final int PACKED_LAYER = 1 << 18;

  /** A sampler message with 16-bit parameters. */
  public static final int PARAMETERS_16 = 1 << 19;

  /** A write that helper lanes execute too. */
  public static final int INCLUDES_HELPERS = 1 << 20;

  private static final int OPERATION_MASK = 0x1f;
  private static final int SPACE_SHIFT = 5;
  private static final int SIZE_SHIFT = 7;
  private static final int COORDINATES_SHIFT = 9;
  private static final int TWO_BIT_MASK = 3;

  private LogicalSend() {}

  /** Returns the send info of a memory message, without flags or an operation code. */
  public static int ofMemory(int space, int elementBytes) {
    return space << SPACE_SHIFT | Integer.numberOfTrailingZeros(elementBytes) << SIZE_SHIFT;
  }

  /**
   * Returns the send info of a typed message whose first {@code coordinateCount} parameters are
   * coordinates.
   */
  public static int ofImage(int coordinateCount) {
    return coordinateCount << COORDINATES_SHIFT;
  }

  /**
   * Converts the qualifiers in {@code access}, a {@link MemoryAccessFlags} value, to send info
   * flags.
   */
  public static int encodeQualifiers(int access) {
    return (MemoryAccessFlags.hasQualifier(access, MemoryAccessFlags.COHERENT) ? COHERENT : 0)
        | (MemoryAccessFlags.hasQualifier(access, MemoryAccessFlags.VOLATILE) ? VOLATILE : 0);
  }

  public static SharedFunction getLscSharedFunction(int sendInfo) {
    return space(sendInfo) == SHARED ? SharedFunction.SLM : SharedFunction.UGM;
  }

  public static int encodeLscAddressing(int sendInfo) {
    return switch (space(sendInfo)) {
      case GLOBAL -> LscDescriptor.A64 | LscDescriptor.FLAT;
      case SHARED -> LscDescriptor.A32 | LscDescriptor.FLAT;
      case SCRATCH -> LscDescriptor.A32 | LscDescriptor.SURFACE_STATE;
      default ->
          LscDescriptor.A32
              | (hasFlag(sendInfo, BINDLESS)
                  ? LscDescriptor.BINDLESS
                  : LscDescriptor.BINDING_TABLE);
    };
  }

  /** Whether the elements are aligned dwords. */
  public static boolean hasAlignedDwords(int sendInfo) {
    return elementBytes(sendInfo) == Integer.BYTES && hasFlag(sendInfo, ALIGNED);
  }

  /** Returns the cache control bits of a load/store cache descriptor. */
  public static int encodeCachePolicy(DeviceInfo device, boolean atomic, int sendInfo) {
    // Before Xe2, a write to an unbound sparse page could be read back from the last-level cache.
    if (!atomic && hasFlag(sendInfo, VOLATILE) && device.hasErratum(Erratum.CACHED_SPARSE_WRITE)) {
      return LscDescriptor.UNCACHED;
    }
    return atomic || hasFlag(sendInfo, VOLATILE | COHERENT) ? LscDescriptor.SKIP_L1 : 0;
  }

  /** The code of a {@code SamplerOp} or a {@link HardwareAtomicOp}. */
  public static int operation(int sendInfo) {
    return sendInfo & OPERATION_MASK;
  }

  public static int space(int sendInfo) {
    return sendInfo >> SPACE_SHIFT & TWO_BIT_MASK;
  }

  public static int elementBytes(int sendInfo) {
    return 1 << (sendInfo >> SIZE_SHIFT & TWO_BIT_MASK);
  }

  public static int coordinateCount(int sendInfo) {
    return (sendInfo >> COORDINATES_SHIFT & TWO_BIT_MASK)
        + (hasFlag(sendInfo, MULTISAMPLED) ? 1 : 0);
  }

  public static boolean hasFlag(int sendInfo, int flag) {
    return (sendInfo & flag) != 0;
  }
}
