package dev.kiln.pass;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/** Removes a barrier that directly follows an identical one. Costs at most one rewrite. */
final class DropRepeatedBarriers extends Rewriter implements Pass {
  DropRepeatedBarriers(ColumnArena arena, Shader shader) {
    super(arena, shader);
  }

  @Override
  public String name() {
    return "drop-repeated-barriers";
  }

  @Override
  public boolean apply() {
    boolean isNeeded = shader.ir().contains(Op.BARRIER);
    if (isNeeded) {
      run();
    }
    return isNeeded;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    boolean isRepeated =
        source.op(inst) == Op.BARRIER
            && source.op(inst - 1) == Op.BARRIER
            && source.immediate(inst, 0) == source.immediate(inst - 1, 0);
    return isRepeated ? Ir.NONE : copyInstruction(inst);
  }
}
