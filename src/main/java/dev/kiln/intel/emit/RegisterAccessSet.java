package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.RegisterSet;
import dev.kiln.intel.isa.Systolic;

/**
 * The registers that one instruction reads and writes.
 *
 * <p>General registers are stored both as exact byte ranges and as 64-bit summary masks (register
 * number modulo 64), which exclude most conflicts in one operation.
 */
final class RegisterAccessSet {
  // Mask bits of the architecture registers. Bits 0 to 7 are the 16-bit flag subregisters.
  static final int ACCUMULATOR = 1 << 8;
  static final int ADDRESS = 1 << 9;

  private static final int FLAG_CHANNELS = 16;
  private static final int ALL_FLAGS = 0xff;
  private static final int EMPTY = 0;
  private static final long ACCUMULATOR_READERS =
      OpcodeSet.of(Opcode.MAC, Opcode.MACH, Opcode.MACL);

  /** Byte ranges, each packed with the start in the low 16 bits and the end in the high 16 bits. */
  int written;

  int read0;
  int read1;
  int read2;
  long writeSummary;
  long readSummary;

  int arfWrites;

  /** The architecture registers that are read as explicit operands, which always need a wait. */
  int arfReads;

  /**
   * The flags and accumulators that are read implicitly, which the hardware orders within a pipe.
   */
  int implicitReads;

  /** Whether the instruction accesses a state or control register, which no pipe orders. */
  boolean usesThreadState;

  private int registerShift;
  private int allRegistersRange;
  private boolean widensSharedSources;

  void begin(DeviceInfo device) {
    widensSharedSources = device.hasErratum(Erratum.SOURCES_IN_ONE_REGISTER);
    registerShift = device.registerShift();
    allRegistersRange = packRange(0, device.registerCount() << registerShift);
  }

  static int rangeStart(int range) {
    return range & 0xffff;
  }

  static int rangeEnd(int range) {
    return range >>> Short.SIZE;
  }

  static boolean overlaps(int a, int b) {
    return rangeStart(a) < rangeEnd(b) && rangeStart(b) < rangeEnd(a);
  }

  boolean readsRange(int range) {
    return overlaps(read0, range) || overlaps(read1, range) || overlaps(read2, range);
  }

  void addReadsTo(RegisterSet registers) {
    addRangeTo(registers, read0);
    addRangeTo(registers, read1);
    addRangeTo(registers, read2);
  }

  void addWritesTo(RegisterSet registers) {
    addRangeTo(registers, written);
  }

  private void addRangeTo(RegisterSet registers, int range) {
    if (range != EMPTY) {
      registers.addRange(
          rangeStart(range) >> registerShift, ((rangeEnd(range) - 1) >> registerShift) + 1);
    }
  }

  void collectAccesses(MachineInstructionList code, int inst, long control) {
    arfWrites = 0;
    arfReads = 0;
    implicitReads =
        InstructionControl.isPredicated(control) ? computePredicateFlagMask(control) : 0;
    usesThreadState = false;
    if (InstructionControl.isAnyOf(control, OpcodeSet.SEND)) {
      collectSendAccesses(code, inst, control);
    } else if (InstructionControl.is(control, Opcode.DPAS)) {
      written = computeMatrixRange(control, Systolic.DESTINATION, code.destination(inst));
      read0 = computeMatrixRange(control, 0, code.source(inst, 0));
      read1 = computeMatrixRange(control, 1, code.source(inst, 1));
      read2 = computeMatrixRange(control, 2, code.source(inst, 2));
    } else {
      collectOperandAccesses(code, inst, control);
      collectImplicitAccesses(control);
    }
    writeSummary = computeSummary(written);
    long first = computeSummary(read0);
    long second = computeSummary(read1);
    long third = computeSummary(read2);
    readSummary = first | second | third;
    long shared = (first & second) | (third & (first | second));
    if (widensSharedSources && shared != 0) {
      read0 = (first & shared) == 0 ? read0 : alignToRegisters(read0);
      read1 = (second & shared) == 0 ? read1 : alignToRegisters(read1);
      read2 = (third & shared) == 0 ? read2 : alignToRegisters(read2);
    }
  }

  /** Returns {@code range} extended to register boundaries. */
  private int alignToRegisters(int range) {
    int offsetMask = (1 << registerShift) - 1;
    return packRange(rangeStart(range) & ~offsetMask, (rangeEnd(range) + offsetMask) & ~offsetMask);
  }

  private void collectSendAccesses(MachineInstructionList code, int inst, long control) {
    written = computeBlockRange(code.destination(inst), code.responseLength(inst));
    read0 = computeBlockRange(code.source(inst, 0), code.payloadLength(inst));
    read1 = computeBlockRange(code.source(inst, 1), code.secondPayloadLength(inst));
    read2 = EMPTY;
    if (InstructionControl.has(
        control,
        InstructionControl.DESCRIPTOR_IN_ADDRESS | InstructionControl.EXTENDED_IN_ADDRESS)) {
      arfReads = ADDRESS;
    }
  }

