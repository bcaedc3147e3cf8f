package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.FloatTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** Translates the component-wise core instructions, except comparisons and conversions. */
public final class ArithmeticTranslator extends FloatTranslator {
  private final MultiplyAddFusion fusion;

  public ArithmeticTranslator(TranslationContext context, MultiplyAddFusion fusion) {
    super(context);
    this.fusion = fusion;
  }

  public int translateFloatOp() {
    int numericType = getResultNumericType(NumericType.FLOAT);
    applyFloatFlags(numericType);
    if (cursor.opcode() == SpirvOpcode.OpQuantizeToF16) {
      requireNumericType(
          NumericType.scalarType(numericType) == Type.B32,
          numericType,
          "the result must have 32-bit components, but is %s");
    } else if (cursor.opcode() == SpirvOpcode.OpFmaKHR) {
      builder.setFlags(builder.flags() | InstructionFlags.EXACT);
    }
    if (cursor.opcode() == SpirvOpcode.OpFMul) {
      return fusion.recordProduct(emitComponentwise(Op.FMUL, numericType), numericType);
    }
    if ((cursor.opcode() == SpirvOpcode.OpFAdd || cursor.opcode() == SpirvOpcode.OpFSub)
        && fusion.canFuse(numericType)) {
      return fusion.emitFusedSum(numericType);
    }
    if (cursor.opcode() != SpirvOpcode.OpFSub) {
      return emitComponentwise(cursor.opcode().op, numericType);
    }
    int a = getOperand(0, numericType);
    int b = getOperand(1, numericType);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(result + i, emitSubtract(values.get(a + i), values.get(b + i)));
    }
    return result;
  }

  public int translateDerivative() {
    requireDerivatives();
    int numericType = getResultNumericType(NumericType.FLOAT);
    Op op = cursor.opcode().op;
    int result = emitComponentwise(op, numericType);
    if (cursor.opcode() == SpirvOpcode.OpFwidth
        || cursor.opcode() == SpirvOpcode.OpFwidthFine
        || cursor.opcode() == SpirvOpcode.OpFwidthCoarse) {
      int vertical =
          emitComponentwise(op == Op.DDX_FINE ? Op.DDY_FINE : Op.DDY_COARSE, numericType);
      for (int i = 0; i < NumericType.componentCount(numericType); i++) {
        int horizontal = builder.emit(Op.FABS, values.get(result + i));
        values.set(
            result + i,
            builder.emit(Op.FADD, horizontal, builder.emit(Op.FABS, values.get(vertical + i))));
      }
    }
    return result;
  }

  public int translateIntegerOp() {
    return emitComponentwise(cursor.opcode().op, getResultNumericType(NumericType.INTEGER));
  }

  public int translateLogicalOp() {
    return emitComponentwise(cursor.opcode().op, getResultNumericType(NumericType.BOOLEAN));
  }

  public int translateAnyOrAll() {
    requireResult(NumericType.BOOL);
    int count = NumericType.componentCount(getOperandNumericType(0, NumericType.BOOLEAN));
    int vector = values.listStart(cursor.id(0));
    int value = values.get(vector);
    for (int i = 1; i < count; i++) {
      value = builder.emit(cursor.opcode().op, value, values.get(vector + i));
    }
    return values.append(value);
  }

  /** Translates an instruction whose result is a structure of the low bits and the high bits. */
  public int translateExtendedIntegerOp() {
    int numericType = getOperandNumericType(0, NumericType.INTEGER);
    requireNumericType(
        getSecondMemberNumericType(numericType) == numericType,
        numericType,
        "both members of the result must be %s");
    Op high =
        switch (cursor.opcode()) {
          case OpIAddCarry -> Op.UADD_CARRY;
          case OpISubBorrow -> Op.USUB_BORROW;
          case OpUMulExtended -> Op.UMUL_HIGH;
          default -> Op.IMUL_HIGH;
        };
    int count = NumericType.componentCount(numericType);
    int result = values.allocateList(2 * count);
    values.copy(emitComponentwise(cursor.opcode().op, numericType), result, count);
    values.copy(emitComponentwise(high, numericType), result + count, count);
    return result;
  }

  public int translateShift() {
    int numericType = getResultNumericType(NumericType.INTEGER);
    int count = NumericType.componentCount(numericType);
    int shifted = getOperand(0, numericType);
    int shiftCounts =
        getOperand(
            1,
            NumericType.withComponentCount(getOperandNumericType(1, NumericType.INTEGER), count));
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      int shiftCount = convertIfNeeded(Op.U2U, Type.B32, values.get(shiftCounts + i));
      values.set(result + i, builder.emit(cursor.opcode().op, values.get(shifted + i), shiftCount));
    }
    return result;
  }

  public int translateBitField() {
    int numericType = getResultNumericType(NumericType.INTEGER);
    Op op = cursor.opcode().op;
    int base = getOperand(0, numericType);
    int inserted = op == Op.BITFIELD_INSERT ? getOperand(1, numericType) : NONE;
    int offset = getInt32Operand(op.operandCount() - 2);
    int bitCount = getInt32Operand(op.operandCount() - 1);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      int value = values.get(base + i);
      values.set(
          result + i,
          op == Op.BITFIELD_INSERT
              ? emitBitFieldInsert(value, values.get(inserted + i), offset, bitCount)
              : builder.emit(op, value, offset, bitCount));
    }
    return result;
  }

  private int emitBitFieldInsert(int base, int inserted, int offset, int bitCount) {
    int mark = builder.markOperands();
    builder.pushOperand(base);
    builder.pushOperand(inserted);
    builder.pushOperand(offset);
    builder.pushOperand(bitCount);
    return builder.emitWithOperands(Op.BITFIELD_INSERT, getIrType(base), mark);
  }

  /**
   * Translates a bit count or bit search to {@code op}. The result's bit width may differ from the
   * operand's.
   */
  public int translateBitQuery(Op op) {
    int numericType = getResultNumericType(NumericType.INTEGER);
    int count = NumericType.componentCount(numericType);
    int source =
        getOperand(
            0,
            NumericType.withComponentCount(getOperandNumericType(0, NumericType.INTEGER), count));
    int result = values.allocateList(count);
    for (int i = 0; i < count; i++) {
      values.set(
          result + i,
          convertIfNeeded(
              Op.I2I,
              NumericType.scalarType(numericType),
              builder.emit(op, values.get(source + i))));
    }
    return result;
  }
}
