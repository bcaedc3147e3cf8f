package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.memory.RayQueryVariables;

/**
 * Translates the instructions of SPV_KHR_ray_query. A query's variable contains its state and the
 * arguments that initialized it, so the getters of those arguments emit no instruction.
 */
public final class RayQueryTranslator extends InstructionTranslator {
  private static final int AXIS_COUNT = 3;
  private static final int COLUMN_COUNT = 4;
  private static final int VEC3 = NumericType.of(NumericType.FLOAT, Type.B32, AXIS_COUNT);

  // The dwords of a query. Those from ORIGIN are in the order of the IR operands.
  private static final int STATE = 0;
  private static final int FLAGS = 1;
  private static final int ORIGIN = 2;
  private static final int DIRECTION = 5;
  private static final int MIN_DISTANCE = 8;
  private static final int MAX_DISTANCE = 9;

  // The values of OpRayQueryGetIntersectionTypeKHR for a committed hit.
  private static final int COMMITTED_NONE = 0;
  private static final int COMMITTED_TRIANGLE = 1;
  private static final int COMMITTED_GENERATED = 2;

  private final RayQueryVariables query;

  // The state of the query that the current instruction reads, and which of its hits.
  private int state;
  private boolean isCommitted;

  public RayQueryTranslator(TranslationContext context, RayQueryVariables query) {
    super(context);
    this.query = query;
  }

  /** Translates an instruction without a result. */
  public void translateEffect() {
    query.selectQuery(cursor.id(0));
    int newState =
        switch (cursor.opcode()) {
          case OpRayQueryInitializeKHR -> emitInitialize();
          case OpRayQueryConfirmIntersectionKHR -> emitCommit(NONE);
          case OpRayQueryGenerateIntersectionKHR ->
              emitCommit(getScalarOperand(1, NumericType.FLOAT32));
          default -> emitStateChange(Op.RAY_QUERY_TERMINATE);
        };
    query.storeDword(STATE, newState);
  }

  /** Translates an instruction with a result. */
  public int translate() {
    if (cursor.opcode() == SpirvOpcode.OpConvertUToAccelerationStructureKHR) {
      return values.append(translateConversion());
    }
    query.selectQuery(cursor.id(0));
    return switch (cursor.opcode()) {
      case OpRayQueryProceedKHR -> translateProceed();
      case OpRayQueryGetRayFlagsKHR -> loadArgument(FLAGS, NumericType.INT32);
      case OpRayQueryGetRayTMinKHR -> loadArgument(MIN_DISTANCE, NumericType.FLOAT32);
      case OpRayQueryGetWorldRayOriginKHR -> loadArgument(ORIGIN, VEC3);
      case OpRayQueryGetWorldRayDirectionKHR -> loadArgument(DIRECTION, VEC3);
      default -> translateHitGetter();
    };
  }

  private int translateConversion() {
    requireAccelerationStructure(getResultType());
    if (NumericType.componentCount(getOperandNumericType(0, NumericType.INTEGER)) == 1) {
      return getScalarOperand(0, NumericType.of(NumericType.INTEGER, Type.B64, 1));
    }
    int dwords = getOperand(0, NumericType.withComponentCount(NumericType.INT32, 2));
    return builder.emit(Op.PACK, values.get(dwords), values.get(dwords + 1));
  }

  private void requireAccelerationStructure(int type) {
    requireType(types.isAccelerationStructure(type), type, "%s is not an acceleration structure");
  }

  private int emitInitialize() {
    requireAccelerationStructure(getOperandType(1));
    int flags = getScalarOperand(2, NumericType.INT32);
    query.storeDword(FLAGS, flags);
    int mark = builder.markOperands();
    builder.pushOperand(query.element());
    builder.pushOperand(values.get(values.listStart(cursor.id(1))));
    builder.pushOperand(flags);
    builder.pushOperand(getScalarOperand(3, NumericType.INT32));
    pushArgument(ORIGIN, 4, VEC3);
    pushArgument(DIRECTION, 6, VEC3);
    pushArgument(MIN_DISTANCE, 5, NumericType.FLOAT32);
    pushArgument(MAX_DISTANCE, 7, NumericType.FLOAT32);
    builder.pushOperand(query.entry());
    return builder.emitWithOperands(Op.RAY_QUERY_INITIALIZE, Type.B32, mark);
  }

