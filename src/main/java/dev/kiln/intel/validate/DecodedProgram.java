package dev.kiln.intel.validate;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.print.AssemblyPrinter;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A decoded program under validation, with its control-flow edges and the errors found so far. */
final class DecodedProgram {
  private final DeviceInfo device;
  private final AssemblyPrinter printer;
  private final List<DecodedInstruction> instructions = new ArrayList<>();
  private final Set<ValidationError> errors = new LinkedHashSet<>();
  private final int[] branchDepths;

  DecodedProgram(DeviceInfo device, MachineInstructionList code) {
    this.device = device;
    printer = new AssemblyPrinter(device, code);
    int instCount = code.size();
    while (instCount > 0 && code.opcode(instCount - 1) == Opcode.ILLEGAL) {
      instCount--;
    }
    for (int index = 0; index < instCount; index++) {
      instructions.add(new DecodedInstruction(this, code, index));
    }
    branchDepths = new int[code.size() + 2];
    for (DecodedInstruction branch : instructions) {
      if (branch.opcode().isBranch() && branch.opcode() != Opcode.CALL) {
        int farthest = Math.max(branch.jip(), branch.uip());
        boolean backward = branch.jip() <= branch.index();
        if (!backward || branch.opcode() != Opcode.ENDIF) {
          branchDepths[backward ? branch.jip() : branch.index() + 1]++;
          branchDepths[backward ? branch.index() + 1 : farthest]--;
        }
      }
    }
    Arrays.parallelPrefix(branchDepths, Integer::sum);
  }

  DeviceInfo device() {
    return device;
  }

  /** Returns the instructions, excluding trailing zero padding. */
  List<DecodedInstruction> instructions() {
    return instructions;
  }

  /** Returns whether a fused EU can execute {@code instruction} with all channels disabled. */
  boolean mayRunEmpty(DecodedInstruction instruction) {
    return device.has(DeviceFeature.FUSED_EUS) && branchDepths[instruction.index()] > 0;
  }

  /**
   * Returns the indices of the instructions that can follow {@code instruction} with enabled
   * channels. Calls are not followed.
   */
  IntList findSuccessors(DecodedInstruction instruction) {
    int next = instruction.index() + 1;
    boolean isUnconditional = !instruction.isPredicated();
    IntList targets =
        switch (instruction.opcode()) {
          case IF, ELSE, CONT, GOTO, JOIN -> IntList.of(next, instruction.jip());
          case JMPI, WHILE ->
              isUnconditional ? IntList.of(instruction.jip()) : IntList.of(next, instruction.jip());
          case RET -> isUnconditional ? IntList.of() : IntList.of(next);
          default -> instruction.endsThread() && isUnconditional ? IntList.of() : IntList.of(next);
        };
    return IntArrayList.toList(
        targets.intStream().filter(index -> index < instructions.size()).distinct());
  }

  /**
   * Formats {@code instruction} and its address, for an error message about another instruction.
   */
  String describeInstruction(DecodedInstruction instruction) {
    return printer.formatInstruction(instruction.index())
        + " at byte "
        + printer.address(instruction.index());
  }

  void reportError(DecodedInstruction instruction, String rule) {
    errors.add(
        new ValidationError(
            printer.address(instruction.index()),
            printer.formatInstruction(instruction.index()),
            rule));
  }

  void reportProgramError(String rule) {
    errors.add(new ValidationError(0, "", rule));
  }

  List<ValidationError> getSortedErrors() {
    return errors.stream().sorted(Comparator.comparingInt(ValidationError::address)).toList();
  }
}
