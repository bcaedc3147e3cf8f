package dev.kiln.ir;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.rules.Rule;
import dev.kiln.ir.rules.RuleExpression;
import dev.kiln.ir.rules.RulePattern;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Builds unsimplified IR that matches a rule's pattern, with random bit sizes, constants, operand
 * ranges, lowering options and float controls.
 */
final class PatternGenerator {
  private static final int[] TYPES = {Type.BOOL, Type.B8, Type.B16, Type.B32, Type.B32, Type.B64};
  private static final int[] MODES = {
    0,
    0,
    FloatControls.PRESERVE_DENORMALS,
    FloatControls.PRESERVE_SPECIALS,
    FloatControls.FLUSH_DENORMALS,
    FloatControls.ROUND_TO_ZERO,
    FloatControls.FLUSH_DENORMALS | FloatControls.ROUND_TO_ZERO
  };

  final List<Integer> inputs = new ArrayList<>();
  boolean usesFloats;

  /** If it is not -1, every size is 8 bits, and this is the value of the first constant. */
  int enumeratedConstant = -1;

  private final Shader shader;
  private final IrBuilder builder;
  private final Rule rule;
  private final SplittableRandom random;
  private final int[] variables = new int[Rule.MAX_BINDINGS];
  private boolean hasConstant;

  PatternGenerator(Shader shader, Rule rule, SplittableRandom random) {
    this.shader = shader;
    this.rule = rule;
    this.random = random;
    builder = shader.builder();
  }

  /** Begins a new IR, and returns its root, or NONE if the random sizes do not fit the pattern. */
  int instantiatePattern() {
    shader.setSimplifying(false);
    shader.setLowering(rule.requiredOptions() | (random.nextInt() & ~rule.excludedOptions()));
    int controls = 0;
    for (int type = Type.B16; type <= Type.B64; type++) {
      controls = FloatControls.withMode(controls, type, MODES[random.nextInt(MODES.length)]);
    }
    shader.info().floatControls = controls;
    shader.rebuild(0).setFlags(random.nextInt(4) == 0 ? InstructionFlags.EXACT : 0);
    Arrays.fill(variables, NONE);
    inputs.clear();
    usesFloats = false;
    hasConstant = false;
    return buildExpression(rule.pattern(), generateType());
  }

  /** Returns the replacement of {@code root} by {@code variant} of the rule, or NONE. */
  int applyVariant(Rule variant, int root) {
    Ir ir = builder.ir();
    int[] operands = new int[4];
    for (int i = 0; i < variant.pattern().operands.length; i++) {
      operands[i] = ir.operand(root, i);
    }
    return builder
        .simplifier()
        .applyRule(
            new RulePattern(variant),
            ir.type(root),
            operands[0],
            operands[1],
            operands[2],
            operands[3]);
  }

  private int generateType() {
    return enumeratedConstant >= 0 ? Type.B8 : TYPES[random.nextInt(TYPES.length)];
  }

  /**
   * Returns a value that matches {@code expression}, of {@code requestedType} if possible, or NONE.
   */
  private int buildExpression(RuleExpression expression, int requestedType) {
    int type = expression.type != Type.VOID ? expression.type : requestedType;
    return switch (expression.kind) {
      case OPERATION ->
          expression.op == Op.UNDEF ? builder.getUndef(type) : buildOperation(expression, type);
      case INTEGER -> builder.getConstant(type, expression.encodeLiteral(type));
      case FLOAT ->
          type < Type.B16 ? NONE : builder.getConstant(type, expression.encodeLiteral(type));
      default -> buildVariable(expression, type);
    };
  }

  private int buildVariable(RuleExpression expression, int type) {
    if (variables[expression.slot] == NONE) {
      if (type >= Type.B16
          && requiresFmaChain(rule.guards())
          && expression.kind == RuleExpression.Kind.VARIABLE
          && random.nextBoolean()) {
        variables[expression.slot] = builder.emit(Op.FMUL, createInput(type), createInput(type));
        return variables[expression.slot];
      }
      boolean constant = expression.kind == RuleExpression.Kind.CONSTANT || random.nextInt(8) == 0;
      long bits =
          enumeratedConstant >= 0 && !hasConstant ? enumeratedConstant : generateSample(type);
      variables[expression.slot] = constant ? builder.getConstant(type, bits) : createInput(type);
      hasConstant |= constant;
    }
    return variables[expression.slot];
  }

  private static boolean requiresFmaChain(List<RuleExpression> guards) {
    return guards.stream()
        .anyMatch(guard ->
            guard.kind == RuleExpression.Kind.QUERY
                && guard.query == RuleExpression.Query.IS_CHAIN);
  }

  private int createInput(int type) {
    int mark = builder.markOperands();
    builder.pushOperand(inputs.size());
    builder.pushOperand(0);
    int input = builder.emitWithOperands(Op.TARGET_VALUE, type, mark);
    inputs.add(input);
    if (type == Type.BOOL
        || rule.hasProperty(Rule.INEXACT | Rule.APPROXIMATE)
        || rule.guards().isEmpty()
        || random.nextBoolean()) {
      return input;
    }
    return builder.emit(
        random.nextBoolean() ? Op.AND : Op.UMIN,
        input,
        builder.getConstant(type, generateSample(type)));
  }

  private int buildOperation(RuleExpression expression, int requestedType) {
    Op op = expression.op;
    Ir ir = builder.ir();
    usesFloats |= op.hasFloatOperands();
    int sharedType = OpSignature.preservesOperandType(op) ? requestedType : generateType();
    int mark = builder.markOperands();
    int[] operands = new int[Math.max(3, expression.operands.length)];
    for (int i = 0; i < expression.operands.length; i++) {
      int operandType = OpSignature.getOperandType(op, i);
      operands[i] =
          buildExpression(
              expression.operands[i], operandType == OpSignature.SHARED ? sharedType : operandType);
      if (operands[i] == NONE
          || ir.type(operands[i])
              != (operandType == OpSignature.SHARED ? sharedType : operandType)) {
        return NONE;
      }
      if (operandType == OpSignature.SHARED && !OpSignature.acceptsOperandType(op, sharedType)) {
        return NONE;
      }
    }
    boolean hasExplicitType = op.result() == Op.Result.GIVEN;
    int type =
        hasExplicitType
            ? requestedType
            : OpSignature.computeResultType(op, ir.type(operands[0]), ir.type(operands[1]));
    if ((hasExplicitType && !OpSignature.canConvertTo(op, type))
        || (expression.type != Type.VOID && expression.type != type)) {
      return NONE;
    }
    if (op.isPooled()) {
      Arrays.stream(operands).forEach(builder::pushOperand);
    }
    int inst =
        op.isPooled()
            ? builder.emitWithOperands(op, type, mark)
            : builder.emitTyped(op, type, operands[0], operands[1], operands[2]);
    return ir.op(inst) == op ? inst : NONE;
  }

  long generateSample(int type) {
    boolean isApproximate =
        rule.hasProperty(Rule.INEXACT | Rule.APPROXIMATE) && usesFloats && type >= Type.B16;
    return isApproximate
        ? OperandGenerator.generateModerateFloat(random, type)
        : OperandGenerator.generateBits(random, type, usesFloats);
  }
}
