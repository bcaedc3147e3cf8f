package dev.kiln.intel.regalloc;

import static dev.kiln.intel.isa.RegisterSet.NOT_FOUND;
import static dev.kiln.intel.regalloc.RegisterFileState.MAX_SLOTS;
import static dev.kiln.intel.regalloc.RegisterFileState.NO_OWNER;

import dev.kiln.intel.isa.RegisterSet;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;

/**
 * Assigns a hardware register to every live range in one linear scan. It reads only the ranges, not
 * the instructions. A destination never shares a register with a source whose range ends at the
 * same instruction, which satisfies every overlap restriction.
 */
final class LinearScanAllocator {
  /** The register selection policy. */
  enum Mode {
    /**
     * Round-robin, with an entire register for each scalar, so that register reuse adds no waits.
     */
    ROUND_ROBIN,
    /** Uses as few registers as possible. */
    PACKED,
    /** Like PACKED, but selects values to spill instead of failing. */
    EVICTING
  }

  private static final int END = -1;

  /**
   * The number of instructions in which a block without a hint avoids the hints of other blocks.
   */
  private static final int HINT_LOOKAHEAD = 64;

  private static final int SLOT_SHIFT = Integer.numberOfTrailingZeros(MAX_SLOTS);

  private final Watchdog watchdog;
  private final MachineBuilder machine;
  private final VirtualRegisters registers;
  private final LiveRanges ranges;
  private final SpillPlan plan;
  private final RegisterFileState registerFile = new RegisterFileState();
  private final RoundRobinRegisterFile roundRobin = new RoundRobinRegisterFile();
  // Per-instruction linked lists of the blocks whose range starts and the registers whose range
  // ends.
  private final IntColumn startingAt;
  private final IntColumn nextStarting;
  private final IntColumn endingAt;
  private final IntColumn nextEnding;
  private final IntColumn slotIndices;
  // The slot indices of an earlier scan; see setHints.
  private final IntColumn hints;
  private Mode mode = Mode.ROUND_ROBIN;
  private int finalFirstRegister;
  private int finalStart;
  private int usedRegisterCount;

  LinearScanAllocator(
      ColumnArena arena, MachineBuilder machine, LiveRanges ranges, SpillPlan plan) {
    watchdog = arena.watchdog();
    this.machine = machine;
    this.ranges = ranges;
    this.plan = plan;
    registers = machine.registers();
    startingAt = arena.newIntColumn();
    nextStarting = arena.newIntColumn();
    endingAt = arena.newIntColumn();
    nextEnding = arena.newIntColumn();
    slotIndices = arena.newIntColumn();
    hints = arena.newIntColumn();
  }

  int hardwareRegister(int vreg) {
    return slotIndices.get(vreg) >> SLOT_SHIFT;
  }

  int byteOffset(int vreg) {
    return (slotIndices.get(vreg) & (MAX_SLOTS - 1)) * Integer.BYTES;
  }

  /** Returns one more than the highest register of the last scan or of the thread payload. */
  int usedRegisterCount() {
    return usedRegisterCount;
  }

  /**
   * Makes later scans prefer the registers of the last one. Spill code then fits into the gaps that
   * eviction left. A scan without hints would fragment the registers differently, and fail
   * elsewhere.
   */
  void setHints() {
    hints.copyFrom(slotIndices);
  }

  void clearHints() {
    hints.clear();
  }

  /** Runs the scan and returns whether all live ranges fit in {@code budget} registers. */
  boolean run(Mode allocationMode, int budget) {
    mode = allocationMode;
    int instCount = machine.code().size();
    if (mode == Mode.ROUND_ROBIN) {
      roundRobin.reset(machine.device(), machine.firstFreeRegister(), budget);
    } else {
      registerFile.reset(machine.device(), machine.firstFreeRegister(), budget);
      endingAt.reset(instCount, END);
      nextEnding.resize(registers.count());
    }
    startingAt.reset(instCount, END);
    nextStarting.resize(registers.count());
    slotIndices.reset(registers.count(), NOT_FOUND);
    finalFirstRegister = machine.device().registerCount();
    finalStart = instCount;
    usedRegisterCount = machine.payloadRegisterCount();
    for (int block = 0; block < registers.count(); block += registers.blockLength(block)) {
      addInterval(block);
    }
    for (int inst = 0; inst < instCount; inst++) {
      watchdog.poll();
      for (int block = startingAt.get(inst); block != END; block = nextStarting.get(block)) {
        if (!allocateBlock(block, inst) && mode != Mode.EVICTING) {
          return false;
        }
      }
      if (mode != Mode.ROUND_ROBIN) {
        releaseEndingRanges(inst);
      }
    }
    return true;
  }

