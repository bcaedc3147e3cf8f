package dev.kiln.pass.lower;

import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;

/**
 * Derives a compute shader's local and global IDs, local index and subgroup count from the subgroup
 * ID and lane. Invocations are assigned to lanes in index order, or, for quad derivative groups,
 * with each 2x2 block of IDs in four consecutive lanes.
 *
 * <p>A target calls this class from its own rewrite, which saves a copy of the shader; {@link
 * LowerComputeIds} wraps it as a pass.
 */
public final class ComputeSystemValueBuilder {
  /** Emits the system values that the IDs are derived from. */
  public interface SystemValueSource {
    int readSystemValue(SystemValue value, int axis);
  }

  /**
   * The IDs that the target supplies natively when invocations are assigned to lanes in index
   * order.
   */
  public enum NativeIds {
    NONE,
    LOCAL_INDEX,
    LOCAL_IDS
  }

  private static final int X = 0;
  private static final int Y = 1;
  private static final int Z = 2;

  private final ShaderInfo.Compute compute;
  private final IrBuilder builder;
  private final SystemValueSource source;
  private NativeIds nativeIds = NativeIds.NONE;

  public ComputeSystemValueBuilder(Shader shader, SystemValueSource source) {
    this.source = source;
    compute = shader.info().compute;
    builder = shader.builder();
  }

  /**
   * Begins a shader, and rejects a workgroup size that is incompatible with its derivative group
   * mode.
   */
  public void beginShader(NativeIds available) {
    validateWorkgroupSize(compute);
    nativeIds = usesQuadLayout() ? NativeIds.NONE : available;
  }

  private static void validateWorkgroupSize(ShaderInfo.Compute compute) {
    int[] size = compute.workgroupSize;

    if (compute.derivativeGroup == DerivativeGroup.LINEAR && compute.countInvocations() % 4 != 0) {
      throw ShaderException.ofInvalid(
          formatWorkgroupSize(size)
              + " is invalid for linear derivative groups, which require a multiple of 4"
              + " invocations");
    }
    if (compute.derivativeGroup == DerivativeGroup.QUADS
        && (size[X] % 2 != 0 || size[Y] % 2 != 0)) {
      throw ShaderException.ofInvalid(
          formatWorkgroupSize(size)
              + " is invalid for quad derivative groups, which require an even width and height");
    }
  }

  private static String formatWorkgroupSize(int[] size) {
    return "the workgroup size " + size[X] + "x" + size[Y] + "x" + size[Z];
  }

  /** Emits any system value of a compute shader. */
  public int emitSystemValue(SystemValue value, int axis) {
    return switch (value) {
      case LOCAL_ID -> emitLocalId(axis);
      case LOCAL_INDEX -> emitLocalIndex();
      case GLOBAL_ID ->
          emitAdd(
              builder.emit(
                  Op.IMUL,
                  readSystemValue(SystemValue.WORKGROUP_ID, axis),
                  emitWorkgroupSize(axis)),
              emitLocalId(axis));
      case WORKGROUP_SIZE -> emitWorkgroupSize(axis);
      case SUBGROUP_COUNT -> emitSubgroupCount();
      default -> readSystemValue(value, axis);
    };
  }

  private int emitLocalId(int axis) {
    if (compute.workgroupSize[axis] == 1) {
      return builder.getInt32(0);
    }
    if (nativeIds == NativeIds.LOCAL_IDS) {
      return readSystemValue(SystemValue.LOCAL_ID, axis);
    }
    if (axis == X) {
      return emitColumnIndex();
    }
    return axis == Y
        ? emitRemainder(emitRowIndex(), emitWorkgroupSize(Y), computeIndexBound(Y))
        : emitQuotient(emitRowIndex(), emitWorkgroupSize(Y), computeIndexBound(Y));
  }

  private int emitLocalIndex() {
    if (nativeIds == NativeIds.LOCAL_IDS) {
      int rowIndex = emitAdd(emitLocalId(Y), emitMultiply(emitLocalId(Z), emitWorkgroupSize(Y)));
      return emitAdd(emitLocalId(X), emitMultiply(rowIndex, emitWorkgroupSize(X)));
    }
    return usesQuadLayout()
        ? emitAdd(emitColumnIndex(), emitMultiply(emitRowIndex(), emitWorkgroupSize(X)))
        : emitLinearLaneIndex();
  }

  /** Emits the index of the invocation's lane within the workgroup. */
  private int emitLinearLaneIndex() {
    if (nativeIds == NativeIds.LOCAL_INDEX) {
      return readSystemValue(SystemValue.LOCAL_INDEX, 0);
    }
    int firstLaneIndex =
        emitMultiply(
            readSystemValue(SystemValue.SUBGROUP_ID, 0),
            readSystemValue(SystemValue.SUBGROUP_SIZE, 0));
    return emitAdd(firstLaneIndex, readSystemValue(SystemValue.LANE, 0));
  }

