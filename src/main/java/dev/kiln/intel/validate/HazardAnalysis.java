package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.validate.PendingInstructionSet.Entry;
import dev.kiln.intel.validate.PendingInstructionSet.Wait;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntRBTreeSet;
import it.unimi.dsi.fastutil.ints.IntSortedSet;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/**
 * Finds data hazards: instructions that can start before one of their dependencies has completed.
 *
 * <p>A forward dataflow analysis propagates the set of pending instructions along every hardware
 * path until the sets at the branch targets converge. An annotation removes the instructions that
 * it waits for, and the remaining ones must not conflict with the annotated instruction.
 */
final class HazardAnalysis {
  private final DecodedProgram program;
  private final List<RegisterFootprint> footprints;
  private final BitSet blockStarts = new BitSet();
  private final Int2ObjectMap<PendingInstructionSet> entryStates = new Int2ObjectOpenHashMap<>();
  private final IntSortedSet worklist = new IntRBTreeSet();

  private HazardAnalysis(DecodedProgram program) {
    this.program = program;
    footprints = program.instructions().stream().map(RegisterFootprint::new).toList();
    for (int index = 1; index < footprints.size(); index++) {
      footprints.get(index).addMacroPredecessor(footprints.get(index - 1));
    }
    for (DecodedInstruction instruction : program.instructions()) {
      if (instruction.opcode().isBranch()) {
        blockStarts.set(instruction.index() + 1);
        blockStarts.set(instruction.jip());
      }
    }
  }

  static void check(DecodedProgram program) {
    if (!program.instructions().isEmpty()) {
      new HazardAnalysis(program).run();
    }
  }

  private void run() {
    mergeBlockEntryState(0, new PendingInstructionSet());
    while (!worklist.isEmpty()) {
      int start = worklist.firstInt();
      worklist.remove(start);
      analyzeBlock(start, false);
    }
    new IntRBTreeSet(entryStates.keySet()).forEach(start -> analyzeBlock(start, true));
  }

  private void mergeBlockEntryState(int index, PendingInstructionSet state) {
    if (index == footprints.size()) {
      return;
    }
    PendingInstructionSet known = entryStates.get(index);
    if (known == null) {
      entryStates.put(index, new PendingInstructionSet(state));
    }
    if (known == null || known.merge(state)) {
      worklist.add(index);
    }
  }

  private void analyzeBlock(int start, boolean report) {
    PendingInstructionSet state =
        new PendingInstructionSet(Objects.requireNonNull(entryStates.get(start)));
    for (int index = start; ; index++) {
      RegisterFootprint footprint = footprints.get(index);
      DecodedInstruction instruction = footprint.instruction;
      boolean skippable =
          program.mayRunEmpty(instruction) && !instruction.has(InstructionControl.NO_MASK);
      applyWaits(instruction, state, skippable ? Wait.SKIPPABLE : Wait.GUARANTEED);
      if (report) {
        checkHazards(footprint, state);
      }
      state.issueInstruction(footprint);
      boolean branches = instruction.opcode().isBranch();
      if (branches) {
        state.applyBranch();
      }
      if (branches
          || instruction.endsThread()
          || instruction.opcode() == Opcode.RET
          || index + 1 == footprints.size()
          || blockStarts.get(index + 1)) {
        program.findSuccessors(instruction).forEach(next -> mergeBlockEntryState(next, state));
        if (instruction.opcode() == Opcode.BREAK || instruction.opcode() == Opcode.HALT) {
          followAllDisabledExit(instruction, state);
        }
        return;
      }
    }
  }

  /**
   * Propagates {@code state} along the jumps that {@code branch} takes with all channels disabled.
   * The end of each enclosing block can enable channels again.
   */
  private void followAllDisabledExit(DecodedInstruction branch, PendingInstructionSet state) {
    DecodedInstruction current = branch;
    while (current.jip() > current.index() && current.jip() < footprints.size()) {
      RegisterFootprint reached = footprints.get(current.jip());
      Opcode opcode = reached.instruction.opcode();
      if (opcode != Opcode.ENDIF && opcode != Opcode.ELSE && opcode != Opcode.WHILE) {
        if (current.jip() == branch.uip()) {
          // All channels have halted, so pending in-order arithmetic cannot affect any of them.
          state.applyWait(entry -> !entry.footprint().usesToken, true, Wait.GUARANTEED);
          mergeBlockEntryState(current.jip(), state);
        }
        return;
      }
      current = reached.instruction;
      state.issueInstruction(reached);
      mergeBlockEntryState(current.index() + 1, state);
    }
  }

