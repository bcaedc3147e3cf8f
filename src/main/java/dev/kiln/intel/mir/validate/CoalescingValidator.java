package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.mir.MachineInstructionFlags;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * Checks that no instruction writes a vreg while another vreg that was coalesced with it is live. A
 * copy between two such vregs is exempt, because it does not change the register.
 *
 * <p>Liveness is per lane: it follows the branches that one lane takes. A write without the
 * execution mask also changes the disabled lanes, so it must additionally preserve the vregs that
 * are live where those lanes resume. A partial write counts as a full definition.
 *
 * <p>There are two backward scans. The first finds the vregs that are live at each loop header, and
 * the second propagates them along the back edges. Only coalesced vregs are tracked, and each
 * branch costs one copy of the live set.
 */
final class CoalescingValidator {
  private static final int[] EMPTY = {};

  private final MachineProgram program;
  private final MachineInstructionList code;
  private final int[] leaders;
  private final boolean[] isCoalesced;
  private final int[] firstWrites;
  private final int[] lastWrites;
  // For each ELSE or ENDIF, the IF or ELSE that starts the branch that it ends.
  private final int[] branchHeaders;
  private final LiveVregSet live;
  // For each enclosing region, the vregs that are live where its disabled lanes resume.
  private final Deque<int[]> resumeSets = new ArrayDeque<>();
  private final int[] resumeCountsByVreg;
  private final int[] resumeCountsByLeader;
  private final Deque<Loop> enclosingLoops = new ArrayDeque<>();
  private final Map<Integer, Loop> loopsByEnd = new HashMap<>();

  /** The liveness at the boundaries of one loop. */
  private static final class Loop {
    int headerInst;
    int[] liveAtHeader = EMPTY;
    int[] liveAtExit = EMPTY;
  }

  CoalescingValidator(MachineProgram program, RegisterAssignment assignment) {
    this.program = program;
    code = program.code();
    int vregCount = program.registers().count();
    leaders = new int[vregCount];
    Arrays.setAll(leaders, assignment::findLeader);
    isCoalesced = new boolean[vregCount];
    for (int vreg = 0; vreg < vregCount; vreg++) {
      if (leaders[vreg] != vreg) {
        isCoalesced[vreg] = true;
        isCoalesced[leaders[vreg]] = true;
      }
    }
    firstWrites = new int[vregCount];
    lastWrites = new int[vregCount];
    branchHeaders = new int[code.size()];
    live = new LiveVregSet(leaders);
    resumeCountsByVreg = new int[vregCount];
    resumeCountsByLeader = new int[vregCount];
  }

  void validate() {
    findWrites();
    findBranchHeaders();
    scanBackward();
    if (!loopsByEnd.isEmpty()) {
      scanBackward();
    }
  }

  private void findWrites() {
    Arrays.setAll(firstWrites, vreg -> program.isIncoming(vreg) ? -1 : Integer.MAX_VALUE);
    Arrays.fill(lastWrites, -1);
    for (int inst = 0; inst < code.size(); inst++) {
      int firstVreg = program.getFirstVreg(inst, DESTINATION);
      for (int i = program.countVregs(inst, DESTINATION) - 1; i >= 0; i--) {
        firstWrites[firstVreg + i] = Math.min(firstWrites[firstVreg + i], inst);
        lastWrites[firstVreg + i] = inst;
      }
    }
  }

  private void findBranchHeaders() {
    Deque<Integer> openHeaders = new ArrayDeque<>();
    for (int inst = 0; inst < code.size(); inst++) {
      Opcode opcode = code.opcode(inst);
      if (opcode == Opcode.ELSE || opcode == Opcode.ENDIF) {
        branchHeaders[inst] = openHeaders.pop();
      }
      if (opcode == Opcode.IF || opcode == Opcode.ELSE) {
        openHeaders.push(inst);
      }
    }
  }

  private void scanBackward() {
    live.clear();
    for (int inst = code.size() - 1; inst >= 0; inst--) {
      applyControlFlow(inst);
      applyDefinition(inst);
      for (int sourceIndex = 0; sourceIndex < DESTINATION; sourceIndex++) {
        int firstVreg = program.getFirstVreg(inst, sourceIndex);
        for (int i = program.countVregs(inst, sourceIndex) - 1; i >= 0; i--) {
          markLive(firstVreg + i, inst);
        }
      }
    }
  }

