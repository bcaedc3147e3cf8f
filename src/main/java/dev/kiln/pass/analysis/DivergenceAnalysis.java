package dev.kiln.pass.analysis;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;

/**
 * Finds the values that may differ between the active lanes of a subgroup.
 *
 * <p>Loop phis are optimistically assumed uniform, and the scan is repeated from the first one for
 * which that assumption fails. Two iterations nearly always converge; the last permitted iteration
 * marks every loop phi as divergent, so the cost is linear. An exit phi is uniform only if all
 * lanes exit its loop together.
 */
public final class DivergenceAnalysis {
  /** Lets a target override the uniformity of non-arithmetic instructions. */
  public interface Policy {
    boolean isUniform(int inst, boolean isUniformByDefault);
  }

  private static final int MAX_OPTIMISTIC_ITERATIONS = 4;

  private final Watchdog watchdog;
  // 1 for a divergent value and otherwise 0, so that the operands of an instruction combine by OR.
  private final IntColumn divergent;
  // Branches that only some lanes of their loop enter, and loops with divergent exits.
  private final BitColumn divergentRegions;

  public DivergenceAnalysis(ColumnArena arena) {
    watchdog = arena.watchdog();
    divergent = arena.newIntColumn();
    divergentRegions = arena.newBitColumn();
  }

  public void analyzeDivergence(Ir ir, Policy policy) {
    divergent.reset(ir.size(), 0);
    divergentRegions.reset(ir.size());
    int start = Ir.FIRST;
    for (int iteration = 0; start < ir.size(); iteration++) {
      propagateDivergence(ir, policy, start);
      start = ir.size();
      for (int phi = ir.findOpcode(Op.LOOP_PHI, Ir.FIRST);
          phi < ir.size();
          phi = ir.findOpcode(Op.LOOP_PHI, phi + 1)) {
        if (!isDivergent(phi)
            && (isDivergent(ir.src1(phi)) || iteration == MAX_OPTIMISTIC_ITERATIONS)) {
          markDivergent(phi);
          start = Math.min(start, phi);
        }
      }
    }
  }

  public boolean isDivergent(int value) {
    return divergent.get(value) != 0;
  }

  /**
   * Marks the uniform {@code value} as divergent, so that it is computed per lane. All its users
   * must already be divergent.
   */
  public void markDivergent(int value) {
    divergent.set(value, 1);
  }

  private void propagateDivergence(Ir ir, Policy policy, int start) {
    for (int inst = start; inst < ir.size(); inst++) {
      watchdog.poll();
      Op op = ir.op(inst);
      if (op.isArithmetic() && !op.isPooled()) {
        // Unused fields refer to instruction 0, which is uniform.
        divergent.set(
            inst,
            divergent.get(ir.src0(inst))
                | divergent.get(ir.src1(inst))
                | divergent.get(ir.src2(inst)));
      } else if (op.isControl()) {
        propagateControlDivergence(ir, inst, op);
        markDivergent(inst);
      } else if (op != Op.CONST && !isDivergent(inst) && !isUniform(ir, inst, op, policy)) {
        markDivergent(inst);
      }
    }
  }

  private void propagateControlDivergence(Ir ir, int inst, Op op) {
    if (op == Op.IF && isDivergentInLoop(ir, inst)) {
      divergentRegions.set(inst);
      divergentRegions.set(ir.elseOf(inst));
    } else if (op == Op.BREAK && isDivergentInLoop(ir, inst)) {
      divergentRegions.set(ir.loopOf(inst));
    }
  }

  /**
   * Returns whether the IF or BREAK {@code branch} may be taken by only some lanes of the innermost
   * loop.
   */
  private boolean isDivergentInLoop(Ir ir, int branch) {
    int region = ir.region(branch);
    return isDivergent(ir.src0(branch))
        || (ir.op(region) != Op.LOOP && divergentRegions.get(region));
  }

  private boolean isUniform(Ir ir, int inst, Op op, Policy policy) {
    return switch (op) {
      case UNDEF -> true;
      case COMPONENT, LOOP_PHI -> !isDivergent(ir.src0(inst));
      case IF_PHI ->
          !isDivergent(ir.src0(ir.regionHeaderOfPhi(inst))) && hasUniformOperands(ir, inst);
      case EXIT_PHI ->
          !divergentRegions.get(ir.regionHeaderOfPhi(inst)) && hasUniformOperands(ir, inst);
      default ->
          op.isArithmetic()
              ? hasUniformOperands(ir, inst)
              : ir.type(inst) != Type.VOID
                  && policy.isUniform(inst, isUniformByDefault(ir, inst, op));
    };
  }

  private boolean isUniformByDefault(Ir ir, int inst, Op op) {
    return switch (op) {
      case BALLOT, VOTE_ANY, VOTE_ALL, READ_FIRST, READ_LANE, CLOCK -> true;
      case REDUCE -> ir.immediate(inst, 1) == 0;
      case SYSTEM_VALUE -> SystemValue.ofCode(ir.immediate(inst, 0)).isUniform();
      case LOAD, LOAD_INVARIANT ->
          MemoryAccessFlags.space(ir.immediate(inst, 0)) != MemoryAccessFlags.PRIVATE
              && hasUniformOperands(ir, inst);
      case RESOURCE, SCENE_ADDRESS, BUFFER_SIZE -> hasUniformOperands(ir, inst);
      case TARGET_VALUE, TARGET_READ, TARGET_EFFECT ->
          !ir.hasFlag(inst, InstructionFlags.PER_LANE) && hasUniformOperands(ir, inst);
      default -> false;
    };
  }

  private boolean hasUniformOperands(Ir ir, int inst) {
    for (int i = ir.operandCount(inst) - 1; i >= 0; i--) {
      if (isDivergent(ir.operand(inst, i))) {
        return false;
      }
    }
    return true;
  }
}
