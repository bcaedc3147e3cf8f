package dev.kiln.intel.mir;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.memory.ColumnArena;

/**
 * Appends and legalizes machine instructions with virtual registers.
 *
 * <p>By default an instruction executes on all lanes under the execution mask, or as a NoMask
 * scalar while a uniform value is being selected. A {@code with...} modifier applies only to the
 * next instruction, as in {@code machine.withScalar().withPredicate(test).emitMov(destination,
 * source)}. Build the operands first, because that can emit instructions too.
 */
public final class MachineBuilder {
  public static final int MAX_SOURCES = 3;

  private final VirtualRegisters registers;
  private final ConstantPool constants;
  private final FlagRegisterAllocator flags = new FlagRegisterAllocator();
  private final Legalizer legalizer = new Legalizer(this);
  private final SendLegalizer sends = new SendLegalizer(this);
  private MachineInstructionList code;
  private MachineInstructionList spareCode;
  private DeviceInfo device = DeviceTable.DEFAULT;
  private int width;
  private long threadHeader;
  private int payloadRegisterCount;
  private boolean keepsThreadHeader;
  private long defaultControl;
  private long pendingControl;
  private int depth;
  private long maskChangeCount;
  private boolean halted;
  private boolean hasBranches;
  private boolean hasLoops;

  public MachineBuilder(ColumnArena arena) {
    registers = new VirtualRegisters(arena);
    constants = new ConstantPool(arena, registers);
    code = new MachineInstructionList(arena);
    spareCode = new MachineInstructionList(arena);
  }

  /** Sets the callback that emits the instructions that must precede the end-of-thread send. */
  public void setThreadEndEmitter(Runnable emitter) {
    sends.setThreadEndEmitter(emitter);
  }

  /** Begins a program with SIMD width {@code width}. */
  public void beginProgram(DeviceInfo device, int width) {
    this.device = device;
    this.width = width;
    maskChangeCount++;
    code.clear();
    registers.clear();
    constants.reset(device);
    flags.reset(device, width);
    depth = 0;
    hasBranches = false;
    hasLoops = false;
    halted = false;
    setUniform(false);
    keepsThreadHeader = false;
    payloadRegisterCount = 0;
    threadHeader = allocateIncoming(1);
    setPhysicalRegister(threadHeader, 0);
  }

  /**
   * Switches to an empty instruction list and returns it. The previous list stays readable until
   * the next call.
   */
  public MachineInstructionList beginRewrite() {
    MachineInstructionList old = code;
    code = spareCode;
    spareCode = old;
    code.clear();
    // Only spill code is added after this point, and it is safe with all channels disabled.
    halted = false;
    return code;
  }

  public MachineInstructionList code() {
    return code;
  }

  public DeviceInfo device() {
    return device;
  }

  /** Switches {@link #device} to its smallest register mode with {@code count} registers. */
  public void setRegisterCount(int count) {
    device = device.withRegisterCount(count);
  }

  public int width() {
    return width;
  }

  public VirtualRegisters registers() {
    return registers;
  }

  public FlagRegisterAllocator flags() {
    return flags;
  }

  ConstantPool constants() {
    return constants;
  }

  public boolean hasBranches() {
    return hasBranches;
  }

  public boolean hasLoops() {
    return hasLoops;
  }

  /** Returns a counter that is incremented for each program and each branch. */
  public long maskChangeCount() {
    return maskChangeCount;
  }

  /** Returns whether some dispatched lanes can be disabled at the current position. */
  public boolean isInControlFlow() {
    return depth > 0 || halted;
  }

  /**
   * Sets the default execution mode: a NoMask scalar if {@code uniform} is true, otherwise all
   * lanes.
   */
  public void setUniform(boolean uniform) {
    defaultControl =
        uniform
            ? InstructionControl.of(Opcode.ILLEGAL, 1) | InstructionControl.NO_MASK
            : InstructionControl.of(Opcode.ILLEGAL, width);
    pendingControl = defaultControl;
  }

  public boolean isUniform() {
    return InstructionControl.has(defaultControl, InstructionControl.NO_MASK);
  }

  // Registers

  /** Allocates a block of {@code length} contiguous registers, typed {@code ud}. */
  public long allocateBlock(int length) {
    return Operand.ofVirtual(registers.allocateBlock(length, 0), DataType.UD);
  }

  /** Allocates registers for one element of {@code type} per lane. */
  public long allocateVector(DataType type) {
    return Operand.ofVirtual(
        registers.allocateBlock(device.countRegisters(width * type.bytes()), 0), type);
  }

