package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.OpSignature;
import dev.kiln.ir.RangeAnalysis;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleExpression;
import dev.kiln.ir.rules.RulePattern;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a matched rule's guards and emits its replacement through the builder, which may apply
 * further rules. A constant is stored on a stack, with a negative handle, until an instruction uses
 * it, so that guards and constant arithmetic emit no instructions.
 */
final class RuleReplacementBuilder {
  private static final int MAX_CHAIN_LENGTH = 7;
  private static final int INITIAL_STACK_SIZE = 256;

  /**
   * Some guarded rules rewrite one instruction of a chain and then apply recursively to the rest.
   * They stop at this depth, so that neither stack depth nor time depends on the input. No lowering
   * rule nests this deeply.
   */
  private static final int MAX_RULE_DEPTH = 32;

  /** Only a cycle of rules, such as {@code a + b => b + a}, reaches this depth. */
  private static final int CYCLE_DEPTH = 4 * MAX_RULE_DEPTH;

  // The limits on the expressions of extra rules, which bound the stack depth and the time to
  // simplify one instruction.
  private static final int MAX_EXPRESSION_DEPTH = 512;
  private static final int MAX_EXPRESSION_COUNT = 100_000;

  private final Shader shader;
  private final IrBuilder builder;
  private final RangeAnalysis ranges;
  // Stacks of variables and constants, whose size depends on the rules and not on the shader.
  private int[] frames = new int[INITIAL_STACK_SIZE];
  private long[] constantBits = new long[INITIAL_STACK_SIZE];
  private int[] constantTypes = new int[INITIAL_STACK_SIZE];
  private int frameEnd;
  private int constantCount;
  private int depth;
  private int expressionDepth;
  private int expressionCount;

  /** The rule that is being applied, if its types are checked. */
  private @Nullable Rule checkedRule;

  RuleReplacementBuilder(Shader shader, IrBuilder builder) {
    this.shader = shader;
    this.builder = builder;
    ranges = builder.ranges();
  }

  void reset() {
    frameEnd = 0;
    constantCount = 0;
    depth = 0;
    expressionDepth = 0;
    checkedRule = null;
  }

  /** Returns the value of the replacement, or NONE if a guard is false. */
  int buildReplacement(RulePattern pattern, int[] nodeValues, int type, int flags) {
    Rule rule = pattern.rule();
    if (depth >= MAX_RULE_DEPTH && isCutOff(rule)) {
      return NONE;
    }
    expressionCount = depth == 0 ? 0 : expressionCount;
    int frame = allocateFrame(rule.slotCount());
    int oldConstantCount = constantCount;
    pattern.copyBindings(nodeValues, frames, frame);
    Rule outerRule = checkedRule;
    checkedRule = rule.hasProperty(Rule.EXTERNAL) ? rule : null;
    int result = NONE;
    // A guard of an extra rule may emit instructions, and so apply rules.
    depth++;
    if (evaluateGuards(rule.guards(), frame)) {
      int outerFlags = builder.flags();
      builder.setFlags(flags);
      result = materializeValue(buildExpression(rule.replacement(), frame, type));
      builder.setFlags(outerFlags);
      if (checkedRule != null) {
        RuleTypeChecker.checkReplacement(rule, getType(result), type);
      }
    }
    depth--;
    checkedRule = outerRule;
    frameEnd = frame;
    constantCount = oldConstantCount;
    return result;
  }

  /** Returns whether {@code rule} is skipped beyond {@link #MAX_RULE_DEPTH}. */
  private boolean isCutOff(Rule rule) {
    if (depth >= CYCLE_DEPTH) {
      throw ShaderException.ofLimit(
          "rules are nested " + depth + " deep at " + rule.location() + ", so they form a cycle");
    }
    return !rule.hasProperty(Rule.LATE) && !rule.guards().isEmpty() && rule.requiredOptions() == 0;
  }

  private int allocateFrame(int slotCount) {
    int frame = frameEnd;
    frameEnd += slotCount;
    if (frameEnd > frames.length) {
      frames = Arrays.copyOf(frames, 2 * frameEnd);
    }
    return frame;
  }

  /** This is a method because evaluating {@code value} may reallocate the array. */
  private void bindVariable(int index, int value) {
    frames[index] = value;
  }

