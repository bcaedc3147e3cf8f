package dev.kiln.sim;

import dev.kiln.intel.isa.Opcode;

/**
 * The instruction pointer and execution mask of a thread. Each channel is either active or
 * suspended until a resume instruction, which models the per-channel instruction pointers of the
 * hardware.
 */
final class ControlFlowUnit {
  private static final int NO_LOOP = -1;

  private final Program program;
  private final ThreadRegisters registers;
  private final boolean executesInactiveBlocks;
  private final int[] resumeInst = new int[Integer.SIZE];
  private int currentInst;
  private int dispatchMask;
  private int activeMask;
  private int suspendedMask;
  private int haltedMask;

  /**
   * The end of the loop that is executing one extra iteration for a fused thread, or {@link
   * #NO_LOOP}.
   */
  private int extraIterationLoop = NO_LOOP;

  ControlFlowUnit(Program program, ThreadRegisters registers, boolean executesInactiveBlocks) {
    this.program = program;
    this.registers = registers;
    this.executesInactiveBlocks = executesInactiveBlocks;
  }

  void dispatchChannels(int channels) {
    dispatchMask = channels;
    activeMask = channels;
  }

  int currentInst() {
    return currentInst;
  }

  /** Returns the lanes of {@code instruction} that the execution mask enables. */
  int getActiveLanes(PredecodedInstruction instruction) {
    return instruction.noMask
        ? instruction.getLaneMask()
        : activeMask >>> instruction.channelOffset & instruction.getLaneMask();
  }

  /**
   * Returns the value of {@code ce0}. It ignores the dispatch mask, so channels that were not
   * dispatched read as enabled until control flow diverges.
   */
  int getChannelEnable() {
    return activeMask == dispatchMask ? -1 : activeMask;
  }

  void requireNoSuspendedChannels() {
    if (suspendedMask != 0) {
      throw new SimulationException(
          "the thread ends while channels 0x%x are suspended".formatted(suspendedMask));
    }
  }

  void advance() {
    moveTo(currentInst + 1);
  }

  void executeBranch(PredecodedInstruction instruction) {
    int taken = computeTakenMask(instruction);
    switch (instruction.opcode) {
      case IF -> branchForward(activeMask & ~taken, instruction.jip, instruction.jip);
      case ELSE -> branchForward(activeMask, instruction.uip, instruction.jip);
      case ENDIF, JOIN -> branchForward(0, currentInst, instruction.jip);
      case BREAK -> branchForward(taken, getLoopEnd(instruction) + 1, instruction.jip);
      case CONT -> branchForward(taken, getLoopEnd(instruction), instruction.jip);
      case HALT -> {
        haltedMask |= taken;
        branchForward(taken, instruction.uip, instruction.jip);
      }
      case WHILE -> branchBackward(taken, instruction.jip);
      case GOTO -> {
        if (instruction.uip <= currentInst) {
          branchBackward(taken, instruction.uip);
        } else {
          branchForward(taken, instruction.uip, instruction.jip);
        }
      }
      case JMPI ->
          jumpTo(
              BitExtraction.isBitSet(FlagRegisters.evaluatePredicate(instruction, registers), 0)
                  ? instruction.jip
                  : currentInst + 1);
      case CALL -> executeCall(instruction, taken);
      case RET -> executeReturn(instruction, taken);
      default -> throw SimulationException.ofUnsupported(instruction.opcode.mnemonic());
    }
  }

  /**
   * Returns the active channels that the predicate selects. A branch with execution size 1 applies
   * to all channels.
   */
  private int computeTakenMask(PredecodedInstruction instruction) {
    int predicate = FlagRegisters.evaluatePredicate(instruction, registers);
    if (instruction.execSize == 1) {
      return predicate != 0 ? activeMask : 0;
    }
    if ((activeMask & ~(instruction.getLaneMask() << instruction.channelOffset)) != 0) {
      throw new SimulationException(
          "active channels 0x%x are outside the branch's channels 0x%x"
              .formatted(activeMask, instruction.getLaneMask() << instruction.channelOffset));
    }
    return activeMask & predicate << instruction.channelOffset;
  }

