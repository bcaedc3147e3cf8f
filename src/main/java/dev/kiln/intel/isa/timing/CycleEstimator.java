package dev.kiln.intel.isa.timing;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.memory.ColumnArena;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Counts the instructions of final machine code from any compiler, and estimates the cycles of a
 * single thread.
 *
 * <p>The estimate executes every instruction once in program order, including both branches of each
 * {@code if}. An instruction waits according to its scoreboard annotation and {@link LatencyModel},
 * and its cost is multiplied by its {@link LoopWeights weight}. Costs two passes, of which the
 * first reads only opcodes, and two more if there are loops.
 */
public final class CycleEstimator {
  private static final int HISTORY_LENGTH = Swsb.MAX_DISTANCE + 1;
  private static final int PIPE_COUNT = FunctionalUnit.MATH.ordinal() + 1;

  // An event is a cycle in the high half of a long, and the instruction that causes it in the low.
  private final long[] unitFreeEvents = new long[FunctionalUnit.COUNT];
  private final long[] completionEvents = new long[PIPE_COUNT * HISTORY_LENGTH];
  private final long[] tokenReadEvents = new long[Swsb.MAX_TOKENS];
  private final long[] tokenCompletionEvents = new long[Swsb.MAX_TOKENS];
  private final long[] flagReadyEvents = new long[Arf.MAX_FLAGS];
  private final long[] busyCycleCounts = new long[FunctionalUnit.COUNT];
  private final int[] issueCounts = new int[PIPE_COUNT];
  private final ColumnArena arena;

  private @Nullable LoopWeights loopWeights;
  private DeviceInfo device = DeviceTable.DEFAULT;
  // The number of instructions up to and including the last back edge.
  private int weightedCount;
  // The latest event that the current instruction waits for.
  private long awaitedEvent;
  private StallCause stallCause = StallCause.NONE;
  private int currentCycle;
  private long cycleCount;
  private int instructionCount;
  private int sendCount;
  private int spillCount;
  private int fillCount;
  private int loopCount;

  public CycleEstimator(ColumnArena arena) {
    this.arena = arena;
  }

  /**
   * Measures {@code code}, which must have branch targets and scoreboard annotations. The getters
   * return the results.
   */
  public void measureCode(DeviceInfo device, MachineInstructionList code) {
    measureCode(device, code, null);
  }

  /** As {@link #measureCode(DeviceInfo, MachineInstructionList)}, and notifies {@code listener}. */
  public void measureCode(
      DeviceInfo device, MachineInstructionList code, @Nullable CycleListener listener) {
    this.device = device;
    reset();
    countInstructions(code);
    if (weightedCount > 0) {
      getLoopWeights().computeWeights(device, code, weightedCount);
    }
    for (int inst = 0, instCount = code.size(); inst < instCount; inst++) {
      issueInstruction(code, inst, listener);
    }
  }

  /** Returns the instruction count, excluding {@code nop} and {@code sync.nop} as Mesa does. */
  public int instructionCount() {
    return instructionCount;
  }

  /**
   * Returns the send count, excluding sends with {@link InstructionControl#SCRATCH} as Mesa does.
   */
  public int sendCount() {
    return sendCount;
  }

  public int spillCount() {
    return spillCount;
  }

  public int fillCount() {
    return fillCount;
  }

  public int loopCount() {
    return loopCount;
  }

  public int cycleCount() {
    return Math.clamp(cycleCount, 0, Integer.MAX_VALUE);
  }

  /**
   * Returns the number of cycles in which {@code unit} is busy, which bounds multithreaded
   * throughput.
   */
  public long busyCycles(FunctionalUnit unit) {
    return busyCycleCounts[unit.ordinal()];
  }

