package dev.kiln.ir;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.function.IntPredicate;

/**
 * Computes liveness and use counts. An instruction is live if a side effect depends on it, so an
 * otherwise unused phi cycle is dead, and so is a region without results. An IF or LOOP represents
 * its other markers. Costs one backward scan, plus a worklist for the back-edge values of loops.
 */
public final class UseCountAnalysis {
  private final IntColumn useCounts;
  // Instructions that became live after the scan had visited them.
  private final IntColumn worklist;
  // For a LOOP, its first BREAK; for a BREAK, the next of its loop.
  private final IntColumn nextBreak;
  private int cursor;

  public UseCountAnalysis(ColumnArena arena) {
    useCounts = arena.newIntColumn();
    worklist = arena.newIntColumn();
    nextBreak = arena.newIntColumn();
  }

  public void analyzeUses(Ir ir) {
    analyzeUses(ir, _ -> true);
  }

  /** Computes the backward slice of the effects that {@code isRoot} accepts. */
  public void analyzeUses(Ir ir, IntPredicate isRoot) {
    useCounts.reset(ir.size(), 0);
    nextBreak.reset(ir.contains(Op.LOOP) ? ir.size() : 0, NONE);
    worklist.clear();
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = ir.op(inst);
      if (op.isPure() && !op.isPooled()) {
        // The operands precede inst, so the scan has yet to visit them.
        int liveCount = Math.min(useCounts.get(inst), 1);
        useCounts.increment(ir.src0(inst) & op.getOperandSelector(0), liveCount);
        useCounts.increment(ir.src1(inst) & op.getOperandSelector(1), liveCount);
        useCounts.increment(ir.src2(inst) & op.getOperandSelector(2), liveCount);
      } else {
        visitInstruction(ir, op, inst, isRoot);
      }
    }
  }

  private void visitInstruction(Ir ir, Op op, int inst, IntPredicate isRoot) {
    if (op == Op.BREAK) {
      nextBreak.set(inst, nextBreak.get(ir.loopOf(inst)));
      nextBreak.set(ir.loopOf(inst), inst);
    } else if ((op.hasSideEffect() || (op.readsState() && isVolatile(ir, op, inst)))
        && isRoot.test(inst)) {
      useCounts.increment(inst, 1);
    }
    if (useCounts.get(inst) != 0) {
      cursor = inst;
      addOperandUses(ir, op, inst);
      while (!worklist.isEmpty()) {
        int visitedInst = worklist.pop();
        addOperandUses(ir, ir.op(visitedInst), visitedInst);
      }
    }
  }

  /**
   * Returns the number of uses of {@code value} by live instructions, plus one if it has a side
   * effect.
   */
  public int useCount(int value) {
    return useCounts.get(value);
  }

  /**
   * Returns whether {@code inst} is live. For ELSE, END_IF and END_LOOP, query the region header
   * instead.
   */
  public boolean isLive(int inst) {
    return useCounts.get(inst) != 0;
  }

  private static boolean isVolatile(Ir ir, Op op, int inst) {
    return (op == Op.TARGET_READ && ir.hasFlag(inst, InstructionFlags.VOLATILE))
        || MemoryAccessFlags.isVolatileLoad(ir, inst)
        || (op == Op.IMAGE_LOAD
            && MemoryAccessFlags.hasQualifier(ir.immediate(inst, 1), MemoryAccessFlags.VOLATILE));
  }

  private void addOperandUses(Ir ir, Op op, int inst) {
    if (op.isPooled()) {
      for (int i = ir.src0(inst), end = i + ir.src1(inst); i < end; i++) {
        addUse(ir.pool().get(i));
      }
    } else {
      for (int i = 0; i < op.operandCount(); i++) {
        addUse(ir.field(inst, i));
      }
    }
    if (!op.isPure()) {
      addControlDependences(ir, op, inst);
    }
  }

  /**
   * Marks the control flow that {@code inst} depends on as live. A pure value does not need this,
   * because its users are in its region or are that region's phis.
   */
  private void addControlDependences(Ir ir, Op op, int inst) {
    int regionHeader = op.isPhi() ? ir.regionHeaderOfPhi(inst) : ir.region(inst);
    addUse(ir.getConstructHeader(regionHeader));
    if (op == Op.LOOP) {
      for (int exit = nextBreak.get(inst); exit != NONE; exit = nextBreak.get(exit)) {
        addUse(exit);
      }
    }
  }

  private void addUse(int value) {
    if (useCounts.increment(value, 1) == 1 && value > cursor) {
      worklist.add(value);
    }
  }
}
