package dev.kiln.sim;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import dev.kiln.memory.ColumnArena;
import java.util.BitSet;

/** Decoded machine code. It is immutable, and any number of threads can execute it. */
public final class Program {
  private final DeviceInfo deviceInfo;
  private final byte[] bytes;
  private final PredecodedInstruction[] instructions;
  private final BitSet resumePoints = new BitSet();
  private final BitSet synchronizationPoints = new BitSet();

  private Program(DeviceInfo deviceInfo, byte[] bytes, MachineInstructionList code) {
    this.deviceInfo = deviceInfo;
    this.bytes = bytes;
    instructions = new PredecodedInstruction[code.size()];
    for (int inst = 0; inst < instructions.length; inst++) {
      try {
        instructions[inst] = new PredecodedInstruction(deviceInfo, code, inst);
      } catch (SimulationException e) {
        throw new SimulationException(e.getMessage() + ", at " + describeInstruction(inst), e);
      }
      recordControlFlow(inst, instructions[inst]);
    }
  }

  /**
   * Decodes the machine code in {@code bytes}, for threads of 128 registers.
   *
   * @throws SimulationException if an instruction is illegal or not modeled
   */
  public static Program decode(Architecture architecture, byte[] bytes) {
    return decode(architecture, DeviceInfo.DEFAULT_REGISTER_COUNT, bytes);
  }

  /**
   * Decodes the machine code in {@code bytes}, for threads of {@code registerCount} registers,
   * rounded up to a count that the hardware has.
   *
   * @throws SimulationException if no thread has that many registers, or if an instruction is
   *     illegal or not modeled
   */
  public static Program decode(Architecture architecture, int registerCount, byte[] bytes) {
    DeviceInfo deviceInfo = DeviceTable.findDevice(architecture).withRegisterCount(registerCount);
    if (registerCount > deviceInfo.registerCount()) {
      throw new SimulationException(
          "the program needs %d registers, but a thread on %s has at most %d"
              .formatted(registerCount, deviceInfo, deviceInfo.registerCount()));
    }
    try (var arena = new ColumnArena()) {
      return new Program(deviceInfo, bytes.clone(), decode(deviceInfo, bytes, arena));
    } catch (InvalidInstructionException e) {
      throw new SimulationException("cannot decode the code: " + e.getMessage(), e);
    }
  }

  private static MachineInstructionList decode(
      DeviceInfo deviceInfo, byte[] bytes, ColumnArena arena) {
    var code = new MachineInstructionList(arena);
    new Decoder(deviceInfo).decode(bytes, code);
    return code;
  }

  /** Returns the instruction set of the code. */
  public Architecture architecture() {
    return deviceInfo.elfDevice().architecture();
  }

  /** Returns the device in the register mode of this program. */
  DeviceInfo deviceInfo() {
    return deviceInfo;
  }

  int size() {
    return instructions.length;
  }

  PredecodedInstruction getInstruction(int inst) {
    if (inst < 0 || inst >= instructions.length) {
      throw new SimulationException(
          "instruction index %d is out of range [0, %d)".formatted(inst, instructions.length));
    }
    return instructions[inst];
  }

  /** Returns whether suspended channels can resume at {@code inst}. */
  boolean isResumePoint(int inst) {
    return resumePoints.get(inst);
  }

  /**
   * Returns whether an instruction in the range [{@code from}, {@code to}) waits at a barrier or
   * ends the thread.
   */
  boolean hasSynchronizationIn(int from, int to) {
    int next = synchronizationPoints.nextSetBit(from);
    return next >= 0 && next < to;
  }

  /**
   * Disassembles {@code inst}. Only error messages need the text, so the code is decoded again
   * instead of retained.
   */
  String describeInstruction(int inst) {
    if (inst < 0 || inst >= instructions.length) {
      return "instruction " + inst;
    }
    try (var arena = new ColumnArena()) {
      MachineInstructionList code = decode(deviceInfo, bytes, arena);
      return "instruction "
          + inst
          + ": "
          + AssemblyPrinter.formatInstruction(deviceInfo, code, inst);
    }
  }

  private void recordControlFlow(int inst, PredecodedInstruction instruction) {
    switch (instruction.opcode) {
      case IF -> resumePoints.set(instruction.jip);
      case ELSE, CONT, HALT -> resumePoints.set(instruction.uip);
      case GOTO -> resumePoints.set(instruction.uip > inst ? instruction.uip : inst + 1);
      case WHILE, CALL -> resumePoints.set(inst + 1);
      case SYNC ->
          synchronizationPoints.set(
              inst, InstructionControl.syncFunction(instruction.control) == SyncFunction.BAR);
      case SEND, SENDC ->
          synchronizationPoints.set(inst, instruction.hasOption(InstructionControl.END_OF_THREAD));
      default -> {}
    }
  }
}
