package dev.kiln.ir;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.IntTable;
import dev.kiln.memory.Watchdog;
import java.util.Arrays;
import java.util.Objects;

/**
 * The instructions of one shader in program order. An SSA value is identified by the index of its
 * defining instruction.
 *
 * <p>Control flow consists of nested IF and LOOP regions. A value is visible after its definition
 * and only inside its own branch or loop body; outside it is accessed through a phi. Constants and
 * UNDEF are visible everywhere after their definition. Phis follow their region's marker, separated
 * from it only by constants and UNDEF. The conditional BREAK is the only jump, so every instruction
 * can fall through to the next.
 */
public final class Ir {
  /** The null value. */
  public static final int NONE = 0;

  /** The index of the first instruction. */
  public static final int FIRST = 1;

  private static final int OP_MASK = 0xff;
  private static final int TYPE_SHIFT = 8;
  private static final int TYPE_MASK = 0xff;
  private static final int FLAGS_SHIFT = 16;

  private static final int MERGED_FLAGS =
      (InstructionFlags.STRICT_FLOAT
              | InstructionFlags.NO_WRAP
              | InstructionFlags.MULTIPLE_USES
              | InstructionFlags.NON_ADD_USE)
          << FLAGS_SHIFT;

  // The columns. The fields have the operands, then the immediates. A pooled instruction stores its
  // pool index and operand count in them.
  private static final int FIELD_0 = 0;
  private static final int FIELD_1 = 1;
  private static final int FIELD_2 = 2;
  private static final int HEADER = 3;
  private static final int REGION = 4;
  private static final int LINE = 5;

  private final IntTable table;
  private final Watchdog watchdog;
  private final IntColumn pool;
  private final long[] opcodeMask = new long[(Op.opcodeCount() >> 6) + 1];

  public Ir(ColumnArena arena) {
    table = arena.newIntTable();
    watchdog = arena.watchdog();
    pool = arena.newIntColumn();
  }

  /** Returns the index of the last instruction plus one. */
  public int size() {
    return table.size();
  }

  public Op op(int inst) {
    return Op.ofCode(table.get(HEADER, inst) & OP_MASK);
  }

  public int type(int value) {
    return table.get(HEADER, value) >> TYPE_SHIFT & TYPE_MASK;
  }

  /** Returns the {@link InstructionFlags} of {@code inst}. */
  public int flags(int inst) {
    return table.get(HEADER, inst) >>> FLAGS_SHIFT;
  }

  public boolean hasFlag(int inst, int flag) {
    return (flags(inst) & flag) != 0;
  }

  /** The source line, or 0. */
  public int line(int inst) {
    return table.get(LINE, inst);
  }

  /** The first operand of an instruction that is not pooled. */
  public int src0(int inst) {
    return table.get(FIELD_0, inst);
  }

  /** The second operand of an instruction that is not pooled. */
  public int src1(int inst) {
    return table.get(FIELD_1, inst);
  }

  /** The third operand of an instruction that is not pooled. */
  public int src2(int inst) {
    return table.get(FIELD_2, inst);
  }

  public int operandCount(int inst) {
    int fixedCount = op(inst).operandCount();
    return fixedCount == Op.VARIADIC ? table.get(FIELD_1, inst) : fixedCount;
  }

  public int operand(int inst, int index) {
    return op(inst).isPooled() ? pool.get(table.get(FIELD_0, inst) + index) : field(inst, index);
  }

  public int immediate(int inst, int index) {
    return operand(inst, operandCount(inst) + index);
  }

  public boolean isConstant(int value) {
    return opcodeNumber(value) == Op.CONST.code();
  }

  public boolean isConstant(int value, long bits) {
    return isConstant(value) && constantBits(value) == bits;
  }

  /** Returns whether {@code value} is a constant with no set bit: 0, +0.0 or false. */
  public boolean isZero(int value) {
    return isConstant(value, 0);
  }

  /** A constant's bits, zero-extended. */
  public long constantBits(int value) {
    return Integer.toUnsignedLong(table.get(FIELD_0, value))
        | (long) table.get(FIELD_1, value) << Integer.SIZE;
  }

  /**
   * Returns the header (IF, ELSE or LOOP) of the innermost region that contains {@code inst}, or
   * NONE. Markers belong to the enclosing region; constants and UNDEF belong to no region.
   */
  public int region(int inst) {
    return table.get(REGION, inst);
  }

  /** Returns whether the region of {@code value} encloses the later instruction {@code inst}. */
  public boolean isVisible(int value, int inst) {
    int definingRegion = region(value);
    return definingRegion == NONE
        || inst
            <= switch (op(definingRegion)) {
              case IF -> elseOf(definingRegion);
              case ELSE -> endOfIf(regionHeader(definingRegion));
              default -> endOfLoop(definingRegion);
            };
  }

