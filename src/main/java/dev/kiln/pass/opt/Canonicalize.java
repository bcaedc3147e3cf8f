package dev.kiln.pass.opt;

import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/**
 * Performs only the optimizations common to every rewrite: algebraic rules, value numbering,
 * dead-code elimination and constant branch folding.
 */
public final class Canonicalize extends Rewriter implements Pass {
  public Canonicalize(ColumnArena arena, Shader shader) {
    super(arena, shader);
  }

  @Override
  public String name() {
    return "clean-up";
  }

  @Override
  public boolean apply() {
    run();
    return true;
  }
}
