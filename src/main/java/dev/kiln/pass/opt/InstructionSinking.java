package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Sinks pure values to just before their first use, across control flow and into the innermost
 * branch that contains all their uses, but never into a loop. A move shortens one live range, so it
 * may extend at most one. Operands of convergent operations are not moved, because inactive lanes
 * may be read.
 */
final class InstructionSinking {
  private static final int MAX_SINK_DEPTH = 16;
  private static final int PINNED = -1;

  private final IntColumn anchors;
  // Indexed by value: the positions of its first and last use.
  private final IntColumn firstUses;
  private final IntColumn lastUses;

  InstructionSinking(ColumnArena arena, IntColumn anchors) {
    this.anchors = anchors;
    firstUses = arena.newIntColumn();
    lastUses = arena.newIntColumn();
  }

  void run(Ir ir, UseCountAnalysis uses) {
    firstUses.reset(ir.size(), Integer.MAX_VALUE);
    lastUses.reset(ir.size(), NONE);
    int nextControl = ir.size();
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = ir.op(inst);
      if (op == Op.END_LOOP) {
        recordBackEdgeUses(ir, uses, inst);
      }
      if (uses.isLive(inst) && !op.isLiteral()) {
        if (firstUses.get(inst) > nextControl && canMove(ir, op, inst)) {
          sinkInstruction(ir, inst, nextControl);
        }
        recordOperandUses(ir, op, inst);
      }
      if (op.isControl()) {
        nextControl = inst;
      }
    }
  }

  private boolean canMove(Ir ir, Op op, int inst) {
    return op.isPure()
        && !op.isConvergent()
        && op != Op.COMPONENT
        && Type.componentCount(ir.type(inst)) == 1
        && anchors.get(inst) == NONE;
  }

  private void sinkInstruction(Ir ir, int inst, int nextControl) {
    int anchor = firstUses.get(inst);
    int region = findInsertionRegion(ir, anchor);
    for (int depth = 0; region != ir.region(inst); depth++) {
      if (depth == MAX_SINK_DEPTH) {
        return;
      }
      boolean isElse = ir.op(region) == Op.ELSE;
      int regionHeader = ir.getConstructHeader(region);
      if (ir.op(region) == Op.LOOP
          || lastUses.get(inst) > (isElse ? ir.endOfIf(regionHeader) : ir.elseOf(regionHeader))) {
        anchor = regionHeader;
      }

      region = ir.region(regionHeader);
    }
    if (anchor > nextControl && countExtendedLiveRanges(ir, inst, anchor) <= 1) {
      anchors.set(inst, anchor);
    }
  }

  /**
   * Returns the number of operand live ranges that moving {@code inst} to {@code anchor} extends. A
   * COMPONENT counts twice, because it may keep its entire vector live.
   */
  private int countExtendedLiveRanges(Ir ir, int inst, int anchor) {
    int liveRangeCount = 0;
    for (int i = 0, count = ir.operandCount(inst); i < count; i++) {
      int operand = ir.operand(inst, i);
      if (operand != NONE && !ir.op(operand).isLiteral() && lastUses.get(operand) < anchor) {
        liveRangeCount += ir.op(operand) == Op.COMPONENT ? 2 : 1;
      }
    }
    return liveRangeCount;
  }

  /** Returns the region of an instruction inserted immediately before {@code inst}. */
  private static int findInsertionRegion(Ir ir, int inst) {
    return switch (ir.op(inst)) {
      case ELSE, END_LOOP -> ir.regionHeader(inst);
      case END_IF -> ir.elseOf(ir.regionHeader(inst));
      default -> ir.region(inst);
    };
  }

  private void recordOperandUses(Ir ir, Op op, int inst) {
    switch (op) {
      case IF_PHI -> {
        recordUse(ir.src0(inst), ir.elseOf(ir.regionHeaderOfPhi(inst)));
        recordUse(ir.src1(inst), ir.endOfIf(ir.regionHeaderOfPhi(inst)));
      }
      case LOOP_PHI -> recordUse(ir.src0(inst), ir.regionHeaderOfPhi(inst));
      default -> {
        boolean pinsOperands = op == Op.EXIT_PHI || op.isConvergent();
        int usePosition =
            pinsOperands ? PINNED : anchors.get(inst) == NONE ? inst : anchors.get(inst);
        for (int i = 0, count = ir.operandCount(inst); i < count; i++) {
          recordUse(ir.operand(inst, i), usePosition);
        }
      }
    }
  }

  private void recordBackEdgeUses(Ir ir, UseCountAnalysis uses, int endLoop) {
    for (int phi = ir.findNextPhi(ir.regionHeader(endLoop));
        phi != NONE;
        phi = ir.findNextPhi(phi)) {
      if (uses.isLive(phi)) {
        recordUse(ir.src1(phi), endLoop);
      }
    }
  }

  private void recordUse(int value, int usePosition) {
    firstUses.set(value, Math.min(firstUses.get(value), usePosition));
    lastUses.set(value, Math.max(lastUses.get(value), usePosition));
  }
}
