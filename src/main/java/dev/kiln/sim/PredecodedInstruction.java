package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Predicate;
import java.util.List;

/** One instruction, decoded into fields for fast execution. */
final class PredecodedInstruction {
  final long control;
  final Opcode opcode;
  final Predicate predicate;
  final ConditionalModifier condition;
  final int execSize;
  final int channelOffset;
  final boolean noMask;
  final boolean saturate;
  final OperandRegion destination;
  final OperandRegion source0;
  final OperandRegion source1;
  final OperandRegion source2;
  final int jip;
  final int uip;
  final int descriptor;
  final int extendedDescriptor;
  final int secondPayloadLength;

  /** Whether the operation is floating-point, as determined by the source types. */
  final boolean isFloat;

  final boolean readsChannelEnable;
  final boolean writesFlag;

  /** Whether the instruction writes the accumulator in addition to its destination. */
  final boolean writesAccumulator;

  /** Whether {@link SinglePrecisionUnit} supports the instruction. */
  final boolean isSinglePrecision;

  private final int registerBytes;

  PredecodedInstruction(DeviceInfo deviceInfo, MachineInstructionList code, int inst) {
    control = code.control(inst);
    opcode = InstructionControl.opcode(control);
    predicate = InstructionControl.predicate(control);
    condition = InstructionControl.condition(control);
    execSize = InstructionControl.execSize(control);
    channelOffset = InstructionControl.channelOffset(control);
    noMask = hasOption(InstructionControl.NO_MASK);
    saturate = hasOption(InstructionControl.SATURATE);
    destination = new OperandRegion(deviceInfo, code.destination(inst), 0, execSize);
    source0 = new OperandRegion(deviceInfo, code.source(inst, 0), code.immediate64(inst), execSize);
    source1 = new OperandRegion(deviceInfo, code.source(inst, 1), 0, execSize);
    source2 = new OperandRegion(deviceInfo, code.source(inst, 2), 0, execSize);
    jip = code.jip(inst);
    uip = code.uip(inst);
    descriptor = code.descriptor(inst);
    extendedDescriptor = code.extendedDescriptor(inst);
    secondPayloadLength = code.secondPayloadLength(inst);
    registerBytes = deviceInfo.registerBytes();
    isFloat = source0.type.isFloat();
    readsChannelEnable = source0.isChannelEnable || source1.isChannelEnable;
    writesFlag =
        opcode.isArithmetic() && (InstructionControl.writesFlag(control) || isMacroStart());
    writesAccumulator =
        deviceInfo.has(DeviceFeature.ACCUMULATOR_WRITE)
            ? hasOption(InstructionControl.ACCUMULATOR_WRITE)
            : opcode == Opcode.ADDC || opcode == Opcode.SUBB || opcode == Opcode.MACH;
    isSinglePrecision = SinglePrecisionUnit.supportsInstruction(this);
    if (opcode.isArithmetic()) {
      for (OperandRegion operand : List.of(destination, source0, source1, source2)) {
        validateOperand(deviceInfo, operand);
      }
    }
  }

  boolean hasOption(long option) {
    return InstructionControl.has(control, option);
  }

  /**
   * Returns the mask of all lanes of the instruction. Lane 0 is channel {@link #channelOffset} of
   * the thread.
   */
  int getLaneMask() {
    return BitExtraction.createLowMask(execSize);
  }

  /** Returns whether this is the {@code math} instruction that starts a macro. */
  boolean isMacroStart() {
    return opcode == Opcode.MATH && InstructionControl.mathFunction(control).isMacro();
  }

  private boolean isCopy() {
    return opcode == Opcode.MOV
        && destination.type == source0.type
        && !source0.hasModifier()
        && !saturate;
  }

  /**
   * Returns the byte offset of the implicit accumulator element of {@code lane}. It is aligned with
   * the destination, not with the channel.
   */
  int getAccumulatorOffset(int lane) {
    int first = destination.getOffset(0);
    return ThreadRegisters.ACCUMULATOR
        + first % registerBytes
        + destination.getOffset(lane)
        - first;
  }

  @SuppressWarnings("ReferenceEquality") // Operands are compared by identity.
  private void validateOperand(DeviceInfo deviceInfo, OperandRegion operand) {
    if (operand.isNull) {
      return;
    }
    if (operand.size == Long.BYTES
        && !(operand.type.isFloat()
            ? deviceInfo.has(DeviceFeature.FLOAT64)
            : deviceInfo.has(DeviceFeature.INT64))) {
      throw new SimulationException(deviceInfo + " has no type " + operand.type);
    }
    int limit = deviceInfo.registerCount() * deviceInfo.registerBytes();
    if (operand.isDirect() && operand.getOffset(execSize - 1) + operand.size > limit) {
      throw new SimulationException(
          "operand ends at byte %d, but the register file has %d bytes"
              .formatted(operand.getOffset(execSize - 1) + operand.size, limit));
    }
    if (operand != destination) {
      if (operand.type.isFloat() != isFloat) {
        throw new SimulationException(
            "source types %s and %s mix integer and floating-point"
                .formatted(source0.type, operand.type));
      }
      requireNoOverlapBetweenHalves(deviceInfo, operand);
    }
  }

  /**
   * An instruction that writes two registers executes in two passes, so the first pass must not
   * overwrite the part of {@code source} that the second reads.
   */
  private void requireNoOverlapBetweenHalves(DeviceInfo deviceInfo, OperandRegion source) {
    if (!destination.isDirect() || !source.isDirect()) {
      return;
    }
    int first = destination.getOffset(0);
    int last = destination.getOffset(execSize - 1);
    if (last - first < deviceInfo.registerBytes()) {
      return;
    }
    for (int secondHalfLane = execSize / 2; secondHalfLane < execSize; secondHalfLane++) {
      int readOffset = source.getOffset(secondHalfLane);
      if (readOffset >> deviceInfo.registerShift() != first >> deviceInfo.registerShift()) {
        continue;
      }
      for (int firstHalfLane = 0; firstHalfLane < execSize / 2; firstHalfLane++) {
        int writeOffset = destination.getOffset(firstHalfLane);
        boolean overlaps =
            readOffset < writeOffset + destination.size && writeOffset < readOffset + source.size;
        if (overlaps && !(isCopy() && source.getOffset(firstHalfLane) == writeOffset)) {
          throw new SimulationException(
              "lane %d in the first half overwrites a source of lane %d in the second half"
                  .formatted(firstHalfLane, secondHalfLane));
        }
      }
    }
  }
}
