package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.OpSignature;
import dev.kiln.ir.RangeAnalysis;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Appends instructions to an {@link Ir} and optimizes them on the fly: the returned value is
 * equivalent to the requested one, but may be an earlier or a different instruction. The builder
 * folds constants, moves a constant operand of a commutative opcode to the second position, applies
 * the algebraic rules, and reuses an equivalent visible pure instruction. It always emits IF, LOOP
 * and BREAK.
 */
public final class IrBuilder {

  private final Shader shader;
  private final ConstantFolder constantFolder;
  private final ValueNumbering valueNumbering;
  private final RangeAnalysis ranges;
  private final AlgebraicSimplifier simplifier;
  private final IntColumn operandStack;
  private final IntColumn loopStack;
  private Ir ir;
  // The most recently closed IF or LOOP.
  private int lastClosedRegion;
  private int flags;

  private boolean usesLateRules;
  private boolean defersInexactRules;

  IrBuilder(ColumnArena arena, Shader shader, Ir ir) {
    this.shader = shader;
    this.ir = ir;
    constantFolder = new ConstantFolder(shader, this);
    valueNumbering = new ValueNumbering(arena, ir);
    ranges = new RangeAnalysis(arena, shader.info(), ir);
    operandStack = arena.newIntColumn();
    loopStack = arena.newIntColumn();
    simplifier = new AlgebraicSimplifier(shader, this);
  }

  void beginIr(Ir destination, int expectedInstructionCount) {
    ir = destination;
    ir.clear();
    valueNumbering.reset(ir, expectedInstructionCount);
    ranges.reset(ir);
    simplifier.reset();
    operandStack.clear();
    loopStack.clear();
    flags = 0;
    usesLateRules = false;
    defersInexactRules = false;
  }

  /** The IR being built. */
  public Ir ir() {
    return ir;
  }

  /** Returns the range analysis of the IR that is being built, or was last built. */
  public RangeAnalysis ranges() {
    return ranges;
  }

  /** Sets the {@link InstructionFlags} bits of the instructions that follow. */
  public void setFlags(int flags) {
    this.flags = flags;
  }

  public int flags() {
    return flags;
  }

  public void setLine(int line) {
    valueNumbering.line = line;
  }

  /** Applies the late rules instead of the early ones for the rest of this IR. */
  public void useLateRules() {
    usesLateRules = true;
  }

  /**
   * For the rest of this IR, applies no inexact rule and does not merge instructions whose float
   * flags differ, so that the rounding of a value does not depend on other instructions. The next
   * rewrite applies those rules to the instructions that are not {@link
   * InstructionFlags#INVARIANT}.
   */
  public void deferInexactRules() {
    defersInexactRules = true;
    valueNumbering.distinguishFlags(InstructionFlags.STRICT_FLOAT);
  }

  public boolean defersInexactRules() {
    return defersInexactRules;
  }

  /**
   * Records for the late rules that {@code value} has multiple uses, and whether any of them is not
   * an addition.
   */
  public void markMultipleUses(int value, boolean hasNonAddUse) {
    if (ir.op(value).isArithmetic()) {
      ir.setFlags(
          value,
          ir.flags(value)
              | InstructionFlags.MULTIPLE_USES
              | (hasNonAddUse ? InstructionFlags.NON_ADD_USE : 0));
    }
  }

  /**
   * For the rest of this IR, also reuses a nearby equivalent value from a closed region. Each reuse
   * appends the value and then an IF or LOOP to {@code hoistedPairs}; the IR is valid again once
   * the caller has moved the value before that instruction.
   */
  public void enableHoistingFromClosedRegions(IntColumn hoistedPairs) {
    valueNumbering.hoistedPairs = hoistedPairs;
  }

  boolean isLate() {
    return usesLateRules;
  }

  public AlgebraicSimplifier simplifier() {
    return simplifier;
  }

