package dev.kiln.ir.build;

import dev.kiln.memory.ColumnArena;

/**
 * A rewriter with an {@link SsaBuilder}, which inserts phis for its variables as the regions are
 * copied.
 */
public abstract class SsaRewriter extends Rewriter {
  protected final SsaBuilder variables;

  protected SsaRewriter(ColumnArena arena, Shader shader) {
    super(arena, shader);
    variables = new SsaBuilder(arena, builder);
  }

  @Override
  public void run() {
    variables.reset();
    super.run();
  }

  /**
   * Calls {@link SsaBuilder#addLoopPhi} for each variable that the source {@code loop} may write.
   */
  protected abstract void addLoopPhis(int loop);

  @Override
  final void beginIf(int condition) {
    variables.beginIf(condition);
  }

  @Override
  final void beginElse() {
    variables.beginElse();
  }

  @Override
  final void endIf() {
    variables.endIf();
  }

  @Override
  final void beginLoop(int loop, int hint) {
    variables.beginLoop(hint);
    addLoopPhis(loop);
  }

  @Override
  final void emitBreakIf(int condition) {
    variables.emitBreakIf(condition);
  }

  @Override
  final void endLoop() {
    variables.endLoop();
  }
}