  private int emitColumnIndex() {
    if (!usesQuadLayout()) {
      return emitRemainder(emitLinearLaneIndex(), emitWorkgroupSize(X), computeIndexBound(X));
    }
    return emitAdd(
        builder.emitWithConstant(
            Op.SHL, emitRemainder(emitQuadIndex(), emitQuadsPerRow(), computeIndexBound(X)), 1),
        emitLaneBit(0));
  }

  /** Emits the row index across all z slices: y + z * height. */
  private int emitRowIndex() {
    if (!usesQuadLayout()) {
      return emitQuotient(emitLinearLaneIndex(), emitWorkgroupSize(X), computeIndexBound(X));
    }
    return emitAdd(
        builder.emitWithConstant(
            Op.SHL, emitQuotient(emitQuadIndex(), emitQuadsPerRow(), computeIndexBound(X)), 1),
        emitLaneBit(1));
  }

  private boolean usesQuadLayout() {
    return compute.derivativeGroup == DerivativeGroup.QUADS;
  }

  private int emitQuadIndex() {
    return builder.emitWithConstant(Op.USHR, emitLinearLaneIndex(), 2);
  }

  private int emitQuadsPerRow() {
    return builder.emitWithConstant(Op.USHR, emitWorkgroupSize(X), 1);
  }

  private int emitLaneBit(int bit) {
    return builder.emitBitExtract(readSystemValue(SystemValue.LANE, 0), bit, 1);
  }

  private int emitSubgroupCount() {
    int laneCount = readSystemValue(SystemValue.SUBGROUP_SIZE, 0);
    int invocationCount =
        emitMultiply(
            emitMultiply(emitWorkgroupSize(X), emitWorkgroupSize(Y)), emitWorkgroupSize(Z));
    int roundedUp =
        builder.emit(Op.IADD, laneCount, builder.emitWithConstant(Op.IADD, invocationCount, -1));
    return builder.emit(Op.USHR, roundedUp, builder.emit(Op.FIND_LSB, laneCount));
  }

  /**
   * Returns an exclusive upper bound of a linear index over {@code axis} and the higher axes, or 0
   * if the workgroup size is unknown.
   */
  private int computeIndexBound(int axis) {
    int[] size = compute.workgroupSize;
    return (axis == X ? size[X] : 1) * size[Y] * size[Z];
  }

  private int emitQuotient(int dividend, int divisor, int limit) {
    if (limit == 0) {
      return builder.emit(Op.UDIV, dividend, divisor);
    }
    int constantDivisor = (int) builder.ir().constantBits(divisor);
    if (constantDivisor >= limit) {
      return builder.getInt32(0);
    }
    // The dividend is small, so a reciprocal of a few bits is exact and needs no high multiply.
    int shift = Integer.numberOfTrailingZeros(constantDivisor);
    while ((limit - 1)
            * (Math.ceilDiv(1 << shift, constantDivisor) * constantDivisor - (1 << shift))
        >= 1 << shift) {
      shift++;
    }
    return builder.emitWithConstant(
        Op.USHR,
        emitMultiply(dividend, builder.getInt32(Math.ceilDiv(1 << shift, constantDivisor))),
        shift);
  }

  private int emitRemainder(int dividend, int divisor, int limit) {
    int constantDivisor = limit == 0 ? 0 : (int) builder.ir().constantBits(divisor);
    if (constantDivisor < limit && Integer.bitCount(constantDivisor) == 1) {
      return builder.emitWithConstant(Op.AND, dividend, constantDivisor - 1);
    }
    return builder.emit(
        Op.ISUB, dividend, emitMultiply(emitQuotient(dividend, divisor, limit), divisor));
  }

  private int emitWorkgroupSize(int axis) {
    int staticSize = compute.workgroupSize[axis];
    return staticSize != 0
        ? builder.getInt32(staticSize)
        : readSystemValue(SystemValue.WORKGROUP_SIZE, axis);
  }

  private int readSystemValue(SystemValue value, int axis) {
    return source.readSystemValue(value, axis);
  }

  private int emitAdd(int a, int b) {
    return builder.emit(Op.IADD, a, b);
  }

  /** Emits {@code a * b}, where {@code b} is less than 65,536. */
  private int emitMultiply(int a, int b) {
    Ir ir = builder.ir();
    if (ir.isConstant(b) && Long.bitCount(ir.constantBits(b)) == 1) {
      return builder.emitWithConstant(Op.SHL, a, Long.numberOfTrailingZeros(ir.constantBits(b)));
    }
    return ir.isZero(a) ? a : builder.emit(Op.UMUL_32X16, a, b);
  }
}
