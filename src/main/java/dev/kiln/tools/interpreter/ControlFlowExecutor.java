package dev.kiln.tools.interpreter;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Op;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Executes structured control flow under an execution mask. A lane whose condition is inexact or
 * undefined is suspended for the entire region, and every value that the region could modify for it
 * becomes undefined.
 */
final class ControlFlowExecutor {
  /**
   * A loop may keep its state in memory, so a few iterations without a phi change do not prove it
   * infinite.
   */
  private static final int MAX_IDLE_ITERATIONS = 100;

  /** An IF or LOOP region that is being executed. */
  private static final class Region {
    final InstructionSnapshot header;

    /**
     * For an IF, the lanes of the else-branch, and later the lanes that completed the then-branch.
     */
    int waitingMask;

    int suspendedMask;

    /** The number of consecutive iterations in which no loop phi changed and no lane exited. */
    int idleIterationCount;

    Region(InstructionSnapshot header) {
      this.header = header;
    }
  }

  private final Subgroup subgroup;
  private final IrSnapshot snapshot;
  private final LoadStoreExecutor memory;
  private final Deque<Region> openRegions = new ArrayDeque<>();
  private final Deque<Region> loops = new ArrayDeque<>();

  private final List<LaneVector> backEdgeValues = new ArrayList<>();

  ControlFlowExecutor(Subgroup subgroup, LoadStoreExecutor memory) {
    this.subgroup = subgroup;
    this.memory = memory;
    snapshot = subgroup.snapshot;
  }

  /** Executes a control-flow instruction and returns the index of the next instruction. */
  int executeControlFlow(InstructionSnapshot inst) {
    int next = inst.index() + 1;
    switch (inst.op()) {
      case IF -> {
        enterIf(inst);
        return subgroup.activeMask == 0 ? inst.immediate(0) : next;
      }
      case ELSE -> {
        Region region = openRegions.element();
        int elseMask = region.waitingMask;
        region.waitingMask = subgroup.activeMask;
        subgroup.activeMask = elseMask;
        return elseMask == 0 ? region.header.regionEnd() : next;
      }
      case END_IF -> leaveIf(inst);
      case LOOP -> {
        openRegions.push(new Region(inst));
        loops.push(openRegions.element());
        snapshot
            .getPhisAfter(inst.index())
            .forEach(phi -> assignPhi(phi, 0, subgroup.activeMask, 0));
      }
      case BREAK -> leaveLoop(inst);
      default -> {
        return advanceLoop(inst) ? inst.immediate(0) + 1 : next;
      }
    }
    // If no lane is active, skip to the next reconvergence point.
    return subgroup.activeMask != 0
        ? next
        : openRegions.isEmpty() ? snapshot.size() : findBranchEnd(next);
  }

  private int findBranchEnd(int startInst) {
    InstructionSnapshot header = openRegions.element().header;
    return header.op() == Op.IF && startInst <= header.immediate(0)
        ? header.immediate(0)
        : header.regionEnd();
  }

  private void enterIf(InstructionSnapshot inst) {
    LaneVector condition = subgroup.getVector(inst.operand(0));
    var region = new Region(inst);
    int undefinedMask = condition.computeInexactMask(subgroup.activeMask);
    if (undefinedMask != 0) {
      suspendLanes(hasBreakToOuterLoop(inst) ? loops.element() : region, undefinedMask);
    }
    int taken = condition.computeTrueMask(subgroup.activeMask);
    region.waitingMask = subgroup.activeMask & ~taken;
    subgroup.activeMask = taken;
    openRegions.push(region);
  }

  private void leaveIf(InstructionSnapshot inst) {
    Region region = openRegions.pop();
    for (InstructionSnapshot phi : snapshot.getPhisAfter(inst.index())) {
      assignPhi(phi, 0, region.waitingMask, 0);
      assignPhi(phi, 1, subgroup.activeMask, region.waitingMask);
    }
    reconvergeLanes(region);
  }

