package dev.kiln.ir;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleIndex;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Tests one rule against the constant evaluator. It builds the pattern with random bit sizes,
 * constants, operand ranges and float controls, applies the rule with the real matcher, and
 * compares both values on sampled inputs. It then tests 8-bit values exhaustively: one input with
 * every constant, or two inputs.
 */
final class RuleChecker implements AutoCloseable {
  private static final int MAX_ATTEMPT_COUNT = 50_000;
  private static final int INSTANCE_COUNT = Integer.getInteger("kiln.rules.instances", 100);
  private static final int SAMPLE_COUNT = 40;
  private static final int EXHAUSTIVE_BITS = 16;

  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);
  private final IrBuilder builder = shader.builder();
  private final Rule rule;
  private final List<Rule> variants;
  private final SplittableRandom random = new SplittableRandom(1);
  private final PatternGenerator generator;
  private int matchCount;
  private boolean hasTriedAllPairs;

  private RuleChecker(Rule rule) {
    this.rule = rule;
    generator = new PatternGenerator(shader, rule, random);
    variants = RuleIndex.createVariants(rule);
  }

  /**
   * Returns a counterexample to {@code rule}, or null. A rule that never matches is also reported.
   */
  static @Nullable String findCounterexample(Rule rule) {
    try (RuleChecker checker = new RuleChecker(rule)) {
      return checker.searchCounterexample();
    }
  }

  @Override
  public void close() {
    arena.close();
  }

  private @Nullable String searchCounterexample() {
    String error = null;
    for (int attempt = 0;
        attempt < MAX_ATTEMPT_COUNT && matchCount < INSTANCE_COUNT && error == null;
        attempt++) {
      error = checkRandomInstance();
    }
    for (generator.enumeratedConstant = 0;
        generator.enumeratedConstant < 1 << Byte.SIZE && error == null;
        generator.enumeratedConstant++) {
      error = checkRandomInstance();
    }
    return matchCount == 0 ? rule.location() + ": never matches" : error;
  }

  private @Nullable String checkRandomInstance() {
    int original = generator.instantiatePattern();
    int replacement = original == NONE ? NONE : applyRule(original);
    if (replacement == NONE) {
      return null;
    }
    matchCount++;
    String error = findMismatch(original, replacement);
    return error == null
        ? null
        : "%s: %s, float controls %x%n%s"
            .formatted(
                rule.location(), error, shader.info().floatControls, IrPrinter.print(builder.ir()));
  }

  /**
   * Applies the rule to {@code root}. In half of the calls the replacement is also simplified and
   * lowered, as in a real compilation.
   */
  private int applyRule(int root) {
    if (!rule.hasProperty(Rule.EARLY)
        && random.nextBoolean()
        && (!generator.usesFloats
            || (rule.hasProperty(Rule.LATE) && !rule.hasProperty(Rule.INEXACT | Rule.FINITE)))) {
      builder.useLateRules();
      builder.setFlags(InstructionFlags.EXACT);
    }
    return generator.applyVariant(variants.get(random.nextInt(variants.size())), root);
  }

  private @Nullable String findMismatch(int original, int replacement) {
    Ir ir = builder.ir();
    try {
      IrValidator.validate(ir);
    } catch (IrValidator.InvalidIrException e) {
      return e.getMessage();
    }
    if (ir.type(original) != ir.type(replacement)) {
      return "the replacement has type "
          + Type.formatType(ir.type(replacement))
          + ", expected "
          + Type.formatType(ir.type(original));
    }
    if (rule.hasProperty(Rule.FINITE | Rule.INEXACT)
        && ir.hasFlag(original, InstructionFlags.EXACT)) {
      return "the inexact rule matches an EXACT instruction";
    }
    int inputBits = generator.inputs.stream().mapToInt(input -> Type.bitSize(ir.type(input))).sum();
    boolean exhaustive =
        inputBits < EXHAUSTIVE_BITS
            || (inputBits == EXHAUSTIVE_BITS
                && generator.enumeratedConstant >= 0
                && !hasTriedAllPairs);
    int caseCount = exhaustive ? 1 << inputBits : SAMPLE_COUNT;
    hasTriedAllPairs |= exhaustive && inputBits == EXHAUSTIVE_BITS;
    BasicBlockEvaluator evaluator = new BasicBlockEvaluator(ir, shader.info().floatControls);
    for (int i = 0; i < caseCount; i++) {
      long remainingBits = i;
      for (int input : generator.inputs) {
        int type = ir.type(input);
        evaluator.set(
            input,
            exhaustive ? remainingBits & Type.bitMask(type) : generator.generateSample(type));
        remainingBits >>>= Type.bitSize(type);
      }
      evaluator.run();
      if (isInDomain(evaluator, original)
          && !haveEquivalentResults(evaluator, original, replacement)) {
        return "%"
            + original
            + " is "
            + Long.toHexString(evaluator.get(original))
            + " but %"
            + replacement
            + " is "
            + Long.toHexString(evaluator.get(replacement))
            + " for inputs "
            + generator.inputs.stream()
                .map(input -> Long.toHexString(evaluator.get(input)))
                .toList();
      }
    }
    return null;
  }

  private boolean isInDomain(BasicBlockEvaluator evaluator, int root) {
    boolean finite = rule.hasProperty(Rule.FINITE | Rule.INEXACT | Rule.APPROXIMATE);
    for (int inst = Ir.FIRST; inst <= root; inst++) {
      if (!evaluator.isDefined(inst) || (finite && !evaluator.isFinite(inst))) {
        return false;
      }
    }
    return true;
  }

  private boolean haveEquivalentResults(
      BasicBlockEvaluator evaluator, int original, int replacement) {
    Ir ir = builder.ir();
    int type = ir.type(original);
    if (evaluator.get(original) == evaluator.get(replacement)) {
      return true;
    }
    if (!generator.usesFloats || type < Type.B16 || !hasFloatResult(ir.op(original))) {
      return false;
    }
    double expected = FloatEncoding.decode(type, evaluator.get(original));
    double actual = FloatEncoding.decode(type, evaluator.get(replacement));
    if (rule.hasProperty(Rule.INEXACT | Rule.APPROXIMATE)) {
      return Math.abs(expected - actual)
              <= Math.scalb(
                  Math.max(Math.abs(expected), 4), 4 - FloatEncoding.fractionBitCount(type))
          || isAtDiscontinuity(evaluator, original, actual - expected);
    }
    return (Double.isNaN(expected) && Double.isNaN(actual))
        || (rule.hasProperty(Rule.FINITE) && expected == actual);
  }

  /**
   * If the quotient is within rounding error of an integer, the remainder may differ by one
   * divisor.
   */
  private boolean isAtDiscontinuity(BasicBlockEvaluator evaluator, int root, double error) {
    Ir ir = builder.ir();
    if (ir.op(root) != Op.FMOD && ir.op(root) != Op.FREM) {
      return false;
    }
    int type = ir.type(root);
    double divisor = FloatEncoding.decode(type, evaluator.get(ir.src1(root)));
    double quotient = FloatEncoding.decode(type, evaluator.get(ir.src0(root))) / divisor;
    double tolerance = Math.scalb(1.0, 6 - FloatEncoding.fractionBitCount(type));
    return Math.abs(quotient - Math.rint(quotient)) < tolerance
        && Math.abs(Math.abs(error / divisor) - 1) < tolerance;
  }

  private static boolean hasFloatResult(Op op) {
    return op != Op.F2I && op != Op.F2U && op != Op.FREXP_EXPONENT && op != Op.PACK_HALF;
  }
}
