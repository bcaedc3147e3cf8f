package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.memory.ByteColumn;

/** Constant folding, the builder's first step. Each method returns the folded value, or NONE. */
final class ConstantFolder {
  private final Shader shader;
  private final IrBuilder builder;

  ConstantFolder(Shader shader, IrBuilder builder) {
    this.shader = shader;
    this.builder = builder;
  }

  /** Folds an arithmetic instruction whose first operand is a constant or UNDEF. */
  int foldArithmetic(Op op, int type, int a, int b, int c, int d) {
    Ir ir = builder.ir();
    // An UNDEF may have any value and is folded as zero. The rules for packing propagate UNDEF
    // instead.
    boolean undefIsZero =
        builder.canRefineUndef() && op != Op.PACK && op != Op.UNPACK_LOW && op != Op.UNPACK_HIGH;
    if (!isFoldableOperand(b, undefIsZero)
        || !isFoldableOperand(a, undefIsZero)
        || !isFoldableOperand(c, undefIsZero)
        || !isFoldableOperand(d, undefIsZero)) {
      return NONE;
    }
    if ((builder.flags() & InstructionFlags.INVARIANT) != 0 && isApproximatedByHardware(op, type)) {
      return NONE;
    }
    // The rules map max(min(x, 1), 0) to a saturation, which gives 0 for a NaN. Folding the inner
    // operation to 1 would make the result depend on whether x is constant.
    if (op == Op.FMIN && (builder.flags() & InstructionFlags.STRICT_FLOAT) == 0) {
      if (isNanAndOne(type, a, b)) {
        return NONE;
      }
      if (isNanAndOne(type, b, a)) {
        return builder.emit(Op.FMIN, b, a);
      }
    }
    int controls = shader.info().floatControls;
    return builder.getConstant(
        type,
        ConstantEvaluator.evaluate(
            op,
            type,
            ir.type(a),
            ir.constantBits(a),
            ir.constantBits(b),
            ir.constantBits(c),
            ir.constantBits(d),
            controls));
  }

  private boolean isNanAndOne(int type, int nan, int one) {
    Ir ir = builder.ir();
    return Double.isNaN(FloatEncoding.decode(type, ir.constantBits(nan)))
        && ir.constantBits(one) == FloatEncoding.encode(type, 1);
  }

  /**
   * Whether folding {@code op} can differ from executing it. An invariant value must have the same
   * bits whether or not a pass, such as unrolling, makes its operand constant.
   */
  private static boolean isApproximatedByHardware(Op op, int type) {
    return switch (op) {
      case FRCP, FSQRT, FRSQ, FEXP2, FLOG2, FSIN, FCOS -> type != Type.B64;
      default -> false;
    };
  }

  /** Folds an instruction that is neither arithmetic nor pooled. */
  int foldNonArithmetic(Op op, int type, int a, int b, int c) {
    Ir ir = builder.ir();
    return switch (op) {
      case UNDEF -> builder.getUndef(type);
      case COMPONENT -> foldComponent(ir, type, a, b);
      case LOAD_INVARIANT ->
          Type.componentCount(type) == 1 ? foldConstantLoad(type, b, c, 0) : NONE;
      case SYSTEM_VALUE ->
          shader.isSimplifying() ? foldSystemValue(type, SystemValue.ofCode(a), b) : NONE;
      case READ_FIRST, READ_LANE, SHUFFLE, QUAD_BROADCAST, QUAD_SWAP, VOTE_ANY, VOTE_ALL ->
          ir.isConstant(a) ? a : NONE;
      default -> NONE;
    };
  }

  private int foldSystemValue(int type, SystemValue value, int component) {
    if (value == SystemValue.SUBGROUP_COUNT) {
      return builder.ranges().getSystemValueBound(SystemValue.SUBGROUP_ID, 0) == 0
          ? builder.getConstant(type, 1)
          : NONE;
    }
    return builder.ranges().getSystemValueBound(value, component) == 0
        ? builder.getConstant(type, 0)
        : NONE;
  }

  private int foldComponent(Ir ir, int type, int vector, int index) {
    if (Type.componentCount(ir.type(vector)) == 1) {
      return vector;
    }
    return ir.op(vector) == Op.LOAD_INVARIANT
        ? foldConstantLoad(type, ir.src1(vector), ir.src2(vector), index)
        : NONE;
  }

  private int foldConstantLoad(int type, int offset, int access, int index) {
    if (MemoryAccessFlags.space(access) != MemoryAccessFlags.CONSTANT
        || !builder.ir().isConstant(offset)) {
      return NONE;
    }
    ByteColumn data = shader.info().constantData;
    int byteSize = Type.byteSize(type);
    long byteOffset = builder.ir().constantBits(offset) + (long) index * byteSize;
    return byteOffset + byteSize <= data.size()
        ? builder.getConstant(type, data.getBytes((int) byteOffset, byteSize))
        : NONE;
  }

  private boolean isFoldableOperand(int operand, boolean undefIsZero) {
    Op op = builder.ir().op(operand);
    return operand == NONE || op == Op.CONST || (undefIsZero && op == Op.UNDEF);
  }
}
