package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Systolic;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.memory.ColumnArena;
import java.util.Arrays;

/**
 * Emits the extra instructions that hardware errata require around register-allocated instructions.
 */
final class Workarounds {
  private static final int ACCUMULATOR_CHANNELS = 16;
  private static final int FLUSH_CHANNELS = 4;
  private static final int UNKNOWN = -1;
  private static final long LOW_PRODUCTS = OpcodeSet.of(Opcode.MUL, Opcode.MAC);
  private static final long HIGH_PRODUCTS = OpcodeSet.of(Opcode.MACH, Opcode.MACL);
  private static final long FLUSHED = Operand.ofGrf(1, DataType.W);

  private final Scoreboard scoreboard;
  private final MachineInstructionList extra;

  /**
   * For the float and integer pipes, the control word, destination and source 1 of the last
   * instruction.
   */
  private final long[] lastControls = new long[2];

  private final long[] lastDestinations = new long[2];
  private final long[] lastFactors = new long[2];

  private DeviceInfo device = DeviceTable.DEFAULT;
  private boolean staleMultiplier;
  private boolean staleSources;

  /** The register of source 1 of the last {@code dpas} in this block, or {@link #UNKNOWN}. */
  private int lastMatrixRegister;

  Workarounds(ColumnArena arena, Scoreboard scoreboard) {
    this.scoreboard = scoreboard;
    extra = new MachineInstructionList(arena);
  }

  void begin(DeviceInfo device) {
    this.device = device;
    staleMultiplier = device.hasErratum(Erratum.STALE_MULTIPLIER);
    staleSources = device.hasErratum(Erratum.STALE_SOURCES);
    Arrays.fill(lastFactors, Operand.NULL);
    lastMatrixRegister = UNKNOWN;
    extra.clear();
  }

  /**
   * Ensures that the first instruction has an enabled channel. May modify the control word of
   * {@code inst}.
   */
  void applyBeforeFirstInstruction(MachineInstructionList code, int inst, int simd) {
    if (!device.hasErratum(Erratum.EMPTY_FIRST_MASK)) {
      return;
    }
    long control = code.control(inst);
    Opcode opcode = InstructionControl.opcode(control);
    boolean coversAllChannels =
        InstructionControl.has(control, InstructionControl.NO_MASK)
            || InstructionControl.execSize(control) == simd;
    if (InstructionControl.isPredicated(control)
        || !(opcode.isArithmetic() || (opcode.isSend() && coversAllChannels))) {
      appendNoMask(
          InstructionControl.of(Opcode.MOV, 1), Operand.NULL, Operand.ofUd(0), Operand.NULL);
    } else if (!coversAllChannels) {
      // At thread start, only the channels that were not dispatched are disabled.
      code.setControl(inst, control | InstructionControl.NO_MASK);
    }
  }

  /**
   * Applies the stale-source workaround before a send or a branch: a no-op {@code csel} replaces
   * all three cached sources.
   */
  void applyBeforeMaskChange(MachineInstructionList code, int inst, long control) {
    if (!InstructionControl.opcode(control).isSend()) {
      lastMatrixRegister = UNKNOWN;
    }
    if (staleSources && disablesChannels(code, inst, control)) {
      long csel =
          InstructionControl.withCondition(
              InstructionControl.of(Opcode.CSEL, FLUSH_CHANNELS), ConditionalModifier.EQ);
      long region = Operand.withRegion(FLUSHED, FLUSH_CHANNELS, FLUSH_CHANNELS, 1);
      scoreboard.appendInstruction(
          extra, extra.add(csel | InstructionControl.NO_MASK, FLUSHED, region, region, FLUSHED));
    }
  }

  private static boolean disablesChannels(MachineInstructionList code, int inst, long control) {
    return switch (InstructionControl.opcode(control)) {
      case IF, BREAK, HALT -> true;
      case WHILE -> InstructionControl.isPredicated(control);
      case SEND, SENDC -> InstructionControl.isPredicated(control) && code.responseLength(inst) > 0;
      default -> false;
    };
  }

  /**
   * Appends the {@code dpas} {@code inst}. If the previous one may have had the same source 1, it
   * is split into two of four rows, which the erratum does not affect.
   */
  void appendMatrixProduct(MachineInstructionList code, int inst) {
    int matrixRegister = Operand.number(code.source(inst, 1));
    if (device.hasErratum(Erratum.STALE_MATRIX)
        && (lastMatrixRegister == UNKNOWN || lastMatrixRegister == matrixRegister)) {
      long control = code.control(inst);
      control =
          InstructionControl.withFunction(control, InstructionControl.repeatCount(control) / 2);
      int half = extra.appendCopy(code, inst);
      extra.setControl(half, control);
      scoreboard.appendInstruction(extra, half);
      extra.setDestination(half, skipMatrix(control, Systolic.DESTINATION, code.destination(inst)));
      extra.setSource(half, 0, skipMatrix(control, 0, code.source(inst, 0)));
      extra.setSource(half, 2, skipMatrix(control, 2, code.source(inst, 2)));
      scoreboard.appendInstruction(extra, half);
    } else {
      scoreboard.appendInstruction(code, inst);
    }
    lastMatrixRegister = matrixRegister;
  }

