package dev.kiln.ir;

import static dev.kiln.ir.OpProperties.COMMUTATIVE;
import static dev.kiln.ir.OpProperties.CONTROL;
import static dev.kiln.ir.OpProperties.CONVERGENT;
import static dev.kiln.ir.OpProperties.EFFECT;
import static dev.kiln.ir.OpProperties.FLOAT;
import static dev.kiln.ir.OpProperties.FLOAT_OP;
import static dev.kiln.ir.OpProperties.INT_OP;
import static dev.kiln.ir.OpProperties.PHI;
import static dev.kiln.ir.OpProperties.PURE;
import static dev.kiln.ir.OpProperties.READS;

import java.util.Locale;

/**
 * The opcode table: operand count, immediate count, result type and properties. Comments list the
 * operands and then, after {@code #}, the immediates. An absent optional operand is {@link
 * Ir#NONE}.
 */
public enum Op {
  /** Instruction 0, which reserves index 0 for the null value. */
  NOP(0, 0, Result.VOID, 0),
  /** An undefined value. Like a constant, it is visible everywhere. */
  UNDEF(0, 0, Result.GIVEN, PURE),
  /** #low bits, #high bits; zero above the type's size. Visible everywhere. */
  CONST(0, 2, Result.GIVEN, PURE),
  /** vector, #index. */
  COMPONENT(1, 1, Result.GIVEN, PURE),

  /** condition, #its ELSE, #its END_IF. */
  IF(1, 2, Result.VOID, CONTROL),
  /** #its IF. Always present. */
  ELSE(0, 1, Result.VOID, CONTROL),
  /** #its IF. */
  END_IF(0, 1, Result.VOID, CONTROL),
  /** The value at the end of the then-branch, and at the end of the else-branch. Follows END_IF. */
  IF_PHI(2, 0, Result.FIRST, PHI),
  /** #its END_LOOP, #BREAK count, #{@link LoopHint}. Repeats until a BREAK is taken. */
  LOOP(0, 3, Result.VOID, CONTROL),
  /** The value on entry, and at the end of the body. Follows LOOP. */
  LOOP_PHI(2, 0, Result.FIRST, PHI),
  /** condition, #its LOOP, #its index among that loop's BREAKs. Exits the innermost loop. */
  BREAK(1, 2, Result.VOID, CONTROL),
  /** #its LOOP. */
  END_LOOP(0, 1, Result.VOID, CONTROL),
  /** The value at each BREAK of the loop, in order. Follows END_LOOP. */
  EXIT_PHI(Op.VARIADIC, 0, Result.GIVEN, PHI),

