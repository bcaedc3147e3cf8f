package dev.kiln.intel.mir;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.IntRecordColumn;
import dev.kiln.memory.Watchdog;

/**
 * The live range of each virtual register, as one interval of instruction indices, and the
 * positions of its reads and writes that coalescing needs.
 *
 * <p>A thread executes both branches of an {@code if} in program order, and values that are
 * unmasked or have different layouts overwrite other lanes, so an interval has no holes. An
 * interval that crosses a loop boundary covers the entire loop. The analysis takes one pass, with
 * no dataflow iteration.
 */
public final class LiveRanges {
  /** The range start of a register that no instruction accesses. */
  public static final int UNUSED = Integer.MAX_VALUE;

  /** The position of a first or second write that does not exist. That of a last access is -1. */
  public static final int NEVER = Integer.MAX_VALUE;

  private static final int NO_LOOP = -1;

  // The fields of a register's record.
  private static final int START = 0;
  private static final int END = 1;
  private static final int FIRST_WRITE = 2;
  private static final int SECOND_WRITE = 3;
  private static final int LAST_WRITE = 4;
  private static final int LAST_READ = 5;
  private static final int LOOP_ORIGIN = 6;

  private final Watchdog watchdog;
  private final MachineBuilder machine;
  private final DefUseTable defUses;
  private final IntRecordColumn records;
  private final IntColumn loopStarts;
  private final IntColumn loopEnds;
  private final IntColumn loopParents;
  private final IntColumn innermostLoops;
  // For each instruction, the first loop that starts at or after it.
  private final IntColumn nextLoops;

  public LiveRanges(ColumnArena arena, MachineBuilder machine, DefUseTable defUses) {
    watchdog = arena.watchdog();
    this.machine = machine;
    this.defUses = defUses;
    records = arena.newIntRecordColumn();
    loopStarts = arena.newIntColumn();
    loopEnds = arena.newIntColumn();
    loopParents = arena.newIntColumn();
    innermostLoops = arena.newIntColumn();
    nextLoops = arena.newIntColumn();
  }

  /** Computes {@link #start} and {@link #end} of every register. */
  public void computeRanges() {
    resetRecords();
    for (int inst = 0, instCount = machine.code().size(); inst < instCount; inst++) {
      watchdog.poll();
      extendTo(defUses.get(inst, 0), inst);
      extendTo(defUses.get(inst, 1), inst);
      extendTo(defUses.get(inst, 2), inst);
      extendTo(defUses.get(inst, DefUseTable.DESTINATION), inst);
    }
    extendOverLoops(/* includesLastReads= */ false);
  }

  /**
   * As {@link #computeRanges}, and also records {@link #firstWrite}, {@link #lastRead} and the
   * other positions that coalescing needs.
   */
  public void computeRangesAndAccesses() {
    MachineInstructionList code = machine.code();
    resetRecords();
    for (int inst = 0, instCount = code.size(); inst < instCount; inst++) {
      watchdog.poll();
      if (code.has(inst, MachineInstructionFlags.AFTER_LOOP)) {
        for (int slot = 0; slot < DefUseTable.DESTINATION; slot++) {
          extendTo(defUses.get(inst, slot), inst);
        }
      } else {
        recordReads(defUses.get(inst, 0), inst);
        recordReads(defUses.get(inst, 1), inst);
        recordReads(defUses.get(inst, 2), inst);
      }
      recordWrites(defUses.get(inst, DefUseTable.DESTINATION), inst);
    }
    extendOverLoops(/* includesLastReads= */ true);
  }

  private void extendOverLoops(boolean includesLastReads) {
    if (!machine.hasLoops()) {
      return;
    }
    findLoops(machine.code(), machine.code().size());
    for (int vreg = 0; vreg < records.size(); vreg++) {
      watchdog.poll();
      if (start(vreg) != UNUSED) {
        if (includesLastReads) {
          extendLastRead(vreg);
        }
        extendRange(vreg);
      }
    }
  }

  private void resetRecords() {
    records.resize(1);
    records.set(0, START, UNUSED);
    records.set(0, END, 0);
    records.set(0, FIRST_WRITE, NEVER);
    records.set(0, SECOND_WRITE, NEVER);
    records.set(0, LAST_WRITE, -1);
    records.set(0, LAST_READ, -1);
    records.set(0, LOOP_ORIGIN, -1);
    records.replicateLast(machine.registers().count());
  }

