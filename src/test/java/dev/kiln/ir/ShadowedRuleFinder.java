package dev.kiln.ir;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleIndex;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.Optimizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Finds the sizes at which a rule matches its pattern in isolation, but never fires among the other
 * rules, because one of them rewrites the pattern or a part of it first. If the rule fires at
 * another size, and the other rules give the same code, nothing is lost and it is not reported.
 */
final class ShadowedRuleFinder implements AutoCloseable {
  private static final int MIN_ATTEMPT_COUNT = 400;
  private static final int MAX_ATTEMPT_COUNT = 400_000;

  /**
   * The search ends after this many instances that match the rule, but in which it does not fire.
   */
  private static final int MAX_MISS_COUNT = 5_000;

  /** The types of an instruction's result and first data operand. */
  private record Size(int type, int operandType) {
    @Override
    public String toString() {
      return Type.bitSize(operandType)
          + " bits"
          + (type == operandType || type == Type.BOOL ? "" : " to " + Type.bitSize(type));
    }
  }

  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);
  private final IrBuilder builder = shader.builder();
  private final Optimizer optimizer = new Optimizer(arena, shader);
  private final Rewriter deferringRewriter =
      new Rewriter(arena, shader) {
        @Override
        protected void emitPrologue() {
          builder.deferInexactRules();
        }
      };
  private final List<Rule> appliedRules = new ArrayList<>();

  /** {@code rules} replace those of algebra.rules. */
  ShadowedRuleFinder(List<Rule> rules) {
    builder.simplifier().setRules(rules);
    builder.simplifier().setObserver(appliedRules::add);
  }

  /** Returns a message for each size at which {@code rule} is shadowed. */
  List<String> findShadowedSizes(Rule rule) {
    List<Rule> variants = RuleIndex.createVariants(rule);
    Set<Size> firedSizes = new HashSet<>();
    Map<Size, String> messages = new LinkedHashMap<>();
    int missCount = 0;
    for (int seed = 0; seed < MAX_ATTEMPT_COUNT && missCount < MAX_MISS_COUNT; seed++) {
      if (seed >= MIN_ATTEMPT_COUNT && !firedSizes.isEmpty() && messages.isEmpty()) {
        break;
      }
      int root = createGenerator(rule, seed).instantiatePattern();
      Size size = root == NONE ? null : getSize(root);
      Rule variant = variants.get(seed % variants.size());
      if (size == null
          || firedSizes.contains(size)
          || createGenerator(rule, seed).applyVariant(variant, root) == NONE) {
        continue;
      }
      optimizeValue(root, seed);
      if (appliedRules.stream().anyMatch(other -> other.replacement().equals(rule.replacement()))) {
        firedSizes.add(size);
        messages.remove(size);
        continue;
      }
      missCount++;
      if (!messages.containsKey(size) && !sharesProducts(seed)) {
        String message = describeShadowing(rule, size);
        List<String> actualCode = printCode();
        PatternGenerator generator = createGenerator(rule, seed);
        optimizeValue(generator.applyVariant(variant, generator.instantiatePattern()), seed);
        if (!printCode().equals(actualCode)) {
          messages.put(size, message);
        }
      }
    }
    return firedSizes.isEmpty() && messages.isEmpty()
        ? List.of(rule.location() + ": " + rule.pattern().op.mnemonic() + " never fires")
        : List.copyOf(messages.values());
  }

  private PatternGenerator createGenerator(Rule rule, int seed) {
    return new PatternGenerator(shader, rule, new SplittableRandom(seed));
  }

  private List<String> printCode() {
    List<String> lines = new ArrayList<>();
    IrPrinter.printInstructions(shader, (line, _) -> lines.add(line));
    return lines;
  }

  private String describeShadowing(Rule rule, Size size) {
    return "%s: %s never fires at %s, where these do: %s"
        .formatted(
            rule.location(),
            rule.pattern().op.mnemonic(),
            size,
            appliedRules.stream().map(Rule::location).distinct().limit(4).toList());
  }

  private Size getSize(int root) {
    Ir ir = builder.ir();
    return new Size(ir.type(root), ir.type(ir.operand(root, ir.op(root) == Op.SELECT ? 1 : 0)));
  }

  /**
   * Finishes the IR with a use of {@code value}, and applies all the rules. For some seeds, inexact
   * rules wait as they do for invariant outputs, or each product has a second use.
   */
  private void optimizeValue(int value, int seed) {
    emitUse(value);
    Ir ir = builder.ir();
    for (int inst = Ir.FIRST; inst < value && sharesProducts(seed); inst++) {
      if (ir.op(inst) == Op.FMUL) {
        emitUse(builder.emit(Op.FADD, inst, inst));
      }
    }
    shader.commit();
    shader.setSimplifying(true);
    appliedRules.clear();
    if (seed % 5 == 0) {
      deferringRewriter.run();
    }
    List.of("clean-up", "late-rules", "drop-dead-rows").forEach(optimizer::runPass);
  }

  private static boolean sharesProducts(int seed) {
    return seed % 7 == 0;
  }

  private void emitUse(int value) {
    int mark = builder.markOperands();
    builder.pushOperand(value);
    builder.pushOperand(0);
    builder.pushOperand(0);
    builder.emitWithOperands(Op.TARGET_EFFECT, Type.VOID, mark);
  }

  @Override
  public void close() {
    arena.close();
  }
}
