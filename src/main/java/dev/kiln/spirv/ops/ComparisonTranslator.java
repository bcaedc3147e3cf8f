package dev.kiln.spirv.ops;

import dev.kiln.ir.Op;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Translates integer and float comparisons. Those without an IR opcode swap their operands or
 * negate the result.
 */
public final class ComparisonTranslator extends FloatTranslator {
  public ComparisonTranslator(TranslationContext context) {
    super(context);
  }

  public int translateComparison(int category) {
    int numericType = getOperandNumericType(0, category);
    int count = NumericType.componentCount(numericType);
    requireResult(NumericType.withComponentCount(NumericType.BOOL, count));
    SpirvOpcode opcode = cursor.opcode();
    boolean isUnary = opcode == SpirvOpcode.OpIsNan || opcode == SpirvOpcode.OpIsInf;
    int first = values.listStart(cursor.id(0));
    int second = isUnary ? first : getOperand(1, numericType);
    if (category == NumericType.FLOAT) {
      applyFloatFlags(numericType);
      preserveSpecialValues();
    }
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int a = values.get(first + i);
      int b = values.get(second + i);
      values.set(
          result + i,
          category == NumericType.FLOAT
              ? emitFloatComparison(opcode, a, b)
              : emitIntegerComparison(opcode, a, b));
    }
    return result;
  }

  private int emitIntegerComparison(SpirvOpcode opcode, int a, int b) {
    return switch (opcode) {
      case OpUGreaterThan, OpSGreaterThan, OpULessThanEqual, OpSLessThanEqual ->
          builder.emit(opcode.op, b, a);
      default -> builder.emit(opcode.op, a, b);
    };
  }

  private int emitFloatComparison(SpirvOpcode opcode, int a, int b) {
    return switch (opcode) {
      case OpIsInf -> builder.emit(Op.ISINF, a);
      case OpFOrdEqual -> builder.emit(Op.FEQ, a, b);
      case OpFUnordNotEqual, OpIsNan -> builder.emit(Op.FNE, a, b);
      case OpFOrdNotEqual -> emitOrderedNotEqual(a, b);
      case OpFUnordEqual -> emitNot(emitOrderedNotEqual(a, b));
      case OpFOrdLessThan -> builder.emit(Op.FLT, a, b);
      case OpFOrdGreaterThan -> builder.emit(Op.FLT, b, a);
      case OpFOrdGreaterThanEqual -> builder.emit(Op.FGE, a, b);
      case OpFOrdLessThanEqual -> builder.emit(Op.FGE, b, a);
      case OpFUnordGreaterThanEqual -> emitNot(builder.emit(Op.FLT, a, b));
      case OpFUnordLessThanEqual -> emitNot(builder.emit(Op.FLT, b, a));
      case OpFUnordLessThan -> emitNot(builder.emit(Op.FGE, a, b));
      default -> emitNot(builder.emit(Op.FGE, b, a));
    };
  }

  private int emitOrderedNotEqual(int a, int b) {
    if (builder.ir().isZero(b)) {
      return builder.emit(Op.FLT, b, builder.emit(Op.FABS, a));
    }
    return builder.emit(Op.OR, builder.emit(Op.FLT, a, b), builder.emit(Op.FLT, b, a));
  }

  private int emitNot(int condition) {
    return builder.emit(Op.NOT, condition);
  }
}
