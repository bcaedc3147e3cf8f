package dev.kiln.pass.opt;

import dev.kiln.ir.build.InstructionMover;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/** Removes dead instructions and changes nothing else. Costs one scan and a verbatim copy. */
public final class DeadCodeElimination implements Pass {
  private final InstructionMover mover;

  public DeadCodeElimination(ColumnArena arena, Shader shader) {
    mover = new InstructionMover(arena, shader);
  }

  @Override
  public String name() {
    return "drop-dead-rows";
  }

  @Override
  public boolean apply() {
    mover.removeDeadInstructions();
    return true;
  }
}
