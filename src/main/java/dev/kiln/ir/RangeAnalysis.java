package dev.kiln.ir;

import static dev.kiln.ir.ShaderInfo.Compute.MAX_DISPATCH_TIME_INVOCATIONS;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.LongColumn;

/**
 * Range and known-bits analysis for integers of up to 32 bits: an unsigned upper bound, and the
 * bits that may be set. Instructions are analyzed lazily, in order and once, up to the last one
 * queried.
 */
public final class RangeAnalysis {
  private static final long DWORD_MASK = 0xffffffffL;
  private static final int MAX_SUBGROUP_SIZE = 32;
  private static final int MIN_SUBGROUP_SIZE = 8;
  private static final int MAX_SAMPLES = 16;

  private final ShaderInfo info;
  // Indexed by instruction: the bits that may be set in the high 32 bits, and the upper bound in
  // the low 32 bits.
  private final LongColumn ranges;
  private Ir ir;

  public RangeAnalysis(ColumnArena arena, ShaderInfo info, Ir ir) {
    this.info = info;
    this.ir = ir;
    ranges = arena.newLongColumn();
  }

  public void reset(Ir newIr) {
    ir = newIr;
    ranges.clear();
  }

  /** Returns an inclusive unsigned upper bound of {@code value}. */
  public long getUpperBound(int value) {
    return ir.type(value) == Type.B64 ? -1 : analyzeThrough(value) & DWORD_MASK;
  }

  /** Returns a mask of the bits that may be set in {@code value}. */
  public long getPossibleOnes(int value) {
    return ir.type(value) == Type.B64 ? -1 : analyzeThrough(value) >>> Integer.SIZE;
  }

  private long analyzeThrough(int value) {
    for (int inst = ranges.size(); inst <= value; inst++) {
      Op op = ir.op(inst);
      int type = ir.type(inst);
      long typeMask = type > Type.B32 || type == Type.VOID ? DWORD_MASK : Type.bitMask(type);
      long range =
          op.hasFloatOperands() || type > Type.B32
              ? packRange(typeMask, typeMask)
              : computeRange(op, inst, typeMask);
      ranges.add(
          packRange(Math.min(range & DWORD_MASK, typeMask), (range >>> Integer.SIZE) & typeMask));
    }
    return ranges.get(value);
  }

  private long computeRange(Op op, int inst, long typeMask) {
    int a = ir.src0(inst);
    int b = ir.src1(inst);
    return switch (op) {
      case CONST -> packRange(ir.constantBits(inst), ir.constantBits(inst));
      case AND ->
          packRange(
              Math.min(cachedUpperBound(a), cachedUpperBound(b)),
              cachedPossibleOnes(a) & cachedPossibleOnes(b));
      case OR, XOR ->
          packRange(
              cachedUpperBound(a) + cachedUpperBound(b),
              cachedPossibleOnes(a) | cachedPossibleOnes(b));
      case IADD ->
          packRange(
              cachedUpperBound(a) + cachedUpperBound(b),
              cachedPossibleOnes(a)
                  | cachedPossibleOnes(b)
                  | (cachedPossibleOnes(a) + cachedPossibleOnes(b)));
      case IMUL, UMUL_32X16 -> computeProductRange(a, b);
      case SHL, USHR, ISHR -> computeShiftRange(op, a, b, typeMask);
      case UMIN ->
          packRange(
              Math.min(cachedUpperBound(a), cachedUpperBound(b)),
              cachedPossibleOnes(a) | cachedPossibleOnes(b));
      case UMAX, IF_PHI -> computeUnion(a, b);
      case IMIN ->
          Math.max(cachedUpperBound(a), cachedUpperBound(b)) <= typeMask >> 1
              ? packUpperBound(Math.min(cachedUpperBound(a), cachedUpperBound(b)))
              : computeUnion(a, b);
      case IMAX ->
          Math.min(cachedUpperBound(a), cachedUpperBound(b)) <= typeMask >> 1
              ? packRange(
                  Math.max(cachedUpperBound(a), cachedUpperBound(b)),
                  (cachedPossibleOnes(a) | cachedPossibleOnes(b)) & typeMask >> 1)
              : computeUnion(a, b);
      case SELECT -> computeUnion(b, ir.src2(inst));
      case U2U, UNPACK_LOW, READ_FIRST, READ_LANE, SHUFFLE -> ranges.get(a);
      case I2I ->
          cachedUpperBound(a) <= Type.bitMask(ir.type(a)) >>> 1 && ir.type(a) != Type.B64
              ? ranges.get(a)
              : packUpperBound(typeMask);
      default -> packUpperBound(computeUpperBound(op, inst, a, b));
    };
  }

