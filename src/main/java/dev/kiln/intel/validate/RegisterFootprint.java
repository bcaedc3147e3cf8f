package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.Systolic;
import java.util.BitSet;
import java.util.List;

/**
 * The bytes that an instruction reads and writes, and the pipe that executes it.
 *
 * <p>The address and scalar registers are modeled as bytes after the general registers. Only
 * indirect operands count as reading the address register, because Mesa waits for no other reader.
 * The registers that an indirect operand accesses depend on run-time data, so they are omitted.
 */
final class RegisterFootprint {
  private static final int ADDRESS_BASE = 256 * 64;
  private static final int SCALAR_BASE = ADDRESS_BASE + 64;
  private static final int FLAG_REGISTER_BITS = 32;

  /** The bit that represents the accumulator in the flag bit sets. */
  private static final int ACCUMULATOR_BIT = 4 * FLAG_REGISTER_BITS;

  final DecodedInstruction instruction;

  /** The in-order pipe, or {@link Pipe#NONE} for a sync or an out-of-order instruction. */
  final Pipe pipe;

  final boolean usesToken;
  final BitSet reads = new BitSet();
  final BitSet writes = new BitSet();
  final BitSet flagReads = new BitSet();
  final BitSet flagWrites = new BitSet();

  RegisterFootprint(DecodedInstruction instruction) {
    this.instruction = instruction;
    Opcode opcode = instruction.opcode();
    usesToken =
        opcode.isSend()
            || (opcode == Opcode.DPAS && !instruction.has(InstructionControl.ATOMIC))
            || (opcode == Opcode.MATH && !instruction.device().has(DeviceFeature.IN_ORDER_MATH));
    pipe =
        usesToken || opcode == Opcode.SYNC || opcode == Opcode.DPAS
            ? Pipe.NONE
            : selectPipe(instruction);
    if (opcode.isSend()) {
      addMessage();
    } else if (opcode == Opcode.DPAS) {
      addMatrices();
    } else if (opcode.isArithmetic()) {
      addOperand(instruction.destination(), writes, flagWrites);
      instruction.sources().forEach(source -> addOperand(source, reads, flagReads));
    }
    DecodedOperand destination = instruction.destination();
    if (destination.isArf(Arf.ADDRESS)) {
      int start = ADDRESS_BASE + destination.offset();
      writes.set(
          start, start + Operand.computeSpanBytes(destination.operand(), instruction.execSize()));
    }
    addImplicitAccesses();
  }

  static boolean writesAccumulator(DecodedInstruction instruction) {
    return instruction.has(InstructionControl.ACCUMULATOR_WRITE)
        || instruction.destination().isArf(Arf.ACCUMULATOR)
        || instruction.opcode() == Opcode.ADDC
        || instruction.opcode() == Opcode.SUBB;
  }

  private static Pipe selectPipe(DecodedInstruction instruction) {
    if (!instruction.device().has(DeviceFeature.SPLIT_PIPES)) {
      return Pipe.FLOAT;
    }
    if (instruction.opcode() == Opcode.MATH) {
      return Pipe.MATH;
    }
    if (GatherPayload.isScalarMove(instruction)) {
      return Pipe.SCALAR;
    }
    DecodedOperand destination = instruction.destination();
    if (!destination.isFloat()) {
      return Pipe.INTEGER;
    }
    return destination.bytes() == Long.BYTES ? Pipe.LONG : Pipe.FLOAT;
  }

  private void addMessage() {
    DecodedSend message = instruction.decodeSend();
    addRegisters(instruction.destination(), message.responseLength(), writes);
    addRegisters(instruction.source(0), message.payloadLength(), reads);
    addRegisters(instruction.source(1), message.secondPayloadLength(), reads);
    DecodedOperand list = instruction.source(0);
    if (list.isArf(Arf.SCALAR)) {
      reads.set(SCALAR_BASE + list.offset(), SCALAR_BASE + list.offset() + message.payloadLength());
      GatherPayload.listKnownRegisters(instruction, message.payloadLength())
          .forEach(register ->
              reads.set(register * list.registerBytes(), (register + 1) * list.registerBytes()));
    }
  }

  /**
   * The atomic {@code dpas} instructions before this one form a macro with it, and its token stands
   * for all of them.
   */
  void addMacroPredecessor(RegisterFootprint previous) {
    if (previous.instruction.opcode() == Opcode.DPAS && !previous.usesToken) {
      reads.or(previous.reads);
      writes.or(previous.writes);
    }
  }

  private void addMatrices() {
    for (int index = 0; index <= Systolic.DESTINATION; index++) {
      DecodedOperand operand =
          index == Systolic.DESTINATION ? instruction.destination() : instruction.source(index);
      if (operand.isGrf()) {
        int start = operand.computeAddress(0);
        (index == Systolic.DESTINATION ? writes : reads)
            .set(
                start,
                start
                    + Systolic.countOperandBytes(instruction.control(), index, operand.operand()));
      }
    }
  }

  private static void addRegisters(DecodedOperand operand, int count, BitSet bytes) {
    if (operand.isGrf()) {
      bytes.set(
          operand.computeAddress(0), operand.computeAddress(0) + count * operand.registerBytes());
    }
  }

  private void addOperand(DecodedOperand operand, BitSet bytes, BitSet flagBits) {
    long packed = operand.operand();
    int span = Operand.computeSpanBytes(packed, operand.execSize());
    if (operand.isGrf()) {
      for (int channel = 0; channel < operand.execSize(); channel++) {
        bytes.set(
            operand.computeAddress(channel), operand.computeAddress(channel) + operand.bytes());
      }

    } else if (operand.isIndirect()) {
      int subregisterCount =
          Operand.hasAddressPerRow(packed)
              ? Math.max(operand.execSize() / Operand.width(packed), 1)
              : 1;
      int start = ADDRESS_BASE + operand.number() * Short.BYTES;
      reads.set(start, start + subregisterCount * Short.BYTES);
    } else if (operand.isArf(Arf.SCALAR)) {
      bytes.set(SCALAR_BASE + operand.offset(), SCALAR_BASE + operand.offset() + span);
    } else if (operand.isArf(Arf.FLAG)) {
      int start = Arf.index(operand.number()) * FLAG_REGISTER_BITS + operand.offset() * Byte.SIZE;
      flagBits.set(start, start + span * Byte.SIZE);
    } else if (operand.isArf(Arf.ACCUMULATOR)) {
      flagBits.set(ACCUMULATOR_BIT);
    }
  }

  private void addImplicitAccesses() {
    long control = instruction.control();
    int base = InstructionControl.flag(control) * Short.SIZE;
    int first = InstructionControl.channelOffset(control);
    if (instruction.isPredicated()) {
      int channelCount =
          Math.max(instruction.execSize(), InstructionControl.predicate(control).groupSize());
      int start = base + first / channelCount * channelCount;
      flagReads.set(start, start + channelCount);
    }
    if (InstructionControl.writesFlag(control)) {
      flagWrites.set(base + first, base + first + instruction.execSize());
    }
    if (writesAccumulator(instruction)) {
      flagWrites.set(ACCUMULATOR_BIT);
    }
    if (List.of(Opcode.MAC, Opcode.MACH, Opcode.MACL).contains(instruction.opcode())) {
      flagReads.set(ACCUMULATOR_BIT);
    }
  }
}
