package dev.kiln.intel.schedule;

import dev.kiln.intel.mir.DefUseTable;
import dev.kiln.intel.mir.MachineState;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntRecordColumn;
import dev.kiln.memory.LongColumn;

/**
 * The dependency graph of one scheduling region, with edges from each instruction to later ones. It
 * tracks virtual registers and the {@link MachineState}. A region is a run of instructions without
 * a {@link MachineState#BARRIER}.
 */
final class DependencyGraph {
  static final int END = -1;

  // The fields of an instruction's record.
  private static final int FIRST_EDGE = 0;
  private static final int LAST_SUCCESSOR = 1;
  private static final int PREDECESSOR_COUNT = 2;

  // The fields of a resource's record. The virtual registers follow the machine state.
  private static final int LAST_WRITER = 0;
  private static final int LAST_READER = 1;
  private static final int NEXT_WRITER = 2;
  private static final int FIRST_REGISTER = MachineState.RESOURCE_COUNT;

  private final DefUseTable defUses;
  private final IntRecordColumn nodes;
  private final IntRecordColumn resources;
  // The high half of an edge is the index of the next one. The low half is the successor times 2,
  // plus 1 if it reads the predecessor's result.
  private final LongColumn edges;
  private int start;
  // Most registers are written once, so most regions need no write-after-read edges.
  private boolean overwritesReadRegister;
  private boolean overwritesReadState;

  DependencyGraph(ColumnArena arena, DefUseTable defUses) {
    this.defUses = defUses;
    nodes = arena.newIntRecordColumn();
    resources = arena.newIntRecordColumn();
    edges = arena.newLongColumn();
  }

  void reset(int instCount, int vregCount) {
    nodes.clear();
    nodes.resize(instCount);
    resources.resize(1);
    resources.set(0, LAST_WRITER, END);
    resources.set(0, LAST_READER, END);
    resources.set(0, NEXT_WRITER, END);
    resources.replicateLast(FIRST_REGISTER + vregCount);
  }

  /**
   * Builds the graph of the region that starts at {@code firstInst}, and returns its limit: the
   * index of the next barrier, or the instruction count.
   */
  int buildGraph(int firstInst) {
    start = firstInst;
    edges.clear();
    overwritesReadRegister = false;
    overwritesReadState = false;
    int limit = start;
    while (limit < nodes.size() && defUses.getStateMask(limit) != MachineState.BARRIER) {
      addInstruction(limit++);
    }
    for (int inst = limit - 1;
        inst >= start && (overwritesReadRegister || overwritesReadState);
        inst--) {
      addAntiDependencies(inst);
    }
    return limit;
  }

  /** Returns the index of the first edge from {@code inst}, or {@link #END}. */
  int firstEdgeIndex(int inst) {
    return nodes.get(inst, FIRST_EDGE);
  }

  long getEdge(int index) {
    return edges.get(index);
  }

  /** Returns the index of the next edge from the same instruction, or {@link #END}. */
  static int nextEdgeIndex(long edge) {
    return (int) (edge >> Integer.SIZE);
  }

  static int target(long edge) {
    return (int) edge >> 1;
  }

  /** Returns {@code latency} if the target of {@code edge} reads the result, and otherwise 0. */
  static int getDelay(long edge, int latency) {
    return latency & -((int) edge & 1);
  }

  boolean isReady(int inst) {
    return nodes.get(inst, PREDECESSOR_COUNT) == 0;
  }

  /**
   * Decrements the unscheduled predecessor count of {@code inst} and returns whether it reached 0.
   */
  boolean releasePredecessor(int inst) {
    int count = nodes.get(inst, PREDECESSOR_COUNT) - 1;
    nodes.set(inst, PREDECESSOR_COUNT, count);
    return count == 0;
  }

  private void addInstruction(int inst) {
    nodes.set(inst, FIRST_EDGE, END);
    nodes.set(inst, LAST_SUCCESSOR, END);
    nodes.set(inst, PREDECESSOR_COUNT, 0);
    addRegisterReads(defUses.get(inst, 0), inst);
    addRegisterReads(defUses.get(inst, 1), inst);
    addRegisterReads(defUses.get(inst, 2), inst);
    for (int rest = defUses.get(inst, DefUseTable.DESTINATION);
        !DefUseTable.isEmpty(rest);
        rest = DefUseTable.dropFirst(rest)) {
      overwritesReadRegister |= addWrite(FIRST_REGISTER + DefUseTable.firstRegister(rest), inst);
    }
    if (defUses.getStateMask(inst) != 0) {
      addStateAccesses(inst);
    }
  }

  private void addRegisterReads(int access, int inst) {
    for (int rest = access; !DefUseTable.isEmpty(rest); rest = DefUseTable.dropFirst(rest)) {
      addRead(FIRST_REGISTER + DefUseTable.firstRegister(rest), inst, true);
    }
  }

  private void addStateAccesses(int inst) {
    for (int mask = defUses.getStateMask(inst); mask != 0; mask &= mask - 1) {
      int bit = Integer.numberOfTrailingZeros(mask);
      if (bit < MachineState.WRITE_SHIFT) {
        addRead(bit, inst, bit != MachineState.MEMORY);
      } else {
        overwritesReadState |= addWrite(bit - MachineState.WRITE_SHIFT, inst);
      }
    }
  }

  private void addRead(int resource, int inst, boolean isData) {
    resources.set(resource, LAST_READER, inst);
    int writer = resources.get(resource, LAST_WRITER);
    if (writer >= start) {
      addEdge(writer, inst, isData);
    }
  }

  /** Returns whether the region has read {@code resource}. */
  private boolean addWrite(int resource, int inst) {
    int writer = resources.get(resource, LAST_WRITER);
    boolean wasRead = resources.get(resource, LAST_READER) >= start;
    resources.set(resource, LAST_WRITER, inst);
    if (writer >= start) {
      addEdge(writer, inst, false);
    }
    return wasRead;
  }

  private void addAntiDependencies(int inst) {
    for (int slot = 0; overwritesReadRegister && slot < DefUseTable.SLOT_COUNT; slot++) {
      for (int rest = defUses.get(inst, slot);
          !DefUseTable.isEmpty(rest);
          rest = DefUseTable.dropFirst(rest)) {
        addEdgeToNextWriter(
            FIRST_REGISTER + DefUseTable.firstRegister(rest),
            inst,
            slot == DefUseTable.DESTINATION);
      }
    }
    for (int mask = defUses.getStateMask(inst); mask != 0; mask &= mask - 1) {
      int bit = Integer.numberOfTrailingZeros(mask);
      addEdgeToNextWriter(bit % MachineState.WRITE_SHIFT, inst, bit >= MachineState.WRITE_SHIFT);
    }
  }

  private void addEdgeToNextWriter(int resource, int inst, boolean writes) {
    if (writes) {
      resources.set(resource, NEXT_WRITER, inst);
    } else if (resources.get(resource, NEXT_WRITER) > inst) {
      addEdge(inst, resources.get(resource, NEXT_WRITER), false);
    }
  }

  private void addEdge(int predecessor, int successor, boolean isData) {
    if (nodes.get(predecessor, LAST_SUCCESSOR) != successor) {
      long next = nodes.get(predecessor, FIRST_EDGE);
      nodes.set(predecessor, LAST_SUCCESSOR, successor);
      nodes.set(predecessor, FIRST_EDGE, edges.size());
      nodes.set(successor, PREDECESSOR_COUNT, nodes.get(successor, PREDECESSOR_COUNT) + 1);
      edges.add(next << Integer.SIZE | successor << 1 | (isData ? 1 : 0));
    }
  }
}
