package dev.kiln.ir.rules;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rules for one opcode, indexed by the operand constraints of their patterns. A few table
 * lookups return a bit mask of candidate rules, which is empty for most instructions.
 */
public final class RuleIndex {
  private static final int INDEXED_OPERAND_COUNT = 3;
  private static final int BUCKET_BITS = 6;
  private static final int KEY_COUNT = Op.opcodeCount() + (1 << BUCKET_BITS);
  private static final int TYPE_COUNT = Type.B64 + 1;
  private static final int HASH_MULTIPLIER = 0x9E3779B1;

  private final RulePattern[] patterns = new RulePattern[Long.SIZE];
  private int ruleCount;
  private @Nullable RuleIndex overflow;
  private final long[] byKey = new long[INDEXED_OPERAND_COUNT * KEY_COUNT];
  private final long[] anyKey = new long[INDEXED_OPERAND_COUNT];
  // By phase and result type, and by the first operand's type.
  private final long[] earlyByType = new long[TYPE_COUNT];
  private final long[] lateByType = new long[TYPE_COUNT];
  private final long[] bySourceType = new long[TYPE_COUNT];
  // Masks of the late-only rules, and of the rules that use one variable for two operands.
  private long lateOnlyMask;
  private long repeatedOperandMask;

  /**
   * Returns the index of {@code rules} for each opcode number, or null for an opcode without rules.
   */
  public static @Nullable RuleIndex[] of(List<Rule> rules) {
    @Nullable RuleIndex[] indexes = new RuleIndex[Op.opcodeCount()];
    for (Rule rule : rules) {
      int code = rule.pattern().op.code();
      RuleIndex index = indexes[code];
      if (index == null) {
        index = new RuleIndex();
        indexes[code] = index;
      }
      for (Rule variant : createVariants(rule)) {
        index.add(variant);
      }
    }
    return indexes;
  }

  /** Returns a copy of {@code rule} for each commutation of its pattern. */
  public static List<Rule> createVariants(Rule rule) {
    List<Rule> variants = new ArrayList<>();
    for (RuleExpression pattern : enumerateCommutations(rule.pattern(), rule)) {
      variants.add(rule.withPattern(pattern));
    }
    return variants;
  }

  /**
   * Returns the lookup key of {@code value}: its opcode, or a hash of its bits if it is a constant.
   */
  private static int computeKey(Ir ir, int value) {
    int code = ir.opcodeNumber(value);
    return code == Op.CONST.code() ? computeConstantKey(ir.src0(value) ^ ir.src1(value)) : code;
  }

  public long findCandidatesByType(
      boolean isLate, boolean alreadySimplified, int type, int sourceType) {
    return (isLate ? lateByType : earlyByType)[type]
        & bySourceType[sourceType]
        & (alreadySimplified ? lateOnlyMask : -1);
  }

  public long findCandidatesByOperands(Ir ir, int a, int b, int c) {
    return (byKey[computeKey(ir, a)] | anyKey[0])
        & (byKey[KEY_COUNT + computeKey(ir, b)] | anyKey[1])
        & (byKey[2 * KEY_COUNT + computeKey(ir, c)] | anyKey[2])
        & (a == b || a == c || b == c ? -1 : ~repeatedOperandMask);
  }

  public RulePattern pattern(int bit) {
    return patterns[bit];
  }

  /** Returns the index of the rules that do not fit in this 64-bit candidate mask, or null. */
  public @Nullable RuleIndex overflow() {
    return overflow;
  }

  private static int computeConstantKey(int hash) {
    return Op.opcodeCount() + ((hash * HASH_MULTIPLIER) >>> (Integer.SIZE - BUCKET_BITS));
  }

