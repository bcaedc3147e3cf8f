package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.GroupOperation;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.Scope;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.io.IoComponentAccess;

/**
 * Translates subgroup operations. A subgroup has at most 32 lanes, so only the first dword of a
 * ballot can be nonzero.
 */
public final class SubgroupTranslator extends InstructionTranslator {
  private static final int QUAD_SIZE = 4;
  private static final int BALLOT_TYPE = NumericType.withComponentCount(NumericType.INT32, 4);

  private final IoComponentAccess ioAccess;

  public SubgroupTranslator(TranslationContext context, IoComponentAccess ioAccess) {
    super(context);
    this.ioAccess = ioAccess;
  }

  public int translateVote() {
    skipScope();
    requireResult(NumericType.BOOL);
    Op op = cursor.opcode().op;
    return values.append(
        switch (cursor.opcode()) {
          case OpGroupNonUniformElect -> builder.emit(Op.ELECT, NONE);
          case OpGroupNonUniformAllEqual, OpSubgroupAllEqualKHR -> emitAllEqual();
          case OpGroupNonUniformQuadAllKHR, OpGroupNonUniformQuadAnyKHR ->
              emitCrossLaneOp(
                  Op.REDUCE, getScalarOperand(0, NumericType.BOOL), op.code(), QUAD_SIZE);
          default -> builder.emit(op, getScalarOperand(0, NumericType.BOOL));
        });
  }

  public int translateBallot() {
    skipScope();
    return switch (cursor.opcode()) {
      case OpGroupNonUniformBallot, OpSubgroupBallotKHR -> emitBallot();
      case OpGroupNonUniformInverseBallot ->
          emitBallotBitTest(emitSystemValue(SystemValue.LANE, 0));
      case OpGroupNonUniformBallotBitExtract -> emitBallotBitTest(getInt32Operand(1));
      case OpGroupNonUniformBallotBitCount ->
          emitBallotQuery(Op.BIT_COUNT, 1, emitCountedLanesMask());
      default -> emitBallotQuery(cursor.opcode().op, 0, ioAccess.emitAllLanesMask());
    };
  }

  public int translateShuffle() {
    skipScope();
    int numericType = getValueNumericType(0);
    Op op = cursor.opcode().op;
    return emitForEachComponent(
        op,
        getOperand(0, numericType),
        numericType,
        op == Op.READ_FIRST ? NONE : emitSourceLane(),
        0);
  }

  public int translateReduction() {
    skipScope();
    Op op = cursor.opcode().op;
    boolean isLogical = cursor.opcode().number >= SpirvOpcode.OpGroupNonUniformLogicalAnd.number;
    int numericType =
        getResultNumericType(
            isLogical
                ? NumericType.BOOLEAN
                : op.hasFloatOperands() ? NumericType.FLOAT : NumericType.INTEGER);
    int source = getOperand(1, numericType);
    return switch (cursor.literal(0)) {
      case GroupOperation.REDUCE ->
          emitForEachComponent(Op.REDUCE, source, numericType, op.code(), 0);
      case GroupOperation.INCLUSIVE_SCAN ->
          emitForEachComponent(Op.INCLUSIVE_SCAN, source, numericType, op.code(), 0);
      case GroupOperation.EXCLUSIVE_SCAN ->
          emitForEachComponent(Op.EXCLUSIVE_SCAN, source, numericType, op.code(), 0);
      case GroupOperation.CLUSTERED_REDUCE -> {
        int cluster = readClusterSize(2);
        yield cluster == 1
            ? source
            : emitForEachComponent(
                Op.REDUCE, source, numericType, op.code(), cluster % Integer.SIZE);
      }
      default -> throw ShaderException.ofUnsupported("group operation " + cursor.literal(0));
    };
  }

  /**
   * Validates and skips the scope operand. The instructions of the older extensions and the quad
   * votes have none.
   */
  private void skipScope() {
    SpirvOpcode opcode = cursor.opcode();
    if (opcode.number <= SpirvOpcode.OpGroupNonUniformQuadSwap.number
        || opcode == SpirvOpcode.OpGroupNonUniformRotateKHR) {
      requireOperand(getConstantOperand(0) == Scope.SUBGROUP, 0, "must be the Subgroup scope");
      cursor.skipOperands(1);
    }
  }

  private int getValueNumericType(int operand) {
    int numericType = types.numericType(getOperandType(operand));
    requireOperand(numericType != NumericType.NONE, operand, "must be a scalar or a vector");
    return numericType;
  }

