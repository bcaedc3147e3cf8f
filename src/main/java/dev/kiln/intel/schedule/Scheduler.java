package dev.kiln.intel.schedule;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.intel.isa.timing.LatencyModel;
import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.IntRecordColumn;
import dev.kiln.memory.Watchdog;

/**
 * A list scheduler for each basic block of machine IR, before register allocation. It issues the
 * ready instruction with the longest critical path, which hoists sends far above their uses.
 *
 * <p>The selection order is the baseline for register pressure. An instruction moves earlier only
 * if its result fits in the registers that the baseline leaves free up to its original position, so
 * scheduling never causes a spill. Costs O(n log n) in the block size.
 */
public final class Scheduler {
  /**
   * The maximum distance that an instruction is hoisted under register pressure. It bounds the cost
   * of the pressure query.
   */
  private static final int MAX_HOIST_DISTANCE = 256;

  private static final int FRAGMENTATION_ALLOWANCE = 14;
  private static final int NONE = -1;

  // The fields of an instruction's record.
  private static final int LATENCY = 0;
  private static final int ISSUE_CYCLES = 1;
  private static final int CRITICAL_PATH = 2;
  private static final int READY_CYCLE = 3;

  /** The pressure in bytes that the instruction added by moving earlier, or NONE if unscheduled. */
  private static final int EXTRA_BYTES = 4;

  private final Watchdog watchdog;
  private final MachineBuilder machine;
  private final DefUseTable defUses;
  private final LiveRanges ranges;
  private final RegisterPressure pressure;
  private final DependencyGraph dependencies;
  private final InstructionPriorityQueue waiting;
  private final InstructionPriorityQueue ready;
  private final InstructionPriorityQueue deferred;
  private final IntRecordColumn nodes;
  private final IntColumn order;

  private final BitColumn allocatedBlocks;

  private boolean isPressureLimited;
  private int budgetBytes;
  private int totalExtraBytes;
  private int baseline;
  private int currentCycle;

  public Scheduler(
      ColumnArena arena,
      MachineBuilder machine,
      DefUseTable defUses,
      LiveRanges ranges,
      RegisterPressure pressure) {
    watchdog = arena.watchdog();
    this.machine = machine;
    this.defUses = defUses;
    this.ranges = ranges;
    this.pressure = pressure;
    dependencies = new DependencyGraph(arena, defUses);
    waiting = new InstructionPriorityQueue(arena);
    ready = new InstructionPriorityQueue(arena);
    deferred = new InstructionPriorityQueue(arena);
    nodes = arena.newIntRecordColumn();
    order = arena.newIntColumn();

    allocatedBlocks = arena.newBitColumn();
  }

  /**
   * Schedules all blocks. If there are more virtual registers than {@code budget}, live ranges and
   * pressure must be up to date.
   */
  public void run(int budget) {
    int instCount = machine.code().size();
    int vregCount = machine.registers().count();
    isPressureLimited = vregCount > budget;
    budgetBytes = (budget - FRAGMENTATION_ALLOWANCE) * machine.device().registerBytes();
    dependencies.reset(instCount, vregCount);
    nodes.clear();
    nodes.resize(instCount);
    order.clear();
    if (isPressureLimited) {
      allocatedBlocks.reset(vregCount);
    }
    for (int start = 0; start < instCount; ) {
      int end = dependencies.buildGraph(start);
      scheduleBlock(start, end);
      if (end < instCount) {
        order.add(end);
      }
      start = end + 1;
    }
    defUses.reorder(order);
  }

  private void scheduleBlock(int start, int limit) {
    if (limit - start <= 2) {
      watchdog.poll();
      for (int inst = start; inst < limit; inst++) {
        order.add(inst);
      }
      return;
    }

    waiting.clear();
    ready.clear();
    deferred.clear();
    for (int inst = limit - 1; inst >= start; inst--) {
      computeCriticalPath(inst);
      if (dependencies.isReady(inst)) {
        addToReadyQueue(inst);
      }
    }
    currentCycle = 0;
    totalExtraBytes = 0;
    baseline = start;
    while (order.size() < limit) {
      watchdog.poll();
      while (waiting.firstKey() <= currentCycle) {
        addToReadyQueue(waiting.removeFirst());
      }
      issueInstruction(isPressureLimited ? removeFirstThatFits(limit) : removeFirst());
    }
  }