  /** Returns the registers that follow {@code operand} of a {@code dpas}. */
  private long skipMatrix(long control, int operandIndex, long operand) {
    int registerCount =
        device.countRegisters(Systolic.countOperandBytes(control, operandIndex, operand));
    return Operand.isNull(operand)
        ? operand
        : Operand.withNumber(operand, Operand.number(operand) + registerCount);
  }

  void applyBeforeEndOfThread() {
    if (scoreboard.wroteAccumulator() && device.hasErratum(Erratum.ACCUMULATOR_AT_END)) {
      appendNoMask(
          InstructionControl.of(Opcode.MOV, ACCUMULATOR_CHANNELS),
          Operand.ofAccumulator(DataType.F),
          Operand.ofF(0),
          Operand.NULL);
    }
  }

  void applyAfterEndOfThread(MachineInstructionList out) {
    if (device.hasErratum(Erratum.FETCH_PAST_END)) {
      out.add(InstructionControl.of(Opcode.NOP, 1));
    }
  }

  void applyBeforeArithmetic(MachineInstructionList code, int inst, long control) {
    if (staleMultiplier) {
      separateMultiplications(code, inst, control);
    }
  }

  /**
   * Applies the stale-multiplier workaround: an addition of an immediate makes the pipe discard its
   * cached source 1.
   */
  private void separateMultiplications(MachineInstructionList code, int inst, long control) {
    long destination = code.destination(inst);
    FunctionalUnit unit = FunctionalUnit.of(device, control, destination);
    if (unit != FunctionalUnit.FLOAT && unit != FunctionalUnit.INTEGER) {
      return;
    }
    int pipe = unit.ordinal();
    long factor = code.source(inst, 1);
    if (InstructionControl.isAnyOf(control, LOW_PRODUCTS | HIGH_PRODUCTS)
        && reusesStaleSource(pipe, control)
        && isFlat(factor, destination)
        && (computeRegisterMask(factor, control)
                & computeRegisterMask(lastFactors[pipe], lastControls[pipe]))
            != 0) {
      DataType type = unit == FunctionalUnit.FLOAT ? DataType.F : DataType.UD;
      long dummySource = Operand.toScalar(Operand.ofGrf(Operand.number(factor), type));
      appendNoMask(
          InstructionControl.of(Opcode.ADD, 1),
          Operand.ofNull(type),
          dummySource,
          Operand.ofImmediate(type, 0));
    }
    lastControls[pipe] = control;
    lastDestinations[pipe] = destination;
    lastFactors[pipe] = factor;
  }

  private boolean reusesStaleSource(int pipe, long multiply) {
    boolean isHigh = InstructionControl.isAnyOf(multiply, HIGH_PRODUCTS);
    return InstructionControl.isAnyOf(lastControls[pipe], isHigh ? HIGH_PRODUCTS : LOW_PRODUCTS)
        ? !isFlat(lastFactors[pipe], lastDestinations[pipe])
        : isHigh && !InstructionControl.isAnyOf(lastControls[pipe], LOW_PRODUCTS);
  }

  /**
   * Returns whether each channel of {@code source} has the same register offset as in {@code
   * destination}.
   */
  private boolean isFlat(long source, long destination) {
    int misalignment = Operand.offset(source) - Operand.offset(destination);
    return Operand.isGrf(source)
        && (misalignment & (device.registerBytes() - 1)) == 0
        && Operand.isLinear(source)
        && Operand.computeChannelOffset(source, 1) == Operand.computeChannelOffset(destination, 1);
  }

  /** Returns the mask of the registers that {@code operand} covers, modulo 64. */
  private long computeRegisterMask(long operand, long control) {
    if (!Operand.isGrf(operand)) {
      return 0;
    }
    int offset = Operand.offset(operand);
    int last = offset + Operand.getAccessedBytes(operand, control) - 1;
    int shift = device.registerShift();
    return 1L << (Operand.number(operand) + (offset >> shift))
        | 1L << (Operand.number(operand) + (last >> shift));
  }

  private void appendNoMask(long control, long destination, long source0, long source1) {
    scoreboard.appendInstruction(
        extra,
        extra.add(
            control | InstructionControl.NO_MASK | InstructionControl.COMPACTED,
            destination,
            source0,
            source1));
  }
}