  private void applyControlFlow(int inst) {
    switch (code.opcode(inst)) {
      case ENDIF -> enterBranch(inst, live.toArray());
      case ELSE -> {
        int[] liveAtEndIf = popResumeSet();
        enterBranch(inst, live.toArray());
        live.clear();
        markAllLive(liveAtEndIf, inst);
      }
      case IF -> markAllLive(popResumeSet(), inst);
      case WHILE -> enterLoop(inst);
      case BREAK -> {
        clearLiveIfUnconditional(inst);
        markAllLive(enclosingLoops.element().liveAtExit, inst);
      }
      case LOOP_START -> {
        Loop loop = enclosingLoops.pop();
        loop.headerInst = inst;
        loop.liveAtHeader = live.toArray();
        popResumeSet();
      }
      default -> {}
    }
  }

  /** The lanes that skip a branch have no value for a vreg that is first written inside it. */
  private void enterBranch(int endInst, int[] liveVregs) {
    pushResumeSet(
        Arrays.stream(liveVregs)
            .filter(vreg -> firstWrites[vreg] < branchHeaders[endInst])
            .toArray());
  }

  private void enterLoop(int whileInst) {
    Loop loop = loopsByEnd.computeIfAbsent(whileInst, _ -> new Loop());
    loop.liveAtExit = live.toArray();
    enclosingLoops.push(loop);
    // A uniform value leaves a loop only if all lanes exit in the same iteration.
    pushResumeSet(Arrays.stream(loop.liveAtExit).filter(vreg -> !isUniform(vreg)).toArray());
    clearLiveIfUnconditional(whileInst);
    markAllLive(loop.liveAtHeader, whileInst);
    // The first scan does not include the vregs that are live only through an outer back edge.
    for (int vreg : loop.liveAtExit) {
      if (lastWrites[vreg] < loop.headerInst) {
        markLive(vreg, whileInst);
      }
    }
  }

  private boolean isUniform(int vreg) {
    return lastWrites[vreg] >= 0 && code.has(lastWrites[vreg], InstructionControl.NO_MASK);
  }

  private void clearLiveIfUnconditional(int branchInst) {
    if (!InstructionControl.isPredicated(code.control(branchInst))) {
      live.clear();
    }
  }

  private void applyDefinition(int inst) {
    int firstVreg = program.getFirstVreg(inst, DESTINATION);
    int vregCount = program.countVregs(inst, DESTINATION);
    for (int i = 0; i < vregCount; i++) {
      int vreg = firstVreg + i;
      live.remove(vreg);
      boolean isCoalescedCopy =
          code.has(inst, MachineInstructionFlags.COPY)
              && leaders[program.getFirstVreg(inst, 0) + i] == leaders[vreg];
      if (!isCoalescedCopy && !code.opcode(inst).isPseudo()) {
        checkWrite(inst, vreg);
      }
    }
  }

  private void checkWrite(int inst, int vreg) {
    int leader = leaders[vreg];
    if (live.hasMemberWithLeader(leader)) {
      checkPreserved(inst, vreg, live.toArray(), "is still live");
    }
    if (code.has(inst, InstructionControl.NO_MASK)
        && resumeCountsByLeader[leader] > resumeCountsByVreg[vreg]) {
      for (int[] resumeSet : resumeSets) {
        checkPreserved(inst, vreg, resumeSet, "is live in disabled lanes");
      }
    }
  }

  /** A vreg has no value before its first write, so it is not live there. */
  private void markLive(int vreg, int inst) {
    if (isCoalesced[vreg] && firstWrites[vreg] < inst) {
      live.add(vreg);
    }
  }

  private void markAllLive(int[] vregs, int inst) {
    for (int vreg : vregs) {
      markLive(vreg, inst);
    }
  }

  private void pushResumeSet(int[] vregs) {
    resumeSets.push(vregs);
    adjustResumeCounts(vregs, 1);
  }

  private int[] popResumeSet() {
    int[] vregs = resumeSets.pop();
    adjustResumeCounts(vregs, -1);
    return vregs;
  }

  private void adjustResumeCounts(int[] vregs, int delta) {
    for (int vreg : vregs) {
      resumeCountsByVreg[vreg] += delta;
      resumeCountsByLeader[leaders[vreg]] += delta;
    }
  }

  private void checkPreserved(int inst, int writtenVreg, int[] liveVregs, String reason) {
    for (int vreg : liveVregs) {
      if (vreg != writtenVreg
          && leaders[vreg] == leaders[writtenVreg]
          && firstWrites[vreg] < inst) {
        throw program.createError(
            inst,
            "the write of v%d overwrites the coalesced v%d, which %s"
                .formatted(writtenVreg, vreg, reason));
      }
    }
  }
}
