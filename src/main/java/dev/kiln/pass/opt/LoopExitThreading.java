package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Jump threading for loop exits. A structurizer gives a loop one BREAK at its end, and replaces
 * each original exit with an empty branch that sets a flag. This pass restores those exits:
 *
 * <pre>
 *   loop { if (c) { body; more = true; } else { more = false; } break !more; }
 *   =>  loop { break !c; body }
 * </pre>
 *
 * <p>It continues with an IF that ends the remaining branch. The trip count of such a loop may then
 * be known, but unrolling a large one would multiply its size to save a few instructions in each
 * iteration, so it gets {@link LoopHint#UNROLL_IF_SMALL}. Costs one search for an opcode, and one
 * rewrite if any IF qualifies.
 */
public final class LoopExitThreading extends Rewriter implements Pass {
  /** Each threaded IF remaps the phis of those around it, so the depth bounds the cost. */
  private static final int MAX_DEPTH = 8;

  /** The number of instructions before an exit in which its condition is looked for. */
  private static final int MAX_SEARCH_DISTANCE = 16;

  private static final int NO_BRANCH = -1;

  // Indexed by instruction. For a threaded IF, the BREAK that its empty branch leads to. For a
  // BREAK that only such branches lead to, itself. Otherwise NONE.
  private final IntColumn targetBreaks;

  public LoopExitThreading(ColumnArena arena, Shader shader) {
    super(arena, shader);
    targetBreaks = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "thread-exits";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    if (!source.contains(Op.IF)) {
      return false;
    }
    targetBreaks.clear();
    for (int inst = source.findOpcode(Op.BREAK, Ir.FIRST);
        inst < source.size();
        inst = source.findOpcode(Op.BREAK, inst + 1)) {
      if (source.region(inst) == source.loopOf(inst)) {
        selectIfs(inst);
      }
    }
    if (targetBreaks.isEmpty()) {
      return false;
    }
    run();
    return true;
  }

  private void selectIfs(int breakInst) {
    int condition = source.src0(breakInst);
    boolean exitValue = true;
    int end = breakInst;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
      while (source.op(condition) == Op.NOT) {
        condition = source.src0(condition);
        exitValue = !exitValue;
      }
      int ifInst = findPrecedingIf(end);
      int exitBranch = ifInst == NONE ? NO_BRANCH : findEmptyBranch(ifInst);
      if (exitBranch == NO_BRANCH
          || !hasValueInBranch(condition, exitValue, ifInst, exitBranch)
          || !shader.countUses().isLive(ifInst)
          || !areExitValuesAvailable(breakInst, ifInst, exitBranch)) {
        return;
      }
      targetBreaks.extend(source.size(), NONE);
      targetBreaks.set(ifInst, breakInst);
      if (source.loopHint(source.loopOf(breakInst)) == LoopHint.NONE) {
        source.setLoopHint(source.loopOf(breakInst), LoopHint.UNROLL_IF_SMALL);
      }
      if (hasValueInBranch(condition, !exitValue, ifInst, 1 - exitBranch)) {
        targetBreaks.set(breakInst, breakInst);
        return;
      }
      // The value is known in only one branch, so it is a phi.
      condition = source.operand(condition, 1 - exitBranch);
      end = exitBranch == 0 ? source.endOfIf(ifInst) : source.elseOf(ifInst);
    }
  }

  /** Returns the IF that only phis and arithmetic separate from {@code end}, or NONE. */
  private int findPrecedingIf(int end) {
    int inst = end - 1;
    while (source.op(inst).isArithmetic()
        || source.op(inst).isLiteral()
        || source.op(inst) == Op.IF_PHI) {
      inst--;
    }
    return source.op(inst) == Op.END_IF ? source.regionHeader(inst) : NONE;
  }

  /** Returns 0 if the then-branch is empty, or else 1 if the else-branch is. */
  private int findEmptyBranch(int ifInst) {
    return source.isEmptyBranch(ifInst)
        ? 0
        : source.isEmptyBranch(source.elseOf(ifInst)) ? 1 : NO_BRANCH;
  }

  /**
   * Returns whether the boolean {@code value} is known to equal {@code expected} for a lane that
   * took {@code branch} of {@code ifInst}.
   */
  private boolean hasValueInBranch(int value, boolean expected, int ifInst, int branch) {
    if (source.op(value) == Op.IF_PHI && source.regionHeaderOfPhi(value) == ifInst) {
      int incoming = source.operand(value, branch);
      if (source.isConstant(incoming)) {
        return expected == (source.constantBits(incoming) != 0);
      }
    }
    int condition = source.src0(ifInst);
    return expected == (branch == 0)
        ? value == condition
        : source.areComplementary(value, condition);
  }

  /** Returns whether every exit value of {@code breakInst} is defined before {@code ifInst}. */
  private boolean areExitValuesAvailable(int breakInst, int ifInst, int exitBranch) {
    for (int phi = findNextLivePhi(source.endOfLoop(source.loopOf(breakInst)));
        phi != NONE;
        phi = findNextLivePhi(phi)) {
      int value = source.operand(phi, source.breakIndex(breakInst));
      // A later phi that is visible here belongs to ifInst, or to a threaded IF around it.
      while (value > ifInst && source.op(value) == Op.IF_PHI) {
        int header = source.regionHeaderOfPhi(value);
        value = source.operand(value, header == ifInst ? exitBranch : 1 - findEmptyBranch(header));
      }
      if (value > ifInst && !source.op(value).isLiteral()) {
        return false;
      }
    }
    return true;
  }

  @Override
  protected int visitInstruction(int inst) {
    Op op = source.op(inst);
    int header = op == Op.ELSE || op == Op.END_IF ? source.regionHeader(inst) : inst;
    int breakInst = targetBreaks.get(header);
    if (breakInst == NONE) {
      return super.visitInstruction(inst);
    }
    if (op == Op.IF) {
      emitExit(inst, breakInst);
    } else if (op == Op.END_IF && isReachable()) {
      mapPhis(header, 1 - findEmptyBranch(header));
    }
    return inst + 1;
  }

  private void emitExit(int ifInst, int breakInst) {
    int exitBranch = findEmptyBranch(ifInst);
    mapPhis(ifInst, exitBranch);
    for (int header = ifInst; source.region(header) != source.loopOf(breakInst); ) {
      header = source.getConstructHeader(source.region(header));
      mapPhis(header, 1 - findEmptyBranch(header));
    }
    builder.setFlags(0);
    builder.setLine(source.line(ifInst));
    int condition = getMappedValue(source.src0(ifInst));
    copyBreak(breakInst, exitBranch == 0 ? condition : builder.emit(Op.NOT, condition));
    assumeBranch(ifInst, 1 - exitBranch, source.loopOf(breakInst));
  }

  private void mapPhis(int ifInst, int branch) {
    for (int phi = findNextLivePhi(source.endOfIf(ifInst));
        phi != NONE;
        phi = findNextLivePhi(phi)) {
      mapValue(phi, getIncomingValue(phi, branch));
    }
  }

  /**
   * Simplifies the conditions and selects before {@code ifInst} for the rest of {@code loop}, which
   * only the lanes that take {@code branch} execute.
   */
  private void assumeBranch(int ifInst, int branch, int loop) {
    for (int inst = Math.max(loop + 1, ifInst - MAX_SEARCH_DISTANCE); inst < ifInst; inst++) {
      Op op = source.op(inst);
      if (!op.isArithmetic() || !isLive(inst)) {
        continue;
      }
      int tested = op == Op.SELECT ? source.src0(inst) : inst;
      boolean isTrue = hasValueInBranch(tested, true, ifInst, branch);
      if (isTrue || hasValueInBranch(tested, false, ifInst, branch)) {
        mapValue(
            inst,
            op == Op.SELECT ? getMappedOperand(inst, isTrue ? 1 : 2) : builder.getBool(isTrue));
      }
    }
  }
}