  public int getConstant(int type, long bits) {
    long value = bits & Type.bitMask(type);
    return valueNumbering.findOrAppendLiteral(
        Ir.packHeader(Op.CONST, type, 0), (int) value, (int) (value >> Integer.SIZE));
  }

  public int getInt32(int value) {
    return getConstant(Type.B32, value);
  }

  public int getBool(boolean value) {
    return getConstant(Type.BOOL, value ? 1 : 0);
  }

  /** Returns a float constant of 16, 32 or 64 bits. */
  public int getFloat(int type, double value) {
    return getConstant(type, FloatEncoding.encode(type, value));
  }

  public int getUndef(int type) {
    return valueNumbering.findOrAppendLiteral(Ir.packHeader(Op.UNDEF, type, 0), 0, 0);
  }

  public int emit(Op op, int a) {
    return emit(op, a, 0, 0);
  }

  public int emit(Op op, int a, int b) {
    return emit(op, a, b, 0);
  }

  /**
   * Emits an instruction whose type is derived from its operands. Immediates follow the operands.
   */
  public int emit(Op op, int a, int b, int c) {
    int firstType = op.operandCount() > 0 ? ir.type(a) : Type.VOID;
    int secondType = op.result() == Op.Result.SECOND ? ir.type(b) : Type.VOID;
    return emitTyped(op, OpSignature.computeResultType(op, firstType, secondType), a, b, c);
  }

  /** Emits a binary operation whose second operand is the 32-bit {@code constant}. */
  public int emitWithConstant(Op op, int value, int constant) {
    return emit(op, value, getInt32(constant));
  }

  /** Emits the {@code bitCount} bits of the 32-bit {@code value} that start at {@code offset}. */
  public int emitBitExtract(int value, int offset, int bitCount) {
    return emitWithConstant(Op.AND, emitWithConstant(Op.USHR, value, offset), (1 << bitCount) - 1);
  }

  public int emitConversion(Op op, int type, int value) {
    return emitTyped(op, type, value, 0, 0);
  }

  /** Returns component {@code index} of {@code value}. A scalar is its own component 0. */
  public int extractComponent(int value, int index) {
    int type = ir.type(value);
    return Type.componentCount(type) == 1
        ? value
        : emitTyped(Op.COMPONENT, Type.scalarType(type), value, index, 0);
  }

  /** Emits any instruction that is not pooled, control flow or a phi. Unused fields are zero. */
  public int emitTyped(Op op, int type, int a, int b, int c) {
    if (op.isArithmetic()) {
      return emitArithmetic(op, type, a, b, c, NONE);
    }
    int foldedValue = constantFolder.foldNonArithmetic(op, type, a, b, c);
    if (foldedValue != NONE || ((op == Op.DEMOTE || op == Op.TERMINATE) && ir.isZero(a))) {
      return foldedValue;
    }
    int header = Ir.packHeader(op, type, flags);
    return op.isPure()
        ? valueNumbering.findOrAppend(header, a, b, c)
        : valueNumbering.append(header, a, b, c);
  }

  /**
   * Begins the operand list of a pooled instruction and returns its stack position. Other
   * instructions may be emitted before the list is complete.
   */
  public int markOperands() {
    return operandStack.size();
  }

  /** Adds an operand or, after all operands, an immediate. */
  public void pushOperand(int field) {
    operandStack.add(field);
  }

  /** Emits a pooled instruction from the fields pushed since {@code mark}. */
  public int emitWithOperands(Op op, int type, int mark) {
    if (!op.isArithmetic()) {
      return emitPooled(op, type, mark);
    }
    int d = operandStack.pop();
    int c = operandStack.pop();
    int b = operandStack.pop();
    return emitArithmetic(op, type, operandStack.pop(), b, c, d);
  }

  public void beginIf(int condition) {
    valueNumbering.region =
        valueNumbering.append(Ir.packHeader(Op.IF, Type.VOID, 0), condition, 0, 0);
  }

  public void beginElse() {
    int ifInst = closeRegion();
    valueNumbering.region =
        valueNumbering.append(Ir.packHeader(Op.ELSE, Type.VOID, 0), ifInst, 0, 0);
    ir.setField(ifInst, 1, valueNumbering.region);
  }