  private void extendTo(int access, int inst) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      extendRegisterTo(DefUseTable.firstRegister(rest), inst);
    }
  }

  private void recordReads(int access, int inst) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      records.set(DefUseTable.firstRegister(rest), LAST_READ, inst);
      extendRegisterTo(DefUseTable.firstRegister(rest), inst);
    }
  }

  private void recordWrites(int access, int inst) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      int vreg = DefUseTable.firstRegister(rest);
      records.set(vreg, LAST_WRITE, inst);
      if (records.get(vreg, FIRST_WRITE) == NEVER) {
        records.set(vreg, FIRST_WRITE, inst);
      } else if (records.get(vreg, SECOND_WRITE) == NEVER) {
        records.set(vreg, SECOND_WRITE, inst);
      }
      extendRegisterTo(vreg, inst);
    }
  }

  private void extendRegisterTo(int vreg, int inst) {
    records.set(vreg, END, inst);
    if (records.get(vreg, START) == UNUSED) {
      records.set(
          vreg, START, machine.registers().hasFlag(vreg, VirtualRegisters.INCOMING) ? -1 : inst);
    }
  }

  private void findLoops(MachineInstructionList code, int instCount) {
    loopStarts.clear();
    loopEnds.clear();
    loopParents.clear();
    innermostLoops.resize(instCount);
    nextLoops.resize(instCount);
    int loop = NO_LOOP;
    for (int inst = 0; inst < instCount; inst++) {
      long control = code.control(inst);
      nextLoops.set(inst, loopStarts.size());
      if (InstructionControl.is(control, Opcode.LOOP_START)) {
        loopStarts.add(inst);
        loopEnds.add(inst);
        loop = loopParents.add(loop);
      }
      innermostLoops.set(inst, loop);
      if (InstructionControl.is(control, Opcode.WHILE)) {
        loopEnds.set(loop, inst);
        loop = loopParents.get(loop);
      }
    }
  }

  /** Moves the last read of {@code vreg} to the end of the loops that start after its origin. */
  private void extendLastRead(int vreg) {
    int origin = firstWrite(vreg);
    if (origin != NEVER) {
      if (machine.registers().hasFlag(vreg, VirtualRegisters.LOOP_CARRIED)) {
        origin = loopStarts.get(nextLoops.get(origin));
      }
      records.set(vreg, LOOP_ORIGIN, origin);
    }
    if (lastRead(vreg) >= 0) {
      boolean isReadFirst = start(vreg) < firstWrite(vreg);
      records.set(vreg, LAST_READ, findEnclosingLoopEnd(isReadFirst ? -1 : origin, lastRead(vreg)));
    }
  }

  /**
   * Extends the range of {@code vreg} to the end of the loops that it enters. A value that is
   * defined in a loop and read after it is extended to the loop start, because other lanes can
   * execute more iterations.
   */
  private void extendRange(int vreg) {
    int start = start(vreg);
    int end = findEnclosingLoopEnd(start, end(vreg));
    records.set(vreg, END, end);
    for (int loop = start < 0 ? NO_LOOP : innermostLoops.get(start);
        loop != NO_LOOP && loopEnds.get(loop) < end;
        loop = loopParents.get(loop)) {
      records.set(vreg, START, loopStarts.get(loop));
    }
  }

  /**
   * Returns the end of the outermost loop that contains {@code inst} and starts after {@code
   * after}, or {@code inst} if there is none.
   */
  public int findEnclosingLoopEnd(int after, int inst) {
    int loop = findOutermostLoop(after, inst);
    return loop == NO_LOOP ? inst : loopEnds.get(loop);
  }

  /**
   * Returns the start of the outermost loop that contains {@code inst} and starts after {@code
   * after}, or {@code inst} if there is none.
   */
  public int findEnclosingLoopStart(int after, int inst) {
    int loop = findOutermostLoop(after, inst);
    return loop == NO_LOOP ? inst : loopStarts.get(loop);
  }

  private int findOutermostLoop(int after, int inst) {
    int found = NO_LOOP;
    for (int loop = machine.hasLoops() ? innermostLoops.get(inst) : NO_LOOP;
        loop != NO_LOOP && loopStarts.get(loop) > after;
        loop = loopParents.get(loop)) {
      found = loop;
    }
    return found;
  }

  /**
   * Returns the first instruction of the live range of {@code vreg}, or -1 for a payload register.
   */
  public int start(int vreg) {
    return records.get(vreg, START);
  }

  public int end(int vreg) {
    return records.get(vreg, END);
  }

  public int firstWrite(int vreg) {
    return records.get(vreg, FIRST_WRITE);
  }

  public int secondWrite(int vreg) {
    return records.get(vreg, SECOND_WRITE);
  }

  public int lastWrite(int vreg) {
    return records.get(vreg, LAST_WRITE);
  }

  /**
   * Returns the last instruction at which a lane reads {@code vreg}, or the end of the outermost
   * loop around it that starts after {@link #loopOrigin}. It ignores {@link
   * MachineInstructionFlags#AFTER_LOOP} reads.
   */
  public int lastRead(int vreg) {
    return records.get(vreg, LAST_READ);
  }

  /**
   * Returns the first write of {@code vreg}, or the start of the loop that carries it. It is -1 in
   * a program without loops.
   */
  public int loopOrigin(int vreg) {
    return records.get(vreg, LOOP_ORIGIN);
  }

  /** Treats {@code vreg} as written at the start of its range. */
  public void moveFirstWriteToStart(int vreg) {
    records.set(vreg, FIRST_WRITE, Math.min(firstWrite(vreg), start(vreg)));
  }

  /** Returns the earliest range start of the registers in {@code block}. */
  public int computeBlockStart(int block) {
    int start = start(block);
    for (int vreg = block + machine.registers().blockLength(block) - 1; vreg > block; vreg--) {
      start = Math.min(start, start(vreg));
    }
    return start;
  }

  /** Merges the record of {@code removed} into that of {@code kept}, with {@code secondWrite}. */
  public void mergeRanges(int kept, int removed, int secondWrite) {
    for (int field = START; field <= LOOP_ORIGIN; field++) {
      int a = records.get(kept, field);
      int b = records.get(removed, field);
      records.set(
          kept, field, field == START || field == FIRST_WRITE ? Math.min(a, b) : Math.max(a, b));
    }
    records.set(kept, SECOND_WRITE, secondWrite);
    records.set(removed, START, UNUSED);
  }
}
