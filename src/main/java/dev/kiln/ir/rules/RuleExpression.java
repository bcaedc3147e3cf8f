package dev.kiln.ir.rules;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Op;
import dev.kiln.ir.OpSignature;
import dev.kiln.ir.Type;

/**
 * A node of a rule's pattern, guard or replacement. It is not modified after parsing, so threads
 * can share it.
 */
public final class RuleExpression {
  /** The kind of a node. */
  public enum Kind {
    /** The value in {@link #slot}. */
    VARIABLE,
    /** In a pattern, a variable that matches only constants. */
    CONSTANT,
    INTEGER,
    FLOAT,
    OPERATION,
    /** A property of its operand, evaluated to a constant. */
    QUERY,
    /** Builds the first operand into {@link #slot}, then the second. */
    LET,
    /** Builds {@link #body} in a new frame that starts with the operands. */
    CALL
  }

  /** The properties of a value that a rule can query. */
  public enum Query {
    /** The bit size. */
    BITS,
    /** An unsigned upper bound. */
    UPPER,
    /** The bits that may be set. */
    ONES,
    /** Whether the value has a single use. Available only to late rules. */
    ONCE,
    /**
     * Whether the value has a use other than FADD. Available only to late rules, and only if ONCE
     * is false.
     */
    NEEDED,
    /** Whether the value is a short chain of single-use FFMAs that ends in a single-use FMUL. */
    IS_CHAIN,
    IS_CONSTANT,
    /** Whether inexact rules are deferred: see {@code IrBuilder.deferInexactRules}. */
    DEFERS_INEXACT,
    /** Whether the float controls flush denormals of its size. */
    FLUSHES,
    /** Whether the float controls round results of its size toward zero. */
    TRUNCATES
  }

  public static final int NO_SLOT = -1;
  private static final RuleExpression[] NO_OPERANDS = {};

  public final Kind kind;
  public Op op = Op.NOP;
  public Query query = Query.BITS;
  public RuleExpression[] operands = NO_OPERANDS;
  public RuleExpression body = this;

  /** The index of a variable in its frame, or the frame size of a call. */
  public int slot = NO_SLOT;

  /** The type written after {@code @}, or VOID. */
  public int type;

  /** The variable written after {@code @}, whose type this has. */
  public int typeSlot = NO_SLOT;

  /** An integer, or the bits of a double. */
  long value;

  /** Whether the type must be inferred from the context, as for a literal. */
  public boolean untyped;

  /**
   * The index of the first operand that determines the type of the opcode's shared operands, or -1.
   */
  public int typedOperandIndex = -1;

  RuleExpression(Kind kind) {
    this.kind = kind;
  }

  static RuleExpression ofOperation(Op op, int type, int typeSlot, RuleExpression... operands) {
    RuleExpression expression = new RuleExpression(Kind.OPERATION);
    expression.op = op;
    expression.type = type;
    expression.typeSlot = typeSlot;
    expression.operands = operands;
    for (int i = operands.length - 1; i >= 0; i--) {
      if (OpSignature.getOperandType(op, i) == OpSignature.SHARED && !operands[i].untyped) {
        expression.typedOperandIndex = i;
      }
    }
    boolean needsType =
        op.result() == Op.Result.GIVEN
            || (OpSignature.preservesOperandType(op) && expression.typedOperandIndex < 0);
    expression.untyped = needsType && type == Type.VOID && typeSlot == NO_SLOT;
    return expression;
  }

  RuleExpression withOperands(RuleExpression[] newOperands) {
    RuleExpression expression = ofOperation(op, type, typeSlot, newOperands);
    expression.slot = slot;
    return expression;
  }

  public boolean isLiteral() {
    return kind == Kind.INTEGER || kind == Kind.FLOAT;
  }

  /** Whether, in a pattern, only constants match. */
  boolean matchesConstants() {
    return kind == Kind.CONSTANT || isLiteral();
  }

  /** Returns the bits of this literal as a value of {@code literalType}. */
  public long encodeLiteral(int literalType) {
    return kind == Kind.FLOAT
        ? FloatEncoding.encode(literalType, Double.longBitsToDouble(value))
        : value & Type.bitMask(literalType);
  }
}
