package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * A pass that copies the shader through the builder, one instruction at a time. A subclass
 * overrides {@link #rewriteInstruction} for the instructions that it changes.
 *
 * <p>Every rewrite also removes the following without passing them to the subclass: dead
 * instructions and regions, the markers and the untaken branch of an IF with a constant condition,
 * a BREAK that is never taken, and the code after one that is always taken. Phis are copied with
 * their marker.
 */
public class Rewriter {
  // The states of an open IF.
  private static final int EMITTED = 0;
  private static final int THEN_UNREACHABLE = 1;
  private static final int ONLY_THEN_BRANCH = 2;
  private static final int ONLY_ELSE_BRANCH = 3;

  /**
   * The maximum depth of a float pattern, which bounds how far a change can affect matching.
   * Through range analysis, an integer change can propagate to any depth.
   */
  private static final int PATTERN_DEPTH = 3;

  protected final Shader shader;
  protected final IrBuilder builder;

  /** The IR being read. */
  protected Ir source;

  private final UseCountAnalysis uses;
  private final IntColumn remap;
  // Indexed by source instruction: how many levels of its users must be matched against the
  // algebraic rules again. 0 means that the instruction is unchanged.
  private final IntColumn dirtyDepths;
  // The last value that was copied unmodified, and its dirty depth.
  private int lastCopiedValue;
  private int lastCopiedDirtyDepth;
  private boolean isSourceSimplified;
  // For each open IF, its new condition and then its state.
  private final IntColumn openIfs;
  // For each open loop, its start index in exitValues, which lists the operands of the live exit
  // phis for each BREAK.
  private final IntColumn openLoops;
  private final IntColumn exitValues;
  private boolean reachable;

  public Rewriter(ColumnArena arena, Shader shader) {
    this.shader = shader;
    builder = shader.builder();
    source = shader.ir();
    uses = shader.uses();
    remap = arena.newIntColumn();
    dirtyDepths = arena.newIntColumn();
    openIfs = arena.newIntColumn();
    openLoops = arena.newIntColumn();
    exitValues = arena.newIntColumn();
  }

  public void run() {
    source = shader.ir();
    shader.countUses();
    remap.reset(source.size(), NONE);
    dirtyDepths.reset(source.size(), 0);
    isSourceSimplified = shader.isSimplified();
    openIfs.clear();
    openLoops.clear();
    exitValues.clear();
    reachable = true;
    shader.rebuild(source.size());
    emitPrologue();
    int inst = Ir.FIRST;
    try {
      while (inst < source.size()) {
        inst = reachable ? visitInstruction(inst) : skipUnreachable(inst);
      }
    } catch (ShaderException exception) {
      throw exception.withLocation(exception.wordOffset(), source.line(inst));
    }
    builder.setFlags(0);
    emitEpilogue();
    shader.commit();
  }

  /** Emits the code that precedes the first instruction. */
  protected void emitPrologue() {}

  /** Emits the code that follows the last instruction. */
  protected void emitEpilogue() {}

  /** Emits the replacement of {@code inst} and returns its value, or NONE. */
  protected int rewriteInstruction(int inst) {
    return copyInstruction(inst);
  }

  /**
   * Returns whether {@code phi} is copied with its marker. If not, it is passed to {@link
   * #rewriteInstruction} afterward.
   */
  protected boolean keepsPhi(int phi) {
    return true;
  }

  /**
   * Processes {@code inst} and returns the next instruction to visit. A pass that restructures
   * control flow overrides this method. It is called for reachable instructions and for region end
   * markers.
   */
  protected int visitInstruction(int inst) {
    Op op = source.op(inst);
    if (op.isControl()) {
      return visitControl(op, inst);
    }
    if (uses.isLive(inst) && !(op.isPhi() && keepsPhi(inst))) {
      rewriteAndMap(inst);
    }
    return inst + 1;
  }

  /** Returns the number of uses of {@code oldValue} by live instructions. */
  protected final int useCount(int oldValue) {
    return uses.useCount(oldValue);
  }

  protected final boolean isLive(int oldInst) {
    return uses.isLive(oldInst);
  }

  /** False between a BREAK that is always taken and the end of its region. */
  protected final boolean isReachable() {
    return reachable;
  }

  /** Returns the new value that replaces {@code oldValue}. */
  protected final int getMappedValue(int oldValue) {
    return remap.get(oldValue);
  }

  protected final void mapValue(int oldValue, int newValue) {
    remap.set(oldValue, newValue);
    dirtyDepths.set(oldValue, PATTERN_DEPTH);
  }

  /** Returns the new value of operand {@code index} of the source instruction {@code inst}. */
  protected final int getMappedOperand(int inst, int index) {
    return remap.get(source.operand(inst, index));
  }

  /** Returns the next live phi after the marker or phi {@code inst}, or NONE. */
  protected final int findNextLivePhi(int inst) {
    int phi = source.findNextPhi(inst);
    while (phi != NONE && !uses.isLive(phi)) {
      phi = source.findNextPhi(phi);
    }
    return phi;
  }

  /**
   * Returns the new value of operand {@code index} of {@code phi}, which may be a constant defined
   * between the phis.
   */
  protected final int getIncomingValue(int phi, int index) {
    int value = source.operand(phi, index);
    return remap.get(value) == NONE && source.op(value).isLiteral()
        ? copyInstruction(value)
        : remap.get(value);
  }

  /** Emits a copy of {@code inst} with remapped operands. */
  protected final int copyInstruction(int inst) {
    Op op = source.op(inst);
    if (op == Op.CONST) {
      lastCopiedValue = builder.getConstant(source.type(inst), source.constantBits(inst));
      lastCopiedDirtyDepth = 0;
      return lastCopiedValue;
    }
    if (op.isControl()) {
      copyControl(op, inst);
      return NONE;
    }
    return op.isPooled()
        ? copyPooled(op, inst)
        : op.isArithmetic() ? copyArithmetic(op, inst) : copyFields(op, inst);
  }

  /**
   * Skips the instructions in [{@code start}, {@code end}), but copies the constants, which are
   * visible everywhere. Returns {@code end}.
   */
  protected final int skipRange(int start, int end) {
    for (int inst = start; inst < end; inst++) {
      if (uses.isLive(inst) && source.op(inst).isLiteral()) {
        remap.set(inst, copyInstruction(inst));
      }
    }
    return end;
  }

  /** Emits a copy of the BREAK {@code inst} with a new {@code condition}. */
  protected final void copyBreak(int inst, int condition) {
    Ir destination = builder.ir();
    if (destination.isZero(condition)) {
      return;
    }
    for (int phi = findNextKeptPhi(source.endOfLoop(source.loopOf(inst)));
        phi != NONE;
        phi = findNextKeptPhi(phi)) {
      exitValues.add(getIncomingValue(phi, source.breakIndex(inst)));
    }
    emitBreakIf(condition);
    reachable = !destination.isConstant(condition);
  }

  /** Begins a new loop, which {@link #copyBreak} exits and {@link #closeLoop} ends. */
  protected final void openLoop(int loop, int hint) {
    openLoops.add(exitValues.size());
    beginLoop(loop, hint);
  }

  /** Ends the innermost new loop, and emits the exit phis of the source {@code loop}. */
  protected final void closeLoop(int loop) {
    endLoop();
    reachable = true;
    int start = openLoops.pop();
    int phiCount = 0;
    for (int phi = findNextKeptPhi(source.endOfLoop(loop));
        phi != NONE;
        phi = findNextKeptPhi(phi)) {
      phiCount++;
    }
    int phiOffset = start;
    for (int phi = findNextKeptPhi(source.endOfLoop(loop));
        phi != NONE;
        phi = findNextKeptPhi(phi)) {
      int mark = builder.markOperands();
      for (int i = phiOffset++; i < exitValues.size(); i += phiCount) {
        builder.pushOperand(exitValues.get(i));
      }
      mapValue(phi, builder.emitExitPhi(source.type(phi), mark));
    }
    exitValues.resize(start);
  }

  // All new regions are emitted through these six methods, which SsaRewriter overrides.

  void beginIf(int condition) {
    builder.beginIf(condition);
  }

  void beginElse() {
    builder.beginElse();
  }

  void endIf() {
    builder.endIf();
  }

  void beginLoop(int loop, int hint) {
    builder.beginLoop(hint);
  }

  void emitBreakIf(int condition) {
    builder.emitBreakIf(condition);
  }

  void endLoop() {
    builder.endLoop();
  }

  private void rewriteAndMap(int inst) {
    builder.setFlags(source.flags(inst));
    builder.setLine(source.line(inst));
    int firstNewInst = builder.ir().size();
    lastCopiedValue = NONE;
    int value = rewriteInstruction(inst);
    remap.set(inst, value);
    dirtyDepths.set(
        inst,
        value == lastCopiedValue
            ? lastCopiedDirtyDepth
            : isOpaque(inst, value, firstNewInst) ? 0 : PATTERN_DEPTH);
  }

  /**
   * Returns whether both {@code inst} and its newly emitted replacement {@code value} are opaque to
   * rule patterns.
   */
  private boolean isOpaque(int inst, int value, int firstNewInst) {
    Op op = builder.ir().op(value);
    return value >= firstNewInst
        && !op.isArithmetic()
        && !op.isLiteral()
        && !source.op(inst).isArithmetic()
        && (op != Op.SYSTEM_VALUE || source.op(inst) == op);
  }

  private int skipUnreachable(int inst) {
    Op op = source.op(inst);
    return op.endsRegion()
        ? visitInstruction(inst)
        : skipRange(inst, inst + 1 + countNestedInstructions(op, inst));
  }

  /**
   * Returns the number of instructions after {@code inst} up to the end of its IF or LOOP, or 0 for
   * other opcodes.
   */
  private int countNestedInstructions(Op op, int inst) {
    return op == Op.IF
        ? source.endOfIf(inst) - inst
        : op == Op.LOOP ? source.endOfLoop(inst) - inst : 0;
  }

  private int visitControl(Op op, int inst) {
    switch (op) {
      case IF, LOOP, BREAK -> {
        if (!uses.isLive(inst) || (op == Op.BREAK && isConstant(source.src0(inst), 0))) {
          return skipRange(inst, inst + 1 + countNestedInstructions(op, inst));
        }
        if (op == Op.IF && builder.ir().isConstant(getMappedValue(source.src0(inst)))) {
          boolean taken = isConstant(source.src0(inst), 1);
          openIfs.add(NONE);
          openIfs.add(taken ? ONLY_THEN_BRANCH : ONLY_ELSE_BRANCH);
          return taken ? inst + 1 : skipRange(inst, source.elseOf(inst) + 1);
        }
      }
      case ELSE -> {
        if (openIfs.last() == ONLY_THEN_BRANCH) {
          return skipRange(inst, source.endOfIf(source.regionHeader(inst)));
        }
      }
      case END_IF -> {
        if (openIfs.last() >= ONLY_THEN_BRANCH) {
          foldConstantIf(inst);
          return inst + 1;
        }
      }
      default -> {}
    }
    rewriteAndMap(inst);
    return inst + 1;
  }

  private boolean isConstant(int oldValue, long bits) {
    return builder.ir().isConstant(getMappedValue(oldValue), bits);
  }

  private void foldConstantIf(int endIf) {
    int branchIndex = openIfs.pop() == ONLY_THEN_BRANCH ? 0 : 1;
    openIfs.pop();
    for (int phi = findNextKeptPhi(endIf); phi != NONE && reachable; phi = findNextKeptPhi(phi)) {
      mapValue(phi, getIncomingValue(phi, branchIndex));
    }
    onIfFolded(endIf, branchIndex);
  }

  /**
   * Called when an IF has been replaced by the branch {@code branchIndex}, so that a subclass can
   * handle the phis that are not kept.
   */
  protected void onIfFolded(int endIf, int branchIndex) {}

  private int findNextKeptPhi(int inst) {
    int phi = findNextLivePhi(inst);
    while (phi != NONE && !keepsPhi(phi)) {
      phi = findNextLivePhi(phi);
    }
    return phi;
  }

  private int copyArithmetic(Op op, int inst) {
    int a = source.src0(inst);
    int b = source.src1(inst);
    int c = source.src2(inst);
    int type = source.type(inst);
    int dirtyDepth =
        isSourceSimplified
            ? Math.max(dirtyDepths.get(a), Math.max(dirtyDepths.get(b), dirtyDepths.get(c)))
            : PATTERN_DEPTH;
    int firstNewInst = builder.ir().size();
    int value =
        dirtyDepth == 0
            ? builder.emitSimplifiedArithmetic(
                op, type, getMappedValue(a), getMappedValue(b), getMappedValue(c))
            : builder.emitArithmetic(
                op, type, getMappedValue(a), getMappedValue(b), getMappedValue(c), NONE);
    if (value == firstNewInst && builder.ir().opcodeNumber(value) == op.code()) {
      lastCopiedValue = value;
      lastCopiedDirtyDepth = op.hasFloatOperands() ? Math.max(dirtyDepth - 1, 0) : dirtyDepth;
    }
    return value;
  }

  private int copyFields(Op op, int inst) {
    int operandCount = op.operandCount();
    int a = source.src0(inst);
    int b = source.src1(inst);
    int c = source.src2(inst);
    return builder.emitTyped(
        op,
        source.type(inst),
        operandCount > 0 ? getMappedValue(a) : a,
        operandCount > 1 ? getMappedValue(b) : b,
        operandCount > 2 ? getMappedValue(c) : c);
  }

  private int copyPooled(Op op, int inst) {
    IntColumn pool = source.pool();
    int mark = builder.markOperands();
    int field = source.src0(inst);
    for (int end = field + source.src1(inst); field < end; field++) {
      builder.pushOperand(getMappedValue(pool.get(field)));
    }
    for (int end = field + op.immediateCount(); field < end; field++) {
      builder.pushOperand(pool.get(field));
    }
    return builder.emitWithOperands(op, source.type(inst), mark);
  }

  private void copyControl(Op op, int inst) {
    switch (op) {
      case IF -> copyIf(inst);
      case ELSE -> {
        openIfs.set(openIfs.size() - 1, reachable ? EMITTED : THEN_UNREACHABLE);
        reachable = true;
        beginElse();
        assumeCondition(source.regionHeader(inst), false);
      }
      case END_IF -> copyEndIf(inst);
      case LOOP -> copyLoop(inst);
      case BREAK -> {
        copyBreak(inst, getMappedValue(source.src0(inst)));
        assumeNotTaken(inst);
      }
      default -> copyEndLoop(source.regionHeader(inst));
    }
  }

  private void copyIf(int inst) {
    int condition = getMappedValue(source.src0(inst));
    openIfs.add(condition);
    openIfs.add(EMITTED);
    beginIf(condition);
    assumeCondition(inst, true);
  }

  /**
   * Maps the condition of {@code ifInst} to the constant {@code conditionValue} inside a branch.
   */
  private void assumeCondition(int ifInst, boolean conditionValue) {
    if (uses.useCount(source.src0(ifInst)) > 1) {
      mapValue(source.src0(ifInst), builder.getBool(conditionValue));
    }
  }

  /**
   * In the rest of the loop body, the condition of {@code breakInst} is false and its complementary
   * comparison is true.
   */
  private void assumeNotTaken(int breakInst) {
    int loop = source.loopOf(breakInst);
    int condition = source.src0(breakInst);
    if (source.region(breakInst) == loop
        && source.region(condition) == loop
        && source.op(condition).isArithmetic()) {
      mapValue(condition, builder.getBool(false));
      if (source.areComplementary(condition - 1, condition) && !source.op(condition - 1).isPhi()) {
        mapValue(condition - 1, builder.getBool(true));
      }
    }
  }

  private void copyEndIf(int inst) {
    boolean isThenReachable = openIfs.pop() == EMITTED;
    mapValue(source.src0(source.regionHeader(inst)), openIfs.pop());
    endIf();
    for (int phi = findNextKeptPhi(inst); phi != NONE; phi = findNextKeptPhi(phi)) {
      int thenValue =
          isThenReachable ? getIncomingValue(phi, 0) : builder.getUndef(source.type(phi));
      int elseValue = reachable ? getIncomingValue(phi, 1) : builder.getUndef(source.type(phi));
      mapValue(phi, builder.emitIfPhi(thenValue, elseValue));
    }
    reachable |= isThenReachable;
  }

  private void copyLoop(int loop) {
    openLoop(loop, source.loopHint(loop));
    for (int phi = findNextKeptPhi(loop); phi != NONE; phi = findNextKeptPhi(phi)) {
      mapValue(
          phi,
          isLoopVariant(phi)
              ? builder.emitLoopPhi(getIncomingValue(phi, 0))
              : getIncomingValue(phi, 0));
    }
  }

  private void copyEndLoop(int loop) {
    for (int phi = findNextKeptPhi(loop); phi != NONE && reachable; phi = findNextKeptPhi(phi)) {
      if (isLoopVariant(phi)) {
        builder.setBackEdgeValue(getMappedValue(phi), getIncomingValue(phi, 1));
      }
    }
    closeLoop(loop);
  }

  private boolean isLoopVariant(int loopPhi) {
    int next = source.src1(loopPhi);
    return next != loopPhi && next != source.src0(loopPhi) && source.op(next) != Op.UNDEF;
  }
}
