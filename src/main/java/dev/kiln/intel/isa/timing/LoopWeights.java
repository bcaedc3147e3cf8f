package dev.kiln.intel.isa.timing;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Estimates how often each instruction of final machine code executes, as the product of the trip
 * counts of its loops. Costs one pass in each direction.
 */
public final class LoopWeights {
  public static final int ASSUMED_TRIP_COUNT = 10;

  /**
   * The largest constant bound that counts as the trip count of a loop that can also exit earlier.
   * Compilers unroll such loops up to about this count, and the unrolled code is charged in full.
   */
  private static final int MAX_TRIP_COUNT_WITH_EARLY_EXIT = 32;

  /** Prevents overflow of the sums. */
  private static final int MAX_WEIGHT = 1_000_000;

  private static final int NONE = -1;

  private final ReachingDefinitions definitions;
  private final TripCountRecovery tripCounts;
  private final IntColumn weights;
  // The `if` of each open branch, complemented after its `else`.
  private final IntColumn openBranches;
  // Pairs of a `break` whose back edge has not been reached, and the innermost open branch at it.
  private final IntColumn pendingBreaks;
  // For each loop in the order of the back edges: its trip count and its counted exit, or NONE.
  private final IntColumn loops;
  // For each loop around the current instruction: the outer weight, and the three fields below.
  private final IntColumn enclosingLoops;
  private int header;
  private int tripCount;
  private int countedExit;
  private int exitConditionCount;

  LoopWeights(ColumnArena arena) {
    definitions = new ReachingDefinitions(arena);
    tripCounts = new TripCountRecovery(definitions);
    weights = arena.newIntColumn();
    openBranches = arena.newIntColumn();
    pendingBreaks = arena.newIntColumn();
    loops = arena.newIntColumn();
    enclosingLoops = arena.newIntColumn();
  }

  static boolean isBackEdge(MachineInstructionList code, int inst) {
    Opcode opcode = code.opcode(inst);
    return opcode == Opcode.WHILE || (opcode == Opcode.JMPI && code.jip(inst) <= inst);
  }

  /** Computes the weights of the first {@code instCount} instructions, which contain every loop. */
  void computeWeights(DeviceInfo device, MachineInstructionList code, int instCount) {
    findLoops(device, code, instCount);
    weights.resize(instCount);
    enclosingLoops.clear();
    header = NONE;
    countedExit = NONE;
    int weight = 1;
    for (int inst = instCount - 1; inst >= 0; inst--) {
      if (isBackEdge(code, inst)) {
        enterLoop(code.jip(inst), weight);
        weight = multiplyWeight(weight, tripCount);
      }
      if (inst == countedExit) {
        // The instructions up to the exit execute once more than those after it.
        weight = multiplyWeight(enclosingLoops.last(), tripCount + 1L);
      }
      weights.set(inst, weight);
      while (inst == header) {
        weight = leaveLoop();
      }
    }
  }

  int getWeight(int inst) {
    return weights.get(inst);
  }

  private void enterLoop(int loopHeader, int outerWeight) {
    enclosingLoops.add(header);
    enclosingLoops.add(tripCount);
    enclosingLoops.add(countedExit);
    enclosingLoops.add(outerWeight);
    header = loopHeader;
    countedExit = loops.pop();
    tripCount = loops.pop();
  }

  private int leaveLoop() {
    int outerWeight = enclosingLoops.pop();
    countedExit = enclosingLoops.pop();
    tripCount = enclosingLoops.pop();
    header = enclosingLoops.pop();
    return outerWeight;
  }

  private static int multiplyWeight(int weight, long count) {
    return Math.clamp(weight * count, weight, MAX_WEIGHT);
  }

  private void findLoops(DeviceInfo device, MachineInstructionList code, int instCount) {
    definitions.reset(device, instCount);
    openBranches.reset(1, 0);
    pendingBreaks.clear();
    loops.clear();
    int lastContinue = NONE;
    for (int inst = 0; inst < instCount; inst++) {
      definitions.addInstruction(code, inst);
      switch (code.opcode(inst)) {
        case IF -> openBranches.add(inst);
        case ELSE -> openBranches.add(~openBranches.pop());
        case ENDIF -> openBranches.resize(Math.max(1, openBranches.size() - 1));
        case CONT -> lastContinue = inst;
        case BREAK -> {
          pendingBreaks.add(openBranches.last());
          pendingBreaks.add(inst);
        }
        default -> {
          if (isBackEdge(code, inst)) {
            addLoop(code, inst, lastContinue >= code.jip(inst));
          }
        }
      }
    }
  }

  private void addLoop(MachineInstructionList code, int backEdge, boolean hasContinue) {
    header = code.jip(backEdge);
    tripCount = ASSUMED_TRIP_COUNT;
    countedExit = NONE;
    exitConditionCount = 0;
    boolean repeats = true;
    if (isPredicated(code, backEdge)) {
      addExit(code, backEdge, backEdge, false);
    }
    while (!pendingBreaks.isEmpty() && pendingBreaks.last() >= header) {
      int exit = pendingBreaks.pop();
      int branch = pendingBreaks.pop();
      if (isPredicated(code, exit)) {
        addExit(code, exit, exit, true);
      } else if (branch != openBranches.last()) {
        addExit(code, exit, branch < 0 ? ~branch : branch, branch >= 0);
      } else {
        repeats = hasContinue;
      }
    }
    if (!repeats || (exitConditionCount > 1 && tripCount > MAX_TRIP_COUNT_WITH_EARLY_EXIT)) {
      tripCount = repeats ? ASSUMED_TRIP_COUNT : 1;
      countedExit = NONE;
    }
    loops.add(tripCount);
    loops.add(countedExit);
  }

  /** Adds an {@code exit} that is taken when the predicate of {@code branch} is {@code value}. */
  private void addExit(MachineInstructionList code, int exit, int branch, boolean value) {
    boolean flagValue = value != code.has(branch, InstructionControl.INVERT);
    int user = branch;
    // A predicated test is the AND of both flags, or their OR if its predicate is inverted.
    do {
      exitConditionCount++;
      user = definitions.getDefinition(user, ReachingDefinitions.PREDICATE);
      if (user < header
          || (isPredicated(code, user) && code.has(user, InstructionControl.INVERT) != flagValue)) {
        return;
      }
      int count = tripCounts.countIterations(code, header, user, flagValue);
      if (count != TripCountRecovery.UNKNOWN && (countedExit == NONE || count < tripCount)) {
        tripCount = count;
        countedExit = exit;
      }
    } while (isPredicated(code, user));
  }

  private static boolean isPredicated(MachineInstructionList code, int inst) {
    return InstructionControl.isPredicated(code.control(inst));
  }
}
