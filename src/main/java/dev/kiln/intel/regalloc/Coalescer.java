package dev.kiln.intel.regalloc;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.DisjointSets;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;

/**
 * Coalesces the source and destination of each copy if that is safe, in one pass over the copies.
 * This builds message payloads in place and removes phi copies.
 *
 * <p>Coalesced registers form a web, identified by its union-find representative. The webs of a
 * copy can merge if the destination has not been accessed since the source was defined, and neither
 * is written while the other is live. Liveness is per lane here, unlike in {@link LiveRanges}: a
 * loop phi is dead from its last read to the back edge, and a lane that exited a loop executes no
 * more of it. This is valid only for writes under the execution mask.
 */
final class Coalescer {
  private static final int NEVER = LiveRanges.NEVER;

  /** The live range of a payload can always be extended backward by this many instructions. */
  private static final int FREE_EXTENSION_DISTANCE = 12;

  private static final int MAX_SEARCH_DISTANCE = 32;

  private final Watchdog watchdog;
  private final MachineBuilder machine;
  private final VirtualRegisters registers;
  private final DefUseTable defUses;
  private final LiveRanges ranges;
  private final DisjointSets sets;
  private final IntColumn lastAccesses;

  // The first instruction of each branch or loop body that encloses the current instruction.
  private final IntColumn regionStarts;
  private int spareRegisterCount;
  private int reservedCount;
  private int reservedUntil;

  Coalescer(ColumnArena arena, MachineBuilder machine, DefUseTable defUses, LiveRanges ranges) {
    watchdog = arena.watchdog();
    this.machine = machine;
    this.defUses = defUses;
    this.ranges = ranges;
    registers = machine.registers();
    sets = new DisjointSets(arena);
    lastAccesses = arena.newIntColumn();
    regionStarts = arena.newIntColumn();
  }

  /** Makes every register its own representative. */
  void reset() {
    sets.reset(registers.count());
  }

  /** Returns the representative of the web of {@code vreg}, with path compression. */
  int findRepresentative(int vreg) {
    return sets.findRepresentative(vreg);
  }

  /**
   * Coalesces copies. Extending payload live ranges may use at most {@code spareCount} additional
   * registers.
   */
  void run(int spareCount) {
    reset();
    spareRegisterCount = spareCount;
    reservedCount = 0;
    reservedUntil = 0;
    MachineInstructionList code = machine.code();
    int instCount = code.size();
    lastAccesses.reset(registers.count(), -1);
    regionStarts.reset(1, 0);
    for (int inst = 0; inst < instCount; inst++) {
      watchdog.poll();
      long control = code.control(inst);
      if (InstructionControl.has(control, MachineInstructionFlags.COPY)) {
        tryCoalesceCopy(inst, control);
      }
      if (machine.hasBranches()) {
        if (InstructionControl.isAnyOf(control, OpcodeSet.BRANCH | OpcodeSet.PSEUDO)) {
          updateRegionStack(InstructionControl.opcode(control), inst);
        }
        recordAccess(defUses.get(inst, 0), inst);
        recordAccess(defUses.get(inst, 1), inst);
        recordAccess(defUses.get(inst, 2), inst);
        recordAccess(defUses.get(inst, DefUseTable.DESTINATION), inst);
      }
    }
  }

