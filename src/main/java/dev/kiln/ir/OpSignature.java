package dev.kiln.ir;

import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The types that an opcode's operands and result must have. */
public final class OpSignature {
  /** The operand has the same type as the opcode's other SHARED operands. */
  public static final int SHARED = -1;

  /** The opcode table does not constrain the type. */
  static final int ANY = -2;

  private OpSignature() {}

  /**
   * Returns the type of operand {@code index} of {@code op}: a fixed type, {@link #SHARED} or
   * {@link #ANY}.
   */
  public static int getOperandType(Op op, int index) {
    return switch (op) {
      case SELECT -> index == 0 ? Type.BOOL : SHARED;
      case SHL, ISHR, USHR, FLDEXP, UBITFIELD_EXTRACT, IBITFIELD_EXTRACT ->
          getSharedOrB32Type(index, 1);
      case EXTRACT_U8, EXTRACT_I8, EXTRACT_U16, EXTRACT_I16 -> getSharedOrB32Type(index, 1);
      case READ_LANE, SHUFFLE, QUAD_BROADCAST -> getSharedOrB32Type(index, 1);
      case BITFIELD_INSERT -> getSharedOrB32Type(index, 2);
      case B2I, B2F, IF, BREAK, BALLOT, VOTE_ANY, VOTE_ALL, DEMOTE, TERMINATE -> Type.BOOL;
      case IMUL_32X16, UMUL_32X16, SDOT_4X8, UDOT_4X8, SUDOT_4X8 -> Type.B32;
      case PACK_HALF, UNPACK_HALF_LOW, UNPACK_HALF_HIGH, F2BF -> Type.B32;
      case BF2F -> Type.B16;
      case SET_MESH_OUTPUTS, EMIT_MESH_TASKS -> Type.B32;
      case RESOURCE, LOAD_INPUT, LOAD_OUTPUT, STORE_OUTPUT, INTERPOLATE -> Type.B32;
      case LOAD, LOAD_INVARIANT, STORE, ATOMIC -> index == 0 ? ANY : index == 1 ? Type.B32 : SHARED;
      case RAY_QUERY_INITIALIZE -> index == RayQueryOperands.SCENE ? Type.B64 : Type.B32;
      case RAY_QUERY_PROCEED, RAY_QUERY_COMMIT, RAY_QUERY_TERMINATE, RAY_QUERY_GET -> Type.B32;
      default -> op.isArithmetic() ? SHARED : ANY;
    };
  }

  /** Whether the result has the type of the {@link #SHARED} operands. */
  public static boolean preservesOperandType(Op op) {
    return op.result() == Op.Result.FIRST || op.result() == Op.Result.SECOND;
  }

  /** Returns the result type of {@code op}, derived from the types of its first two operands. */
  public static int computeResultType(Op op, int firstType, int secondType) {
    return switch (op.result()) {
      case VOID -> Type.VOID;
      case BOOL -> Type.BOOL;
      case B32 -> Type.B32;
      case FIRST -> firstType;
      case SECOND -> secondType;
      case DOUBLE -> Type.ofBits(Type.bitSize(firstType) * 2);
      case HALF -> Type.ofHalfSize(firstType);
      case GIVEN -> throw new IllegalArgumentException(op + " requires an explicit result type");
    };
  }

  public static boolean isOptional(Op op, int index) {
    return switch (op) {
      case LOAD, LOAD_INVARIANT, STORE -> index == 0;
      case ATOMIC -> index != 1;
      case TEXTURE, TEXTURE_IMPLICIT, IMAGE_LOAD, IMAGE_STORE, IMAGE_ATOMIC -> index > 0;
      case RAY_QUERY_COMMIT -> index == RayQueryOperands.DISTANCE;
      case STORE_OUTPUT -> index < 2;
      case RESOURCE, LOAD_INPUT, LOAD_OUTPUT, BARYCENTRIC, EMIT_VERTEX, END_PRIMITIVE -> true;
      case TARGET_VALUE, TARGET_READ, TARGET_EFFECT -> true;
      default -> false;
    };
  }