  /** Allocates one element of {@code type}. It gets an entire register if a send uses it. */
  public long allocateScalar(DataType type) {
    int registerFlags =
        VirtualRegisters.SCALAR | (type.bytes() > Integer.BYTES ? VirtualRegisters.WIDE_SCALAR : 0);
    return Operand.toScalar(Operand.ofVirtual(registers.allocateBlock(1, registerFlags), type));
  }

  /** Allocates a scalar while a uniform value is being selected, and a vector otherwise. */
  public long allocateTemporary(DataType type) {
    return isUniform() ? allocateScalar(type) : allocateVector(type);
  }

  /**
   * Allocates {@code length} thread payload registers, each of which is free after its last use.
   * See {@link #setPhysicalRegister}.
   */
  public long allocateIncoming(int length) {
    return Operand.ofVirtual(
        registers.allocateBlock(length, VirtualRegisters.INCOMING), DataType.UD);
  }

  /**
   * Assigns the payload block {@code incoming} to {@code hardwareRegister}, at any time before
   * selection ends. Payload blocks must not overlap.
   */
  public void setPhysicalRegister(long incoming, int hardwareRegister) {
    int block = Operand.number(incoming);
    registers.setPhysicalRegister(block, hardwareRegister);
    payloadRegisterCount =
        Math.max(payloadRegisterCount, hardwareRegister + registers.blockLength(block));
  }

  /** Returns the number of registers that the hardware fills at dispatch, used or not. */
  public int payloadRegisterCount() {
    return payloadRegisterCount;
  }

  /** Returns the thread header, {@code r0}. */
  public long threadHeader() {
    return threadHeader;
  }

  /** Reserves {@code r0} for the thread header, even after its last use. */
  public void reserveThreadHeader() {
    keepsThreadHeader = true;
  }

  /** Returns the lowest hardware register that can be allocated. */
  public int firstFreeRegister() {
    return keepsThreadHeader ? 1 : 0;
  }

  /**
   * Returns a scalar register that contains {@code immediate} and is shared with its other uses.
   */
  public long loadConstant(long immediate) {
    DataType type = Operand.type(immediate);
    int bits = Operand.immediateBits(immediate);
    long scalar = constants.findConstant(bits, type);
    if (!Operand.isNull(scalar)) {
      return scalar;
    }
    long negated =
        type == DataType.F ? constants.findConstant(bits ^ Integer.MIN_VALUE, type) : NULL;
    return Operand.isNull(negated)
        ? constants.addConstant(bits, type, code.size())
        : Operand.negate(negated);
  }

  /**
   * Returns a shared scalar register that contains {@code bits}, as the 64-bit {@code type}. The
   * device must support 64-bit integers.
   */
  long loadWideConstant(DataType type, long bits) {
    long scalar = constants.findConstant(bits, type);
    return Operand.isNull(scalar) ? constants.addConstant(bits, type, code.size()) : scalar;
  }

  /** Returns {@code operand}, loaded into a register if it is an immediate. */
  public long ensureRegister(long operand) {
    return Operand.isImmediate(operand) ? loadConstant(operand) : operand;
  }

  // Modifiers

  /** Makes the next instruction a NoMask scalar. */
  public MachineBuilder withScalar() {
    return withNoMask(1);
  }

  /** Makes the next instruction NoMask with execution size {@code channelCount}. */
  public MachineBuilder withNoMask(int channelCount) {
    pendingControl =
        InstructionControl.withExecSize(pendingControl, channelCount) | InstructionControl.NO_MASK;
    return this;
  }

  /**
   * Makes the next instruction execute on all lanes under the execution mask, even while a uniform
   * value is being selected.
   */
  public MachineBuilder withAllLanes() {
    return withLaneGroup(width, 0);
  }

  /**
   * Makes the next instruction execute on {@code channelCount} lanes from {@code firstLane} under
   * the execution mask. Its operands must already start at that lane.
   */
  public MachineBuilder withLaneGroup(int channelCount, int firstLane) {
    pendingControl =
        InstructionControl.withChannelOffset(
                InstructionControl.withExecSize(pendingControl, channelCount), firstLane)
            & ~InstructionControl.NO_MASK;
    return this;
  }

  /**
   * Predicates the next instruction on {@code test} from {@link FlagRegisterAllocator}. A flag
   * number is a non-inverted test.
   */
  public MachineBuilder withPredicate(int test) {
    return withPredicate(Predicate.NORMAL, test);
  }

  public MachineBuilder withPredicate(Predicate predicateMode, int test) {
    pendingControl =
        InstructionControl.withPredicate(
            pendingControl,
            predicateMode,
            FlagRegisterAllocator.isInverted(test),
            FlagRegisterAllocator.flag(test));
    return this;
  }