  private void releaseEndingRanges(int inst) {
    for (int vreg = endingAt.get(inst); vreg != END; vreg = nextEnding.get(vreg)) {
      releaseRegister(vreg);
      if (registers.hasFlag(
          vreg, VirtualRegisters.FIRST_PAYLOAD | VirtualRegisters.SECOND_PAYLOAD)) {
        registerFile.delayRegisterReuse(slotIndices.get(vreg), inst);
      }
    }
  }

  private void addInterval(int block) {
    int start = ranges.computeBlockStart(block);
    if (start == LiveRanges.UNUSED) {
      return;
    }
    if (registers.hasFlag(block, VirtualRegisters.INCOMING)) {
      assignBlock(block, registers.physicalRegister(block) * MAX_SLOTS);
      return;
    }
    if (registers.hasFlag(block, VirtualRegisters.FINAL_PAYLOAD)) {
      finalFirstRegister -= registers.blockLength(block);
      finalStart = Math.min(finalStart, start);
      slotIndices.set(block, finalFirstRegister * MAX_SLOTS);
    }
    nextStarting.set(block, startingAt.get(start));
    startingAt.set(start, block);
  }

  private boolean allocateBlock(int block, int inst) {
    if (registers.hasFlag(block, VirtualRegisters.FINAL_PAYLOAD)) {
      assignBlock(block, slotIndices.get(block));
      return true;
    }
    int limit =
        computeBlockEnd(block) < finalStart ? machine.device().registerCount() : finalFirstRegister;
    int slotIndex =
        hints.isEmpty() ? findFreeSlot(block, limit, inst) : findSlotWithHints(block, limit, inst);
    if (slotIndex == NOT_FOUND
        && mode == Mode.EVICTING
        && evictCheapestRange(registers.blockLength(block), limit, inst)) {
      slotIndex = findFreeSlot(block, limit, inst);
    }
    if (slotIndex != NOT_FOUND) {
      assignBlock(block, slotIndex);
    }
    return slotIndex != NOT_FOUND;
  }

  private int findSlotWithHints(int block, int limit, int inst) {
    if (isHintFree(block, limit)) {
      return hints.get(block);
    }
    RegisterSet reserved = registerFile.reserved();
    reserved.clear();
    for (int later = Math.min(computeBlockEnd(block), inst + HINT_LOOKAHEAD);
        later >= inst;
        later--) {
      for (int other = startingAt.get(later); other != END; other = nextStarting.get(other)) {
        if (hasHint(other)) {
          int first = hints.get(other) / MAX_SLOTS;
          reserved.addRange(first, first + registers.blockLength(other));
        }
      }
    }
    return findFreeSlot(block, limit, inst);
  }

  private boolean hasHint(int block) {
    return block < hints.size() && hints.get(block) != NOT_FOUND;
  }

  private boolean isHintFree(int block, int limit) {
    if (!hasHint(block)) {
      return false;
    }
    int slotCount = countSlots(block);
    int length = registers.blockLength(block);
    int hint = hints.get(block);
    // Spill code can make a scalar need an entire register.
    boolean isFree = hint % slotCount == 0 && hint / MAX_SLOTS + length <= limit;
    for (int i = 0; isFree && i < length; i++) {
      isFree = registerFile.isFree(hint + i * MAX_SLOTS, slotCount);
    }
    return isFree;
  }

