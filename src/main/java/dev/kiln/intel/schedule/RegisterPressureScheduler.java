package dev.kiln.intel.schedule;

import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.LiveRanges;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.RegisterPressure;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Reorders each basic block to reduce register pressure, for code that exceeds the budget in
 * selection order. An instruction whose result is larger than the sources that it would keep live,
 * typically a load, sinks to just before its first user. Requires up-to-date live ranges; costs one
 * pass in each direction.
 */
public final class RegisterPressureScheduler {
  private static final int END = -1;

  private final MachineBuilder machine;
  private final DefUseTable defUses;
  private final LiveRanges ranges;
  private final RegisterPressure pressure;
  private final DependencyGraph dependencies;
  // The new position of each instruction, and a linked list of the instructions at each position.
  private final IntColumn positions;
  private final IntColumn firstAtPosition;
  private final IntColumn nextAtPosition;
  // Indexed by virtual register: the last position to which a reader has sunk.
  private final IntColumn extendedEnds;
  private boolean sinksChains;
  private final IntColumn order;

  public RegisterPressureScheduler(
      ColumnArena arena,
      MachineBuilder machine,
      DefUseTable defUses,
      LiveRanges ranges,
      RegisterPressure pressure) {
    this.machine = machine;
    this.defUses = defUses;
    this.ranges = ranges;
    this.pressure = pressure;
    dependencies = new DependencyGraph(arena, defUses);
    positions = arena.newIntColumn();
    firstAtPosition = arena.newIntColumn();
    nextAtPosition = arena.newIntColumn();
    extendedEnds = arena.newIntColumn();
    order = arena.newIntColumn();
  }

  /**
   * Reorders the code.
   *
   * @param sinksChains whether an instruction also sinks if that leaves the pressure equal, so that
   *     the instructions that compute its sources can follow. This exposes more latency.
   */
  public void run(boolean sinksChains) {
    this.sinksChains = sinksChains;
    extendedEnds.reset(machine.registers().count(), END);
    int instCount = machine.code().size();
    dependencies.reset(instCount, machine.registers().count());
    positions.resize(instCount);
    firstAtPosition.reset(instCount + 1, END);
    nextAtPosition.resize(instCount);
    order.clear();
    for (int start = 0; start < instCount; ) {
      int end = dependencies.buildGraph(start);
      for (int inst = end - 1; inst >= start; inst--) {
        choosePosition(inst, end);
      }
      for (int position = start; position <= end; position++) {
        for (int inst = firstAtPosition.get(position);
            inst != END;
            inst = nextAtPosition.get(inst)) {
          order.add(inst);
        }
      }
      if (end < instCount) {
        order.add(end);
      }
      start = end + 1;
    }
    defUses.reorder(order);
  }

  private void choosePosition(int inst, int blockEnd) {
    int latest = blockEnd;
    for (int index = dependencies.firstEdgeIndex(inst); index != DependencyGraph.END; ) {
      long edge = dependencies.getEdge(index);
      latest = Math.min(latest, positions.get(DependencyGraph.target(edge)));
      index = DependencyGraph.nextEdgeIndex(edge);
    }
    int freedBytes = computeFreedBytes(inst, latest);
    boolean sinks = freedBytes > 0 || (sinksChains && freedBytes == 0 && startsLiveRange(inst));
    int position = sinks ? latest : inst;
    if (sinks && sinksChains) {
      extendSources(inst, position);
    }
    positions.set(inst, position);
    nextAtPosition.set(inst, firstAtPosition.get(position));
    firstAtPosition.set(position, inst);
  }

  private boolean startsLiveRange(int inst) {
    int written = defUses.get(inst, DefUseTable.DESTINATION);
    return written != DefUseTable.NONE && ranges.start(DefUseTable.firstRegister(written)) == inst;
  }

  private void extendSources(int inst, int position) {
    for (int slot = 0; slot < DefUseTable.DESTINATION; slot++) {
      int read = defUses.get(inst, slot);
      if (read != DefUseTable.NONE) {
        int vreg = DefUseTable.firstRegister(read);
        extendedEnds.set(vreg, Math.max(extendedEnds.get(vreg), position));
      }
    }
  }

  private int getRangeEnd(int vreg) {
    return Math.max(ranges.end(vreg), extendedEnds.get(vreg));
  }

  private int computeFreedBytes(int inst, int newPosition) {
    int written = defUses.get(inst, DefUseTable.DESTINATION);
    int bytes =
        DefUseTable.registerCount(written)
            * pressure.getRegisterCost(DefUseTable.firstRegister(written));
    for (int slot = 0; slot < DefUseTable.DESTINATION; slot++) {
      int read = defUses.get(inst, slot);
      if (read != DefUseTable.NONE
          && (read == written || getRangeEnd(DefUseTable.firstRegister(read)) < newPosition)) {
        bytes -=
            DefUseTable.registerCount(read)
                * pressure.getRegisterCost(DefUseTable.firstRegister(read));
      }
    }
    return bytes;
  }
}