  private boolean evaluateGuards(List<RuleExpression> guards, int frame) {
    for (int i = 0; i < guards.size(); i++) {
      int guardValue = buildExpression(guards.get(i), frame, Type.BOOL);
      if (!isConstant(guardValue) || getConstantBits(guardValue) == 0) {
        return false;
      }
    }
    return true;
  }

  /** Builds {@code expression}, with {@code expectedType} if it has no type of its own. */
  private int buildExpression(RuleExpression expression, int frame, int expectedType) {
    return expression.kind == RuleExpression.Kind.VARIABLE
        ? frames[frame + expression.slot]
        : buildNonVariable(expression, frame, expectedType);
  }

  private int buildNonVariable(RuleExpression expression, int frame, int expectedType) {
    if (checkedRule == null) {
      return buildByKind(expression, frame, expectedType);
    }
    if (++expressionDepth > MAX_EXPRESSION_DEPTH || ++expressionCount > MAX_EXPRESSION_COUNT) {
      throw ShaderException.ofLimit(
          "the rule at %s expands to more than %d expressions or %d levels"
              .formatted(checkedRule.location(), MAX_EXPRESSION_COUNT, MAX_EXPRESSION_DEPTH));
    }
    int value = buildByKind(expression, frame, expectedType);
    expressionDepth--;
    return value;
  }

  private int buildByKind(RuleExpression expression, int frame, int expectedType) {
    int type =
        expression.typeSlot != RuleExpression.NO_SLOT
            ? getType(frames[frame + expression.typeSlot])
            : expression.type != Type.VOID ? expression.type : expectedType;
    return switch (expression.kind) {
      case OPERATION -> buildOperation(expression, frame, type);
      case QUERY ->
          evaluateQuery(
              expression.query, buildExpression(expression.operands[0], frame, Type.B32), type);
      case CALL -> buildCall(expression, frame, type);
      case LET -> {
        bindVariable(
            frame + expression.slot, buildExpression(expression.operands[0], frame, Type.B32));
        yield buildExpression(expression.operands[1], frame, type);
      }
      default -> pushConstant(type, expression.encodeLiteral(type));
    };
  }

  private int buildCall(RuleExpression expression, int frame, int type) {
    int callee = allocateFrame(expression.slot);
    for (int i = 0; i < expression.operands.length; i++) {
      bindVariable(callee + i, buildExpression(expression.operands[i], frame, Type.B32));
    }
    int result = buildExpression(expression.body, callee, type);
    frameEnd = callee;
    return result;
  }

  private int buildOperation(RuleExpression expression, int frame, int type) {
    Op op = expression.op;
    if (op == Op.UNDEF) {
      return builder.getUndef(type);
    }
    int condition =
        op == Op.SELECT ? buildExpression(expression.operands[0], frame, Type.BOOL) : NONE;
    if (isConstant(condition)) {
      RuleExpression selected = expression.operands[getConstantBits(condition) != 0 ? 1 : 2];
      if (!selected.untyped || expression.typedOperandIndex < 0) {
        return buildExpression(selected, frame, type);
      }
    }
    int typedOperand =
        expression.typedOperandIndex < 0
            ? NONE
            : buildExpression(expression.operands[expression.typedOperandIndex], frame, Type.B32);
    int sharedType =
        typedOperand != NONE
            ? getType(typedOperand)
            : OpSignature.preservesOperandType(op) ? type : Type.B32;
    int a =
        condition != NONE
            ? condition
            : buildOperand(expression, 0, frame, typedOperand, sharedType);
    int operandCount = expression.operands.length;
    int b = operandCount > 1 ? buildOperand(expression, 1, frame, typedOperand, sharedType) : NONE;
    int c = operandCount > 2 ? buildOperand(expression, 2, frame, typedOperand, sharedType) : NONE;
    int d = operandCount > 3 ? buildOperand(expression, 3, frame, typedOperand, sharedType) : NONE;
    if (checkedRule != null) {
      RuleTypeChecker.checkOperation(
          checkedRule, op, type, getType(a), getType(b), getType(c), getType(d));
    }
    return foldOrEmit(
        op,
        op.result() == Op.Result.GIVEN
            ? type
            : OpSignature.computeResultType(op, getType(a), getType(b)),
        a,
        b,
        c,
        d);
  }