  private void computeCriticalPath(int inst) {
    MachineInstructionList code = machine.code();
    long control = code.control(inst);
    FunctionalUnit unit = FunctionalUnit.of(machine.device(), control, code.destination(inst));
    // Coalescing will probably remove a copy.
    boolean isCopy = InstructionControl.has(control, MachineInstructionFlags.COPY);
    int occupancy = isCopy ? 0 : LatencyModel.computeOccupancy(machine.device(), code, inst, unit);
    int latency =
        isCopy
            ? 0
            : InstructionControl.writesFlag(control)
                ? LatencyModel.FLAG
                : LatencyModel.computeResultLatency(code, inst, unit, occupancy);
    int path = latency;
    for (int index = dependencies.firstEdgeIndex(inst); index != DependencyGraph.END; ) {
      long edge = dependencies.getEdge(index);
      int successorPath = nodes.get(DependencyGraph.target(edge), CRITICAL_PATH);
      path = Math.max(path, successorPath + DependencyGraph.getDelay(edge, latency));
      index = DependencyGraph.nextEdgeIndex(edge);
    }
    nodes.set(inst, LATENCY, latency);
    nodes.set(inst, ISSUE_CYCLES, unit.ordinal() >= FunctionalUnit.MATH.ordinal() ? 2 : occupancy);
    nodes.set(inst, CRITICAL_PATH, path);
    nodes.set(inst, READY_CYCLE, 0);
    nodes.set(inst, EXTRA_BYTES, NONE);
  }

  private void addToReadyQueue(int inst) {
    // Preferring earlier instructions avoids starting all independent chains at the same time.
    ready.add(2 * inst - nodes.get(inst, CRITICAL_PATH), inst);
  }

  private int removeFirst() {
    return (ready.isEmpty() ? waiting : ready).removeFirst();
  }

  /** Returns the best instruction whose result fits in the budget, and adds it to the pressure. */
  private int removeFirstThatFits(int limit) {
    if (!deferred.isEmpty()
        && fitsRegisterBudget(deferred.firstInst(), computeExtraBytes(deferred.firstInst()))) {
      addToReadyQueue(deferred.removeFirst());
    }
    while (true) {
      int inst = removeFirst();
      int addedBytes = computeExtraBytes(inst);
      if (fitsRegisterBudget(inst, addedBytes)) {
        addPressure(inst, addedBytes, limit);
        return inst;
      }
      deferred.add(0, inst);
    }
  }

  private void addPressure(int inst, int addedBytes, int limit) {
    nodes.set(inst, EXTRA_BYTES, addedBytes);
    totalExtraBytes += addedBytes;
    int written = defUses.get(inst, DefUseTable.DESTINATION);
    allocatedBlocks.set(machine.registers().blockStart(DefUseTable.firstRegister(written)));
    for (; baseline < limit && nodes.get(baseline, EXTRA_BYTES) != NONE; baseline++) {
      totalExtraBytes -= nodes.get(baseline, EXTRA_BYTES);
    }
  }

  private boolean fitsRegisterBudget(int inst, int addedBytes) {
    return inst == baseline
        || addedBytes == 0
        || (inst - baseline <= MAX_HOIST_DISTANCE
            && fitsUpTo(inst, budgetBytes - totalExtraBytes - addedBytes));
  }

  private boolean fitsUpTo(int inst, int availableBytes) {
    return pressure.peak() <= availableBytes
        || pressure.computePeakInRange(baseline, inst) <= availableBytes;
  }

  /**
   * Returns the size of the result of {@code inst} minus the size of the sources that only it
   * reads, in bytes.
   */
  private int computeExtraBytes(int inst) {
    VirtualRegisters registers = machine.registers();
    int written = defUses.get(inst, DefUseTable.DESTINATION);
    int block = registers.blockStart(DefUseTable.firstRegister(written));
    if (written == DefUseTable.NONE || allocatedBlocks.get(block)) {
      return 0;
    }
    int bytes = registers.blockLength(block) * pressure.getRegisterCost(block);
    return Math.max(
        0,
        bytes
            - computeFreedBytes(inst, 0)
            - computeFreedBytes(inst, 1)
            - computeFreedBytes(inst, 2));
  }

  private int computeFreedBytes(int inst, int slot) {
    int read = defUses.get(inst, slot);
    int first = DefUseTable.firstRegister(read);
    return read != DefUseTable.NONE && defUses.readCount(first) == 1 && ranges.end(first) == inst
        ? DefUseTable.registerCount(read) * pressure.getRegisterCost(first)
        : 0;
  }

  private void issueInstruction(int inst) {
    int issueCycle = Math.max(currentCycle, nodes.get(inst, READY_CYCLE));
    int latency = nodes.get(inst, LATENCY);
    currentCycle = issueCycle + nodes.get(inst, ISSUE_CYCLES);
    order.add(inst);
    for (int index = dependencies.firstEdgeIndex(inst); index != DependencyGraph.END; ) {
      long edge = dependencies.getEdge(index);
      index = DependencyGraph.nextEdgeIndex(edge);
      int successor = DependencyGraph.target(edge);
      int cycle =
          Math.max(
              nodes.get(successor, READY_CYCLE),
              issueCycle + DependencyGraph.getDelay(edge, latency));
      nodes.set(successor, READY_CYCLE, cycle);
      if (dependencies.releasePredecessor(successor)) {
        if (cycle <= currentCycle) {
          addToReadyQueue(successor);
        } else {
          waiting.add(cycle, successor);
        }
      }
    }
  }
}