  FADD(2, 0, Result.FIRST, FLOAT_OP | COMMUTATIVE),
  FMUL(2, 0, Result.FIRST, FLOAT_OP | COMMUTATIVE),
  /** a * b + c, rounded once. */
  FFMA(3, 0, Result.FIRST, FLOAT_OP | COMMUTATIVE),
  FDIV(2, 0, Result.FIRST, FLOAT_OP),
  FNEG(1, 0, Result.FIRST, FLOAT_OP),
  FABS(1, 0, Result.FIRST, FLOAT_OP),
  /** Clamps to [0, 1]; NaN becomes 0. */
  FSAT(1, 0, Result.FIRST, FLOAT_OP),
  /** If one operand is NaN, returns the other. */
  FMIN(2, 0, Result.FIRST, FLOAT_OP | COMMUTATIVE),
  /** If one operand is NaN, returns the other. */
  FMAX(2, 0, Result.FIRST, FLOAT_OP | COMMUTATIVE),
  FFLOOR(1, 0, Result.FIRST, FLOAT_OP),
  FCEIL(1, 0, Result.FIRST, FLOAT_OP),
  FTRUNC(1, 0, Result.FIRST, FLOAT_OP),
  FROUND_EVEN(1, 0, Result.FIRST, FLOAT_OP),
  FFRACT(1, 0, Result.FIRST, FLOAT_OP),
  FSIGN(1, 0, Result.FIRST, FLOAT_OP),
  FRCP(1, 0, Result.FIRST, FLOAT_OP),
  FSQRT(1, 0, Result.FIRST, FLOAT_OP),
  FRSQ(1, 0, Result.FIRST, FLOAT_OP),
  FEXP2(1, 0, Result.FIRST, FLOAT_OP),
  FLOG2(1, 0, Result.FIRST, FLOAT_OP),
  FPOW(2, 0, Result.FIRST, FLOAT_OP),
  FSIN(1, 0, Result.FIRST, FLOAT_OP),
  FCOS(1, 0, Result.FIRST, FLOAT_OP),
  /** a * (1 - c) + b * c. */
  FLRP(3, 0, Result.FIRST, FLOAT_OP),
  /** The remainder with the divisor's sign. */
  FMOD(2, 0, Result.FIRST, FLOAT_OP),
  /** The remainder with the dividend's sign. */
  FREM(2, 0, Result.FIRST, FLOAT_OP),
  /** float, 32-bit exponent. */
  FLDEXP(2, 0, Result.FIRST, FLOAT_OP),
  FREXP_SIGNIFICAND(1, 0, Result.FIRST, FLOAT_OP),
  FREXP_EXPONENT(1, 0, Result.B32, FLOAT_OP),
  /** SPIR-V's OpQuantizeToF16. */
  FQUANTIZE(1, 0, Result.FIRST, FLOAT_OP),
  /** False for NaN. */
  ISINF(1, 0, Result.BOOL, FLOAT_OP),
  FEQ(2, 0, Result.BOOL, FLOAT_OP | COMMUTATIVE),
  /** Unordered: true for NaN. The other three comparisons are ordered. */
  FNE(2, 0, Result.BOOL, FLOAT_OP | COMMUTATIVE),
  FLT(2, 0, Result.BOOL, FLOAT_OP),
  FGE(2, 0, Result.BOOL, FLOAT_OP),