  private int getLoopEnd(PredecodedInstruction instruction) {
    if (program.getInstruction(instruction.uip).opcode != Opcode.WHILE) {
      throw new SimulationException(
          "UIP " + instruction.uip + " does not point to a while instruction");
    }
    return instruction.uip;
  }

  /**
   * Suspends {@code channels} until {@code resumeTarget}, and jumps to {@code skipTarget} if no
   * channel remains active.
   */
  private void branchForward(int channels, int resumeTarget, int skipTarget) {
    suspendChannels(channels, resumeTarget);
    boolean skips =
        (activeMask | findSuspendedChannels(currentInst + 1, currentInst + 2)) == 0
            && !executesInactiveRange(currentInst + 1, skipTarget);
    jumpTo(skips ? skipTarget : currentInst + 1);
  }

  private void branchBackward(int repeating, int loopHeader) {
    int end = currentInst;
    boolean entered = activeMask != 0 || findSuspendedChannels(end + 1, end + 2) != 0;
    boolean needsExtraIteration =
        repeating == 0
            && entered
            && extraIterationLoop == NO_LOOP
            && executesInactiveRange(loopHeader, end);
    if (needsExtraIteration || extraIterationLoop == end) {
      extraIterationLoop = needsExtraIteration ? end : NO_LOOP;
    }
    suspendChannels(activeMask & ~repeating, end + 1);
    moveTo(repeating != 0 || needsExtraIteration ? loopHeader : end + 1);
  }

  /**
   * Returns whether the range is executed with no active channel. A fused thread is in the same
   * workgroup, so it cannot execute a barrier alone.
   */
  private boolean executesInactiveRange(int from, int to) {
    return executesInactiveBlocks && !program.hasSynchronizationIn(from, to);
  }

  private void executeCall(PredecodedInstruction instruction, int calling) {
    if (calling == 0) {
      advance();
      return;
    }
    registers.setInt(instruction.destination.getOffset(0), currentInst + 1);
    registers.setInt(instruction.destination.getOffset(0) + Integer.BYTES, activeMask);
    suspendChannels(activeMask & ~calling, currentInst + 1);
    moveTo(instruction.jip);
  }

  private void executeReturn(PredecodedInstruction instruction, int returning) {
    int returnInst = registers.getInt(instruction.source0.getOffset(0));
    int callers = registers.getInt(instruction.source0.getOffset(0) + Integer.BYTES);
    suspendChannels(returning, returnInst);
    moveTo(
        findSuspendedChannels(returnInst, returnInst + 1) == callers
            ? returnInst
            : currentInst + 1);
  }

  private void suspendChannels(int channels, int resumeTarget) {
    for (int remainingLanes = channels; remainingLanes != 0; remainingLanes &= remainingLanes - 1) {
      resumeInst[Integer.numberOfTrailingZeros(remainingLanes)] = resumeTarget;
    }
    suspendedMask |= channels;
    activeMask &= ~channels;
  }

  private void jumpTo(int target) {
    int skippedChannels =
        target > currentInst + 1 ? findSuspendedChannels(currentInst + 1, target) : 0;
    if (skippedChannels != 0) {
      throw new SimulationException(
          "the jump to instruction %d skips the resume point of channels 0x%x"
              .formatted(target, skippedChannels));
    }
    moveTo(target);
  }

  private void moveTo(int target) {
    if (suspendedMask != 0 && program.isResumePoint(target)) {
      int resumed = findSuspendedChannels(target, target + 1);
      if ((resumed & haltedMask) != 0 && activeMask != 0) {
        throw new SimulationException(
            "channels 0x%x reach halt target %d without halting".formatted(activeMask, target));
      }
      haltedMask &= ~resumed;
      suspendedMask &= ~resumed;
      activeMask |= resumed;
    }
    currentInst = target;
  }

  private int findSuspendedChannels(int from, int to) {
    int channels = 0;
    for (int remainingLanes = suspendedMask;
        remainingLanes != 0;
        remainingLanes &= remainingLanes - 1) {
      int channel = Integer.numberOfTrailingZeros(remainingLanes);
      channels |= resumeInst[channel] >= from && resumeInst[channel] < to ? 1 << channel : 0;
    }
    return channels;
  }
}
