package dev.kiln.spirv.ops;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** Translates the dot products of SPV_KHR_integer_dot_product. */
public final class IntegerDotProductTranslator extends InstructionTranslator {
  private static final int PACKED_BYTES = NumericType.of(NumericType.INTEGER, Type.B8, 4);

  private final ConversionTranslator conversions;

  public IntegerDotProductTranslator(TranslationContext context, ConversionTranslator conversions) {
    super(context);
    this.conversions = conversions;
  }

  public int translate() {
    int numericType = NumericType.withComponentCount(getResultNumericType(NumericType.INTEGER), 1);
    requireResult(numericType);
    int scalar = NumericType.scalarType(numericType);
    SpirvOpcode opcode = cursor.opcode();
    Op op = opcode.op;
    int operandType = getOperandNumericType(0, NumericType.INTEGER);
    int left = values.listStart(cursor.id(0));
    int right = getOperand(1, operandType);
    int sum;
    if (operandType == NumericType.INT32 || operandType == PACKED_BYTES) {
      int count = NumericType.componentCount(operandType);
      int dword =
          builder.emit(
              op, packToDword(left, count), packToDword(right, count), builder.getInt32(0));
      sum = convertIfNeeded(op == Op.UDOT_4X8 ? Op.U2U : Op.I2I, scalar, dword);
    } else {
      requireNumericType(
          NumericType.componentCount(operandType) > 1,
          operandType,
          "a packed operand must be one 32-bit integer, not %s");
      sum = emitSumOfProducts(op, scalar, left, right, NumericType.componentCount(operandType));
    }
    if (opcode == SpirvOpcode.OpSDotAccSat
        || opcode == SpirvOpcode.OpUDotAccSat
        || opcode == SpirvOpcode.OpSUDotAccSat) {
      sum =
          builder.emit(
              op == Op.UDOT_4X8 ? Op.UADD_SAT : Op.IADD_SAT, sum, getScalarOperand(2, numericType));
    }
    return values.append(sum);
  }

  private int packToDword(int scalarList, int count) {
    return values.get(conversions.emitBitcast(scalarList, count, Type.B32, 1));
  }

  private int emitSumOfProducts(Op op, int scalar, int left, int right, int count) {
    int sum = Ir.NONE;
    for (int i = 0; i < count; i++) {
      int a = convertIfNeeded(op == Op.UDOT_4X8 ? Op.U2U : Op.I2I, scalar, values.get(left + i));
      int b = convertIfNeeded(op == Op.SDOT_4X8 ? Op.I2I : Op.U2U, scalar, values.get(right + i));
      int product = builder.emit(Op.IMUL, a, b);
      sum = i == 0 ? product : builder.emit(Op.IADD, sum, product);
    }
    return sum;
  }
}
