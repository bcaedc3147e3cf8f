package dev.kiln.pass.analysis;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatControls;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Decomposes a float sum into terms, and finds the factors that their coefficients have in common.
 *
 * <p>A <em>parameter</em> is a constant, uniform data, or a sum or product of parameters. A
 * <em>term</em> is a parameter, its coefficient, times a variable. A coefficient that is a sum of
 * products expands its term into <em>monomials</em>: a common factor, a cofactor and the variable.
 * An absent factor, NONE, is 1. Terms and monomials are kept on two stacks.
 *
 * <p>For an invariant sum, neither the decomposition nor its order depends on use counts or on the
 * order of commutative operands, because other code affects both.
 */
public final class LinearCombinations {
  /** The maximum number of terms of a sum, and of monomials of a term. */
  private static final int MAX_DIMENSION = 4;

  private static final int MIN_MONOMIAL_COUNT = 8;

  private final Shader shader;
  private final BitColumn parameters;
  private final IntColumn coefficients;
  private final IntColumn variables;
  private final IntColumn commonFactors;
  private final IntColumn cofactors;
  private final IntColumn monomialVariables;
  private Ir ir;
  private boolean isInvariant;

  public LinearCombinations(ColumnArena arena, Shader shader) {
    this.shader = shader;
    ir = shader.ir();
    parameters = arena.newBitColumn();
    coefficients = arena.newIntColumn();
    variables = arena.newIntColumn();
    commonFactors = arena.newIntColumn();
    cofactors = arena.newIntColumn();
    monomialVariables = arena.newIntColumn();
  }

