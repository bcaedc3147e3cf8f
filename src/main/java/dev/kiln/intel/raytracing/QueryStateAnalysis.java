package dev.kiln.intel.raytracing;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.RayQueryOperands;

/**
 * Proves facts about a query's state from the instructions that define it, so that the usual
 * traversal loop needs no test of the state. Each question visits a bounded number of instructions.
 */
final class QueryStateAnalysis {
  private static final int MAX_STEPS = 32;
  private static final int HAS_CANDIDATE = RayQueryField.HAS_HIT.encodeImmediate(false, 0);

  private int remainingSteps;

  /** Returns whether {@code proceed} may execute after its query's traversal has ended. */
  boolean mayBeFinished(Ir ir, int proceed) {
    remainingSteps = MAX_STEPS;
    return !isTraceNeeded(ir, proceed);
  }

  /** Returns whether {@code state} may have {@link QueryState#PENDING_COMMIT}. */
  boolean mayHavePendingCommit(Ir ir, int state) {
    remainingSteps = MAX_STEPS;
    return !hasNoPendingCommit(ir, state);
  }

  private boolean isTraceNeeded(Ir ir, int proceed) {
    int state = ir.operand(proceed, RayQueryOperands.STATE);
    if (ir.op(state) != Op.LOOP_PHI) {
      return ir.op(state) == Op.RAY_QUERY_INITIALIZE;
    }
    return ir.op(ir.src0(state)) == Op.RAY_QUERY_INITIALIZE
        && isFollowedByExit(ir, proceed)
        && isResumable(ir, ir.src1(state), proceed);
  }

  /** Returns whether the next branch exits the loop if {@code proceed} finds no candidate. */
  private boolean isFollowedByExit(Ir ir, int proceed) {
    int branch = proceed;
    while (!ir.op(branch).isControl() && remainingSteps-- > 0) {
      branch++;
    }
    if (ir.op(branch) != Op.BREAK
        || ir.op(ir.src0(branch)) != Op.NOT
        || ir.loopOf(branch) != ir.regionHeaderOfPhi(ir.operand(proceed, RayQueryOperands.STATE))) {
      return false;
    }
    int condition = ir.src0(ir.src0(branch));
    return ir.op(condition) == Op.RAY_QUERY_GET
        && ir.immediate(condition, 1) == HAS_CANDIDATE
        && ir.operand(condition, RayQueryOperands.STATE) == proceed;
  }

  /** Returns whether {@code state} is unfinished, given that {@code proceed} found a candidate. */
  private boolean isResumable(Ir ir, int state, int proceed) {
    return remainingSteps-- > 0
        && switch (ir.op(state)) {
          case RAY_QUERY_PROCEED -> state == proceed;
          case RAY_QUERY_COMMIT ->
              !mayTerminate(ir, ir.operand(state, RayQueryOperands.FLAGS))
                  && isResumable(ir, ir.operand(state, RayQueryOperands.STATE), proceed);
          case IF_PHI ->
              isResumable(ir, ir.src0(state), proceed) && isResumable(ir, ir.src1(state), proceed);
          default -> false;
        };
  }

  private static boolean mayTerminate(Ir ir, int flags) {
    boolean isInvariantPhi = ir.op(flags) == Op.LOOP_PHI && ir.src1(flags) == flags;
    int value = isInvariantPhi ? ir.src0(flags) : flags;
    return !ir.isConstant(value)
        || (ir.constantBits(value) & RayQueryOperands.TERMINATE_ON_FIRST_HIT) != 0;
  }

  private boolean hasNoPendingCommit(Ir ir, int state) {
    if (remainingSteps-- <= 0) {
      return false;
    }
    if (ir.op(state) == Op.RAY_QUERY_PROCEED) {
      return isTraceNeeded(ir, state);
    }
    boolean isProven = ir.op(state) == Op.IF_PHI || ir.op(state) == Op.EXIT_PHI;
    for (int i = 0; isProven && i < ir.operandCount(state); i++) {
      isProven = hasNoPendingCommit(ir, ir.operand(state, i));
    }
    return isProven;
  }
}