  IADD(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  ISUB(2, 0, Result.FIRST, INT_OP),
  IMUL(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  /** a times the sign-extended low 16 bits of b. */
  IMUL_32X16(2, 0, Result.FIRST, INT_OP),
  /** a times the zero-extended low 16 bits of b. */
  UMUL_32X16(2, 0, Result.FIRST, INT_OP),
  IMUL_HIGH(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  UMUL_HIGH(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  INEG(1, 0, Result.FIRST, INT_OP),
  IABS(1, 0, Result.FIRST, INT_OP),
  ISIGN(1, 0, Result.FIRST, INT_OP),
  IDIV(2, 0, Result.FIRST, INT_OP),
  UDIV(2, 0, Result.FIRST, INT_OP),
  /** The remainder with the dividend's sign. */
  IREM(2, 0, Result.FIRST, INT_OP),
  /** The remainder with the divisor's sign. */
  IMOD(2, 0, Result.FIRST, INT_OP),
  UMOD(2, 0, Result.FIRST, INT_OP),
  IMIN(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  IMAX(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  UMIN(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  UMAX(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  IADD_SAT(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  UADD_SAT(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  /** 1 if a + b wraps, else 0. */
  UADD_CARRY(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  /** 1 if a - b wraps, else 0. */
  USUB_BORROW(2, 0, Result.FIRST, INT_OP),
  /** The dot product of the signed bytes of a and b, plus c. */
  SDOT_4X8(3, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  UDOT_4X8(3, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  /** Signed bytes of a, unsigned bytes of b. */
  SUDOT_4X8(3, 0, Result.FIRST, INT_OP),

  /** The four logical operations also accept booleans, as do IEQ, INE and SELECT. */
  AND(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  OR(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  XOR(2, 0, Result.FIRST, INT_OP | COMMUTATIVE),
  NOT(1, 0, Result.FIRST, INT_OP),
  /** In all shifts the count has 32 bits and is taken modulo the value's size. */
  SHL(2, 0, Result.FIRST, INT_OP),
  ISHR(2, 0, Result.FIRST, INT_OP),
  USHR(2, 0, Result.FIRST, INT_OP),
  BIT_COUNT(1, 0, Result.B32, INT_OP),
  BIT_REVERSE(1, 0, Result.FIRST, INT_OP),
  /** The three bit scans return -1 if there is no such bit. */
  FIND_LSB(1, 0, Result.B32, INT_OP),
  UFIND_MSB(1, 0, Result.B32, INT_OP),
  IFIND_MSB(1, 0, Result.B32, INT_OP),
  /** value, 32-bit offset, 32-bit count, which may equal the bit size. */
  UBITFIELD_EXTRACT(3, 0, Result.FIRST, INT_OP),
  IBITFIELD_EXTRACT(3, 0, Result.FIRST, INT_OP),
  /** base, insert, 32-bit offset, 32-bit count. */
  BITFIELD_INSERT(4, 0, Result.FIRST, INT_OP),
  /** value, constant index of the byte or word. The result has the value's size. */
  EXTRACT_U8(2, 0, Result.FIRST, INT_OP),
  EXTRACT_I8(2, 0, Result.FIRST, INT_OP),
  EXTRACT_U16(2, 0, Result.FIRST, INT_OP),
  EXTRACT_I16(2, 0, Result.FIRST, INT_OP),
  IEQ(2, 0, Result.BOOL, INT_OP | COMMUTATIVE),
  INE(2, 0, Result.BOOL, INT_OP | COMMUTATIVE),
  ILT(2, 0, Result.BOOL, INT_OP),
  IGE(2, 0, Result.BOOL, INT_OP),
  ULT(2, 0, Result.BOOL, INT_OP),
  UGE(2, 0, Result.BOOL, INT_OP),
  /** condition, value if true, value if false. */
  SELECT(3, 0, Result.SECOND, INT_OP),

  /** Sign-extends or truncates. */
  I2I(1, 0, Result.GIVEN, INT_OP),
  /** Zero-extends or truncates. */
  U2U(1, 0, Result.GIVEN, INT_OP),
  I2F(1, 0, Result.GIVEN, INT_OP),
  U2F(1, 0, Result.GIVEN, INT_OP),
  F2I(1, 0, Result.GIVEN, FLOAT_OP),
  F2U(1, 0, Result.GIVEN, FLOAT_OP),
  /** Uses the rounding mode that the shader's float controls specify for the result's size. */
  F2F(1, 0, Result.GIVEN, FLOAT_OP),
  F2F_RTE(1, 0, Result.GIVEN, FLOAT_OP),
  F2F_RTZ(1, 0, Result.GIVEN, FLOAT_OP),
  /** A boolean as 0 or 1. */
  B2I(1, 0, Result.GIVEN, INT_OP),
  /** A boolean as 0.0 or 1.0. */
  B2F(1, 0, Result.GIVEN, INT_OP),
  /** low half, high half: a value of twice their size. */
  PACK(2, 0, Result.DOUBLE, INT_OP),
  UNPACK_LOW(1, 0, Result.HALF, INT_OP),
  UNPACK_HIGH(1, 0, Result.HALF, INT_OP),
  /** Packs two 32-bit floats as 16-bit floats into one dword, the first in the low half. */
  PACK_HALF(2, 0, Result.B32, FLOAT_OP),
  UNPACK_HALF_LOW(1, 0, Result.B32, INT_OP),
  UNPACK_HALF_HIGH(1, 0, Result.B32, INT_OP),
  /** A bfloat16 as a 32-bit float, which is exact. */
  BF2F(1, 0, Result.B32, INT_OP),
  /** A 32-bit float as a bfloat16, rounded to nearest even whatever the float controls. */
  F2BF(1, 0, Result.HALF, FLOAT_OP),

  DDX_COARSE(1, 0, Result.FIRST, PURE | CONVERGENT | FLOAT),
  DDX_FINE(1, 0, Result.FIRST, PURE | CONVERGENT | FLOAT),
  DDY_COARSE(1, 0, Result.FIRST, PURE | CONVERGENT | FLOAT),
  DDY_FINE(1, 0, Result.FIRST, PURE | CONVERGENT | FLOAT),

  /**
   * condition: returns a mask of the active lanes where it is true. A subgroup has at most 32
   * lanes.
   */
  BALLOT(1, 0, Result.B32, READS | CONVERGENT),
  /** True in the lowest active lane. */
  ELECT(0, 0, Result.BOOL, READS | CONVERGENT),
  VOTE_ANY(1, 0, Result.BOOL, READS | CONVERGENT),
  VOTE_ALL(1, 0, Result.BOOL, READS | CONVERGENT),
  READ_FIRST(1, 0, Result.FIRST, READS | CONVERGENT),
  /** value, a lane index that is uniform across the active lanes. */
  READ_LANE(2, 0, Result.FIRST, READS | CONVERGENT),
  /** value, any lane. Pure, because a defined result is the same with more lanes active. */
  SHUFFLE(2, 0, Result.FIRST, PURE | CONVERGENT),
  /** value, the lane within the quad. */
  QUAD_BROADCAST(2, 0, Result.FIRST, READS | CONVERGENT),
  /** value, #XOR mask of the lane index: 1, 2 or 3. */
  QUAD_SWAP(1, 1, Result.FIRST, READS | CONVERGENT),
  /** value, #the reduction opcode's {@link #code}, #cluster size or 0 for the entire subgroup. */
  REDUCE(1, 2, Result.FIRST, READS | CONVERGENT),
  /** value, #the combining opcode's code. */
  INCLUSIVE_SCAN(1, 1, Result.FIRST, READS | CONVERGENT),
  EXCLUSIVE_SCAN(1, 1, Result.FIRST, READS | CONVERGENT),
  /**
   * The elements of C, the dwords of A, the dwords of B, #{@link MatrixTile} format: the elements
   * of A * B + C, for one tile that all lanes of the subgroup share.
   */
  MATRIX_MULTIPLY_ADD(Op.VARIADIC, 1, Result.GIVEN, PURE | CONVERGENT),

  /**
   * array index, #entry in {@link ResourceTable}: an opaque handle, which may be selected and
   * merged.
   */
  RESOURCE(1, 1, Result.B32, PURE),
  /**
   * base, 32-bit byte offset, #{@link MemoryAccessFlags}, whose address space determines the kind
   * of base.
   */
  LOAD(2, 1, Result.GIVEN, READS),
  /** A LOAD of memory that nothing writes while the shader runs. */
  LOAD_INVARIANT(2, 1, Result.GIVEN, PURE),
  /** base, offset, one or more consecutive components of one type, #{@link MemoryAccessFlags}. */
  STORE(Op.VARIADIC, 1, Result.VOID, EFFECT),
  /**
   * base, offset, optional data, optional comparator, #{@link MemoryAccessFlags}, #{@link
   * AtomicOp}: returns the old value.
   */
  ATOMIC(4, 2, Result.GIVEN, EFFECT),
  /** buffer: its size in bytes. */
  BUFFER_SIZE(1, 0, Result.B32, PURE),
  /** acceleration structure: the 64-bit address of its root node, or 0 for a null descriptor. */
  SCENE_ADDRESS(1, 0, Result.GIVEN, PURE),
  /** #{@link BarrierFlags}. */
  BARRIER(0, 1, Result.VOID, EFFECT | CONVERGENT),

  /**
   * The operands of {@link TextureOperands}, #texture flags: a read or query through the sampler.
   */
  TEXTURE(TextureOperands.OPERAND_COUNT, 1, Result.GIVEN, PURE),
  /** A TEXTURE that takes derivatives from the quad. */
  TEXTURE_IMPLICIT(TextureOperands.OPERAND_COUNT, 1, Result.GIVEN, PURE | CONVERGENT),
  /**
   * image, optional x, y, z, sample, #texture flags, #access flags: returns four components, and a
   * residency code if sparse.
   */
  IMAGE_LOAD(5, 2, Result.GIVEN, READS),
  /** image, x, y, z, sample, four components, #texture flags, #access flags. */
  IMAGE_STORE(9, 2, Result.VOID, EFFECT),
  /**
   * image, x, y, z, sample, optional data, optional comparator, #texture flags, #{@link AtomicOp}.
   */
  IMAGE_ATOMIC(7, 2, Result.GIVEN, EFFECT),

  /** The operands of {@link RayQueryOperands}, #query. It and the next three return the state. */
  RAY_QUERY_INITIALIZE(RayQueryOperands.INITIALIZE_OPERAND_COUNT, 1, Result.B32, READS),
  /** element, state, #query: traverses to the next candidate, or to the end. */
  RAY_QUERY_PROCEED(2, 1, Result.B32, READS),
  /** element, state, ray flags, optional distance, #query: commits the candidate. */
  RAY_QUERY_COMMIT(4, 1, Result.B32, READS),
  /** element, state, #query: ends the traversal. */
  RAY_QUERY_TERMINATE(2, 1, Result.B32, READS),
  /** element, state, #query, #{@link RayQueryField}. */
  RAY_QUERY_GET(2, 2, Result.GIVEN, READS),

  /** #{@link SystemValue}, #component. */
  SYSTEM_VALUE(0, 2, Result.GIVEN, PURE),
  /** optional vertex, optional slot offset, #{@link VaryingSlot} address. Not interpolated. */
  LOAD_INPUT(2, 1, Result.B32, PURE),
  /** As LOAD_INPUT, for tessellation control and mesh outputs. */
  LOAD_OUTPUT(2, 1, Result.B32, READS),
  /**
   * optional vertex or primitive, optional slot offset, 32-bit value, #{@link VaryingSlot} address.
   */
  STORE_OUTPUT(3, 1, Result.VOID, EFFECT),
  /** optional sample or x offset, optional y offset, #{@link InterpolationMode}: two weights. */
  BARYCENTRIC(2, 1, Result.GIVEN, PURE),
  /** the two weights of a BARYCENTRIC, #{@link VaryingSlot} address. */
  INTERPOLATE(2, 1, Result.B32, PURE),
  /** condition: demotes the lane to a helper invocation. */
  DEMOTE(1, 0, Result.VOID, EFFECT),
  /** condition: terminates the lane. */
  TERMINATE(1, 0, Result.VOID, EFFECT),
  IS_HELPER(0, 0, Result.BOOL, READS),
  BEGIN_INTERLOCK(0, 0, Result.VOID, EFFECT | CONVERGENT),
  END_INTERLOCK(0, 0, Result.VOID, EFFECT | CONVERGENT),
  /** count of vertices emitted before (absent until geometry is lowered), #stream. */
  EMIT_VERTEX(1, 1, Result.VOID, EFFECT),
  END_PRIMITIVE(1, 1, Result.VOID, EFFECT),
  /** The final count of vertices. */
  SET_VERTEX_COUNT(1, 0, Result.VOID, EFFECT),
  /** vertex count, primitive count: those of the first invocation apply to the mesh workgroup. */
  SET_MESH_OUTPUTS(2, 0, Result.VOID, EFFECT),
  /** The mesh workgroup counts in x, y and z: those of the first invocation apply. */
  EMIT_MESH_TASKS(3, 0, Result.VOID, EFFECT),
  /** A free-running counter, as two dwords. */
  CLOCK(0, 0, Result.GIVEN, EFFECT),

  /**
   * Any operands, #code, #immediate: a pure target-specific operation that a back end creates and
   * selects. Its {@link TargetOpSyntax} names the code, the operands and the immediate.
   */
  TARGET_VALUE(Op.VARIADIC, 2, Result.GIVEN, PURE),
  /** As TARGET_VALUE, but it reads state or depends on the active lanes. */
  TARGET_READ(Op.VARIADIC, 2, Result.GIVEN, READS | CONVERGENT),
  /** As TARGET_VALUE, but it changes state. */
  TARGET_EFFECT(Op.VARIADIC, 2, Result.GIVEN, EFFECT | CONVERGENT);

  /** How the result type is derived from the operand types. */
  public enum Result {
    VOID,
    BOOL,
    B32,
    FIRST,
    SECOND,
    DOUBLE,
    HALF,
    GIVEN
  }

  /** The operand count of a variadic opcode. */
  public static final int VARIADIC = -1;

  /** The operand index of a STORE's first data component. */
  public static final int FIRST_DATA_OPERAND = 2;

  /**
   * The number of operands and immediates stored inline. Longer instructions store theirs in the
   * pool.
   */
  public static final int INLINE_FIELD_COUNT = 3;

  private static final Op[] BY_CODE = values();

  private final int operandCount;
  private final int immediateCount;
  private final Result result;
  private final int properties;
  private final boolean pooled;
  private final int inlineOperandMask;

  Op(int operandCount, int immediateCount, Result result, int properties) {
    this.operandCount = operandCount;
    this.immediateCount = immediateCount;
    this.result = result;
    this.properties = properties;
    this.pooled = operandCount == VARIADIC || operandCount + immediateCount > INLINE_FIELD_COUNT;
    this.inlineOperandMask = pooled ? 0 : (1 << operandCount) - 1;
  }

  public static Op ofCode(int code) {
    return BY_CODE[code];
  }

  public static int opcodeCount() {
    return BY_CODE.length;
  }

  /** The opcode's number in columns and immediates. */
  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  /** The name in the text form and in rules. */
  public String mnemonic() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the number of operands, or {@link #VARIADIC}. */
  public int operandCount() {
    return operandCount;
  }

  public int immediateCount() {
    return immediateCount;
  }

  public Result result() {
    return result;
  }

  public boolean isPooled() {
    return pooled;
  }

  /**
   * Returns -1 if inline field {@code index} is an operand, and otherwise 0. A field that is masked
   * with it is an operand or NONE, so a dense loop needs no branch on the operand count.
   */
  public int getOperandSelector(int index) {
    return -(inlineOperandMask >> index & 1);
  }

  public boolean isPure() {
    return hasProperty(PURE);
  }

  public boolean isArithmetic() {
    return hasProperty(OpProperties.ARITHMETIC);
  }

  public boolean isCommutative() {
    return hasProperty(COMMUTATIVE);
  }

  public boolean readsState() {
    return hasProperty(READS);
  }

  public boolean hasSideEffect() {
    return hasProperty(EFFECT);
  }

  public boolean isConvergent() {
    return hasProperty(CONVERGENT);
  }

  public boolean isControl() {
    return hasProperty(CONTROL);
  }

  /** CONST and UNDEF, which are visible everywhere. */
  public boolean isLiteral() {
    return this == CONST || this == UNDEF;
  }

  /** ELSE, END_IF and END_LOOP. */
  public boolean endsRegion() {
    return this == ELSE || this == END_IF || this == END_LOOP;
  }

  /** Returns whether this is TARGET_VALUE, TARGET_READ or TARGET_EFFECT. */
  public boolean isTargetOperation() {
    return this == TARGET_VALUE || this == TARGET_READ || this == TARGET_EFFECT;
  }

  public boolean isRayQuery() {
    return compareTo(RAY_QUERY_INITIALIZE) >= 0 && compareTo(RAY_QUERY_GET) <= 0;
  }

  public boolean isPhi() {
    return hasProperty(PHI);
  }

  public boolean hasFloatOperands() {
    return hasProperty(FLOAT);
  }

  /**
   * Returns the comparison that is true exactly when this one is false, or NOP if there is none.
   */
  Op invertComparison() {
    return switch (this) {
      case IEQ -> INE;
      case INE -> IEQ;
      case ILT -> IGE;
      case IGE -> ILT;
      case ULT -> UGE;
      case UGE -> ULT;
      case FEQ -> FNE;
      case FNE -> FEQ;
      default -> NOP;
    };
  }

  private boolean hasProperty(int property) {
    return (properties & property) == property;
  }
}
