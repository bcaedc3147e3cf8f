package dev.kiln.intel.mir.validate;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;

/** Checks that control flow is structured, and that the thread ends at the last instruction. */
final class NestingValidator {
  private static final int NONE = -1;

  private final MachineProgram program;
  private final MachineInstructionList code;
  // The IF, ELSE or LOOP_START instruction of each open region, outermost first.
  private final int[] regionHeaders;
  private int depth;
  private int loopDepth;
  private int unresolvedHalt = NONE;

  private NestingValidator(MachineProgram program) {
    this.program = program;
    code = program.code();
    regionHeaders = new int[code.size()];
  }

  static void validate(MachineProgram program) {
    new NestingValidator(program).checkProgram();
  }

  private void checkProgram() {
    int lastInst = code.size() - 1;
    if (lastInst < 0) {
      throw new InvalidMachineIrException("invalid machine IR: the program has no instructions");
    }
    for (int inst = 0; inst <= lastInst; inst++) {
      checkInstruction(inst);
      if (code.has(inst, InstructionControl.END_OF_THREAD) != (inst == lastInst)) {
        throw program.createError(
            inst,
            inst == lastInst
                ? "the last instruction does not end the thread"
                : "the thread ends before the last instruction, " + lastInst);
      }
    }
    if (depth > 0) {
      throw program.createError(regionHeaders[depth - 1], "the region is never closed");
    }
    if (unresolvedHalt != NONE) {
      throw program.createError(unresolvedHalt, "no halt_target follows the halt");
    }
  }

  private void checkInstruction(int inst) {
    switch (code.opcode(inst)) {
      case IF -> regionHeaders[depth++] = inst;
      case ELSE -> {
        closeRegion(inst, isInRegion(Opcode.IF));
        regionHeaders[depth++] = inst;
      }
      case ENDIF -> closeRegion(inst, isInRegion(Opcode.IF) || isInRegion(Opcode.ELSE));
      case LOOP_START -> {
        regionHeaders[depth++] = inst;
        loopDepth++;
      }
      case WHILE -> {
        closeRegion(inst, isInRegion(Opcode.LOOP_START));
        loopDepth--;
      }
      case BREAK -> {
        if (loopDepth == 0) {
          throw program.createError(inst, "the break is outside any loop");
        }
      }
      case HALT -> unresolvedHalt = inst;
      case HALT_TARGET -> {
        if (depth > 0) {
          throw program.createError(inst, "the halt_target is at nesting depth " + depth);
        }
        unresolvedHalt = NONE;
      }
      case CONT, GOTO, JOIN, JMPI, CALL, RET, ILLEGAL ->
          throw program.createError(inst, "the opcode is not allowed in the machine IR");
      default -> {}
    }
  }

  private boolean isInRegion(Opcode header) {
    return depth > 0 && code.opcode(regionHeaders[depth - 1]) == header;
  }

  private void closeRegion(int inst, boolean matchesHeader) {
    if (!matchesHeader) {
      throw program.createError(
          inst,
          depth == 0
              ? "no region is open"
              : "it does not match the region that starts at " + regionHeaders[depth - 1]);
    }
    depth--;
  }
}
