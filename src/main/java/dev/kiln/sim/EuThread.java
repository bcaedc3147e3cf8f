package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.SyncFunction;
import org.jspecify.annotations.Nullable;

/**
 * One hardware thread of an execution unit. A driver writes its payload and masks, and then runs
 * its {@link EuThreadGroup}.
 */
public final class EuThread {
  /**
   * The address of the thread's scratch in the general state heap, on targets without the
   * load/store cache.
   */
  static final int SCRATCH_ADDRESS = 0x4000_0000;

  /** The offset of the scratch surface state, on targets with the load/store cache. */
  static final int SCRATCH_SURFACE = 0x1_2340;

  private static final int MIN_SCRATCH_SHIFT = 10;

  private final EuThreadGroup group;
  private final DeviceInfo deviceInfo;
  private final ThreadLocation location;
  private final ThreadRegisters registers;
  private final ControlFlowUnit flow;
  private final Alu alu;
  private final SystolicUnit systolicUnit;
  private final LocalAddressSpace scratch;
  private @Nullable PixelPipeline pixelPipeline;
  private @Nullable PayloadDependenceTracker tracker;
  private boolean ended;

  /** The value of the timestamp register, which advances each time it is read. */
  private long time;

  /** The barrier phase that this thread has signaled and not yet passed, or -1. */
  private long awaitedBarrierPhase = -1;

  EuThread(EuThreadGroup group, int index, int scratchBytes) {
    this.group = group;
    deviceInfo = group.program().deviceInfo();
    registers = new ThreadRegisters(deviceInfo);
    flow = new ControlFlowUnit(group.program(), registers, group.device().executesInactiveBlocks());
    alu = new Alu(deviceInfo, registers);
    systolicUnit = new SystolicUnit(registers);
    scratch =
        new LocalAddressSpace(
            "scratch",
            deviceInfo.has(DeviceFeature.SCRATCH_SURFACE) ? 0 : SCRATCH_ADDRESS,
            scratchBytes);
    int scratchSize = Integer.numberOfTrailingZeros(scratchBytes >> MIN_SCRATCH_SHIFT) & 0xf;
    setDword(0, 2, group.getBarrierField() << 24);
    setDword(0, 3, Device.SAMPLER_TABLE | scratchSize);
    setDword(0, 5, getScratchPointer() | (index + 1));
    location = ThreadLocation.of(deviceInfo, index);
    registers.setInt(ThreadRegisters.STATE, location.encodeState(deviceInfo));
  }

  ThreadLocation location() {
    return location;
  }

  /** Enables the first {@code count} channels. */
  public void enableChannels(int count) {
    enablePixels(BitExtraction.createLowMask(count), count);
  }

  /**
   * Sets the dispatch and vector masks of a fragment thread.
   *
   * @param coverageMask one bit for each pixel that is not a helper invocation
   * @param count the number of enabled channels, including helper invocations
   */
  public void enablePixels(int coverageMask, int count) {
    int vectorMask = BitExtraction.createLowMask(count);
    registers.setInt(ThreadRegisters.DISPATCH_MASK, coverageMask);
    registers.setInt(ThreadRegisters.VECTOR_MASK, vectorMask);
    flow.dispatchChannels(vectorMask);
  }

  /**
   * Returns the dword at index {@code dword} from the start of general register {@code register}.
   */
  public int dword(int register, int dword) {
    return registers.getInt(getByteOffset(register, dword));
  }

  /**
   * Writes {@code value} to the dword at index {@code dword} from the start of general register
   * {@code register}. The simulator initializes the barrier field in the top byte of {@code r0.2},
   * the sampler table pointer in {@code r0.3} and the scratch pointer in {@code r0.5}.
   */
  public void setDword(int register, int dword, int value) {
    registers.setInt(getByteOffset(register, dword), value);
  }

  /**
   * Marks a payload dword for {@link #dependsOnMarkedDwords}. It must be finite as a float, like
   * every value that may replace it.
   */
  public void markDword(int register, int dword) {
    if (tracker == null) {
      tracker = new PayloadDependenceTracker(registers);
    }
    tracker.markDword(getByteOffset(register, dword));
  }

  /**
   * Returns false only if other values of the marked dwords, or of the clock, would not have
   * changed the messages that the thread has sent.
   */
  public boolean dependsOnMarkedDwords() {
    return tracker != null && tracker.isDependent();
  }