  /**
   * Returns a description of the type error in {@code inst}, which is not a phi, or null if its
   * types are valid.
   */
  public static @Nullable String findTypeError(Ir ir, int inst) {
    Op op = ir.op(inst);
    String error =
        findOperandTypeError(op, ir.operandCount(inst), i -> ir.type(ir.operand(inst, i)));
    return error != null || isResultTypeValid(ir, inst, op)
        ? error
        : "invalid result type " + Type.formatType(ir.type(inst));
  }

  /**
   * Returns a description of the first operand type that {@code op} does not accept, or null.
   *
   * @param operandTypes returns the type of the operand at an index
   */
  public static @Nullable String findOperandTypeError(
      Op op, int operandCount, IntUnaryOperator operandTypes) {
    int sharedType = Type.VOID;
    for (int i = 0; i < operandCount; i++) {
      int type = operandTypes.applyAsInt(i);
      int expectedType = getOperandType(op, i);
      if (type == Type.VOID || expectedType == ANY) {
        continue;
      }
      if (expectedType == SHARED) {
        sharedType = sharedType == Type.VOID ? Type.scalarType(type) : sharedType;
        expectedType = sharedType;
      }
      if (type != expectedType) {
        return "operand "
            + i
            + " has type "
            + Type.formatType(type)
            + ", expected "
            + Type.formatType(expectedType);
      }
    }
    return op.isArithmetic() && !acceptsOperandType(op, sharedType)
        ? "invalid operand type " + Type.formatType(sharedType)
        : null;
  }

  /**
   * Returns whether the arithmetic opcode {@code op} accepts {@link #SHARED} operands of {@code
   * type}.
   */
  static boolean acceptsOperandType(Op op, int type) {
    return switch (op) {
      case AND, OR, XOR, NOT, IEQ, INE, SELECT -> true;
      case PACK -> type != Type.BOOL && type != Type.B64;
      case UNPACK_LOW, UNPACK_HIGH, EXTRACT_U8, EXTRACT_I8 -> type >= Type.B16;
      case EXTRACT_U16, EXTRACT_I16 -> type >= Type.B32;
      default -> type == Type.VOID || type >= (op.hasFloatOperands() ? Type.B16 : Type.B8);
    };
  }

  /** Returns whether the conversion {@code op} can produce {@code type}. */
  public static boolean canConvertTo(Op op, int type) {
    return switch (op) {
      case I2F, U2F, B2F, F2F, F2F_RTE, F2F_RTZ -> type >= Type.B16 && type <= Type.B64;
      default -> type >= Type.B8 && type <= Type.B64;
    };
  }

  private static boolean isResultTypeValid(Ir ir, int inst, Op op) {
    int type = ir.type(inst);
    if (op == Op.COMPONENT) {
      int vectorType = ir.type(ir.src0(inst));
      return type == Type.scalarType(vectorType)
          && ir.src1(inst) >= 0
          && ir.src1(inst) < Type.componentCount(vectorType);
    }
    if (op == Op.MATRIX_MULTIPLY_ADD) {
      return MatrixTile.hasValidTypes(ir, inst);
    }
    if (op.result() == Op.Result.GIVEN) {
      return !op.isArithmetic() || canConvertTo(op, type);
    }
    int operandCount = ir.operandCount(inst);
    int firstType = operandCount > 0 ? ir.type(ir.operand(inst, 0)) : Type.VOID;
    return type
        == computeResultType(
            op, firstType, operandCount > 1 ? ir.type(ir.operand(inst, 1)) : Type.VOID);
  }

  private static int getSharedOrB32Type(int index, int sharedCount) {
    return index < sharedCount ? SHARED : Type.B32;
  }
}
