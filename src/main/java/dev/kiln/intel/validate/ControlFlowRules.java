package dev.kiln.intel.validate;

import dev.kiln.intel.isa.Opcode;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Checks that structured branches are nested and have the correct targets, and that the thread
 * terminates.
 */
final class ControlFlowRules {
  /**
   * An open {@code if} branch or loop body: the index of its closing instruction, and that of the
   * innermost loop's {@code while}.
   */
  private record Block(int end, int loopEnd) {}

  private static final int NONE = -1;

  private final DecodedProgram program;
  private final Deque<Block> blocks = new ArrayDeque<>(List.of(new Block(NONE, NONE)));

  private ControlFlowRules(DecodedProgram program) {
    this.program = program;
  }

  static void check(DecodedProgram program) {
    List<DecodedInstruction> instructions = program.instructions();
    if (instructions.stream().noneMatch(DecodedInstruction::endsThread)) {
      program.reportProgramError("the program has no end-of-thread send");
      return;
    }
    DecodedInstruction last =
        instructions.reversed().stream()
            .filter(instruction -> instruction.opcode() != Opcode.NOP)
            .findFirst()
            .orElseThrow();
    last.require(
        last.endsThread()
            || ((last.opcode() == Opcode.RET || last.opcode() == Opcode.JMPI)
                && !last.isPredicated()),
        "execution continues past the end of the program");
    new ControlFlowRules(program).checkNesting();
  }

  private void checkNesting() {
    Int2ObjectMap<List<DecodedInstruction>> loopsByStart = new Int2ObjectOpenHashMap<>();
    for (DecodedInstruction instruction : program.instructions().reversed()) {
      if (instruction.opcode() == Opcode.WHILE) {
        loopsByStart.computeIfAbsent(instruction.jip(), _ -> new ArrayList<>()).add(instruction);
      }
    }
    for (DecodedInstruction instruction : program.instructions()) {
      for (DecodedInstruction end : loopsByStart.getOrDefault(instruction.index(), List.of())) {
        blocks.push(new Block(end.index(), end.index()));
      }
      checkBranch(instruction);
    }
  }

  private void checkBranch(DecodedInstruction instruction) {
    Block block = blocks.getFirst();
    switch (instruction.opcode()) {
      case ILLEGAL -> instruction.require(false, "the opcode is illegal");
      case IF -> {
        boolean hasElse =
            instruction.jip() != instruction.uip()
                || hasOpcodeAt(instruction.jip() - 1, Opcode.ELSE);
        instruction.require(
            hasOpcodeAt(instruction.uip(), Opcode.ENDIF), "the UIP must be the endif");
        instruction.require(
            !hasElse || hasOpcodeAt(instruction.jip() - 1, Opcode.ELSE),
            "the JIP must follow the else");
        if (hasElse) {
          blocks.push(new Block(instruction.uip(), block.loopEnd));
        }
        blocks.push(new Block(hasElse ? instruction.jip() - 1 : instruction.uip(), block.loopEnd));
      }
      case ELSE -> {
        closeBlock(instruction);
        int end = blocks.getFirst().end;
        instruction.require(
            instruction.jip() == end && instruction.uip() == end,
            "the JIP and the UIP must be the endif");
      }
      case ENDIF -> {
        closeBlock(instruction);
        int outer = blocks.getFirst().end;
        instruction.require(
            outer == NONE
                || instruction.jip() == outer
                || instruction.jip() == instruction.index() + 1,
            "the JIP must be the next instruction or the end of the enclosing block");
      }
      case WHILE -> {
        instruction.require(
            instruction.jip() < instruction.index(), "the JIP of a while must precede it");
        closeBlock(instruction);
      }
      case BREAK, CONT -> {
        instruction.require(instruction.jip() == block.end, "the JIP must be the end of the block");
        instruction.require(instruction.uip() == block.loopEnd, "the UIP must be the loop's while");
      }
      case HALT -> checkHalt(instruction, block);
      default -> {}
    }
  }

  private void checkHalt(DecodedInstruction halt, Block block) {
    halt.require(
        halt.jip() == (block.end == NONE ? halt.uip() : block.end),
        "the JIP must be the end of the block");
    int finalHalt = halt.uip() - 1;
    boolean haltsAllChannels =
        hasOpcodeAt(finalHalt, Opcode.HALT)
            && !program.instructions().get(finalHalt).isPredicated();
    halt.require(
        haltsAllChannels && finalHalt >= halt.index(),
        "the UIP must follow a halt of every channel");
  }

  private void closeBlock(DecodedInstruction endInst) {
    boolean matches = blocks.getFirst().end == endInst.index();
    endInst.require(matches, "the instruction does not close the innermost block");
    if (matches) {
      blocks.pop();
    }
  }

  private boolean hasOpcodeAt(int index, Opcode opcode) {
    return index >= 0
        && index < program.instructions().size()
        && program.instructions().get(index).opcode() == opcode;
  }
}