  /** Ends the innermost IF, adding an empty else-branch if it has none. */
  public void endIf() {
    if (ir.op(valueNumbering.region) == Op.IF) {
      beginElse();
    }
    lastClosedRegion = ir.regionHeader(closeRegion());
    ir.setField(
        lastClosedRegion,
        2,
        valueNumbering.append(Ir.packHeader(Op.END_IF, Type.VOID, 0), lastClosedRegion, 0, 0));
  }

  /** Merges {@code thenValue} and {@code elseValue} after the IF that was just closed. */
  public int emitIfPhi(int thenValue, int elseValue) {
    if (thenValue == elseValue || (isRefinableUndef(elseValue) && isVisible(thenValue))) {
      return thenValue;
    }
    if (isRefinableUndef(thenValue) && isVisible(elseValue)) {
      return elseValue;
    }
    int type = ir.type(thenValue);
    int thenOperand = type == Type.BOOL ? evaluateInBranch(thenValue, true) : thenValue;
    int elseOperand = type == Type.BOOL ? evaluateInBranch(elseValue, false) : elseValue;
    if (thenOperand == elseOperand) {
      return thenOperand;
    }
    if (type == Type.BOOL && thenOperand == getBool(true) && elseOperand == getBool(false)) {
      return ir.src0(lastClosedRegion);
    }
    return valueNumbering.findOrAppend(
        Ir.packHeader(Op.IF_PHI, type, 0), thenOperand, elseOperand, lastClosedRegion);
  }

  public void beginLoop(int hint) {
    valueNumbering.region = valueNumbering.append(Ir.packHeader(Op.LOOP, Type.VOID, 0), 0, 0, hint);
    loopStack.add(valueNumbering.region);
  }

  /**
   * Emits a phi for the loop that just began. Its back-edge value is the phi itself until {@link
   * #setBackEdgeValue} is called.
   */
  public int emitLoopPhi(int initial) {
    return valueNumbering.append(
        Ir.packHeader(Op.LOOP_PHI, ir.type(initial), 0), initial, ir.size(), valueNumbering.region);
  }

  public void setBackEdgeValue(int loopPhi, int next) {
    ir.setField(loopPhi, 1, next);
  }

  /**
   * Exits the innermost loop in the lanes where {@code condition} is true. Each call adds an
   * operand to the exit phis.
   */
  public void emitBreakIf(int condition) {
    int loop = loopStack.last();
    int breakIndex = ir.breakCount(loop);
    ir.setField(loop, 1, breakIndex + 1);
    valueNumbering.append(Ir.packHeader(Op.BREAK, Type.VOID, 0), condition, loop, breakIndex);
  }

  public void endLoop() {
    loopStack.pop();
    lastClosedRegion = closeRegion();
    ir.setField(
        lastClosedRegion,
        0,
        valueNumbering.append(Ir.packHeader(Op.END_LOOP, Type.VOID, 0), lastClosedRegion, 0, 0));
  }

  /** Returns {@code value} as of the only BREAK of the loop that just ended. */
  public int emitSingleExitPhi(int value) {
    int mark = markOperands();
    pushOperand(value);
    return emitExitPhi(ir.type(value), mark);
  }

  /**
   * Merges the values pushed since {@code mark}, one for each BREAK of the loop that just ended.
   */
  public int emitExitPhi(int type, int mark) {
    int uniqueValue = NONE;
    boolean hasDistinctValues = false;
    for (int i = mark; i < operandStack.size() && !hasDistinctValues; i++) {
      int value = operandStack.get(i);
      if (!isRefinableUndef(value)) {
        hasDistinctValues = uniqueValue != NONE && uniqueValue != value;
        uniqueValue = value;
      }
    }
    int result;
    if (hasDistinctValues || !isVisible(uniqueValue)) {
      result =
          valueNumbering.append(
              Op.EXIT_PHI,
              Ir.packHeader(Op.EXIT_PHI, type, 0),
              operandStack,
              mark,
              lastClosedRegion);
    } else {
      result = uniqueValue == NONE ? getUndef(type) : uniqueValue;
    }
    operandStack.resize(mark);
    return result;
  }