  private void add(Rule rule) {
    if (ruleCount == patterns.length) {
      overflow = overflow == null ? new RuleIndex() : overflow;
      overflow.add(rule);
      return;
    }
    long bit = 1L << ruleCount;
    patterns[ruleCount++] = new RulePattern(rule);
    RuleExpression[] operands = rule.pattern().operands;
    for (int type = Type.BOOL; type < TYPE_COUNT; type++) {
      long typeBit = acceptsType(rule.pattern(), type) ? bit : 0;
      earlyByType[type] |= rule.hasProperty(Rule.LATE) ? 0 : typeBit;
      lateByType[type] |= rule.hasProperty(Rule.EARLY) ? 0 : typeBit;
      bySourceType[type] |= acceptsType(operands[0], type) ? bit : 0;
    }
    lateOnlyMask |= rule.hasProperty(Rule.LATE) ? bit : 0;
    for (int i = 0; i < INDEXED_OPERAND_COUNT; i++) {
      for (int j = i + 1; j < Math.min(operands.length, INDEXED_OPERAND_COUNT); j++) {
        boolean isSameVariable =
            operands[i].kind == RuleExpression.Kind.VARIABLE
                && operands[j].kind == RuleExpression.Kind.VARIABLE
                && operands[i].slot == operands[j].slot;
        repeatedOperandMask |= isSameVariable ? bit : 0;
      }
      if (i >= operands.length || operands[i].kind == RuleExpression.Kind.VARIABLE) {
        anyKey[i] |= bit;
      } else {
        addKeys(i * KEY_COUNT, operands[i], bit);
      }
    }
  }

  private void addKeys(int tableOffset, RuleExpression operand, long bit) {
    if (operand.kind == RuleExpression.Kind.OPERATION) {
      byKey[tableOffset + operand.op.code()] |= bit;
    } else if (operand.kind == RuleExpression.Kind.CONSTANT) {
      for (int key = Op.opcodeCount(); key < KEY_COUNT; key++) {
        byKey[tableOffset + key] |= bit;
      }
    } else {
      int minType = operand.kind == RuleExpression.Kind.FLOAT ? Type.B16 : Type.BOOL;
      for (int type = minType; type < TYPE_COUNT; type++) {
        byKey[tableOffset + computeConstantKey(Long.hashCode(operand.encodeLiteral(type)))] |= bit;
      }
    }
  }

  private static boolean acceptsType(RuleExpression expression, int type) {
    return expression.type == Type.VOID || expression.type == type;
  }

  private static List<RuleExpression> enumerateCommutations(RuleExpression expression, Rule rule) {
    List<RuleExpression> variants = new ArrayList<>();
    variants.add(expression);
    for (int i = 0; i < expression.operands.length; i++) {
      List<RuleExpression> operandVariants = enumerateCommutations(expression.operands[i], rule);
      for (RuleExpression variant : variants.toArray(new RuleExpression[0])) {
        for (int variantIndex = 1; variantIndex < operandVariants.size(); variantIndex++) {
          RuleExpression[] operands = variant.operands.clone();
          operands[i] = operandVariants.get(variantIndex);
          variants.add(expression.withOperands(operands));
        }
      }
    }
    if (expression.op.isCommutative()
        && isOrderSignificant(expression.operands[0], expression.operands[1], rule)) {
      for (RuleExpression variant : variants.toArray(new RuleExpression[0])) {
        RuleExpression[] operands = variant.operands.clone();
        operands[0] = variant.operands[1];
        operands[1] = variant.operands[0];
        variants.add(expression.withOperands(operands));
      }
    }
    return variants;
  }

  /**
   * Constants are always the second operand, and two unconstrained variables match in either order.
   */
  private static boolean isOrderSignificant(
      RuleExpression first, RuleExpression second, Rule rule) {
    return !second.matchesConstants()
        && !(isUnconstrained(first, rule) && isUnconstrained(second, rule));
  }

  private static boolean isUnconstrained(RuleExpression expression, Rule rule) {
    if (expression.kind != RuleExpression.Kind.VARIABLE) {
      return false;
    }
    int occurrenceCount = countOccurrences(rule.pattern(), expression.slot);
    for (RuleExpression guard : rule.guards()) {
      occurrenceCount += countOccurrences(guard, expression.slot);
    }
    return occurrenceCount == 1;
  }

  private static int countOccurrences(RuleExpression expression, int slot) {
    int count = expression.kind == RuleExpression.Kind.VARIABLE && expression.slot == slot ? 1 : 0;
    for (RuleExpression operand : expression.operands) {
      count += countOccurrences(operand, slot);
    }
    return count;
  }
}