  private void reset() {
    Arrays.fill(busyCycleCounts, 0);
    Arrays.fill(issueCounts, 0);
    Arrays.fill(unitFreeEvents, 0);
    Arrays.fill(completionEvents, 0);
    Arrays.fill(tokenReadEvents, 0);
    Arrays.fill(tokenCompletionEvents, 0);
    Arrays.fill(flagReadyEvents, 0);
    weightedCount = 0;
    currentCycle = 0;
    cycleCount = 0;
    instructionCount = 0;
    sendCount = 0;
    spillCount = 0;
    fillCount = 0;
    loopCount = 0;
  }

  private void countInstructions(MachineInstructionList code) {
    for (int inst = 0, instCount = code.size(); inst < instCount; inst++) {
      long control = code.control(inst);
      if (InstructionControl.isAnyOf(control, OpcodeSet.ARITHMETIC)) {
        instructionCount++;
        continue;
      }
      Opcode opcode = InstructionControl.opcode(control);
      boolean isNop =
          opcode.format() == Opcode.Format.NO_OPERANDS
              || (opcode == Opcode.SYNC
                  && InstructionControl.syncFunction(control) == SyncFunction.NOP);
      instructionCount += isNop ? 0 : 1;
      if (opcode.isSend()) {
        countSend(code, inst);
      }
      if (opcode.isBranch() && LoopWeights.isBackEdge(code, inst)) {
        loopCount++;
        weightedCount = inst + 1;
      }
    }
  }

  private void countSend(MachineInstructionList code, int inst) {
    if (!code.has(inst, InstructionControl.SCRATCH)) {
      sendCount++;
    } else if (code.responseLength(inst) == 0) {
      spillCount++;
    } else {
      fillCount++;
    }
  }

  /** Creates the analysis on first use, so that a shader without loops does not load it. */
  private LoopWeights getLoopWeights() {
    if (loopWeights == null) {
      loopWeights = new LoopWeights(arena);
    }
    return loopWeights;
  }

  private long getWeight(int inst) {
    return inst < weightedCount ? getLoopWeights().getWeight(inst) : 1;
  }

  private void issueInstruction(
      MachineInstructionList code, int inst, @Nullable CycleListener listener) {
    long control = code.control(inst);
    FunctionalUnit unit = FunctionalUnit.of(device, control, code.destination(inst));
    int occupancy = LatencyModel.computeOccupancy(device, code, inst, unit);
    awaitDependencies(code, inst, unit);
    int start = (int) (awaitedEvent >> Integer.SIZE);
    int producer = (int) awaitedEvent;
    // A workaround pads the program with an instruction that the thread never reaches.
    boolean isPadding =
        inst > 0 && inst == code.size() - 1 && code.has(inst - 1, InstructionControl.END_OF_THREAD);
    int issueCycles = isPadding ? 0 : unit == FunctionalUnit.CONTROL ? occupancy : 1;
    if (unit != FunctionalUnit.CONTROL) {
      startExecution(code, inst, unit, start, occupancy);
    }
    long weight = getWeight(inst);
    // Only the first iteration of a loop waits for an instruction before the loop.
    long stallCycles =
        producer < 0 ? 0 : Math.min(weight, getWeight(producer)) * (start - currentCycle);
    cycleCount += weight * issueCycles + stallCycles;
    busyCycleCounts[unit.ordinal()] += weight * occupancy;
    currentCycle = start + issueCycles;
    if (listener != null) {
      listener.addInstruction(inst, weight * issueCycles, stallCycles, stallCause, producer);
    }
  }

  private void startExecution(
      MachineInstructionList code, int inst, FunctionalUnit unit, int start, int occupancy) {
    long control = code.control(inst);
    int swsb = code.swsb(inst);
    long completion =
        packEvent(start + LatencyModel.computeResultLatency(code, inst, unit, occupancy), inst);
    unitFreeEvents[unit.ordinal()] = packEvent(start + occupancy, inst);
    if (InstructionControl.writesFlag(control)) {
      flagReadyEvents[InstructionControl.flag(control)] =
          packEvent(start + LatencyModel.FLAG, inst);
    }
    if (!unit.usesToken(device)) {
      int pipe = unit.ordinal();
      completionEvents[pipe * HISTORY_LENGTH + (issueCounts[pipe]++ & (HISTORY_LENGTH - 1))] =
          completion;
    } else if (Swsb.tokenMode(swsb) == SbidMode.SET) {
      tokenReadEvents[Swsb.token(swsb)] =
          packEvent(start + LatencyModel.computeSourceReadLatency(occupancy), inst);
      tokenCompletionEvents[Swsb.token(swsb)] = completion;
    }
  }