  /** Finds the parameters of the current IR, and returns whether enough of them are sums. */
  public boolean findParameters() {
    ir = shader.ir();
    parameters.reset(ir.size());
    int sumCount = 0;
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (definesParameter(op, inst)) {
        parameters.set(inst);
        sumCount += op == Op.FFMA || op == Op.FADD ? 1 : 0;
      }
    }
    return sumCount >= MIN_MONOMIAL_COUNT / 2;
  }

  private boolean definesParameter(Op op, int inst) {
    return switch (op) {
      case CONST -> true;
      case LOAD_INVARIANT -> {
        int space = MemoryAccessFlags.space(ir.src2(inst));
        yield space == MemoryAccessFlags.UNIFORM || space == MemoryAccessFlags.PUSH;
      }
      case COMPONENT, FNEG -> parameters.get(ir.src0(inst));
      case FADD, FMUL, FFMA ->
          parameters.get(ir.src0(inst))
              && parameters.get(ir.src1(inst))
              && (op != Op.FFMA || parameters.get(ir.src2(inst)));
      default -> false;
    };
  }

  /**
   * Returns whether {@code sum} is a row of {@code (P M) v}. Unless it is invariant, other rows
   * must share {@code M}, and {@code P M} must not have been hoisted out of its region.
   */
  public boolean isMatrixChainRow(int sum) {
    if (parameters.get(sum)
        || ir.type(sum) == Type.B16
        || FloatControls.hasMode(shader.info().floatControls, ir.type(sum), FloatControls.STRICT)
        || !collectTerms(sum)
        || !expandTerms(0)) {
      return false;
    }
    return isInvariant
        || (shader.countUses().useCount(cofactors.last()) > 1
            && ir.region(coefficients.last()) == ir.region(sum));
  }

  /**
   * Replaces both stacks with the terms of {@code sum}, and returns false if it has other parts.
   */
  public boolean collectTerms(int sum) {
    isInvariant = ir.hasFlag(sum, InstructionFlags.INVARIANT);
    truncateTerms(0);
    truncateMonomials(0);
    return addTerms(sum, MAX_DIMENSION) && termCount() <= MAX_DIMENSION;
  }

  private boolean addTerms(int value, int maxDepth) {
    if (parameters.get(value)) {
      addTerm(value, NONE);
      return true;
    }
    if (maxDepth == 0 || !isRelaxedSumOrProduct(value)) {
      return false;
    }
    int a = ir.src0(value);
    int b = ir.src1(value);
    int first = parameters.get(b) ? b : a;
    int second = parameters.get(b) ? a : b;
    if (ir.op(value) == Op.FADD) {
      return (parameters.get(first) || !isInvariant)
          && addTerms(first, maxDepth - 1)
          && addTerms(second, maxDepth - 1);
    }
    if (!parameters.get(first)
        || parameters.get(second)
        || (ir.op(value) == Op.FFMA && !addTerms(ir.src2(value), maxDepth - 1))) {
      return false;
    }
    addTerm(first, second);
    return true;
  }

  /**
   * Pushes the monomials of the terms from {@code firstTerm} if each common factor is in two of
   * them on average, and returns whether it did.
   */
  public boolean expandTerms(int firstTerm) {
    int first = monomialCount();
    for (int term = firstTerm; term < termCount(); term++) {
      if (coefficients.get(term) == NONE) {
        truncateMonomials(first);
        return false;
      }
      addMonomials(coefficients.get(term), variables.get(term), MAX_DIMENSION);
    }
    int count = monomialCount() - first;
    boolean isProfitable =
        count >= MIN_MONOMIAL_COUNT
            && selectCommonFactors(first)
            && 2 * countGroups(first) <= count;
    if (!isProfitable) {
      truncateMonomials(first);
    }
    return isProfitable;
  }

  private void addMonomials(int value, int variable, int maxCount) {
    Op op = ir.op(value);
    boolean isRelaxed = isRelaxedSumOrProduct(value);
    int a = ir.src0(value);
    int b = ir.src1(value);
    if (isRelaxed && op == Op.FMUL) {
      addMonomial(a, b, variable);
    } else if (isRelaxed && maxCount > 1 && op == Op.FFMA) {
      addMonomials(ir.src2(value), variable, maxCount - 1);
      addMonomial(a, b, variable);
    } else if (isRelaxed
        && maxCount > 1
        && op == Op.FADD
        && (!isInvariant || isSum(a) != isSum(b))) {
      addMonomials(isSum(a) ? b : a, variable, 1);
      addMonomials(isSum(a) ? a : b, variable, maxCount - 1);
    } else {
      addMonomial(value, NONE, variable);
    }
  }

  private boolean isSum(int value) {
    return ir.op(value) == Op.FFMA || ir.op(value) == Op.FADD;
  }

  private boolean isRelaxedSumOrProduct(int value) {
    return (isSum(value) || ir.op(value) == Op.FMUL)
        && !ir.hasFlag(value, InstructionFlags.EXACT | InstructionFlags.KEEP_SPECIALS);
  }

  /**
   * Makes the more frequent factor of each monomial from {@code first} its common factor. Returns
   * false if there is a tie.
   */
  private boolean selectCommonFactors(int first) {
    for (int monomial = first; monomial < monomialCount(); monomial++) {
      int factor = commonFactors.get(monomial);
      int cofactor = cofactors.get(monomial);
      if (cofactor == NONE) {
        continue;
      }
      int difference = countOccurrences(first, factor) - countOccurrences(first, cofactor);
      if (difference == 0) {
        return false;
      }
      if (difference < 0) {
        commonFactors.set(monomial, cofactor);
        cofactors.set(monomial, factor);
      }
    }
    return true;
  }

  private int countOccurrences(int first, int factor) {
    int count = 0;
    for (int i = ir.isConstant(factor) ? monomialCount() : first; i < monomialCount(); i++) {
      count += commonFactors.get(i) == factor || cofactors.get(i) == factor ? 1 : 0;
    }
    return count;
  }

  private int countGroups(int first) {
    int count = 0;
    for (int monomial = first; monomial < monomialCount(); monomial++) {
      count += isFirstOfGroup(first, monomial) ? 1 : 0;
    }
    return count;
  }

  /** Returns whether no monomial in [{@code first}, {@code monomial}) has its common factor. */
  public boolean isFirstOfGroup(int first, int monomial) {
    int index = first;
    while (commonFactors.get(index) != commonFactors.get(monomial)) {
      index++;
    }
    return index == monomial;
  }

  /** Pushes {@code monomial} and the later ones with its common factor, without that factor. */
  public void addTermsOfGroup(int monomial) {
    for (int i = monomial; i < monomialCount(); i++) {
      if (commonFactors.get(i) == commonFactors.get(monomial)) {
        addTerm(cofactors.get(i), monomialVariables.get(i));
      }
    }
  }

  public void addTerm(int coefficient, int variable) {
    coefficients.add(coefficient);
    variables.add(variable);
  }

  private void addMonomial(int factor, int cofactor, int variable) {
    commonFactors.add(factor);
    cofactors.add(cofactor);
    monomialVariables.add(variable);
  }

  public int termCount() {
    return coefficients.size();
  }

  public int monomialCount() {
    return commonFactors.size();
  }

  public int getCoefficient(int term) {
    return coefficients.get(term);
  }

  public int getVariable(int term) {
    return variables.get(term);
  }

  public void setVariable(int term, int variable) {
    variables.set(term, variable);
  }

  public int getCommonFactor(int monomial) {
    return commonFactors.get(monomial);
  }

  public void truncateTerms(int count) {
    coefficients.resize(count);
    variables.resize(count);
  }

  public void truncateMonomials(int count) {
    commonFactors.resize(count);
    cofactors.resize(count);
    monomialVariables.resize(count);
  }
}
