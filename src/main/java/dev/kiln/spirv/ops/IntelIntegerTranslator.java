package dev.kiln.spirv.ops;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;

/** Expands the operations of SPV_INTEL_shader_integer_functions2 that have no IR opcode. */
public final class IntelIntegerTranslator extends InstructionTranslator {
  public IntelIntegerTranslator(TranslationContext context) {
    super(context);
  }

  public int translate() {
    int numericType = getResultNumericType(NumericType.INTEGER);
    int first = getOperand(0, numericType);
    int second = cursor.hasOperand(1) ? getOperand(1, numericType) : first;
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(result + i, expandOperation(values.get(first + i), values.get(second + i)));
    }
    return result;
  }

  private int expandOperation(int a, int b) {
    Op op = cursor.opcode().op;
    return switch (cursor.opcode()) {
      case OpUCountLeadingZerosINTEL -> emitZeroCount(Op.ISUB, Type.bitSize(getIrType(a)) - 1, a);
      case OpUCountTrailingZerosINTEL -> emitZeroCount(Op.UMIN, Type.bitSize(getIrType(a)), a);
      case OpAbsISubINTEL -> emitAbsoluteDifference(Op.IMAX, Op.IMIN, a, b);
      case OpAbsUSubINTEL -> emitAbsoluteDifference(Op.UMAX, Op.UMIN, a, b);
      case OpIAverageINTEL, OpUAverageINTEL ->
          builder.emit(Op.IADD, builder.emit(Op.AND, a, b), emitHalfXor(a, b));
      case OpIAverageRoundedINTEL, OpUAverageRoundedINTEL ->
          builder.emit(Op.ISUB, builder.emit(Op.OR, a, b), emitHalfXor(a, b));
      // ~a + b is ~(a - b), and complementing maps the range onto itself.
      case OpISubSatINTEL, OpUSubSatINTEL ->
          builder.emit(Op.NOT, builder.emit(op, builder.emit(Op.NOT, a), b));
      default -> {
        requireOperand(getIrType(a) == Type.B32, 0, "must have 32-bit components");
        yield builder.emit(Op.IMUL, a, builder.emitWithConstant(op, b, 0));
      }
    };
  }

  /**
   * Emits a count of leading or trailing zeros from a bit search, which returns -1 if {@code value}
   * is 0.
   */
  private int emitZeroCount(Op positionToCountOp, int bound, int value) {
    int position = builder.emit(cursor.opcode().op, value);
    return convertIfNeeded(
        Op.U2U,
        getIrType(value),
        builder.emit(positionToCountOp, builder.getInt32(bound), position));
  }

  private int emitAbsoluteDifference(Op maxOp, Op minOp, int a, int b) {
    return builder.emit(Op.ISUB, builder.emit(maxOp, a, b), builder.emit(minOp, a, b));
  }

  private int emitHalfXor(int a, int b) {
    return builder.emitWithConstant(cursor.opcode().op, builder.emit(Op.XOR, a, b), 1);
  }
}