  private void collectOperandAccesses(MachineInstructionList code, int inst, long control) {
    long destination = code.destination(inst);
    long first = code.source(inst, 0);
    long second = code.source(inst, 1);
    long third = code.source(inst, 2);
    written = computeRegionRange(destination, control);
    read0 = computeRegionRange(first, control);
    read1 = computeRegionRange(second, control);
    read2 = computeRegionRange(third, control);
    if (Operand.isAnyArfOrIndirect(destination, first, second, third)) {
      collectSpecialAccesses(code, inst, InstructionControl.execSize(control));
    }
  }

  /** Adds the operands of {@code inst} that are architecture registers or indirect. */
  private void collectSpecialAccesses(MachineInstructionList code, int inst, int execSize) {
    long destination = code.destination(inst);
    if (Operand.isArf(destination)) {
      arfWrites = computeArfMask(destination, execSize);
    } else {
      written = recordSpecialRead(destination, execSize, written);
    }
    read0 = recordSpecialRead(code.source(inst, 0), execSize, read0);
    read1 = recordSpecialRead(code.source(inst, 1), execSize, read1);
    read2 = recordSpecialRead(code.source(inst, 2), execSize, read2);
    if (Operand.isIndirect(code.source(inst, 0)) && Operand.isGrf(code.source(inst, 2))) {
      read0 = computeBlockRange(code.source(inst, 2), code.payloadLength(inst));
      read2 = EMPTY;
    }
  }

  private void collectImplicitAccesses(long control) {
    if (InstructionControl.writesFlag(control)) {
      arfWrites |= computeChannelFlagMask(control, InstructionControl.execSize(control));
    }
    if (InstructionControl.isAnyOf(control, ACCUMULATOR_READERS)) {
      implicitReads |= ACCUMULATOR;
    }
    if (InstructionControl.isAnyOf(control, OpcodeSet.ACCUMULATING)
        || InstructionControl.has(control, InstructionControl.ACCUMULATOR_WRITE)) {
      arfWrites |= ACCUMULATOR;
    }
  }

  /**
   * Records any architecture register that {@code operand} uses as a read. Returns the range of all
   * registers if it is indirect, and otherwise {@code directRange}.
   */
  private int recordSpecialRead(long operand, int execSize, int directRange) {
    if (Operand.isIndirect(operand)) {
      arfReads |= ADDRESS;
      return allRegistersRange;
    }
    if (Operand.isArf(operand)) {
      arfReads |= computeArfMask(operand, execSize);
    }
    return directRange;
  }

  private int computeRegionRange(long operand, long control) {
    if (!Operand.isGrf(operand)) {
      return EMPTY;
    }
    int start = Operand.computeByteAddress(operand, registerShift);
    return packRange(start, start + Operand.getAccessedBytes(operand, control));
  }

  private int computeArfMask(long operand, int execSize) {
    int number = Operand.number(operand);
    return switch (Arf.kind(number)) {
      case Arf.ADDRESS -> ADDRESS;
      case Arf.ACCUMULATOR -> ACCUMULATOR;
      case Arf.FLAG -> {
        int firstBit = Arf.index(number) * Integer.SIZE + Operand.offset(operand) * Byte.SIZE;
        yield computeFlagMask(firstBit, Operand.computeSpanBytes(operand, execSize) * Byte.SIZE);
      }
      default -> {
        usesThreadState = true;
        yield 0;
      }
    };
  }

  private static int computePredicateFlagMask(long control) {
    Predicate predicate = InstructionControl.predicate(control);
    if (predicate == Predicate.ANYV || predicate == Predicate.ALLV) {
      return ALL_FLAGS;
    }
    return computeChannelFlagMask(
        control, Math.max(InstructionControl.execSize(control), predicate.groupSize()));
  }

  private static int computeChannelFlagMask(long control, int channelCount) {
    int firstChannel = InstructionControl.channelOffset(control) & -channelCount;
    return computeFlagMask(
        InstructionControl.flag(control) * FLAG_CHANNELS + firstChannel, channelCount);
  }

  private static int computeFlagMask(int firstBit, int bitCount) {
    int last = (firstBit + bitCount - 1) / FLAG_CHANNELS;
    return ((2 << last) - (1 << (firstBit / FLAG_CHANNELS))) & ALL_FLAGS;
  }

  private int computeBlockRange(long operand, int registerCount) {
    if (!Operand.isGrf(operand) || registerCount == 0) {
      return EMPTY;
    }
    int start = Operand.computeByteAddress(operand, registerShift);
    return packRange(start, start + (registerCount << registerShift));
  }

  private int computeMatrixRange(long control, int operandIndex, long operand) {
    return computeBlockRange(
        operand,
        Math.ceilDiv(
            Systolic.countOperandBytes(control, operandIndex, operand), 1 << registerShift));
  }

  private static int packRange(int start, int end) {
    return end << Short.SIZE | start;
  }

  private long computeSummary(int range) {
    if (range == EMPTY) {
      return 0;
    }
    int first = rangeStart(range) >> registerShift;
    int count = ((rangeEnd(range) - 1) >> registerShift) + 1 - first;
    return count >= Long.SIZE ? -1 : Long.rotateLeft((1L << count) - 1, first);
  }
}
