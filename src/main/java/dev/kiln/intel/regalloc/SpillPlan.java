package dev.kiln.intel.regalloc;

import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;

/**
 * Records the registers to spill, the instruction from which each is in scratch memory, and the
 * spill costs. A spilled value keeps its register until that instruction, so only later uses need a
 * fill.
 */
final class SpillPlan {

  private static final int LOOP_WEIGHT_SHIFT = 3;
  private static final int MAX_WEIGHTED_LOOP_DEPTH = 5;

  private final MachineBuilder machine;
  private final VirtualRegisters registers;
  private final DefUseTable defUses;
  private final LiveRanges ranges;
  private final LongColumn weights;
  private final IntColumn spillPoints;
  private final SpillSlotAllocator slots;
  private int firstTemporary;
  private boolean hasSpills;

  SpillPlan(ColumnArena arena, MachineBuilder machine, DefUseTable defUses, LiveRanges ranges) {
    this.machine = machine;
    this.defUses = defUses;
    this.ranges = ranges;
    registers = machine.registers();
    weights = arena.newLongColumn();
    spillPoints = arena.newIntColumn();
    slots = new SpillSlotAllocator(arena, machine, ranges);
  }

  /**
   * Starts a program. Registers that are created later are spill temporaries and are never spilled.
   */
  void reset() {
    firstTemporary = registers.count();
    slots.reset();
  }

  /** Starts a spill iteration by summing each register's accesses, weighted by loop depth. */
  void computeWeights(Coalescer coalescer) {
    MachineInstructionList code = machine.code();
    weights.reset(registers.count(), 0);
    spillPoints.reset(registers.count(), LiveRanges.NEVER);
    hasSpills = false;
    int depth = 0;
    for (int inst = 0; inst < code.size(); inst++) {
      Opcode opcode = code.opcode(inst);
      depth += opcode == Opcode.LOOP_START ? 1 : opcode == Opcode.WHILE ? -1 : 0;
      long weight = 1L << (LOOP_WEIGHT_SHIFT * Math.min(depth, MAX_WEIGHTED_LOOP_DEPTH));
      for (int slot = 0; slot < DefUseTable.SLOT_COUNT; slot++) {
        int access = defUses.get(inst, slot);
        for (int vreg = DefUseTable.firstRegister(access);
            vreg < DefUseTable.registerLimit(access);
            vreg++) {
          int representative = coalescer.findRepresentative(vreg);
          weights.set(representative, weights.get(representative) + weight);
        }
      }
    }
  }

  /**
   * Returns the cost of spilling {@code vreg} at {@code inst}: its access weight divided by its
   * remaining range length.
   */
  float computeSpillCost(int vreg, int inst) {
    int remaining = ranges.end(vreg) - inst;
    boolean isHeader = vreg == Operand.number(machine.threadHeader());
    if (remaining <= 0
        || vreg >= firstTemporary
        || isHeader
        || registers.hasFlag(vreg, VirtualRegisters.FINAL_PAYLOAD)) {
      return Float.POSITIVE_INFINITY;
    }
    return (float) weights.get(vreg) / remaining;
  }

  void markSpilled(int vreg, int inst) {
    int start = ranges.start(vreg);
    // A loop exit value is live across iterations only because of its uses after the loop.
    boolean isLoopExitValue = start >= 0 && machine.code().opcode(start) == Opcode.LOOP_START;
    // Inside a loop, the spilled range must include the loop start.
    spillPoints.set(vreg, isLoopExitValue ? start : ranges.findEnclosingLoopStart(start - 1, inst));
    hasSpills = true;
  }

  boolean hasSpills() {
    return hasSpills;
  }

  /** Assigns scratch slots to the spilled registers. Adjacent registers get adjacent slots. */
  void assignSlots() {
    slots.assignSlots(this, spillPoints.size());
  }

  boolean isSpilled(int vreg) {
    return spillPoints.get(vreg) != LiveRanges.NEVER;
  }

  /** Returns whether the value of {@code vreg} is only in memory at {@code inst}. */
  boolean isInMemory(int vreg, int inst) {
    return spillPoints.get(vreg) <= inst;
  }

  int byteOffset(int vreg) {
    return slots.getSlot(vreg) * machine.device().registerBytes();
  }

  int totalBytes() {
    return slots.getSlotCount() * machine.device().registerBytes();
  }
}