  /** Returns whether the boolean {@code first} is syntactically the negation of {@code second}. */
  public boolean areComplementary(int first, int second) {
    Op op = op(first);
    return (op == Op.NOT && src0(first) == second)
        || (op(second) == Op.NOT && src0(second) == first)
        || (op.invertComparison() != Op.NOP
            && op.invertComparison() == op(second)
            && src0(first) == src0(second)
            && src1(first) == src1(second));
  }

  /** Returns whether {@code value} is safe and cheap to execute speculatively. */
  public boolean isSpeculatable(int value) {
    Op op = op(value);
    return op.isArithmetic()
        || op == Op.COMPONENT
        || op == Op.SYSTEM_VALUE
        || (op == Op.TARGET_VALUE && operandCount(value) == 0);
  }

  /** The IF or LOOP that a phi belongs to. */
  public int regionHeaderOfPhi(int phi) {
    return table.get(FIELD_2, phi);
  }

  public int loopHint(int loopInst) {
    return table.get(FIELD_2, loopInst);
  }

  public void setLoopHint(int loopInst, int hint) {
    table.set(FIELD_2, loopInst, hint);
  }

  /** Returns the IF of {@code region} if that is an ELSE, and otherwise {@code region}. */
  public int getConstructHeader(int region) {
    return op(region) == Op.ELSE ? regionHeader(region) : region;
  }

  public int elseOf(int ifInst) {
    return table.get(FIELD_1, ifInst);
  }

  public int endOfIf(int ifInst) {
    return table.get(FIELD_2, ifInst);
  }

  public int endOfLoop(int loopInst) {
    return table.get(FIELD_0, loopInst);
  }

  public int breakCount(int loopInst) {
    return table.get(FIELD_1, loopInst);
  }

  /** The IF of an ELSE or END_IF, or the LOOP of an END_LOOP. */
  public int regionHeader(int inst) {
    return table.get(FIELD_0, inst);
  }

  public int loopOf(int breakInst) {
    return table.get(FIELD_1, breakInst);
  }

  /** Returns the operand index that corresponds to {@code breakInst} in the loop's exit phis. */
  public int breakIndex(int breakInst) {
    return table.get(FIELD_2, breakInst);
  }

  /**
   * Returns the phi that follows {@code inst}, which is an END_IF, LOOP, END_LOOP or phi, or NONE
   * if there is none.
   */
  public int findNextPhi(int inst) {
    for (int next = inst + 1; next < size(); next++) {
      Op op = op(next);
      if (!op.isLiteral()) {
        return op.isPhi() ? next : NONE;
      }
    }
    return NONE;
  }

  /** Returns whether the branch that the IF or ELSE {@code header} begins has only literals. */
  public boolean isEmptyBranch(int header) {
    int inst = header + 1;
    while (op(inst).isLiteral()) {
      inst++;
    }
    return op(inst) == Op.ELSE || op(inst) == Op.END_IF;
  }

  /**
   * Returns false only if no instruction has opcode {@code op}, so that a pass can be skipped in
   * constant time.
   */
  public boolean contains(Op op) {
    return (opcodeMask[op.code() >> 6] & 1L << op.code()) != 0;
  }

  /**
   * Returns the first instruction with opcode {@code op} at or after {@code fromInst}, or the size
   * if there is none.
   */
  public int findOpcode(Op op, int fromInst) {
    return contains(op) ? table.indexOf(HEADER, fromInst, OP_MASK, op.code()) : size();
  }

  /**
   * Replaces the address of the LOAD at {@code inst}, before the code is committed. {@code op} is
   * LOAD or LOAD_INVARIANT, and {@code base} and {@code offset} must be visible at {@code inst}.
   */
  public void replaceLoad(int inst, Op op, int base, int offset, int access) {
    replaceOpcode(inst, op, type(inst));
    table.set(FIELD_0, inst, base);
    table.set(FIELD_1, inst, offset);
    table.set(FIELD_2, inst, access);
  }

  /** Sets an immediate of {@code inst} in place. */
  public void setImmediate(int inst, int index, int value) {
    int field = operandCount(inst) + index;
    if (op(inst).isPooled()) {
      pool.set(table.get(FIELD_0, inst) + field, value);
    } else {
      setField(inst, field, value);
    }
  }

  /** Replaces the INTERPOLATE at {@code inst} with a LOAD_INPUT of the same address, in place. */
  public void replaceInterpolationWithLoad(int inst) {
    replaceOpcode(inst, Op.LOAD_INPUT, type(inst));
    table.set(FIELD_0, inst, NONE);
    table.set(FIELD_1, inst, NONE);
  }

