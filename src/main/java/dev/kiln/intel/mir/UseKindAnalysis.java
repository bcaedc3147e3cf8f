package dev.kiln.intel.mir;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/** Counts and classifies the uses of each IR value in one backward pass. */
public final class UseKindAnalysis {
  /** Within this distance a flag is likely to keep its value, so that all uses share one chain. */
  private static final int MAX_SHARED_CHAIN_DISTANCE = 24;

  // The entry of a value has its use count above three flags.
  private static final int USED_AS_DATA = 1;
  private static final int USED_AS_RAW_BITS = 2;
  private static final int USED_IN_CHAIN = 4;
  private static final int ONE_USE = 8;

  private final IntColumn entries;
  private final IntColumn lastUses;
  private final IntColumn componentMasks;

  UseKindAnalysis(ColumnArena arena) {
    entries = arena.newIntColumn();
    lastUses = arena.newIntColumn();
    componentMasks = arena.newIntColumn();
  }

  public void analyzeUses(Ir ir) {
    entries.reset(ir.size(), 0);
    lastUses.reset(ir.size(), 0);
    componentMasks.reset(ir.size(), 0);
    // A loop phi uses a later instruction, so mark that use before the backward pass reaches it.
    for (int phi = ir.findOpcode(Op.LOOP_PHI, Ir.FIRST);
        phi < ir.size();
        phi = ir.findOpcode(Op.LOOP_PHI, phi + 1)) {
      entries.set(ir.src1(phi), USED_AS_DATA | USED_AS_RAW_BITS);
    }
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = ir.op(inst);
      if (op == Op.COMPONENT) {
        componentMasks.set(ir.src0(inst), componentMasks.get(ir.src0(inst)) | 1 << ir.src1(inst));
      }
      if (op.operandCount() != 0) {
        countOperands(ir, inst, op);
      }
    }
  }

  private void countOperands(Ir ir, int inst, Op op) {
    boolean isRaw = op == Op.SELECT ? !isOnlyFloat(inst) : !op.hasFloatOperands();
    int conditionUse = isRaw ? USED_AS_RAW_BITS : 0;
    int dataUse = conditionUse | USED_AS_DATA;
    if (op.isPooled()) {
      for (int i = 0, count = ir.operandCount(inst); i < count; i++) {
        recordUse(inst, ir.operand(inst, i), dataUse);
      }
      return;
    }
    int testedCount = op.hasFloatOperands() ? 0 : countConditionOperands(ir, inst, op);
    conditionUse |= testedCount > 1 ? USED_IN_CHAIN : 0;
    recordUse(inst, ir.src0(inst), testedCount > 0 ? conditionUse : dataUse);
    if (op.operandCount() > 1) {
      recordUse(inst, ir.src1(inst), testedCount > 1 ? conditionUse : dataUse);
    }
    if (op.operandCount() > 2) {
      recordUse(inst, ir.src2(inst), dataUse);
    }
  }

  private void recordUse(int user, int operand, int useFlags) {
    int entry = entries.get(operand);
    entries.set(operand, (entry + ONE_USE) | useFlags);
    if (entry < ONE_USE) {
      lastUses.set(operand, user);
    }
  }

  /** Returns the number of leading operands of {@code inst} that are booleans read from a flag. */
  private int countConditionOperands(Ir ir, int inst, Op op) {
    return switch (op) {
      case IF, BREAK, SELECT, DEMOTE, TERMINATE, BALLOT, VOTE_ANY, VOTE_ALL -> 1;
      case NOT -> isOnlyCondition(inst) ? 1 : 0;
      case AND, OR -> isFlagChain(ir, inst) ? 2 : 0;
      default -> 0;
    };
  }

  /**
   * Returns whether the boolean AND or OR {@code inst} is computed in a flag, by predicating one
   * comparison on the other.
   */
  public boolean isFlagChain(Ir ir, int inst) {
    int a = ir.src0(inst);
    int b = ir.src1(inst);
    // Every operand must produce a non-inverted flag, which a NOT does not guarantee.
    return isOnlyCondition(inst)
        && (useCount(inst) == 1 || canShareChain(inst))
        && ir.op(a) != Op.NOT
        && ir.op(b) != Op.NOT
        && (isComparisonTerm(ir, ir.op(inst), b) || isComparisonTerm(ir, ir.op(inst), a));
  }

  /** Each longer chain would evaluate {@code inst} again, at a quadratic cost in total. */
  private boolean canShareChain(int inst) {
    return (entries.get(inst) & USED_IN_CHAIN) == 0
        && lastUse(inst) - inst <= MAX_SHARED_CHAIN_DISTANCE;
  }

  /** Returns whether {@code value} is a comparison, or two comparisons combined by {@code op}. */
  static boolean isComparisonTerm(Ir ir, Op op, int value) {
    return FlagMaterializer.isComparison(ir.op(value))
        || (ir.op(value) == op
            && FlagMaterializer.isComparison(ir.op(ir.src0(value)))
            && FlagMaterializer.isComparison(ir.op(ir.src1(value))));
  }

  /** Returns the number of operands that use {@code value}. */
  public int useCount(int value) {
    return entries.get(value) >>> Integer.numberOfTrailingZeros(ONE_USE);
  }

  /** Returns the last instruction in program order that uses {@code value}. */
  public int lastUse(int value) {
    return lastUses.get(value);
  }

  /** Returns whether no user needs {@code value} in a general register. */
  public boolean isOnlyCondition(int value) {
    return (entries.get(value) & USED_AS_DATA) == 0;
  }

  /**
   * Returns whether every user of {@code select} reads it as a float, and would therefore flush a
   * denormal.
   */
  public boolean isOnlyFloat(int select) {
    return (entries.get(select) & USED_AS_RAW_BITS) == 0;
  }

  public int getUsedComponentMask(int value) {
    return componentMasks.get(value)
        | (!isOnlyCondition(value) && componentMasks.get(value) == 0 ? 1 : 0);
  }
}