  /** Whether the next instruction may use this value. */
  public boolean isVisible(int value) {
    return valueNumbering.isVisible(value);
  }

  /** Appends an instruction that is not control flow, without simplification or value numbering. */
  public int appendVerbatim(Op op, int header, int a, int b, int c) {
    int third = op == Op.LOOP_PHI ? valueNumbering.region : op.isPhi() ? lastClosedRegion : c;
    return ir.append(
        Ir.withoutFlags(header, InstructionFlags.INTERNAL),
        a,
        b,
        third,
        op.isLiteral() ? NONE : valueNumbering.region,
        valueNumbering.line);
  }

  int emitArithmetic(Op op, int type, int a, int b, int c, int d) {
    Op firstOp = ir.op(a);
    int foldedValue =
        firstOp.isLiteral() ? constantFolder.foldArithmetic(op, type, a, b, c, d) : NONE;
    if (foldedValue != NONE) {
      return foldedValue;
    }
    boolean swapped = op.isCommutative() && (firstOp == Op.CONST || a > b) && !ir.isConstant(b);
    return emitCanonicalArithmetic(op, type, swapped ? b : a, swapped ? a : b, c, d, false);
  }

  /**
   * Re-emits an arithmetic instruction that matched no rule and whose operands are unchanged. Only
   * late rules are tried.
   */
  int emitSimplifiedArithmetic(Op op, int type, int a, int b, int c) {
    boolean swapped = op.isCommutative() && a > b && !ir.isConstant(b);
    return emitCanonicalArithmetic(op, type, swapped ? b : a, swapped ? a : b, c, NONE, true);
  }

  private int emitCanonicalArithmetic(
      Op op, int type, int a, int b, int c, int d, boolean alreadySimplified) {
    if (usesLateRules || (!alreadySimplified && shader.isSimplifying())) {
      int replacement = simplifier.simplifyInstruction(op, type, a, b, c, d, alreadySimplified);
      if (replacement != NONE) {
        return replacement;
      }
    }
    if (d == NONE) {
      return valueNumbering.findOrAppend(Ir.packHeader(op, type, flags), a, b, c);
    }
    int mark = markOperands();
    pushOperand(a);
    pushOperand(b);
    pushOperand(c);
    pushOperand(d);
    return emitPooled(op, type, mark);
  }

  private int emitPooled(Op op, int type, int mark) {
    int header = Ir.packHeader(op, type, flags);
    int inst =
        op.isPure()
            ? valueNumbering.findOrAppendPooled(op, header, operandStack, mark)
            : valueNumbering.append(op, header, operandStack, mark, 0);
    operandStack.resize(mark);
    return inst;
  }

  /**
   * Returns whether UNDEF may be replaced by any value. Unsimplified code preserves UNDEF, so that
   * the differential tester does not compare it.
   */
  boolean canRefineUndef() {
    return shader.isSimplifying();
  }

  private boolean isRefinableUndef(int value) {
    return isUndef(value) && canRefineUndef();
  }

  private boolean isUndef(int value) {
    return ir.op(value) == Op.UNDEF;
  }

  /**
   * Returns the boolean {@code value}, simplified for the branch of the last closed IF in which the
   * condition equals {@code conditionValue}.
   */
  private int evaluateInBranch(int value, boolean conditionValue) {
    int condition = ir.src0(lastClosedRegion);
    return value == condition
        ? getBool(conditionValue)
        : ir.areComplementary(value, condition) ? getBool(!conditionValue) : value;
  }

  private int closeRegion() {
    int regionHeader = valueNumbering.region;
    ir.closeRegion(regionHeader);
    valueNumbering.region = ir.region(regionHeader);
    return regionHeader;
  }
}
