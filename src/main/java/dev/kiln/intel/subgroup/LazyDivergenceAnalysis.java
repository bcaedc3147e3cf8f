package dev.kiln.intel.subgroup;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.pass.analysis.DivergenceAnalysis;

/**
 * Determines, during lowering, whether a source IR value is uniform across the active lanes. The
 * analysis runs on the first query that needs it, so most shaders skip it.
 */
public final class LazyDivergenceAnalysis implements DivergenceAnalysis.Policy {
  private final SelectionContext selection;
  private boolean analyzed;

  public LazyDivergenceAnalysis(SelectionContext selection) {
    this.selection = selection;
  }

  /** Invalidates the results of the previous shader. */
  public void reset() {
    analyzed = false;
  }

  public boolean isUniformValue(int sourceValue) {
    Ir sourceIr = selection.rewriter.source();
    int value = sourceIr.op(sourceValue) == Op.RESOURCE ? sourceIr.src0(sourceValue) : sourceValue;
    if (value == Ir.NONE || sourceIr.isConstant(value)) {
      return true;
    }
    if (!analyzed) {
      selection.divergence.analyzeDivergence(sourceIr, this);
      analyzed = true;
    }
    return !selection.divergence.isDivergent(value);
  }

  @Override
  public boolean isUniform(int inst, boolean assumed) {
    Ir sourceIr = selection.rewriter.source();
    // The driver draws one view at a time.
    return assumed
        || (sourceIr.op(inst) == Op.SYSTEM_VALUE
            && sourceIr.src0(inst) == SystemValue.VIEW_INDEX.code());
  }
}
