package dev.kiln.pass.opt;

import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/**
 * Applies the late rules as a standalone pass, to IR that no back end has lowered or that has
 * changed since.
 */
public final class LateAlgebraic extends LateAlgebraicRewriter implements Pass {
  public LateAlgebraic(ColumnArena arena, Shader shader) {
    super(arena, shader);
  }

  @Override
  public String name() {
    return "late-rules";
  }

  @Override
  public boolean isRequired() {
    return true;
  }

  @Override
  public boolean apply() {
    boolean needed = !shader.isLate();
    if (needed) {
      run();
    }
    return needed;
  }
}