  /**
   * Replaces {@code inst} with UNDEF in place. It must have no live use, and be neither control
   * flow nor a phi. Use counts that were computed earlier remain valid only if it was dead.
   */
  public void replaceWithUndef(int inst) {
    replaceOpcode(inst, Op.UNDEF, type(inst) == Type.VOID ? Type.B32 : type(inst));
    table.set(FIELD_0, inst, 0);
    table.set(FIELD_1, inst, 0);
    table.set(FIELD_2, inst, 0);
    table.set(REGION, inst, NONE);
  }

  private void replaceOpcode(int inst, Op op, int type) {
    opcodeMask[op.code() >> 6] |= 1L << op.code();
    table.set(HEADER, inst, packHeader(op, type, flags(inst)));
  }

  public void clear() {
    table.clear();
    pool.clear();
    Arrays.fill(opcodeMask, 0);
    append(packHeader(Op.NOP, Type.VOID, 0), 0, 0, 0, NONE, 0);
  }

  public void copyFrom(Ir other) {
    table.copyFrom(other.table);
    pool.copyFrom(other.pool);
    System.arraycopy(other.opcodeMask, 0, opcodeMask, 0, opcodeMask.length);
  }

  public static int packHeader(Op op, int type, int flags) {
    return op.code() | type << TYPE_SHIFT | flags << FLAGS_SHIFT;
  }

  /** Returns the header bits that hold the opcode, the type, both or neither. */
  public static int createHeaderMask(boolean includesOpcode, boolean includesType) {
    return (includesOpcode ? OP_MASK : 0) | (includesType ? TYPE_MASK << TYPE_SHIFT : 0);
  }

  public int opcodeNumber(int inst) {
    return table.get(HEADER, inst) & OP_MASK;
  }

  /** Returns {@code header} without the flags in which equivalent instructions may differ. */
  public static int clearMergedFlags(int header) {
    return header & ~MERGED_FLAGS;
  }

  public static int withoutFlags(int header, int flags) {
    return header & ~(flags << FLAGS_SHIFT);
  }

  public boolean matchesInstruction(int inst, int identityHeader, int a, int b, int c) {
    return clearMergedFlags(table.get(HEADER, inst)) == identityHeader
        && table.get(FIELD_0, inst) == a
        && table.get(FIELD_1, inst) == b
        && table.get(FIELD_2, inst) == c;
  }

  /**
   * Merges the flags of {@code header} into the equivalent instruction {@code inst}: the union of
   * the restrictions, and NO_WRAP only if both have it.
   */
  public void mergeFlags(int inst, int header) {
    int oldHeader = table.get(HEADER, inst);
    int droppedFlags = (oldHeader ^ header) & InstructionFlags.NO_WRAP << FLAGS_SHIFT;
    table.set(HEADER, inst, (oldHeader | header) & ~droppedFlags);
  }

  public void setFlags(int inst, int flags) {
    table.set(
        HEADER, inst, (table.get(HEADER, inst) & (1 << FLAGS_SHIFT) - 1) | flags << FLAGS_SHIFT);
  }

  /** Changes a DEMOTE into a TERMINATE with the same condition. */
  public void replaceDemoteWithTerminate(int demote) {
    int code = Op.TERMINATE.code();
    opcodeMask[code >> 6] |= 1L << code;
    table.set(HEADER, demote, (table.get(HEADER, demote) & ~OP_MASK) | code);
  }

  public void setRegion(int inst, int region) {
    table.set(REGION, inst, region);
  }

  public boolean isRegionOpen(int regionHeader) {
    return !hasFlag(regionHeader, InstructionFlags.CLOSED);
  }

  public void closeRegion(int regionHeader) {
    setFlags(regionHeader, InstructionFlags.CLOSED);
  }

  public int header(int inst) {
    return table.get(HEADER, inst);
  }

  public int append(int header, int a, int b, int c, int region, int line) {
    watchdog.poll();
    int code = header & OP_MASK;
    opcodeMask[code >> 6] |= 1L << code;
    return table.addRow(a, b, c, header, region, line);
  }

  /** Returns the number of instructions plus the number of entries in the operand pool. */
  public int countInstructionsAndPoolEntries() {
    return size() + pool().size();
  }

  public IntColumn pool() {
    return pool;
  }

  /** Returns inline field {@code index} of {@code inst}. */
  public int field(int inst, int index) {
    return table.get(Objects.checkIndex(index, Op.INLINE_FIELD_COUNT), inst);
  }

  public void setField(int inst, int index, int value) {
    table.set(Objects.checkIndex(index, Op.INLINE_FIELD_COUNT), inst, value);
  }
}