  private int buildOperand(
      RuleExpression expression, int index, int frame, int typedOperand, int sharedType) {
    if (index == expression.typedOperandIndex) {
      return typedOperand;
    }
    RuleExpression operand = expression.operands[index];
    if (operand.kind == RuleExpression.Kind.VARIABLE) {
      return frames[frame + operand.slot];
    }
    int operandType = OpSignature.getOperandType(expression.op, index);
    return buildNonVariable(
        operand, frame, operandType == OpSignature.SHARED ? sharedType : operandType);
  }

  private int foldOrEmit(Op op, int type, int a, int b, int c, int d) {
    return isConstantOrAbsent(a)
            && isConstantOrAbsent(b)
            && isConstantOrAbsent(c)
            && isConstantOrAbsent(d)
        ? foldOperation(op, type, a, b, c, d)
        : builder.emitArithmetic(
            op,
            type,
            materializeValue(a),
            materializeValue(b),
            materializeValue(c),
            materializeValue(d));
  }

  private int foldOperation(Op op, int type, int a, int b, int c, int d) {
    int controls = shader.info().floatControls;
    return pushConstant(
        type,
        ConstantEvaluator.evaluate(
            op,
            type,
            getType(a),
            getConstantBits(a),
            getConstantBits(b),
            getConstantBits(c),
            getConstantBits(d),
            controls));
  }

  private int evaluateQuery(RuleExpression.Query query, int value, int expectedType) {
    int type = getType(value);
    int controls = shader.info().floatControls;
    return switch (query) {
      case BITS -> pushConstant(expectedType, Type.bitSize(type));
      case UPPER ->
          pushConstant(
              type, isConstant(value) ? getConstantBits(value) : ranges.getUpperBound(value));
      case ONES ->
          pushConstant(
              type, isConstant(value) ? getConstantBits(value) : ranges.getPossibleOnes(value));
      case ONCE ->
          pushBoolean(
              depth < MAX_RULE_DEPTH
                  && (value < 0 || !builder.ir().hasFlag(value, InstructionFlags.MULTIPLE_USES)));
      case NEEDED ->
          pushBoolean(value > 0 && builder.ir().hasFlag(value, InstructionFlags.NON_ADD_USE));
      case IS_CHAIN -> pushBoolean(value > 0 && isFmaChain(value));
      case IS_CONSTANT -> pushBoolean(isConstant(value));
      case DEFERS_INEXACT -> pushBoolean(builder.defersInexactRules());
      case FLUSHES ->
          pushBoolean(FloatControls.hasMode(controls, type, FloatControls.FLUSH_DENORMALS));
      case TRUNCATES ->
          pushBoolean(FloatControls.hasMode(controls, type, FloatControls.ROUND_TO_ZERO));
    };
  }

  private boolean isFmaChain(int value) {
    Ir ir = builder.ir();
    int current = value;
    for (int length = 0;
        length < MAX_CHAIN_LENGTH && ir.op(current) == Op.FFMA && isSingleUseRelaxed(current);
        length++) {
      current = ir.src2(current);
    }
    return ir.op(current) == Op.FMUL && isSingleUseRelaxed(current);
  }

  private boolean isSingleUseRelaxed(int value) {
    return !builder
        .ir()
        .hasFlag(value, InstructionFlags.MULTIPLE_USES | InstructionFlags.STRICT_FLOAT);
  }

  private int pushBoolean(boolean value) {
    return pushConstant(Type.BOOL, ConstantEvaluator.toBit(value));
  }

  private int pushConstant(int type, long bits) {
    if (constantCount == constantBits.length) {
      constantBits = Arrays.copyOf(constantBits, 2 * constantCount);
      constantTypes = Arrays.copyOf(constantTypes, 2 * constantCount);
    }
    constantTypes[constantCount] = type;
    constantBits[constantCount] = bits;
    return ~constantCount++;
  }

  private boolean isConstantOrAbsent(int handle) {
    return handle == NONE || isConstant(handle);
  }

  private boolean isConstant(int handle) {
    return handle < 0 || builder.ir().isConstant(handle);
  }

  private long getConstantBits(int handle) {
    return handle < 0
        ? constantBits[~handle]
        : handle == NONE ? 0 : builder.ir().constantBits(handle);
  }

  private int getType(int handle) {
    return handle < 0 ? constantTypes[~handle] : builder.ir().type(handle);
  }

  private int materializeValue(int handle) {
    return handle < 0 ? builder.getConstant(constantTypes[~handle], constantBits[~handle]) : handle;
  }
}
