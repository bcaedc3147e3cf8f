package dev.kiln.pass.opt;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.InstructionMover;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/**
 * Moves each live instruction to its final position and removes dead ones. {@link
 * LoopInvariantCodeMotion} hoists invariant values out of loops, and {@link InstructionSinking}
 * moves other values toward their uses. The scheduler orders the instructions within a basic block.
 * Costs a few scans and a verbatim copy.
 */
public final class CodeMotion implements Pass {
  private final Shader shader;
  private final InstructionMover mover;
  private final LoopInvariantCodeMotion hoisting;
  private final InstructionSinking sinking;

  public CodeMotion(ColumnArena arena, Shader shader) {
    this.shader = shader;
    mover = new InstructionMover(arena, shader);
    hoisting = new LoopInvariantCodeMotion(arena, mover.anchors());
    sinking = new InstructionSinking(arena, mover.anchors());
  }

  @Override
  public String name() {
    return "code-motion";
  }

  @Override
  public boolean apply() {
    Ir ir = shader.ir();
    if (!ir.contains(Op.IF) && !ir.contains(Op.LOOP)) {
      mover.removeDeadInstructions();
      return true;
    }
    mover.anchors().reset(ir.size(), Ir.NONE);
    hoisting.run(ir, shader.countUses());
    sinking.run(ir, shader.countUses());
    mover.moveToAnchors();
    return true;
  }
}
