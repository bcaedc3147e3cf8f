package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Removes the 64-bit iteration counters that WebGPU's translators add to every loop.
 *
 * <pre>
 *   if (high == 0 && low == 0) break;  // both start at 0xffffffff
 *   high -= low == 0;
 *   low -= 1;
 * </pre>
 *
 * <p>Such a test is false for at least 2^62 steps, which take more than a century at 1 GHz, so it
 * becomes a constant. The counter exists because other compilers infer facts from the assumption
 * that a loop terminates; no pass of Kiln does. A counter may count in either direction, and may be
 * carried through other loops and branches. Costs one search for an opcode, and one rewrite if a
 * guard is found.
 */
public final class LoopGuardElimination extends Rewriter implements Pass {
  /** The minimum number of carries between the initial high dword and its limit. */
  private static final int MIN_CARRY_COUNT = 1 << 30;

  private final BitColumn guards;
  // Indexed by the high dword of a counter value: the low dword with which it was visited, and the
  // guard whose search visited it.
  private final IntColumn lowDwords;
  private final IntColumn visitingGuards;
  // Pairs of a high and a low dword.
  private final IntColumn worklist;
  // The constant that the guard being analyzed compares the high dword with.
  private int limit;

  public LoopGuardElimination(ColumnArena arena, Shader shader) {
    super(arena, shader);
    guards = arena.newBitColumn();
    lowDwords = arena.newIntColumn();
    visitingGuards = arena.newIntColumn();
    worklist = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "remove-loop-guards";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    if (!source.contains(Op.LOOP) || !source.contains(Op.B2I) || !findGuards()) {
      return false;
    }
    run();
    return true;
  }

  private boolean findGuards() {
    guards.reset(source.size());
    lowDwords.clear();
    visitingGuards.clear();
    boolean found = false;
    for (int inst = source.findOpcode(Op.AND, Ir.FIRST);
        inst < source.size();
        inst = source.findOpcode(Op.AND, inst + 1)) {
      int first = source.src0(inst);
      int second = source.src1(inst);
      if (testsLoopPhi(first) && testsLoopPhi(second)) {
        lowDwords.extend(source.size(), NONE);
        visitingGuards.extend(source.size(), NONE);
        if (isUnreachableLimit(inst, first, second) || isUnreachableLimit(inst, second, first)) {
          guards.set(inst);
          found = true;
        }
      }
    }
    return found;
  }

  private boolean testsLoopPhi(int condition) {
    return source.op(condition) == Op.IEQ
        && source.op(source.src0(condition)) == Op.LOOP_PHI
        && source.type(source.src0(condition)) == Type.B32
        && source.isConstant(source.src1(condition));
  }

  /**
   * Returns whether every definition that reaches the operands of {@code highTest} and {@code
   * lowTest} is an initialization far from the limit, or one step of a counter.
   */
  private boolean isUnreachableLimit(int guard, int highTest, int lowTest) {
    limit = source.src1(highTest);
    if (source.src1(lowTest) != limit) {
      return false;
    }
    worklist.clear();
    addPair(source.src0(highTest), source.src0(lowTest));
    while (!worklist.isEmpty()) {
      int low = worklist.pop();
      int high = worklist.pop();
      if (!visitPair(guard, high, low)) {
        return false;
      }
    }
    return true;
  }

  private boolean visitPair(int guard, int high, int low) {
    if (source.op(high) == Op.UNDEF) {
      return true;
    }
    if (source.isConstant(high)) {
      int carryCount = (int) (source.constantBits(limit) - source.constantBits(high)) * getStep();
      return Integer.compareUnsigned(carryCount, MIN_CARRY_COUNT) >= 0;
    }
    int visitor = visitingGuards.get(high);
    if (visitor != NONE) {
      // No value is searched twice. An earlier search is conclusive only if it succeeded.
      return lowDwords.get(high) == low
          && (visitor == guard
              || (guards.get(visitor) && source.src1(source.src0(visitor)) == limit));
    }
    visitingGuards.set(high, guard);
    lowDwords.set(high, low);
    return source.op(high).isPhi() ? addIncomingPairs(high, low) : addPairBeforeStep(high, low);
  }

  private boolean addIncomingPairs(int high, int low) {
    if (source.op(low) != source.op(high)
        || source.regionHeaderOfPhi(low) != source.regionHeaderOfPhi(high)) {
      return false;
    }
    for (int i = 0; i < source.operandCount(high); i++) {
      addPair(source.operand(high, i), source.operand(low, i));
    }
    return true;
  }

  private boolean addPairBeforeStep(int high, int low) {
    if (source.op(high) != Op.IADD
        || source.op(low) != Op.IADD
        || !source.isConstant(source.src1(low))
        || (int) source.constantBits(source.src1(low)) != getStep()) {
      return false;
    }
    int oldLow = source.src0(low);
    for (int i = 0; i < 2; i++) {
      if (isCarry(source.operand(high, i), oldLow)) {
        addPair(source.operand(high, 1 - i), oldLow);
        return true;
      }
    }
    return false;
  }

  /** Returns whether {@code value} is one step if {@code low} equals the limit, and otherwise 0. */
  private boolean isCarry(int value, int low) {
    if ((source.op(value) == Op.INEG) != (getStep() < 0)) {
      return false;
    }
    int carry = getStep() < 0 ? source.src0(value) : value;
    int test = source.op(carry) == Op.B2I ? source.src0(carry) : NONE;
    return source.op(test) == Op.IEQ && source.src0(test) == low && source.src1(test) == limit;
  }

  /** A counter counts down to 0, or up to any other limit. */
  private int getStep() {
    return source.constantBits(limit) == 0 ? -1 : 1;
  }

  private void addPair(int high, int low) {
    worklist.add(high);
    worklist.add(low);
  }

  @Override
  protected int rewriteInstruction(int inst) {
    return guards.get(inst) ? builder.getBool(false) : copyInstruction(inst);
  }
}
