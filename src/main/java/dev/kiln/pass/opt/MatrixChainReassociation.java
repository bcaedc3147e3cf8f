package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.analysis.LinearCombinations;

/**
 * Reassociates {@code (P M) v} to {@code P (M v)} where the products are written out as scalar
 * arithmetic and the matrices come from uniform buffers or push constants.
 *
 * <pre>
 *   (p0 m00 + p1 m10) v0 + (p0 m01 + p1 m11) v1  =>  p0 (m00 v0 + m01 v1) + p1 (m10 v0 + m11 v1)
 * </pre>
 *
 * <p>Each row is rewritten separately, and value numbering shares {@code M v} between the rows. The
 * result for an invariant value depends only on its own expression, so this pass must precede those
 * that change expressions according to other code, such as unrolling. Costs one scan in graphics
 * stages, and one rewrite if any sum qualifies.
 */
public final class MatrixChainReassociation extends Rewriter implements Pass {
  /** The maximum number of matrices in a chain, minus one. */
  private static final int MAX_DEPTH = 4;

  private final LinearCombinations combinations;
  private final BitColumn selectedSums;

  public MatrixChainReassociation(ColumnArena arena, Shader shader) {
    super(arena, shader);
    combinations = new LinearCombinations(arena, shader);
    selectedSums = arena.newBitColumn();
  }

  @Override
  public String name() {
    return "reassociate-matrices";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    StageState.Kind stage = shader.info().stage;
    if ((stage.hasWorkgroup() && !stage.isPreRasterization())
        || !source.contains(Op.LOAD_INVARIANT)
        || !source.contains(Op.FMUL)
        || !combinations.findParameters()
        || !selectSums()) {
      return false;
    }
    run();
    return true;
  }

  private boolean selectSums() {
    shader.countUses();
    selectedSums.reset(source.size());
    boolean found = false;
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      Op op = source.op(inst);
      if ((op == Op.FFMA || op == Op.FADD) && isLive(inst) && combinations.isMatrixChainRow(inst)) {
        selectedSums.set(inst);
        deselectPartialSum(op == Op.FFMA ? source.src2(inst) : source.src0(inst));
        deselectPartialSum(op == Op.FFMA ? NONE : source.src1(inst));
        found = true;
      }
    }
    return found;
  }

  /** An {@code addend} without other uses is dead after the rewrite. */
  private void deselectPartialSum(int addend) {
    if (useCount(addend) == 1) {
      selectedSums.clear(addend);
    }
  }

  @Override
  protected int rewriteInstruction(int inst) {
    if (!selectedSums.get(inst)) {
      return copyInstruction(inst);
    }
    combinations.collectTerms(inst);
    for (int term = 0; term < combinations.termCount(); term++) {
      combinations.setVariable(term, getMappedOrAbsent(combinations.getVariable(term)));
    }
    return emitFactoredSum(source.type(inst), 0, 0);
  }

  /**
   * Emits the sum of the terms from {@code firstTerm}, and removes them. Their coefficients are
   * source values, and their variables are new values.
   */
  private int emitFactoredSum(int type, int firstTerm, int depth) {
    int firstMonomial = combinations.monomialCount();
    if (depth == MAX_DEPTH || !combinations.expandTerms(firstTerm)) {
      return emitSum(type, firstTerm);
    }
    combinations.truncateTerms(firstTerm);
    for (int monomial = firstMonomial; monomial < combinations.monomialCount(); monomial++) {
      if (combinations.isFirstOfGroup(firstMonomial, monomial)) {
        int firstInnerTerm = combinations.termCount();
        combinations.addTermsOfGroup(monomial);
        int innerSum = emitFactoredSum(type, firstInnerTerm, depth + 1);
        combinations.addTerm(combinations.getCommonFactor(monomial), innerSum);
      }
    }
    combinations.truncateMonomials(firstMonomial);
    return emitFactoredSum(type, firstTerm, depth + 1);
  }

  private int emitSum(int type, int firstTerm) {
    int sum = NONE;
    for (int term = firstTerm; term < combinations.termCount(); term++) {
      int coefficient = getMappedOrAbsent(combinations.getCoefficient(term));
      int variable = combinations.getVariable(term);
      if (coefficient != NONE && variable != NONE) {
        sum =
            sum == NONE
                ? builder.emit(Op.FMUL, coefficient, variable)
                : builder.emit(Op.FFMA, coefficient, variable, sum);
      } else {
        int addend =
            coefficient != NONE
                ? coefficient
                : variable != NONE ? variable : builder.getFloat(type, 1);
        sum = sum == NONE ? addend : builder.emit(Op.FADD, sum, addend);
      }
    }
    combinations.truncateTerms(firstTerm);
    return sum;
  }

  private int getMappedOrAbsent(int value) {
    return value == NONE ? NONE : getMappedValue(value);
  }
}