  /** Adds SPIR-V {@code operand} to the IR operands, and stores it in the query. */
  private void pushArgument(int firstDword, int operand, int numericType) {
    int scalarList = getOperand(operand, numericType);
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      query.storeDword(firstDword + i, values.get(scalarList + i));
      builder.pushOperand(values.get(scalarList + i));
    }
  }

  private int loadArgument(int firstDword, int numericType) {
    requireResult(numericType);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(result + i, query.loadDword(firstDword + i));
    }
    return result;
  }

  private int emitStateChange(Op op) {
    return builder.emit(op, query.element(), query.loadDword(STATE), query.entry());
  }

  private int emitCommit(int distance) {
    int mark = builder.markOperands();
    builder.pushOperand(query.element());
    builder.pushOperand(query.loadDword(STATE));
    builder.pushOperand(query.loadDword(FLAGS));
    builder.pushOperand(distance);
    builder.pushOperand(query.entry());
    return builder.emitWithOperands(Op.RAY_QUERY_COMMIT, Type.B32, mark);
  }

  private int translateProceed() {
    state = emitStateChange(Op.RAY_QUERY_PROCEED);
    query.storeDword(STATE, state);
    isCommitted = false;
    return readField(RayQueryField.HAS_HIT, NumericType.BOOL);
  }

  private int translateHitGetter() {
    long intersection = cursor.hasOperand(1) ? getConstantOperand(1) : 0;
    require(
        intersection == 0 || intersection == 1,
        "the intersection must be 0 (candidate) or 1 (committed), not %s",
        intersection);
    isCommitted = intersection == 1;
    state = query.loadDword(STATE);
    return switch (cursor.opcode()) {
      case OpRayQueryGetIntersectionTypeKHR -> translateHitType();
      case OpRayQueryGetIntersectionTKHR -> translateDistance();
      case OpRayQueryGetIntersectionInstanceCustomIndexKHR ->
          readField(RayQueryField.CUSTOM_INDEX, NumericType.INT32);
      case OpRayQueryGetIntersectionInstanceIdKHR ->
          readField(RayQueryField.INSTANCE_INDEX, NumericType.INT32);
      case OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR ->
          readField(RayQueryField.RECORD_OFFSET, NumericType.INT32);
      case OpRayQueryGetIntersectionGeometryIndexKHR ->
          readField(RayQueryField.GEOMETRY_INDEX, NumericType.INT32);
      case OpRayQueryGetIntersectionPrimitiveIndexKHR ->
          readField(RayQueryField.PRIMITIVE_INDEX, NumericType.INT32);
      case OpRayQueryGetIntersectionBarycentricsKHR ->
          readField(RayQueryField.BARYCENTRICS, NumericType.withComponentCount(VEC3, 2));
      case OpRayQueryGetIntersectionFrontFaceKHR ->
          readField(RayQueryField.IS_FRONT_FACE, NumericType.BOOL);
      case OpRayQueryGetIntersectionCandidateAABBOpaqueKHR ->
          readField(RayQueryField.IS_OPAQUE, NumericType.BOOL);
      case OpRayQueryGetIntersectionObjectRayOriginKHR -> translateObjectRay(ORIGIN);
      case OpRayQueryGetIntersectionObjectRayDirectionKHR -> translateObjectRay(DIRECTION);
      case OpRayQueryGetIntersectionObjectToWorldKHR ->
          readVectors(RayQueryField.OBJECT_TO_WORLD, TypeTable.MATRIX);
      case OpRayQueryGetIntersectionWorldToObjectKHR ->
          readVectors(RayQueryField.WORLD_TO_OBJECT, TypeTable.MATRIX);
      default -> readVectors(RayQueryField.VERTEX_POSITIONS, TypeTable.ARRAY);
    };
  }

  private int translateHitType() {
    requireResult(NumericType.INT32);
    int isProcedural = emitGet(RayQueryField.IS_PROCEDURAL, 0);
    if (!isCommitted) {
      return values.append(builder.emitConversion(Op.B2I, Type.B32, isProcedural));
    }
    int type =
        builder.emit(
            Op.SELECT,
            isProcedural,
            builder.getInt32(COMMITTED_GENERATED),
            builder.getInt32(COMMITTED_TRIANGLE));
    return values.append(
        builder.emit(
            Op.SELECT, emitGet(RayQueryField.HAS_HIT, 0), type, builder.getInt32(COMMITTED_NONE)));
  }

  /** Without a committed hit, the distance is the ray's maximum, as HLSL defines it. */
  private int translateDistance() {
    int result = readField(RayQueryField.DISTANCE, NumericType.FLOAT32);
    return isCommitted
        ? values.append(
            builder.emit(
                Op.SELECT,
                emitGet(RayQueryField.HAS_HIT, 0),
                values.get(result),
                query.loadDword(MAX_DISTANCE)))
        : result;
  }

  /**
   * The traversal may have entered other instances since the committed hit, so that hit's ray is
   * transformed again.
   */
  private int translateObjectRay(int firstDword) {
    requireResult(VEC3);
    int result = values.allocateList(AXIS_COUNT);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      values.set(
          result + axis,
          isCommitted
              ? emitTransformedAxis(firstDword, axis)
              : emitGet(RayQueryField.OBJECT_RAY, firstDword - ORIGIN + axis));
    }
    return result;
  }

  private int emitTransformedAxis(int firstDword, int axis) {
    int sum =
        firstDword == ORIGIN
            ? emitGet(RayQueryField.WORLD_TO_OBJECT, (COLUMN_COUNT - 1) * AXIS_COUNT + axis)
            : NONE;
    for (int column = 0; column < AXIS_COUNT; column++) {
      int factor = emitGet(RayQueryField.WORLD_TO_OBJECT, column * AXIS_COUNT + axis);
      int coordinate = query.loadDword(firstDword + column);
      sum =
          sum == NONE
              ? builder.emit(Op.FMUL, factor, coordinate)
              : builder.emit(Op.FFMA, factor, coordinate, sum);
    }
    return sum;
  }

  private int readField(RayQueryField field, int numericType) {
    requireResult(numericType);
    return readComponents(field);
  }

  /** Reads a field whose type is a matrix or an array, of vectors of three floats. */
  private int readVectors(RayQueryField field, int kind) {
    int type = getResultType();
    int vectorCount = field.componentCount() / AXIS_COUNT;
    require(
        types.kind(type) == kind
            && types.length(type) == vectorCount
            && types.numericType(types.element(type)) == VEC3,
        "the result must have %s vectors of three 32-bit floats",
        vectorCount);
    return readComponents(field);
  }

  private int readComponents(RayQueryField field) {
    int result = values.allocateList(field.componentCount());
    for (int i = 0; i < field.componentCount(); i++) {
      values.set(result + i, emitGet(field, i));
    }
    return result;
  }

  private int emitGet(RayQueryField field, int component) {
    int mark = builder.markOperands();
    builder.pushOperand(query.element());
    builder.pushOperand(state);
    builder.pushOperand(query.entry());
    builder.pushOperand(field.encodeImmediate(isCommitted, component));
    return builder.emitWithOperands(Op.RAY_QUERY_GET, field.type(), mark);
  }
}