  public MachineBuilder withCondition(ConditionalModifier condition, int flag) {
    pendingControl = InstructionControl.withCondition(pendingControl, condition, flag);
    return this;
  }

  /**
   * Adds {@code options} of {@link InstructionControl} or {@link MachineInstructionFlags} to the
   * next instruction.
   */
  public MachineBuilder withOptions(long options) {
    pendingControl |= options;
    return this;
  }

  /** Returns the control word for {@code opcode} with the pending modifiers, and resets them. */
  public long takeControl(Opcode opcode) {
    long control = InstructionControl.withOpcode(pendingControl, opcode);
    pendingControl = defaultControl;
    return control;
  }

  // Instructions

  public void emit(Opcode opcode, long destination, long a) {
    legalizer.emitLegalized(takeControl(opcode), destination, a, NULL, NULL);
  }

  public void emit(Opcode opcode, long destination, long a, long b) {
    legalizer.emitLegalized(takeControl(opcode), destination, a, b, NULL);
  }

  public void emit(Opcode opcode, long destination, long a, long b, long c) {
    legalizer.emitLegalized(takeControl(opcode), destination, a, b, c);
  }

  /** Emits an arithmetic instruction with the complete control word {@code control}. */
  public void emit(long control, long destination, long a, long b, long c) {
    legalizer.emitLegalized(control, destination, a, b, c);
  }

  public void emitMath(MathFunction function, long destination, long a, long b) {
    legalizer.emitLegalized(
        takeControl(Opcode.MATH) | InstructionControl.ofMath(function, 1), destination, a, b, NULL);
  }

  /** Emits a comparison of {@code a} and {@code b} that writes {@code flag}. */
  public void emitCompare(ConditionalModifier condition, int flag, long a, long b) {
    DataType type = Operand.type(Operand.isImmediate(a) ? b : a);
    withCondition(condition, flag).emit(Opcode.CMP, Operand.ofNull(type), a, b);
  }

  /**
   * Emits a move or conversion. A copy of entire registers is removed if its operands are
   * coalesced.
   */
  public void emitMov(long destination, long source) {
    long control = takeControl(Opcode.MOV);
    if (isCopy(control, destination, source)) {
      appendInstruction(control | MachineInstructionFlags.COPY, destination, source, NULL, NULL);
    } else if (!ScalarFolding.tryFoldMove(this, control, destination, source)) {
      legalizer.emitLegalized(control, destination, source, NULL, NULL);
    }
  }

  private boolean isCopy(long control, long destination, long source) {
    if (!Operand.isVirtual(destination)
        || !Operand.isVirtual(source)
        || InstructionControl.isPredicated(control)
        || !Legalizer.isRawMove(control, destination, source)
        || ((Operand.offset(destination) | Operand.offset(source)) & (device.registerBytes() - 1))
            != 0) {
      return false;
    }
    int size = InstructionControl.execSize(control);
    if (size == 1) {
      return registers.hasFlag(Operand.number(destination), VirtualRegisters.SCALAR)
          && registers.hasFlag(Operand.number(source), VirtualRegisters.SCALAR);
    }
    boolean coversRegister =
        size * Operand.type(source).bytes() >= device.registerBytes()
            || (size == width && InstructionControl.has(control, MachineInstructionFlags.PHI));
    return coversRegister && Operand.isPacked(destination) && Operand.isPacked(source);
  }

  /**
   * Emits an indirect move in which each channel reads {@code table} at its element of {@code
   * byteOffsets} ({@code uw}, or a scalar). Elements have 16 or 32 bits. Overwrites the address
   * register.
   */
  public void emitGather(long destination, long table, int tableRegisterCount, long byteOffsets) {
    long control = takeControl(Opcode.MOVI);
    int size = InstructionControl.execSize(control);
    int splitSize = Math.min(size, Short.SIZE);
    for (int channel = 0; channel < size; channel += splitSize) {
      long splitControl =
          InstructionControl.withChannelOffset(
              InstructionControl.withExecSize(control, splitSize),
              InstructionControl.channelOffset(control) + channel);
      int inst =
          appendInstruction(
              splitControl,
              Operand.advanceToChannel(destination, channel),
              table,
              Operand.advanceToChannel(byteOffsets, channel),
              NULL);
      code.setLengths(inst, tableRegisterCount, 0, 0);
    }
  }

  /**
   * Emits a send and returns its index, so that the caller can set its descriptors. Operands are
   * register-aligned, and lengths are register counts. Add {@link InstructionControl#SIDE_EFFECTS}
   * or {@link MachineInstructionFlags#INVARIANT} if they apply.
   */
  public int emitSend(
      SharedFunction unit,
      long response,
      int responseLength,
      long payload,
      int payloadLength,
      long secondPayload,
      int secondLength) {
    long control = takeControl(Opcode.SEND) | InstructionControl.ofSend(unit, 1);
    return sends.emitSend(
        control, response, responseLength, payload, payloadLength, secondPayload, secondLength);
  }