  private long computeUpperBound(Op op, int inst, int a, int b) {
    return switch (op) {
      case B2I, UADD_CARRY, USUB_BORROW -> 1;
      case EXTRACT_U8 -> 0xff;
      case EXTRACT_U16 -> 0xffff;
      case BIT_COUNT -> Type.bitSize(ir.type(a));
      case UMUL_HIGH -> (cachedUpperBound(a) * cachedUpperBound(b)) >>> Type.bitSize(ir.type(a));
      case UDIV -> isNonZeroConstant(b) ? cachedUpperBound(a) / cachedUpperBound(b) : DWORD_MASK;
      case UMOD ->
          isNonZeroConstant(b)
              ? Math.min(cachedUpperBound(a), cachedUpperBound(b) - 1)
              : DWORD_MASK;
      case UBITFIELD_EXTRACT -> (1L << Math.min(cachedUpperBound(ir.src2(inst)), Integer.SIZE)) - 1;
      case SYSTEM_VALUE -> getSystemValueBound(SystemValue.ofCode(a), b);
      default -> DWORD_MASK;
    };
  }

  public long getSystemValueBound(SystemValue value, int component) {
    int[] size = info.compute.workgroupSize;
    long invocationCount = info.compute.getMaxInvocationCount();
    return switch (value) {
      case LOCAL_ID -> (size[0] == 0 ? MAX_DISPATCH_TIME_INVOCATIONS : size[component]) - 1;
      case LOCAL_INDEX -> invocationCount - 1;
      case WORKGROUP_SIZE -> MAX_DISPATCH_TIME_INVOCATIONS;
      case SUBGROUP_ID ->
          info.stage.hasWorkgroup() ? (invocationCount - 1) / MIN_SUBGROUP_SIZE : DWORD_MASK;
      case SUBGROUP_COUNT -> MAX_DISPATCH_TIME_INVOCATIONS / MIN_SUBGROUP_SIZE;
      case SUBGROUP_SIZE -> MAX_SUBGROUP_SIZE;
      case LANE -> MAX_SUBGROUP_SIZE - 1;
      case SAMPLE_ID -> MAX_SAMPLES - 1;
      default -> DWORD_MASK;
    };
  }

  private long computeProductRange(int a, int b) {
    int trailingZeroCount =
        Long.numberOfTrailingZeros(cachedPossibleOnes(a))
            + Long.numberOfTrailingZeros(cachedPossibleOnes(b));
    long bound = cachedUpperBound(a) * cachedUpperBound(b);
    return packRange(
        bound < 0 ? DWORD_MASK : bound, -1L << Math.min(trailingZeroCount, Integer.SIZE));
  }

  private long computeShiftRange(Op op, int value, int count, long typeMask) {
    if (op == Op.ISHR && cachedUpperBound(value) > typeMask >> 1) {
      return packUpperBound(typeMask);
    }
    int maxShift = (int) Math.min(cachedUpperBound(count), Long.bitCount(typeMask) - 1);
    if (!ir.isConstant(count) || maxShift != cachedUpperBound(count)) {
      return op == Op.SHL
          ? packRange(
              cachedUpperBound(value) << maxShift, -Long.lowestOneBit(cachedPossibleOnes(value)))
          : packUpperBound(cachedUpperBound(value));
    }
    return op == Op.SHL
        ? packRange(cachedUpperBound(value) << maxShift, cachedPossibleOnes(value) << maxShift)
        : packRange(cachedUpperBound(value) >> maxShift, cachedPossibleOnes(value) >> maxShift);
  }

  private long computeUnion(int a, int b) {
    return packRange(
        Math.max(cachedUpperBound(a), cachedUpperBound(b)),
        cachedPossibleOnes(a) | cachedPossibleOnes(b));
  }

  private boolean isNonZeroConstant(int value) {
    return ir.isConstant(value) && cachedUpperBound(value) != 0;
  }

  private long cachedUpperBound(int value) {
    return ranges.get(value) & DWORD_MASK;
  }

  private long cachedPossibleOnes(int value) {
    return ranges.get(value) >>> Integer.SIZE;
  }

  private static long packUpperBound(long bound) {
    return packRange(bound, DWORD_MASK);
  }

  /** Packs {@code bound} and {@code bits} into a long, after refining each with the other. */
  private static long packRange(long bound, long bits) {
    long possibleOnes =
        bits & DWORD_MASK & (bound == 0 ? 0 : -1L >>> Long.numberOfLeadingZeros(bound));
    return possibleOnes << Integer.SIZE | Math.min(bound, possibleOnes);
  }
}
