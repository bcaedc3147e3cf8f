package dev.kiln.intel.mir;

import dev.kiln.ir.Ir;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.opt.LateAlgebraicRewriter;

/**
 * The back end's single IR rewrite, in which each {@link Selector} lowers the instructions that it
 * handles.
 */
public final class TargetRewriter extends LateAlgebraicRewriter {
  private Selector[] selectors = {};

  TargetRewriter(ColumnArena arena, Shader shader) {
    super(arena, shader);
  }

  public void run(Selector[] activeSelectors) {
    selectors = activeSelectors;
    run();
  }

  /** Returns the source IR. */
  public Ir source() {
    return source;
  }

  public IrBuilder builder() {
    return builder;
  }

  /** Returns the value in the new IR that replaces {@code oldValue}. */
  public int getLoweredValue(int oldValue) {
    return getMappedValue(oldValue);
  }

  /**
   * Returns the value in the new IR that replaces operand {@code index} of the source instruction
   * {@code inst}.
   */
  public int getLoweredOperand(int inst, int index) {
    return getMappedOperand(inst, index);
  }

  @Override
  protected void emitPrologue() {
    super.emitPrologue();
    for (Selector selector : selectors) {
      selector.beginLowering();
    }
  }

  @Override
  protected int lowerInstruction(int inst) {
    for (Selector selector : selectors) {
      int value = selector.lower(inst);
      if (value != Selector.UNCHANGED) {
        return value;
      }
    }
    return copyInstruction(inst);
  }

  @Override
  protected void emitEpilogue() {
    for (Selector selector : selectors) {
      selector.endLowering();
    }
  }
}