  private void recordAccess(int access, int inst) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      lastAccesses.set(findRepresentative(DefUseTable.firstRegister(rest)), inst);
    }
  }

  private void updateRegionStack(Opcode opcode, int inst) {
    switch (opcode) {
      case IF, LOOP_START -> regionStarts.add(inst);
      case ELSE -> regionStarts.set(regionStarts.size() - 1, inst);
      case ENDIF, WHILE -> regionStarts.pop();
      default -> {}
    }
  }

  private void tryCoalesceCopy(int inst, long control) {
    int count = DefUseTable.registerCount(defUses.get(inst, 0));
    int sourceVreg = findRepresentative(DefUseTable.firstRegister(defUses.get(inst, 0)));
    int destinationVreg =
        findRepresentative(DefUseTable.firstRegister(defUses.get(inst, DefUseTable.DESTINATION)));
    if (InstructionControl.has(control, MachineInstructionFlags.AFTER_LOOP)) {
      for (int i = 0; i < count; i++) {
        ranges.moveFirstWriteToStart(sourceVreg + i);
      }
    }
    if (registers.blockStart(sourceVreg) == registers.blockStart(destinationVreg)) {
      return;
    }
    boolean intoSource = hasHigherPriority(sourceVreg, destinationVreg);
    int outer = intoSource ? sourceVreg : destinationVreg;
    int inner = intoSource ? destinationVreg : sourceVreg;
    if (!fitsInBlock(outer, inner)) {
      return;
    }
    for (int i = 0; i < count; i++) {
      if (!canShareRegister(inst, control, destinationVreg + i, sourceVreg + i)) {
        return;
      }
    }
    if (areNeighborsCompatible(outer, inner, count) && tryReserveRegisters(inst, outer, inner)) {
      mergeBlocks(inst, outer, inner, count);
    }
  }

  /**
   * Returns whether the block of {@code vreg} keeps its layout and absorbs the block of {@code
   * other}.
   */
  private boolean hasHigherPriority(int vreg, int other) {
    int fixed = VirtualRegisters.INCOMING | VirtualRegisters.FINAL_PAYLOAD;
    return registers.hasFlag(vreg, fixed)
        || (!registers.hasFlag(other, fixed)
            && registers.blockLength(vreg) > registers.blockLength(other));
  }

  private boolean fitsInBlock(int outer, int inner) {
    int innerOffset = inner - registers.blockStart(inner);
    int offset = outer - registers.blockStart(outer) - innerOffset;
    return offset >= 0
        && offset + registers.blockLength(inner) <= registers.blockLength(outer)
        && !registers.hasFlag(inner, VirtualRegisters.INCOMING | VirtualRegisters.FINAL_PAYLOAD)
        && registers.hasFlag(outer, VirtualRegisters.SCALAR)
            == registers.hasFlag(inner, VirtualRegisters.SCALAR);
  }

  private boolean canShareRegister(int inst, long control, int destinationVreg, int sourceVreg) {
    boolean isFirstWrite =
        ranges.firstWrite(destinationVreg) == inst && ranges.start(destinationVreg) >= 0;
    if (!InstructionControl.has(control, InstructionControl.NO_MASK)
        && clobbersOtherLanes(control, destinationVreg, sourceVreg)) {
      return false;
    }
    if (isFirstWrite && arePhisOfOneLoop(destinationVreg, sourceVreg)) {
      return false;
    }
    if (!isFirstWrite) {
      int definition = findReachingDefinition(sourceVreg);
      int lastAccess =
          machine.hasBranches()
              ? lastAccesses.get(destinationVreg)
              : findLastAccess(destinationVreg, definition, inst);
      if (lastAccess > definition
          || definition < 0
          || (lastAccess == definition && !isInPlace(lastAccess, destinationVreg, sourceVreg))) {
        return false;
      }
      // A write outside this region can reach lanes that still need the destination's old value.
      if (definition < regionStarts.last()) {
        return false;
      }
    }
    if (ranges.lastRead(sourceVreg) > inst && arePayloadsOfOneSend(destinationVreg, sourceVreg)) {
      return false;
    }
    return staysValidUntilLastRead(inst, sourceVreg, destinationVreg)
        && staysValidUntilLastRead(inst, destinationVreg, sourceVreg);
  }

  /**
   * Returns the last instruction in [{@code start}, {@code limit}) that accesses {@code web}, or
   * -1. Returns {@code limit} if the range is too long to search. Straight-line code rarely asks,
   * so it does not maintain {@code lastAccesses}.
   */
  private int findLastAccess(int web, int start, int limit) {
    if (start < 0 || limit - start > MAX_SEARCH_DISTANCE) {
      return limit;
    }
    for (int inst = limit - 1; inst >= start; inst--) {
      for (int slot = 0; slot < DefUseTable.SLOT_COUNT; slot++) {
        int access = defUses.get(inst, slot);
        for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
          if (findRepresentative(DefUseTable.firstRegister(rest)) == web) {
            return inst;
          }
        }
      }
    }
    return -1;
  }

  /**
   * Returns the first instruction at which {@code vreg} can contain the value that the current copy
   * reads, or -1. A loop exit value is live from the loop start, because a lane can write it and
   * keep iterating. This does not apply to the loop that contains the copy.
   */
  private int findReachingDefinition(int vreg) {
    int definition = ranges.firstWrite(vreg);
    int start = ranges.start(vreg);
    if (definition == NEVER) {
      return -1;
    }
    return start < definition && start == regionStarts.last()
        ? ranges.findEnclosingLoopStart(start, definition)
        : Math.min(definition, start);
  }

  /**
   * Returns whether {@code phi} and {@code web} are phis of the same loop. Even with equal initial
   * values they differ after the back edge, which their last reads do not show.
   */
  private boolean arePhisOfOneLoop(int phi, int web) {
    return registers.hasFlag(phi, VirtualRegisters.LOOP_CARRIED)
        && registers.hasFlag(web, VirtualRegisters.LOOP_CARRIED)
        && ranges.loopOrigin(web) >= ranges.loopOrigin(phi);
  }

  private boolean clobbersOtherLanes(long control, int destinationVreg, int sourceVreg) {
    return registers.hasFlag(destinationVreg, VirtualRegisters.UNMASKED)
        || (registers.hasFlag(sourceVreg, VirtualRegisters.UNMASKED)
            && (InstructionControl.has(control, MachineInstructionFlags.PHI)
                || ranges.secondWrite(destinationVreg) != NEVER));
  }

  private boolean arePayloadsOfOneSend(int a, int b) {
    return (registers.hasFlag(a, VirtualRegisters.FIRST_PAYLOAD)
            && registers.hasFlag(b, VirtualRegisters.SECOND_PAYLOAD))
        || (registers.hasFlag(a, VirtualRegisters.SECOND_PAYLOAD)
            && registers.hasFlag(b, VirtualRegisters.FIRST_PAYLOAD));
  }

  /**
   * Returns whether {@code written} is not overwritten between {@code inst} and the last read of
   * {@code read}.
   */
  private boolean staysValidUntilLastRead(int inst, int written, int read) {
    int write = findNextWrite(inst, written);
    int lastRead = ranges.lastRead(read);
    return write > lastRead
        || (write == lastRead
            && write == ranges.secondWrite(written)
            && isInPlace(write, written, read));
  }

  /** Returns a lower bound of the next write of {@code vreg} after {@code inst}. */
  private int findNextWrite(int inst, int vreg) {
    if (ranges.lastWrite(vreg) <= inst) {
      return NEVER;
    }
    int definition = ranges.firstWrite(vreg);
    return definition > inst ? definition : Math.max(ranges.secondWrite(vreg), inst + 1);
  }

  /**
   * Returns whether {@code inst} could read and write the same register if {@code a} and {@code b}
   * were coalesced.
   */
  private boolean isInPlace(int inst, int a, int b) {
    MachineInstructionList code = machine.code();
    if (!code.opcode(inst).isArithmetic() || code.opcode(inst) == Opcode.MOVI) {
      return false;
    }
    long destination = code.destination(inst);
    int written = computeRelativeOffset(destination, a, b);
    for (int slot = 0; slot < DefUseTable.DESTINATION; slot++) {
      long source = code.source(inst, slot);
      int read = computeRelativeOffset(source, a, b);
      if (read != NEVER
          && written != NEVER
          && (read != written
              || (code.execSize(inst) > 1 && !hasSameLayout(source, destination)))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns the register offset of {@code operand} from the coalesced {@code a} and {@code b}, or
   * NEVER if it is in another block.
   */
  private int computeRelativeOffset(long operand, int a, int b) {
    if (!Operand.isVirtual(operand)) {
      return NEVER;
    }
    int vreg = findRepresentative(Operand.number(operand));
    int block = registers.blockStart(vreg);
    return block == registers.blockStart(a)
        ? vreg - a
        : block == registers.blockStart(b) ? vreg - b : NEVER;
  }

  private static boolean hasSameLayout(long a, long b) {
    return Operand.isLinear(a)
        && Operand.offset(a) == Operand.offset(b)
        && Operand.stride(a) * Operand.type(a).bytes()
            == Operand.stride(b) * Operand.type(b).bytes();
  }

  /**
   * Returns whether the registers of the block of {@code inner} that are not copied can merge too:
   * none may interfere with its counterpart in the block of {@code outer}.
   */
  private boolean areNeighborsCompatible(int outer, int inner, int copiedCount) {
    int first = registers.blockStart(inner);
    for (int vreg = first; vreg < first + registers.blockLength(inner); vreg++) {
      int other = outer + vreg - inner;
      boolean isCopied = vreg >= inner && vreg < inner + copiedCount;
      if (!isCopied
          && !(endsBefore(vreg, other) || endsBefore(other, vreg) || isCopyOfInput(vreg, other))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns whether {@code vreg} only ever contains a copy of the payload register {@code input},
   * which nothing overwrites. They can then be live at once.
   */
  private boolean isCopyOfInput(int vreg, int input) {
    int copy = ranges.firstWrite(vreg);
    return registers.hasFlag(input, VirtualRegisters.INCOMING)
        && ranges.firstWrite(input) == NEVER
        && copy == ranges.lastWrite(vreg)
        && machine.code().has(copy, MachineInstructionFlags.COPY)
        && !arePayloadsOfOneSend(vreg, input)
        && DefUseTable.firstRegister(defUses.get(copy, 0)) - input
            == DefUseTable.firstRegister(defUses.get(copy, DefUseTable.DESTINATION)) - vreg;
  }

  private boolean endsBefore(int earlier, int later) {
    int start = ranges.start(later);
    if (start == LiveRanges.UNUSED) {
      return true;
    }
    int end = ranges.end(earlier);
    return ranges.start(earlier) != LiveRanges.UNUSED
        && (end < start || (end == start && isInPlace(end, earlier, later)));
  }

  /**
   * Returns whether enough registers are spare to merge {@code inner}, and reserves them. If {@code
   * inner} is live earlier, the entire block of {@code outer} is allocated earlier.
   */
  private boolean tryReserveRegisters(int inst, int outer, int inner) {
    int extraCount = registers.blockLength(outer) - registers.blockLength(inner);
    if (extraCount == 0) {
      return true;
    }
    int start = ranges.computeBlockStart(registers.blockStart(inner));
    if (ranges.computeBlockStart(registers.blockStart(outer)) <= start
        || (inst - start <= FREE_EXTENSION_DISTANCE && spareRegisterCount >= 0)) {
      return true;
    }
    int total = extraCount + (start < reservedUntil ? reservedCount : 0);
    if (total > spareRegisterCount) {
      return false;
    }
    reservedCount = total;
    reservedUntil = inst;
    return true;
  }

  private void mergeBlocks(int inst, int outer, int inner, int copiedCount) {
    int first = registers.blockStart(inner);
    for (int vreg = first; vreg < first + registers.blockLength(inner); vreg++) {
      int representative = outer + vreg - inner;
      sets.mergeSets(vreg, representative);
      boolean isNeighbor = vreg < inner || vreg >= inner + copiedCount;
      if (isNeighbor
          && machine.hasBranches()
          && ranges.start(vreg) != LiveRanges.UNUSED
          && ranges.start(representative) != LiveRanges.UNUSED) {
        // Unrelated values can store different lanes in the same bytes, like a NoMask write.
        registers.addFlags(representative, VirtualRegisters.UNMASKED);
      }
      lastAccesses.set(
          representative, Math.max(lastAccesses.get(representative), lastAccesses.get(vreg)));
      registers.addFlags(representative, registers.flags(vreg));
      ranges.mergeRanges(
          representative,
          vreg,
          Math.min(findNextWrite(inst, representative), findNextWrite(inst, vreg)));
    }
  }
}