  private void leaveLoop(InstructionSnapshot inst) {
    Region loop = loops.element();
    LaneVector condition = subgroup.getVector(inst.operand(0));
    int undefinedMask = condition.computeInexactMask(subgroup.activeMask);
    if (undefinedMask != 0) {
      suspendLanes(loop, undefinedMask);
    }
    int exitMask = condition.computeTrueMask(subgroup.activeMask);
    if (exitMask != 0) {
      snapshot
          .getPhisAfter(loop.header.regionEnd())
          .forEach(phi -> assignPhi(phi, inst.immediate(1), exitMask, loop.waitingMask));
      loop.waitingMask |= exitMask;
      loop.idleIterationCount = 0;
      subgroup.activeMask &= ~exitMask;
    }
  }

  private boolean advanceLoop(InstructionSnapshot end) {
    if (subgroup.activeMask == 0) {
      loops.pop();
      reconvergeLanes(openRegions.pop());
      return false;
    }
    // A phi may read another of the same loop, so all are read before any is written.
    List<InstructionSnapshot> loopPhis = snapshot.getPhisAfter(end.immediate(0));
    while (backEdgeValues.size() < loopPhis.size()) {
      backEdgeValues.add(new LaneVector());
    }
    for (int i = 0; i < loopPhis.size(); i++) {
      backEdgeValues.get(i).copyFrom(subgroup.getVector(loopPhis.get(i).operand(1)));
    }
    boolean idle = true;
    for (int i = 0; i < loopPhis.size(); i++) {
      LaneVector phiValue = subgroup.getVector(loopPhis.get(i).index());
      idle = idle && phiValue.hasSameBits(backEdgeValues.get(i), subgroup.activeMask);
      phiValue.copyFrom(backEdgeValues.get(i));
    }
    Region loop = loops.element();
    loop.idleIterationCount = idle ? loop.idleIterationCount + 1 : 0;
    if (loop.idleIterationCount > MAX_IDLE_ITERATIONS) {
      subgroup.tracker.reportUndefinedBehavior("infinite loop");
    }
    return true;
  }

  private void reconvergeLanes(Region region) {
    if (region.suspendedMask != 0) {
      snapshot
          .getPhisAfter(region.header.regionEnd())
          .forEach(phi -> subgroup.getVector(phi.index()).markUndefined(region.suspendedMask));
    }
    subgroup.activeMask |= region.waitingMask | region.suspendedMask;
    subgroup.suspendedMask &= ~region.suspendedMask;
  }

  private boolean hasBreakToOuterLoop(InstructionSnapshot header) {
    return snapshot.instructions().subList(header.index(), header.regionEnd()).stream()
        .anyMatch(inst -> inst.op() == Op.BREAK && inst.immediate(0) < header.index());
  }

  private void suspendLanes(Region region, int lanes) {
    subgroup.tracker.recordPossibleFault();
    region.suspendedMask |= lanes;
    subgroup.suspendedMask |= lanes;
    subgroup.activeMask &= ~lanes;
    for (InstructionSnapshot inst :
        snapshot.instructions().subList(region.header.index(), region.header.regionEnd())) {
      switch (inst.op()) {
        case DEMOTE, TERMINATE, EMIT_VERTEX, END_PRIMITIVE -> subgroup.indeterminateMask |= lanes;
        case STORE, ATOMIC, IMAGE_STORE, IMAGE_ATOMIC -> memory.invalidateWriteTarget(inst, lanes);
        case STORE_OUTPUT, BARRIER, SET_MESH_OUTPUTS, EMIT_MESH_TASKS -> {
          if (snapshot.info().stage != StageState.Kind.GEOMETRY) {
            subgroup.tracker.reportUndefinedBehavior(
                "a branch depends on an undefined or inexact value");
          }
        }
        default -> {}
      }
    }
  }

  /**
   * Copies {@code operand} to {@code lanes} of {@code phi}, preserving the lanes in {@code
   * assignedMask}.
   */
  private void assignPhi(InstructionSnapshot phi, int operand, int lanes, int assignedMask) {
    LaneVector source = subgroup.getVector(phi.operand(operand));
    if (lanes != 0 && assignedMask == 0) {
      subgroup.getVector(phi.index()).copyFrom(source);
    } else if (lanes != 0) {
      subgroup.getVector(phi.index()).mergeLanes(source, lanes);
    }
  }
}
