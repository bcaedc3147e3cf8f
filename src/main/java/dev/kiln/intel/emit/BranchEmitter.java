package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;

/**
 * Emits structured control flow: resolves the JIP and UIP of each branch, and propagates pending
 * scoreboard tokens along every jump.
 *
 * <p>A {@code break} or {@code halt} that disables all channels jumps to the end of the innermost
 * block. Unresolved branches form a linked list through their target fields, so each is visited
 * once.
 */
final class BranchEmitter {
  private static final int NO_INST = -1;
  private static final long NOP = InstructionControl.of(Opcode.NOP, 1);

  // The fields of an open block. The outermost block is the entire program, which a halt exits.
  private static final int HEADER = 0;
  private static final int ELSE_INST = 1;
  private static final int JUMPS_TO_END = 2;
  private static final int JUMPS_TO_EXIT = 3;
  private static final int LOOP = 4;
  private static final int HAS_EARLY_EXIT = 5;
  private static final int ISSUED_OUTSIDE = 6;
  private static final int JUMP_TOKENS_OUTSIDE = 7;
  private static final int FIELD_COUNT = 8;

  private final MachineInstructionList out;
  private final SbidTracker tokens;
  private final Scoreboard scoreboard;
  private final IntColumn blocks;

  /** For each open block, the tokens that are pending on the jumps to its end. */
  private final LongColumn pendingAtEnd;

  /**
   * For each open block, the tokens that are pending on the {@code break} or {@code halt} jumps
   * that exit it.
   */
  private final LongColumn pendingAtExit;

  private DeviceInfo device = DeviceTable.DEFAULT;
  private int top;
  private int issuedTokens;

  BranchEmitter(
      ColumnArena arena, MachineInstructionList out, SbidTracker tokens, Scoreboard scoreboard) {
    this.out = out;
    this.tokens = tokens;
    this.scoreboard = scoreboard;
    blocks = arena.newIntColumn();
    pendingAtEnd = arena.newLongColumn();
    pendingAtExit = arena.newLongColumn();
  }

  void begin(DeviceInfo device) {
    this.device = device;
    top = -1;
    issuedTokens = 0;
    pushBlock(NO_INST, 0, 0);
  }

  void finish() {
    if (top != 0 || getField(0, JUMPS_TO_EXIT) != NO_INST) {
      throw new IllegalStateException(
          top != 0
              ? top + " blocks are still open at the end of the program"
              : "the halt at index " + getField(0, JUMPS_TO_EXIT) + " has no target");
    }
  }

  void appendBranch(MachineInstructionList code, int inst, int simd) {
    issuedTokens |= scoreboard.takeIssuedTokens();
    switch (code.opcode(inst)) {
      case IF -> beginIf(code, inst);
      case ELSE -> beginElse(code, inst);
      case ENDIF -> endIf(code, inst);
      case LOOP_START -> beginLoop();
      case BREAK -> emitEarlyExit(code, inst, getField(top, LOOP));
      case WHILE -> endLoop(code, inst);
      case HALT -> emitEarlyExit(code, inst, 0);
      case HALT_TARGET -> {
        if (!emitHaltTarget(simd)) {
          return;
        }
      }
      default ->
          throw new IllegalStateException(code.opcode(inst) + " is not structured control flow");
    }
    scoreboard.beginBlock(top > 0 || getField(0, JUMPS_TO_EXIT) != NO_INST, computeJumpTokens());
  }

  private void beginIf(MachineInstructionList code, int inst) {
    pushBlock(scoreboard.appendBranch(code, inst), getField(top, LOOP), computeJumpTokens());
    propagateTokensToBlockEnd();
  }

  /**
   * Emits an {@code else}. A thread can execute both branches in sequence, so the else-branch
   * inherits the pending tokens of the then-branch.
   */
  private void beginElse(MachineInstructionList code, int inst) {
    int branch = scoreboard.appendBranch(code, inst);
    patchJumpsToBlockEnd(branch);
    out.setJip(getField(top, HEADER), branch + 1);
    setField(top, ELSE_INST, branch);
    propagateTokensToBlockEnd();
  }

  private void endIf(MachineInstructionList code, int inst) {
    int branch = scoreboard.appendBranch(code, inst);
    int header = getField(top, HEADER);
    int elseInst = getField(top, ELSE_INST);
    boolean hasEarlyExit = getField(top, HAS_EARLY_EXIT) != 0;
    patchJumpsToBlockEnd(branch);
    out.setUip(header, branch);
    out.setJip(elseInst == NO_INST ? header : elseInst, branch);
    if (elseInst != NO_INST) {
      out.setUip(elseInst, branch);
    }
    top--;
    if (hasEarlyExit) {
      addJumpToBlockEnd(branch);
    } else {
      // All channels that entered the if are enabled again, so the jump skips no instruction.
      out.setJip(branch, branch + 1);
    }
  }