  private void applyWaits(DecodedInstruction instruction, PendingInstructionSet state, Wait wait) {
    int swsb = instruction.swsb();
    int distance = Swsb.distance(swsb);
    if (distance != 0) {
      Pipe pipe = Swsb.pipe(swsb) == Pipe.NONE ? inferPipe(instruction) : Swsb.pipe(swsb);
      state.applyWait(
          entry ->
              !entry.footprint().usesToken
                  && (pipe == Pipe.ALL || entry.footprint().pipe == pipe)
                  && entry.age() >= distance,
          true,
          wait);
    }
    if (Swsb.tokenMode(swsb) != SbidMode.NONE) {
      SbidMode mode = Swsb.tokenMode(swsb);
      awaitTokens(
          state,
          1 << Swsb.token(swsb),
          mode != SbidMode.SRC,
          mode == SbidMode.SET ? Wait.GUARANTEED : wait);
    }
    if (instruction.opcode() == Opcode.SYNC) {
      SyncFunction function = InstructionControl.syncFunction(instruction.control());
      DecodedOperand source = instruction.source(0);
      if (function == SyncFunction.ALLRD || function == SyncFunction.ALLWR) {
        int tokenMask = source.isImmediate() ? Operand.immediateBits(source.operand()) : -1;
        awaitTokens(state, tokenMask, function == SyncFunction.ALLWR, Wait.GUARANTEED);
      }
    }
  }

  private static void awaitTokens(
      PendingInstructionSet state, int tokenMask, boolean untilFinished, Wait wait) {
    state.applyWait(
        entry -> {
          int swsb = entry.footprint().instruction.swsb();
          return Swsb.tokenMode(swsb) == SbidMode.SET && (tokenMask >> Swsb.token(swsb) & 1) != 0;
        },
        untilFinished,
        wait);
  }

  private Pipe inferPipe(DecodedInstruction instruction) {
    if (!program.device().has(DeviceFeature.SPLIT_PIPES)) {
      return Pipe.FLOAT;
    }
    List<DecodedOperand> sources = instruction.sources();
    if (sources.stream().anyMatch(source -> source.isOneOf(DataType.DF))) {
      return Pipe.LONG;
    }
    return !sources.isEmpty() && sources.stream().allMatch(DecodedOperand::isFloat)
        ? Pipe.FLOAT
        : Pipe.INTEGER;
  }

  private void checkHazards(RegisterFootprint next, PendingInstructionSet state) {
    DecodedInstruction instruction = next.instruction;
    boolean setsToken = Swsb.tokenMode(instruction.swsb()) == SbidMode.SET;
    instruction.require(
        setsToken || !next.usesToken || instruction.endsThread(),
        "an out-of-order instruction must set a token");
    instruction.require(
        !setsToken || next.pipe == Pipe.NONE, "an in-order instruction cannot set a token");
    for (Entry entry : state.entries()) {
      String conflict = describeConflict(entry, next);
      if (!conflict.isEmpty()) {
        program.reportError(
            instruction,
            conflict + " " + program.describeInstruction(entry.footprint().instruction));
      }
    }
  }

  /**
   * Returns the kind of hazard between {@code entry} and {@code next}, or an empty string if there
   * is none.
   */
  private String describeConflict(Entry entry, RegisterFootprint next) {
    RegisterFootprint earlier = entry.footprint();
    boolean masked = !next.instruction.has(InstructionControl.NO_MASK);
    boolean unfinished = isPending(entry.result(), masked);
    boolean unread = isPending(entry.sources(), masked);
    boolean samePipe = !earlier.usesToken && earlier.pipe == next.pipe;
    boolean flagsUnordered =
        program.device().has(DeviceFeature.SPLIT_PIPES) && !samePipe && !earlier.usesToken;
    // In a block with all channels disabled, only writes can cause a hazard.
    if (entry.result() == Wait.NONE
        && (earlier.writes.intersects(next.reads)
            || (flagsUnordered && earlier.flagWrites.intersects(next.flagReads)))) {
      return "read after write: no wait for";
    }
    if (unfinished
        && !samePipe
        && (earlier.writes.intersects(next.writes)
            || (flagsUnordered && earlier.flagWrites.intersects(next.flagWrites)))) {
      return "write after write: no wait for";
    }
    if (unread
        && !samePipe
        && (earlier.reads.intersects(next.writes)
            || (flagsUnordered && earlier.flagReads.intersects(next.flagWrites)))) {
      return "write after read: no wait for";
    }
    return "";
  }

  private static boolean isPending(Wait wait, boolean forMasked) {
    return wait == Wait.NONE || (wait == Wait.SKIPPABLE && !forMasked);
  }
}
