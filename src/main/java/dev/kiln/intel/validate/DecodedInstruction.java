package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One instruction of a decoded program, with the accessors that the validation rules use. */
final class DecodedInstruction {
  private final DecodedProgram program;
  private final MachineInstructionList code;
  private final int index;
  private final long control;
  private final List<DecodedOperand> sources;
  private final DecodedOperand destination;

  DecodedInstruction(DecodedProgram program, MachineInstructionList code, int index) {
    this.program = program;
    this.code = code;
    this.index = index;
    control = code.control(index);
    int registerBytes = program.device().registerBytes();
    destination =
        new DecodedOperand("the destination", code.destination(index), execSize(), registerBytes);
    sources =
        IntStream.range(0, InstructionControl.sourceCount(control))
            .mapToObj(i ->
                new DecodedOperand("source " + i, code.source(index, i), execSize(), registerBytes))
            .toList();
  }

  void require(boolean satisfied, String rule) {
    if (!satisfied) {
      program.reportError(this, rule);
    }
  }

  void require(boolean satisfied, DecodedOperand operand, String rule) {
    if (!satisfied) {
      program.reportError(this, operand.name() + " " + rule);
    }
  }

  DecodedProgram program() {
    return program;
  }

  DeviceInfo device() {
    return program.device();
  }

  int index() {
    return index;
  }

  long control() {
    return control;
  }

  Opcode opcode() {
    return InstructionControl.opcode(control);
  }

  /** Returns the bits of an immediate source 0. */
  long getImmediateBits() {
    return source(0).bytes() == Long.BYTES
        ? code.immediate64(index)
        : Integer.toUnsignedLong(Operand.immediateBits(source(0).operand()));
  }

  int execSize() {
    return InstructionControl.execSize(control);
  }

  boolean has(long option) {
    return InstructionControl.has(control, option);
  }

  boolean isPredicated() {
    return InstructionControl.isPredicated(control) && opcode() != Opcode.SYNC;
  }

  boolean isTernary() {
    return opcode().format() == Opcode.Format.TERNARY;
  }

  boolean endsThread() {
    return has(InstructionControl.END_OF_THREAD);
  }

  ConditionalModifier condition() {
    return InstructionControl.condition(control);
  }

  DecodedOperand destination() {
    return destination;
  }

  List<DecodedOperand> sources() {
    return sources;
  }

  DecodedOperand source(int index) {
    return sources.get(index);
  }

  /** Returns the destination followed by the sources. */
  List<DecodedOperand> getOperands() {
    List<DecodedOperand> all = new ArrayList<>(sources);
    all.addFirst(destination);
    return all;
  }

  /** Returns the size of the execution type: that of the widest source, and at least 2 bytes. */
  int computeExecutionBytes() {
    return sources.stream()
        .mapToInt(source -> Math.max(source.bytes(), Short.BYTES))
        .max()
        .orElse(0);
  }

  int swsb() {
    return code.swsb(index);
  }

  int jip() {
    return code.jip(index);
  }

  int uip() {
    return code.uip(index);
  }

  DecodedSend decodeSend() {
    return DecodedSend.of(this, code);
  }
}