  private void beginLoop() {
    pushBlock(out.size(), top + 1, computeJumpTokens());
    setField(top, ISSUED_OUTSIDE, issuedTokens);
    issuedTokens = 0;
  }

  private void endLoop(MachineInstructionList code, int inst) {
    scoreboard.drainTokens(issuedTokens);
    int start = getField(top, HEADER);
    if (start == out.size()
        || (device.hasErratum(Erratum.BRANCH_BEFORE_WHILE)
            && out.opcode(out.size() - 1).isBranch())) {
      out.add(NOP);
    }
    int branch = scoreboard.appendBranch(code, inst);
    out.setJip(branch, start);
    patchJumpsToBlockEnd(branch);
    patchJumpsToExit(top, branch);
    issuedTokens |= getField(top, ISSUED_OUTSIDE);
    int halted = getField(0, JUMPS_TO_EXIT) > start ? 1 : 0;
    top--;
    setField(top, HAS_EARLY_EXIT, getField(top, HAS_EARLY_EXIT) | halted);
  }

  private void emitEarlyExit(MachineInstructionList code, int inst, int block) {
    int branch = scoreboard.appendBranch(code, inst);
    addJumpToBlockEnd(branch);
    out.setUip(branch, getField(block, JUMPS_TO_EXIT));
    setField(block, JUMPS_TO_EXIT, branch);
    pendingAtExit.set(block, pendingAtExit.get(block) | tokens.getPendingState());
  }

  /**
   * Emits a final {@code halt} and resolves the pending ones; returns false if there are none.
   * Halted channels resume only after all channels have halted.
   */
  private boolean emitHaltTarget(int simd) {
    if (getField(0, JUMPS_TO_EXIT) == NO_INST) {
      return false;
    }
    int last = out.add(InstructionControl.of(Opcode.HALT, simd));
    out.setJip(last, last + 1);
    out.setUip(last, last + 1);
    patchJumpsToBlockEnd(last + 1);
    patchJumpsToExit(0, last + 1);
    return true;
  }

  private void addJumpToBlockEnd(int branch) {
    out.setJip(branch, getField(top, JUMPS_TO_END));
    setField(top, JUMPS_TO_END, branch);
    setField(top, HAS_EARLY_EXIT, 1);
    propagateTokensToBlockEnd();
  }

  private void propagateTokensToBlockEnd() {
    pendingAtEnd.set(top, pendingAtEnd.get(top) | tokens.getPendingState());
  }

  private void patchJumpsToBlockEnd(int target) {
    for (int branch = getField(top, JUMPS_TO_END); branch != NO_INST; ) {
      int previous = out.jip(branch);
      out.setJip(branch, target);
      branch = previous;
    }
    setField(top, JUMPS_TO_END, NO_INST);
    tokens.mergePendingState(pendingAtEnd.get(top));
    pendingAtEnd.set(top, 0);
  }

  private void patchJumpsToExit(int block, int target) {
    for (int branch = getField(block, JUMPS_TO_EXIT); branch != NO_INST; ) {
      int previous = out.uip(branch);
      out.setUip(branch, target);
      branch = previous;
    }
    setField(block, JUMPS_TO_EXIT, NO_INST);
    tokens.mergePendingState(pendingAtExit.get(block));
    pendingAtExit.set(block, 0);
  }

  /** Returns a superset of the tokens that are pending on unresolved forward jumps. */
  private int computeJumpTokens() {
    long pending =
        pendingAtEnd.get(top) | pendingAtExit.get(getField(top, LOOP)) | pendingAtExit.get(0);
    return getField(top, JUMP_TOKENS_OUTSIDE) | SbidTracker.extractTokens(pending);
  }

  private void pushBlock(int header, int loop, int jumpTokensOutside) {
    top++;
    blocks.resize((top + 1) * FIELD_COUNT);
    pendingAtEnd.resize(top + 1);
    pendingAtExit.resize(top + 1);
    setField(top, HEADER, header);
    setField(top, ELSE_INST, NO_INST);
    setField(top, JUMPS_TO_END, NO_INST);
    setField(top, JUMPS_TO_EXIT, NO_INST);
    setField(top, LOOP, loop);
    setField(top, HAS_EARLY_EXIT, 0);
    setField(top, JUMP_TOKENS_OUTSIDE, jumpTokensOutside);
    pendingAtEnd.set(top, 0);
    pendingAtExit.set(top, 0);
  }

  private int getField(int block, int field) {
    return blocks.get(block * FIELD_COUNT + field);
  }

  private void setField(int block, int field, int value) {
    blocks.set(block * FIELD_COUNT + field, value);
  }
}
