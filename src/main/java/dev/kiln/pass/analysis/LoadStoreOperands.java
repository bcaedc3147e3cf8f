package dev.kiln.pass.analysis;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.RangeAnalysis;
import dev.kiln.ir.Type;
import dev.kiln.memory.HashIndex;

/** Operand accessors for LOAD, LOAD_INVARIANT and STORE. */
public final class LoadStoreOperands {
  // Alias classes. A store to one class cannot modify memory of another.
  static final int BUFFERS = 0;
  static final int SHARED = 1;
  static final int PRIVATE = 2;
  static final int INVARIANT = 3;
  public static final int ALIAS_CLASS_COUNT = 4;

  private LoadStoreOperands() {}

  public static int getAddressSpace(Ir ir, int access) {
    return MemoryAccessFlags.space(ir.immediate(access, 0));
  }

  public static int getAliasClass(Ir ir, int access) {
    int space = getAddressSpace(ir, access);
    return ir.op(access) == Op.LOAD_INVARIANT
        ? INVARIANT
        : MemoryAccessFlags.isWorkgroupSpace(space)
            ? SHARED
            : space == MemoryAccessFlags.PRIVATE ? PRIVATE : BUFFERS;
  }

  /**
   * Returns whether {@code inst}, which may have any opcode, loads from or stores to a private
   * array.
   */
  public static boolean isPrivate(Ir ir, int inst) {
    Op op = ir.op(inst);
    return (op == Op.LOAD || op == Op.STORE)
        && getAddressSpace(ir, inst) == MemoryAccessFlags.PRIVATE;
  }

  /** Returns whether {@code access} reads uniform data that a back end pushes or block-loads. */
  public static boolean isConstantOffsetUniform(Ir ir, int access) {
    int space = getAddressSpace(ir, access);
    return (space == MemoryAccessFlags.UNIFORM || space == MemoryAccessFlags.PUSH)
        && ir.isConstant(ir.operand(access, 1));
  }

  public static int getArrayIndex(Ir ir, int privateAccess) {
    return (int) ir.constantBits(ir.operand(privateAccess, 0));
  }

  /**
   * Returns {@code offset} without its constant term, which the rules keep outermost, or NONE if
   * {@code offset} is constant.
   */
  public static int getVariableOffset(Ir ir, int offset) {
    return ir.isConstant(offset) ? Ir.NONE : hasConstantTerm(ir, offset) ? ir.src0(offset) : offset;
  }

  public static int getConstantOffset(Ir ir, int offset) {
    return ir.isConstant(offset)
        ? (int) ir.constantBits(offset)
        : hasConstantTerm(ir, offset) ? (int) ir.constantBits(ir.src1(offset)) : 0;
  }

  /**
   * The constant factor of the variable part of an array offset, if the product cannot wrap; else
   * 0. A wrapped product is a multiple only of the powers of two in its factor. The no-wrap flag
   * marks an index that is in bounds, so in both cases the product is below 2^31, and adding the
   * signed constant part gives the offset exactly.
   */
  public static int findExactFactor(Ir ir, RangeAnalysis ranges, int variable) {
    Op op = ir.op(variable);
    if ((op != Op.IMUL && op != Op.UMUL_32X16) || !ir.isConstant(ir.src1(variable))) {
      return 0;
    }
    long constant = ir.constantBits(ir.src1(variable));
    int factor = op == Op.IMUL ? (int) constant : (char) constant;
    boolean isExact =
        factor > 0
            && (ir.hasFlag(variable, InstructionFlags.NO_WRAP)
                || ranges.getUpperBound(ir.src0(variable)) <= Integer.MAX_VALUE / factor);
    return isExact ? factor : 0;
  }

  /**
   * Returns whether the addresses of the accesses {@code first} and {@code second} differ by a
   * constant.
   */
  public static boolean haveSameBase(Ir ir, int first, int second) {
    return ir.operand(first, 0) == ir.operand(second, 0)
        && getVariableOffset(ir, ir.operand(first, 1))
            == getVariableOffset(ir, ir.operand(second, 1))
        && getAddressSpace(ir, first) == getAddressSpace(ir, second);
  }

  public static int hashBase(Ir ir, int access) {
    return HashIndex.mixHash(
        HashIndex.mixHash(0, ir.operand(access, 0)), getVariableOffset(ir, ir.operand(access, 1)));
  }

  public static int getScalarType(Ir ir, int access) {
    return Type.scalarType(
        ir.type(ir.op(access) == Op.STORE ? ir.operand(access, Op.FIRST_DATA_OPERAND) : access));
  }

  public static int getComponentCount(Ir ir, int access) {
    return ir.op(access) == Op.STORE
        ? ir.operandCount(access) - Op.FIRST_DATA_OPERAND
        : Type.componentCount(ir.type(access));
  }

  public static int getByteSize(Ir ir, int access) {
    return getComponentCount(ir, access) * Type.byteSize(getScalarType(ir, access));
  }

  /** Returns whether {@code op} neither accesses memory nor orders the accesses around it. */
  public static boolean isIndependentOfMemory(Op op) {
    return switch (op) {
      case IF, ELSE, END_IF, STORE_OUTPUT -> true;
      // The only state that these read is the execution mask.
      case BALLOT,
          ELECT,
          VOTE_ANY,
          VOTE_ALL,
          READ_FIRST,
          READ_LANE,
          QUAD_BROADCAST,
          QUAD_SWAP,
          REDUCE,
          INCLUSIVE_SCAN,
          EXCLUSIVE_SCAN ->
          true;
      default -> op.isPure() || op.isPhi();
    };
  }

  private static boolean hasConstantTerm(Ir ir, int offset) {
    return ir.op(offset) == Op.IADD && ir.isConstant(ir.src1(offset));
  }
}
