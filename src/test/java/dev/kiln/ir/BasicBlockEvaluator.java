package dev.kiln.ir;

/** Evaluates straight-line arithmetic, and detects results that SPIR-V leaves undefined. */
final class BasicBlockEvaluator {
  private final Ir ir;
  private final int controls;
  private final long[] values;

  BasicBlockEvaluator(Ir ir, int controls) {
    this.ir = ir;
    this.controls = controls;
    values = new long[ir.size()];
  }

  void set(int input, long value) {
    values[input] = value;
  }

  long get(int inst) {
    return values[inst];
  }

  void run() {
    for (int inst = Ir.FIRST; inst < values.length; inst++) {
      Op op = ir.op(inst);
      if (op == Op.CONST) {
        values[inst] = ir.constantBits(inst);
      } else if (op.isArithmetic()) {
        values[inst] =
            ConstantEvaluator.evaluate(
                op,
                ir.type(inst),
                getSourceType(inst),
                getOperandBits(inst, 0),
                getOperandBits(inst, 1),
                getOperandBits(inst, 2),
                getOperandBits(inst, 3),
                controls);
      }
    }
  }

  boolean isDefined(int inst) {
    Op op = ir.op(inst);
    if (!op.isArithmetic()) {
      return true;
    }
    int size = Type.bitSize(getSourceType(inst));
    double limit = Math.scalb(1.0, Type.bitSize(ir.type(inst)));
    return switch (op) {
      case UDIV, UMOD -> getOperandBits(inst, 1) != 0;
      case IDIV, IREM, IMOD ->
          getOperandBits(inst, 1) != 0
              && (getOperandBits(inst, 0) != 1L << (size - 1)
                  || getOperandBits(inst, 1) != Type.bitMask(getSourceType(inst)));
      case UBITFIELD_EXTRACT, IBITFIELD_EXTRACT ->
          getOperandBits(inst, 1) + getOperandBits(inst, 2) <= size;
      case BITFIELD_INSERT -> getOperandBits(inst, 2) + getOperandBits(inst, 3) <= size;
      case EXTRACT_U8, EXTRACT_I8 ->
          ir.isConstant(ir.src1(inst)) && getOperandBits(inst, 1) < size / Byte.SIZE;
      case EXTRACT_U16, EXTRACT_I16 ->
          ir.isConstant(ir.src1(inst)) && getOperandBits(inst, 1) < size / Short.SIZE;
      case F2I -> getFloatOperand(inst, 0) >= -limit / 2 && getFloatOperand(inst, 0) < limit / 2;
      case F2U -> getFloatOperand(inst, 0) > -1 && getFloatOperand(inst, 0) < limit;
      case FPOW -> getFloatOperand(inst, 0) > 0;
      case SELECT -> ir.op(ir.operand(inst, getOperandBits(inst, 0) != 0 ? 1 : 2)) != Op.UNDEF;
      default -> true;
    };
  }

  /** Returns whether the float operands and result of {@code inst} are all finite. */
  boolean isFinite(int inst) {
    Op op = ir.op(inst);
    if (!op.hasFloatOperands()) {
      return true;
    }
    for (int i = 0; i < op.operandCount(); i++) {
      if (!Double.isFinite(getFloatOperand(inst, i))) {
        return false;
      }
    }
    return !OpSignature.preservesOperandType(op)
        || Double.isFinite(FloatEncoding.decode(ir.type(inst), values[inst]));
  }

  private int getSourceType(int inst) {
    return ir.type(ir.operand(inst, 0));
  }

  private long getOperandBits(int inst, int index) {
    return index < ir.operandCount(inst) ? values[ir.operand(inst, index)] : 0;
  }

  private double getFloatOperand(int inst, int index) {
    return FloatEncoding.decode(getSourceType(inst), getOperandBits(inst, index));
  }
}