  /**
   * Sets the bit of each enabled lane in {@code flag}, which has {@code flagType}, and clears the
   * others. {@code ce0} is unsuitable because it can include lanes that were not dispatched.
   */
  public void emitEnabledLaneFlag(int flag, DataType flagType) {
    long anyOperand = Operand.toScalar(Operand.withType(threadHeader(), DataType.UW));
    withScalar().emitMov(Operand.ofFlag(flag, flagType), Operand.ofImmediate(flagType, 0));
    withAllLanes().emitCompare(ConditionalModifier.EQ, flag, anyOperand, anyOperand);
  }

  /** Returns the predicate that is true if any lane's flag bit is set. Only valid before Xe2. */
  public Predicate getAnyLanePredicate() {
    return width == 8 ? Predicate.ANY8H : width == 16 ? Predicate.ANY16H : Predicate.ANY32H;
  }

  /** Emits a branch or a control-flow pseudo instruction, with the pending predicate. */
  public void emitBranch(Opcode opcode) {
    int inst = code.add(withAllLanes().takeControl(opcode));
    int previousDepth = depth;
    hasBranches = true;
    maskChangeCount++;
    hasLoops |= opcode == Opcode.LOOP_START;
    switch (opcode) {
      case IF, LOOP_START -> {
        depth++;
        constants.enterRegion(inst, opcode == Opcode.LOOP_START);
      }
      case ELSE -> constants.enterRegion(constants.exitRegion(), false);
      case ENDIF, WHILE -> {
        depth--;
        constants.exitRegion();
      }
      case HALT -> halted = true;
      case HALT_TARGET -> halted = false;
      default -> {}
    }
    // The loop body can overwrite any flag before the second iteration.
    int validDepth =
        opcode == Opcode.LOOP_START
            ? -1
            : opcode == Opcode.ELSE ? depth - 1 : Math.min(previousDepth, depth);
    flags.invalidateOnMaskChange(depth, validDepth);
  }

  /**
   * Emits a scheduling barrier that keeps {@code keptLive}, a register or null, live up to this
   * point.
   */
  public void emitScheduleBarrier(long keptLive) {
    appendInstruction(takeControl(Opcode.SCHEDULE_BARRIER), NULL, keptLive, NULL, NULL);
  }

  /** Emits a wait until a send has written {@code response}. */
  public void emitWait(long response) {
    appendInstruction(
        InstructionControl.ofSync(SyncFunction.NOP), NULL, Operand.toScalar(response), NULL, NULL);
  }

  /** Appends an instruction without legalization and returns its index. */
  public int appendInstruction(long control, long destination, long a, long b, long c) {
    long target = normalizeOperand(destination);
    if (Operand.isScalar(target)) {
      target = Operand.withStride(target, 1);
    }
    if (Operand.isVirtual(target) && InstructionControl.has(control, InstructionControl.NO_MASK)) {
      // Three-source instructions address their destination in units of eight bytes.
      boolean needsQwordAlignment = InstructionControl.isAnyOf(control, OpcodeSet.TERNARY);
      int registerFlags =
          VirtualRegisters.UNMASKED | (needsQwordAlignment ? VirtualRegisters.WIDE_SCALAR : 0);
      registers.addFlags(
          Operand.number(target), countCoveredRegisters(control, target), registerFlags);
    }
    return code.add(control, target, normalizeOperand(a), normalizeOperand(b), normalizeOperand(c));
  }

  /** Returns the number of registers that {@code operand} of an arithmetic instruction spans. */
  private int countCoveredRegisters(long control, long operand) {
    return device.countRegisters(
        Operand.offset(operand) + Operand.getAccessedBytes(operand, control));
  }

  /**
   * Returns the virtual {@code operand} renumbered so that its offset is less than the register
   * size.
   */
  public long normalizeOperand(long operand) {
    int offset = Operand.offset(operand);
    if (!Operand.isVirtual(operand) || offset < device.registerBytes()) {
      return operand;
    }
    long moved =
        Operand.withNumber(operand, Operand.number(operand) + (offset >> device.registerShift()));
    return Operand.withOffset(moved, offset & (device.registerBytes() - 1));
  }

  /** Returns {@code operand} advanced by {@code registerCount} registers. */
  public long offsetByRegisters(long operand, int registerCount) {
    return Operand.addByteOffset(operand, registerCount << device().registerShift());
  }
}