  private int emitForEachComponent(Op op, int source, int numericType, int second, int third) {
    requireResult(numericType);
    int result = values.allocateList(NumericType.componentCount(numericType));
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      values.set(result + i, emitCrossLaneOp(op, values.get(source + i), second, third));
    }
    return result;
  }

  /**
   * Emits the subgroup operation {@code op} on {@code value}. A boolean is converted to a 32-bit
   * integer, unless a vote computes the result.
   */
  private int emitCrossLaneOp(Op op, int value, int second, int third) {
    if (getIrType(value) != Type.BOOL) {
      return builder.emit(op, value, second, third);
    }
    if (op == Op.REDUCE && third == 0 && second != Op.XOR.code()) {
      return builder.emit(second == Op.AND.code() ? Op.VOTE_ALL : Op.VOTE_ANY, value);
    }
    int dword = builder.emit(op, builder.emitConversion(Op.B2I, Type.B32, value), second, third);
    return builder.emitWithConstant(Op.INE, dword, 0);
  }

  private int emitAllEqual() {
    int numericType = getValueNumericType(0);
    int source = values.listStart(cursor.id(0));
    boolean isFloat = NumericType.category(numericType) == NumericType.FLOAT;
    builder.setFlags(isFloat ? InstructionFlags.KEEP_SPECIALS : 0);
    int equal = NONE;
    for (int i = 0; i < NumericType.componentCount(numericType); i++) {
      int value = values.get(source + i);
      int same =
          builder.emit(
              isFloat ? Op.FEQ : Op.IEQ, value, emitCrossLaneOp(Op.READ_FIRST, value, NONE, 0));
      equal = i == 0 ? same : builder.emit(Op.AND, equal, same);
    }
    return builder.emit(Op.VOTE_ALL, equal);
  }

  private int emitBallot() {
    requireResult(BALLOT_TYPE);
    int result = values.append(builder.emit(Op.BALLOT, getScalarOperand(0, NumericType.BOOL)));
    for (int i = 1; i < NumericType.componentCount(BALLOT_TYPE); i++) {
      values.append(builder.getInt32(0));
    }
    return result;
  }

  private int emitBallotBitTest(int index) {
    requireResult(NumericType.BOOL);
    int shifted = builder.emit(Op.USHR, getScalarOperand(0, BALLOT_TYPE), index);
    return values.append(
        builder.emitWithConstant(Op.INE, builder.emitWithConstant(Op.AND, shifted, 1), 0));
  }

  private int emitCountedLanesMask() {
    return switch (cursor.literal(0)) {
      case GroupOperation.REDUCE -> ioAccess.emitAllLanesMask();
      case GroupOperation.INCLUSIVE_SCAN -> ioAccess.emitSubgroupMask(BuiltIn.SubgroupLeMask);
      case GroupOperation.EXCLUSIVE_SCAN -> ioAccess.emitSubgroupMask(BuiltIn.SubgroupLtMask);
      default ->
          throw ShaderException.ofInvalid(
              "group operation "
                  + cursor.literal(0)
                  + " must be Reduce, InclusiveScan or ExclusiveScan");
    };
  }

  private int emitBallotQuery(Op op, int operand, int laneMask) {
    int numericType = NumericType.withComponentCount(getResultNumericType(NumericType.INTEGER), 1);
    requireResult(numericType);
    int dword = getScalarOperand(operand, BALLOT_TYPE);
    boolean isAlreadyMasked =
        builder.ir().op(dword) == Op.BALLOT && laneMask == ioAccess.emitAllLanesMask();
    return values.append(
        convertIfNeeded(
            Op.I2I,
            NumericType.scalarType(numericType),
            builder.emit(op, isAlreadyMasked ? dword : builder.emit(Op.AND, dword, laneMask))));
  }

  /**
   * Returns the second operand of the IR instruction: the source lane, or the immediate of a quad
   * swap.
   */
  private int emitSourceLane() {
    return switch (cursor.opcode()) {
      case OpGroupNonUniformShuffleXor -> emitRelativeLane(Op.XOR);
      case OpGroupNonUniformShuffleUp -> emitRelativeLane(Op.ISUB);
      case OpGroupNonUniformShuffleDown -> emitRelativeLane(Op.IADD);
      case OpGroupNonUniformRotateKHR -> emitRotatedLane();
      case OpGroupNonUniformQuadSwap -> {
        long direction = getConstantOperand(1);
        require(
            direction >= 0 && direction < QUAD_SIZE - 1,
            "the direction must be 0, 1 or 2, not %s",
            direction);
        yield (int) direction + 1;
      }
      default -> getInt32Operand(1);
    };
  }

  private int emitRelativeLane(Op op) {
    return builder.emit(op, emitSystemValue(SystemValue.LANE, 0), getInt32Operand(1));
  }

  private int emitRotatedLane() {
    int size =
        cursor.hasOperand(2)
            ? builder.getInt32(readClusterSize(2))
            : emitSystemValue(SystemValue.SUBGROUP_SIZE, 0);
    int mask = builder.emitWithConstant(Op.IADD, size, -1);
    int laneInCluster = builder.emit(Op.AND, emitRelativeLane(Op.IADD), mask);
    if (!cursor.hasOperand(2)) {
      return laneInCluster;
    }
    return builder.emit(
        Op.OR,
        laneInCluster,
        builder.emit(Op.AND, emitSystemValue(SystemValue.LANE, 0), builder.emit(Op.NOT, mask)));
  }

  private int readClusterSize(int operand) {
    long size = getConstantOperand(operand);
    require(size > 0 && Long.bitCount(size) == 1, "cluster size %s is not a power of two", size);
    return (int) Math.min(size, Integer.SIZE);
  }
}