  /** Copies {@code bytes} into the payload, at byte {@code offset} from the start of {@code r0}. */
  public void write(int offset, byte[] bytes) {
    registers.requireGrfRange(offset, bytes.length);
    for (int i = 0; i < bytes.length; i++) {
      registers.set(offset + i, 1, bytes[i]);
    }
  }

  /**
   * Sets the {@code pipeline} that handles the render-target and interpolator messages of this
   * fragment thread.
   */
  public void attach(PixelPipeline pipeline) {
    pixelPipeline = pipeline;
  }

  EuThreadGroup group() {
    return group;
  }

  ThreadRegisters registers() {
    return registers;
  }

  @Nullable PayloadDependenceTracker tracker() {
    return tracker;
  }

  AddressSpace scratch() {
    return scratch;
  }

  /** Returns the scratch pointer, in bits 31:10 as {@code r0.5} stores it. */
  int getScratchPointer() {
    return deviceInfo.has(DeviceFeature.SCRATCH_SURFACE)
        ? (SCRATCH_SURFACE / Device.SURFACE_STATE_BYTES) << 10
        : SCRATCH_ADDRESS;
  }

  PixelPipeline pixelPipeline() {
    if (pixelPipeline == null) {
      throw new SimulationException("only a fragment thread can send this message");
    }
    return pixelPipeline;
  }

  boolean hasEnded() {
    return ended;
  }

  void signalBarrier() {
    if (awaitedBarrierPhase >= 0) {
      throw new SimulationException("the thread signals the barrier twice without waiting");
    }
    awaitedBarrierPhase = group.arriveAtBarrier();
  }

  /**
   * Runs until the thread ends, blocks at the barrier or has executed {@code maxInstructionCount}
   * instructions. Returns the number executed.
   */
  int run(int maxInstructionCount) {
    int executedCount = 0;
    try {
      while (executedCount < maxInstructionCount && !ended && executeInstruction()) {
        executedCount++;
      }
    } catch (SimulationException e) {
      throw new SimulationException(e.getMessage() + ", " + describeLocation(), e);
    }
    return executedCount;
  }

  String describeLocation() {
    return "at " + group.program().describeInstruction(flow.currentInst());
  }

  private boolean executeInstruction() {
    PredecodedInstruction instruction = group.program().getInstruction(flow.currentInst());
    if (instruction.opcode.isArithmetic()) {
      if (instruction.source0.isTimestamp) {
        registers.set(ThreadRegisters.TIMESTAMP, Long.BYTES, ++time);
      }
      if (instruction.readsChannelEnable) {
        registers.setInt(
            ThreadRegisters.CHANNEL_ENABLE, flow.getChannelEnable() >>> instruction.channelOffset);
      }
      if (tracker != null) {
        tracker.recordInstruction(instruction, flow.getActiveLanes(instruction));
      }
      alu.execute(instruction, flow.getActiveLanes(instruction));
    } else if (instruction.opcode.isSend()) {
      executeSend(instruction);
    } else if (instruction.opcode == Opcode.DPAS) {
      systolicUnit.execute(instruction, flow.getActiveLanes(instruction));
    } else if (instruction.opcode == Opcode.SYNC) {
      if (InstructionControl.syncFunction(instruction.control) == SyncFunction.BAR
          && !tryPassBarrier()) {
        return false;
      }
    } else if (instruction.opcode != Opcode.NOP) {
      flow.executeBranch(instruction);
      return true;
    }
    flow.advance();
    return true;
  }

  private void executeSend(PredecodedInstruction instruction) {
    int lanes =
        flow.getActiveLanes(instruction) & FlagRegisters.evaluatePredicate(instruction, registers);
    boolean endsThread = instruction.hasOption(InstructionControl.END_OF_THREAD);
    if (lanes != 0 || endsThread) {
      SharedFunctions.dispatchMessage(new SendMessage(this, instruction, lanes));
    }
    if (endsThread) {
      flow.requireNoSuspendedChannels();
      ended = true;
    }
  }

  private boolean tryPassBarrier() {
    if (awaitedBarrierPhase < 0) {
      throw new SimulationException("the thread waits for a barrier that it has not signaled");
    }
    if (awaitedBarrierPhase == group.barrierPhase()) {
      return false;
    }
    awaitedBarrierPhase = -1;
    return true;
  }

  private int getByteOffset(int register, int dword) {
    int byteOffset = register * deviceInfo.registerBytes() + dword * Integer.BYTES;
    registers.requireGrfRange(byteOffset, Integer.BYTES);
    return byteOffset;
  }
}
