package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.FloatControls;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleFile;
import dev.kiln.ir.rules.RuleIndex;
import dev.kiln.ir.rules.RulePattern;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first algebraic rule that matches an instruction before it is emitted, and builds the
 * replacement. Nothing is allocated.
 */
public final class AlgebraicSimplifier {
  private static final @Nullable RuleIndex[] INDEXES = RuleIndex.of(RuleFile.getAlgebra().rules());

  /** Lazily loads the 64-bit rules for the first shader that has 64-bit arithmetic. */
  private static final class Rules64Holder {
    static final @Nullable RuleIndex[] INDEXES = RuleIndex.of(RuleFile.getWide().rules());
  }

  private final Shader shader;
  private final IrBuilder builder;
  private final RuleReplacementBuilder replacementBuilder;

  private @Nullable List<Rule> rules;
  private @Nullable RuleIndex[] indexes = INDEXES;
  private @Nullable Consumer<Rule> observer;

  // The value of each node of the pattern that is being matched.
  private final int[] nodeValues = new int[RulePattern.MAX_NODE_COUNT];

  AlgebraicSimplifier(Shader shader, IrBuilder builder) {
    this.shader = shader;
    this.builder = builder;
    replacementBuilder = new RuleReplacementBuilder(shader, builder);
  }

  /** Uses {@code rules} instead of those of {@link RuleFile#getAlgebra}, unless it is null. */
  @SuppressWarnings("ReferenceEquality") // The list is immutable, and indexing it is expensive.
  public void setRules(@Nullable List<Rule> rules) {
    if (rules != this.rules) {
      this.rules = rules;
      indexes = rules == null ? INDEXES : RuleIndex.of(rules);
    }
  }

  /** Sets the {@code observer} of each rule that is applied. It may receive a commuted copy. */
  public void setObserver(@Nullable Consumer<Rule> observer) {
    this.observer = observer;
  }

  void reset() {
    replacementBuilder.reset();
  }

  /**
   * Returns the replacement of an arithmetic instruction, or NONE. If {@code alreadySimplified} is
   * true, only late rules are tried.
   */
  int simplifyInstruction(Op op, int type, int a, int b, int c, int d, boolean alreadySimplified) {
    Ir ir = builder.ir();
    int sourceType = ir.type(a);
    boolean late = builder.isLate();
    RuleIndex index = indexes[op.code()];
    boolean needs64BitRules = late && (type == Type.B64 || sourceType == Type.B64);
    while (index != null || needs64BitRules) {
      if (index == null) {
        index = Rules64Holder.INDEXES[op.code()];
        needs64BitRules = false;
        continue;
      }
      long candidates = index.findCandidatesByType(late, alreadySimplified, type, sourceType);
      candidates &= candidates == 0 ? 0 : index.findCandidatesByOperands(ir, a, b, c);
      for (; candidates != 0; candidates &= candidates - 1) {
        int result =
            applyRule(index.pattern(Long.numberOfTrailingZeros(candidates)), type, a, b, c, d);
        if (result != NONE) {
          return result;
        }
      }
      index = index.overflow();
    }
    return NONE;
  }

  /**
   * Returns the replacement that the rule of {@code pattern} produces for the operands {@code a} to
   * {@code d}, or NONE if it does not match.
   */
  public int applyRule(RulePattern pattern, int type, int a, int b, int c, int d) {
    nodeValues[0] = a;
    nodeValues[1] = b;
    nodeValues[2] = c;
    nodeValues[3] = d;
    return pattern.matches(builder.ir(), nodeValues) ? applyMatchedRule(pattern, type) : NONE;
  }

  private int applyMatchedRule(RulePattern pattern, int type) {
    Rule rule = pattern.rule();
    Ir ir = builder.ir();
    int options = shader.lowering() & (rule.requiredOptions() | rule.excludedOptions());
    int floatFlags =
        (builder.flags() | pattern.collectFlags(ir, nodeValues)) & InstructionFlags.STRICT_FLOAT;
    if (options != rule.requiredOptions()
        || !isAllowedByFloatMode(rule, floatFlags, type)
        || !isAllowedByFloatMode(rule, floatFlags, ir.type(nodeValues[0]))) {
      return NONE;
    }
    int strictFlags =
        rule.hasProperty(Rule.STRICT) ? InstructionFlags.EXACT | InstructionFlags.KEEP_SPECIALS : 0;
    int result =
        replacementBuilder.buildReplacement(pattern, nodeValues, type, strictFlags | floatFlags);
    if (observer != null && result != NONE) {
      observer.accept(rule);
    }
    return result;
  }

  private boolean isAllowedByFloatMode(Rule rule, int floatFlags, int type) {
    int controls = shader.info().floatControls;
    if (rule.hasProperty(Rule.FINITE | Rule.INEXACT)) {
      return floatFlags == 0
          && !(rule.hasProperty(Rule.INEXACT) && builder.defersInexactRules())
          && !FloatControls.hasMode(controls, type, FloatControls.STRICT);
    }
    return !rule.hasProperty(Rule.UNFLUSHED)
        || !FloatControls.hasMode(controls, type, FloatControls.FLUSH_DENORMALS);
  }
}
