package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Hoists loop-invariant values out of their loops. A hoisted value occupies a register throughout
 * the loop, so each loop has a small budget of additional registers. Comparisons are not hoisted,
 * because their users need the result in a flag register.
 */
final class LoopInvariantCodeMotion {
  private static final int REGISTER_BUDGET = 6;
  private static final int MAX_HOIST_DEPTH = 4;

  private final IntColumn anchors;
  // The open loops, and the remaining register budget of each.
  private final IntColumn loops;
  private final IntColumn budgets;
  // Whether the current instruction executes whenever its loop is entered, so that even a load may
  // be hoisted.
  private boolean isGuaranteedToExecute;

  LoopInvariantCodeMotion(ColumnArena arena, IntColumn anchors) {
    this.anchors = anchors;
    loops = arena.newIntColumn();
    budgets = arena.newIntColumn();
  }

  void run(Ir ir, UseCountAnalysis uses) {
    loops.clear();
    budgets.clear();
    for (int inst = ir.findOpcode(Op.LOOP, Ir.FIRST); inst < ir.size(); ) {
      Op op = ir.op(inst);
      if (op == Op.LOOP) {
        loops.add(inst);
        budgets.add(REGISTER_BUDGET);
        isGuaranteedToExecute = true;
      } else if (op == Op.END_LOOP) {
        loops.pop();
        budgets.pop();
        isGuaranteedToExecute = false;
      } else if (op.isControl() || op.hasSideEffect()) {
        isGuaranteedToExecute = false;
      } else if (uses.isLive(inst) && ir.region(inst) == loops.last() && canMove(ir, op, inst)) {
        hoistInstruction(ir, uses, inst);
      }
      inst = loops.isEmpty() ? ir.findOpcode(Op.LOOP, inst + 1) : inst + 1;
    }
  }

  private boolean canMove(Ir ir, Op op, int inst) {
    return (ir.isSpeculatable(inst)
            || (isGuaranteedToExecute && op.isPure() && !op.isConvergent() && !op.isLiteral()))
        && ir.type(inst) != Type.BOOL;
  }

  private void hoistInstruction(Ir ir, UseCountAnalysis uses, int inst) {
    int lastDefinition = NONE;
    int cost =
        ir.op(inst) == Op.COMPONENT || ir.operandCount(inst) == 0
            ? 0
            : Type.componentCount(ir.type(inst));
    for (int i = 0, count = ir.operandCount(inst); i < count; i++) {
      int operand = ir.operand(inst, i);
      if (operand != NONE && !ir.op(operand).isLiteral()) {
        lastDefinition =
            Math.max(
                lastDefinition, anchors.get(operand) == NONE ? operand : anchors.get(operand) - 1);
        cost -=
            uses.useCount(operand) == 1
                    && ir.operandCount(operand) > 0
                    && ir.op(inst) != Op.COMPONENT
                ? 1
                : 0;
      }
    }
    int outermost = Math.max(0, loops.size() - (ir.isSpeculatable(inst) ? MAX_HOIST_DEPTH : 1));
    for (int depth = loops.size() - 1; depth >= outermost; depth--) {
      if (loops.get(depth) <= lastDefinition || budgets.get(depth) < cost) {
        return;
      }
      budgets.increment(depth, -cost);
      anchors.set(inst, loops.get(depth));
    }
  }
}