  /** Sets {@link #awaitedEvent} and {@link #stallCause} for {@code inst}. */
  private void awaitDependencies(MachineInstructionList code, int inst, FunctionalUnit unit) {
    long control = code.control(inst);
    int swsb = code.swsb(inst);
    // Without a producer, this compares above every other event of the current cycle.
    awaitedEvent = packEvent(currentCycle, -1);
    stallCause = StallCause.NONE;
    awaitEvent(unitFreeEvents[unit.ordinal()], StallCause.UNIT_BUSY);
    if (Swsb.distance(swsb) != 0) {
      awaitDistance(code, inst, swsb);
    }
    if (Swsb.tokenMode(swsb) != SbidMode.NONE) {
      awaitToken(Swsb.token(swsb), Swsb.tokenMode(swsb) == SbidMode.SRC);
    }
    if (InstructionControl.isPredicated(control)) {
      awaitEvent(flagReadyEvents[InstructionControl.flag(control)], StallCause.FLAG);
    }
    if (InstructionControl.is(control, Opcode.SYNC)) {
      awaitTokenSet(InstructionControl.syncFunction(control), code.source(inst, 0));
    }
  }

  private void awaitDistance(MachineInstructionList code, int inst, int swsb) {
    Pipe pipe = Swsb.pipe(swsb);
    if (pipe == Pipe.NONE) {
      boolean integer =
          device.has(DeviceFeature.SPLIT_PIPES) && !Operand.type(code.source(inst, 0)).isFloat();
      pipe = integer ? Pipe.INTEGER : Pipe.FLOAT;
    }
    if (pipe == Pipe.ALL) {
      for (int pipeIndex = 0; pipeIndex < PIPE_COUNT; pipeIndex++) {
        awaitPipe(pipeIndex, Swsb.distance(swsb));
      }
    } else if (pipe != Pipe.SCALAR) {
      // The model counts moves to s0 as integer instructions, and their latency as hidden.
      awaitPipe(pipe.ordinal() - Pipe.FLOAT.ordinal(), Swsb.distance(swsb));
    }
  }

  private void awaitPipe(int pipe, int distance) {
    int slot = (issueCounts[pipe] - distance) & (HISTORY_LENGTH - 1);
    awaitEvent(completionEvents[pipe * HISTORY_LENGTH + slot], StallCause.ARITHMETIC_RESULT);
  }

  private void awaitTokenSet(SyncFunction function, long mask) {
    if (function != SyncFunction.ALLRD && function != SyncFunction.ALLWR) {
      return;
    }
    for (int remaining = Operand.isImmediate(mask) ? Operand.immediateBits(mask) : -1;
        remaining != 0;
        remaining &= remaining - 1) {
      awaitToken(Integer.numberOfTrailingZeros(remaining), function == SyncFunction.ALLRD);
    }
  }

  private void awaitToken(int token, boolean onlySources) {
    if (onlySources) {
      awaitEvent(tokenReadEvents[token], StallCause.TOKEN_SOURCE);
    } else {
      awaitEvent(tokenCompletionEvents[token], StallCause.TOKEN_RESULT);
    }
  }

  private void awaitEvent(long event, StallCause cause) {
    if (event > awaitedEvent) {
      awaitedEvent = event;
      stallCause = cause;
    }
  }

  private static long packEvent(int cycle, int inst) {
    return (long) cycle << Integer.SIZE | Integer.toUnsignedLong(inst);
  }
}