  private int findFreeSlot(int block, int limit, int inst) {
    if (mode != Mode.ROUND_ROBIN && registers.hasFlag(block, VirtualRegisters.SCALAR)) {
      return registerFile.findSlots(countSlots(block), limit);
    }
    int length = registers.blockLength(block);
    int hardwareRegister =
        mode == Mode.ROUND_ROBIN
            ? roundRobin.findNext(length, limit, inst)
            : registerFile.findPacked(length, limit);
    return hardwareRegister == NOT_FOUND ? NOT_FOUND : hardwareRegister * MAX_SLOTS;
  }

  private int countSlots(int vreg) {
    if (!registers.hasFlag(vreg, VirtualRegisters.SCALAR)) {
      return machine.device().minSimdWidth();
    }
    return registers.hasFlag(vreg, VirtualRegisters.WIDE_SCALAR) ? 2 : 1;
  }

  private void assignBlock(int block, int slotIndex) {
    int blockLimit = block + registers.blockLength(block);
    int slot = slotIndex;
    for (int vreg = block; vreg != blockLimit; vreg++, slot += MAX_SLOTS) {
      slotIndices.set(vreg, slot);
      if (ranges.start(vreg) == LiveRanges.UNUSED) {
        continue;
      }
      int end = ranges.end(vreg);
      if (mode == Mode.ROUND_ROBIN) {
        roundRobin.occupy(slot / MAX_SLOTS, end);
      } else {
        registerFile.allocateSlots(slot, countSlots(block), vreg);
        nextEnding.set(vreg, endingAt.get(end));
        endingAt.set(end, vreg);
      }
    }
    usedRegisterCount = Math.max(usedRegisterCount, slot / MAX_SLOTS);
  }

  private void releaseRegister(int vreg) {
    int slotIndex = slotIndices.get(vreg);
    if (registerFile.owner(slotIndex / MAX_SLOTS, slotIndex % MAX_SLOTS) == vreg) {
      registerFile.releaseSlots(slotIndex, countSlots(vreg));
    }
  }

  private int computeBlockEnd(int block) {
    int last = ranges.end(block);
    for (int vreg = block + registers.blockLength(block) - 1; vreg > block; vreg--) {
      last = Math.max(last, ranges.end(vreg));
    }
    return last;
  }

  /**
   * Frees the {@code length} contiguous registers below {@code limit} that have the lowest spill
   * cost.
   */
  private boolean evictCheapestRange(int length, int limit, int inst) {
    int best = NOT_FOUND;
    float bestCost = Float.POSITIVE_INFINITY;
    for (int first = 0; first + length <= limit; first++) {
      float cost = 0;
      for (int hardwareRegister = first;
          hardwareRegister < first + length && cost < bestCost;
          hardwareRegister++) {
        cost += computeEvictionCost(hardwareRegister, inst);
      }
      if (cost < bestCost) {
        best = first;
        bestCost = cost;
      }
    }
    for (int hardwareRegister = best;
        best != NOT_FOUND && hardwareRegister < best + length;
        hardwareRegister++) {
      for (int slot = 0; slot < MAX_SLOTS; slot++) {
        int owner = registerFile.owner(hardwareRegister, slot);
        if (owner != NO_OWNER) {
          evictValue(owner, inst);
        }
      }
    }
    return best != NOT_FOUND;
  }

  private float computeEvictionCost(int hardwareRegister, int inst) {
    float cost = registerFile.isUsable(hardwareRegister) ? 0 : Float.POSITIVE_INFINITY;
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
      int owner = registerFile.owner(hardwareRegister, slot);
      if (owner != NO_OWNER) {
        cost += plan.computeSpillCost(owner, inst);
      }
    }
    return cost;
  }

  private void evictValue(int owner, int inst) {
    int block = registers.blockStart(owner);
    // The registers of an incoming block are unrelated values.
    boolean isIndependent = registers.hasFlag(block, VirtualRegisters.INCOMING);
    int first = isIndependent ? owner : block;
    for (int vreg = first;
        vreg < (isIndependent ? owner + 1 : block + registers.blockLength(block));
        vreg++) {
      if (ranges.start(vreg) != LiveRanges.UNUSED && ranges.end(vreg) >= inst) {
        plan.markSpilled(vreg, inst);
        releaseRegister(vreg);
      }
    }
  }
}
