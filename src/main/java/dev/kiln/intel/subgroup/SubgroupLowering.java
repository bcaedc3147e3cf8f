package dev.kiln.intel.subgroup;

import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetRewriter;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Lowers subgroup operations to the selectable subset: votes become ballots, and values become
 * 32-bit, except in 64-bit reductions. A reduction without a single combining instruction becomes a
 * loop over the active lanes.
 */
final class SubgroupLowering {

  private final SelectionContext selection;
  private final TargetRewriter rewriter;
  private final IrBuilder builder;
  private final LazyDivergenceAnalysis uniformity;
  private final SplitDwordPhi dwords;

  SubgroupLowering(SelectionContext selection, LazyDivergenceAnalysis uniformity) {
    this.selection = selection;
    rewriter = selection.rewriter;
    builder = rewriter.builder();
    this.uniformity = uniformity;
    dwords = new SplitDwordPhi(builder);
  }

  int lower(int inst) {
    Ir sourceIr = rewriter.source();
    Op op = sourceIr.op(inst);
    int simplified =
        op.isConvergent() && op.operandCount() > 0
            ? simplifyUniformOperand(sourceIr, inst, op)
            : Selector.UNCHANGED;
    if (simplified != Selector.UNCHANGED) {
      return simplified;
    }
    return switch (op) {
      case ELECT ->
          builder.emit(
              Op.IEQ,
              emitLaneIndex(),
              builder.emit(Op.FIND_LSB, emitBallot(builder.getBool(true))));
      case VOTE_ANY -> builder.emitWithConstant(Op.INE, emitBallot(getLoweredValue(inst)), 0);
      case VOTE_ALL ->
          builder.emitWithConstant(
              Op.IEQ, emitBallot(builder.emit(Op.NOT, getLoweredValue(inst))), 0);
      case READ_FIRST -> emitLaneMove(op, getLoweredValue(inst), 0);
      case QUAD_SWAP -> emitLaneMove(op, getLoweredValue(inst), sourceIr.immediate(inst, 0));
      case READ_LANE, SHUFFLE ->
          emitLaneMove(op, getLoweredValue(inst), rewriter.getLoweredOperand(inst, 1));
      case QUAD_BROADCAST ->
          lowerQuadBroadcast(getLoweredValue(inst), rewriter.getLoweredOperand(inst, 1));
      case REDUCE ->
          lowerReduction(
              op,
              Op.ofCode(sourceIr.immediate(inst, 0)),
              getLoweredValue(inst),
              sourceIr.immediate(inst, 1));
      case INCLUSIVE_SCAN, EXCLUSIVE_SCAN ->
          lowerReduction(op, Op.ofCode(sourceIr.immediate(inst, 0)), getLoweredValue(inst), 0);
      case DDX_COARSE, DDX_FINE, DDY_COARSE, DDY_FINE ->
          convertBitSize(
              Op.F2F,
              sourceIr.type(inst),
              builder.emit(op, convertBitSize(Op.F2F, Type.B32, getLoweredValue(inst))));
      default -> Selector.UNCHANGED;
    };
  }

  /** Simplifies {@code op} if its operand is uniform. */
  private int simplifyUniformOperand(Ir sourceIr, int inst, Op op) {
    return switch (op) {
      case VOTE_ANY, VOTE_ALL, READ_FIRST, READ_LANE, QUAD_BROADCAST, QUAD_SWAP, SHUFFLE ->
          uniformity.isUniformValue(sourceIr.src0(inst))
              ? getLoweredValue(inst)
              : Selector.UNCHANGED;
      case DDX_COARSE, DDX_FINE, DDY_COARSE, DDY_FINE ->
          uniformity.isUniformValue(sourceIr.src0(inst))
              ? builder.getConstant(sourceIr.type(inst), 0)
              : Selector.UNCHANGED;
      case REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN ->
          uniformity.isUniformValue(sourceIr.src0(inst))
              ? simplifyUniformReduction(sourceIr, inst, op)
              : Selector.UNCHANGED;
      default -> Selector.UNCHANGED;
    };
  }

  private int simplifyUniformReduction(Ir sourceIr, int inst, Op kind) {
    return switch (Op.ofCode(sourceIr.immediate(inst, 0))) {
      case IADD -> {
        int lanes =
            builder.emit(
                Op.AND,
                emitBallot(builder.getBool(true)),
                emitContributorMask(kind, kind == Op.REDUCE ? sourceIr.immediate(inst, 1) : 0));
        yield builder.emit(
            Op.IMUL,
            getLoweredValue(inst),
            convertBitSize(Op.U2U, sourceIr.type(inst), builder.emit(Op.BIT_COUNT, lanes)));
      }
      case AND, OR, IMIN, IMAX, UMIN, UMAX, FMIN, FMAX ->
          kind == Op.EXCLUSIVE_SCAN ? Selector.UNCHANGED : getLoweredValue(inst);
      default -> Selector.UNCHANGED;
    };
  }

  private int getLoweredValue(int inst) {
    return rewriter.getLoweredOperand(inst, 0);
  }

  private int emitBallot(int condition) {
    return builder.emit(Op.BALLOT, condition);
  }

  private int emitLaneIndex() {
    return LaneOpEmitter.emitLaneIndex(builder);
  }

  private int convertBitSize(Op conversion, int type, int value) {
    return builder.ir().type(value) == type
        ? value
        : builder.emitConversion(conversion, type, value);
  }

  /** Emits {@code op}, which only moves bits between lanes, on 32-bit pieces of {@code value}. */
  private int emitLaneMove(Op op, int value, int laneOperand) {
    int type = builder.ir().type(value);
    return switch (type) {
      case Type.B64 ->
          builder.emit(
              Op.PACK,
              builder.emit(op, builder.emit(Op.UNPACK_LOW, value), laneOperand),
              builder.emit(op, builder.emit(Op.UNPACK_HIGH, value), laneOperand));
      case Type.B8, Type.B16 ->
          convertBitSize(
              Op.U2U, type, builder.emit(op, convertBitSize(Op.U2U, Type.B32, value), laneOperand));
      default -> builder.emit(op, value, laneOperand);
    };
  }

  private int lowerQuadBroadcast(int value, int index) {
    if (builder.ir().isConstant(index)) {
      return emitLaneMove(Op.QUAD_BROADCAST, value, index);
    }
    return emitLaneMove(
        Op.SHUFFLE,
        value,
        builder.emit(
            Op.OR,
            builder.emitWithConstant(Op.AND, emitLaneIndex(), -QuadOpSelector.QUAD_SIZE),
            index));
  }

  private int lowerReduction(Op kind, Op op, int value, int clusterSize) {
    int type = builder.ir().type(value);
    if (clusterSize == 1) {
      return value;
    }
    if (type == Type.BOOL) {
      return lowerBooleanReduction(kind, op, value, clusterSize);
    }
    if (!ReductionSelector.canCombine(selection.device, op, type)) {
      return emitReductionLoop(kind, op, value, clusterSize);
    }
    if (type == Type.B64) {
      return builder.emit(kind, value, op.code(), clusterSize);
    }
    Op conversion =
        op.hasFloatOperands() ? Op.F2F : op == Op.IMIN || op == Op.IMAX ? Op.I2I : Op.U2U;
    int wide =
        builder.emit(kind, convertBitSize(conversion, Type.B32, value), op.code(), clusterSize);
    if (kind == Op.EXCLUSIVE_SCAN && conversion == Op.I2I && type != Type.B32) {
      // The first lane has the 32-bit identity, which does not truncate to the narrow type's
      // identity.
      wide = builder.emitWithConstant(op, wide, (int) ReductionSelector.getIdentity(op, type));
    }
    return convertBitSize(conversion, type, wide);
  }

  /** Emits the mask of lanes that contribute to the current lane's result. */
  private int emitContributorMask(Op kind, int clusterSize) {
    if (kind == Op.REDUCE) {
      return clusterSize == 0 || clusterSize >= Integer.SIZE
          ? builder.getInt32(-1)
          : builder.emit(
              Op.SHL,
              builder.getInt32((1 << clusterSize) - 1),
              builder.emitWithConstant(Op.AND, emitLaneIndex(), -clusterSize));
    }
    return builder.emit(
        Op.NOT,
        builder.emit(
            Op.SHL, builder.getInt32(kind == Op.INCLUSIVE_SCAN ? -2 : -1), emitLaneIndex()));
  }

  private int lowerBooleanReduction(Op kind, Op op, int value, int clusterSize) {
    int votes =
        builder.emit(
            Op.AND,
            emitBallot(op == Op.AND ? builder.emit(Op.NOT, value) : value),
            emitContributorMask(kind, clusterSize));
    if (op == Op.XOR) {
      votes = builder.emitWithConstant(Op.AND, builder.emit(Op.BIT_COUNT, votes), 1);
    }
    return builder.emitWithConstant(op == Op.AND ? Op.IEQ : Op.INE, votes, 0);
  }

  private int emitReductionLoop(Op kind, Op op, int value, int clusterSize) {
    int type = builder.ir().type(value);
    boolean wide = type == Type.B64;
    int contributorMask = emitContributorMask(kind, clusterSize);
    int active = emitBallot(builder.getBool(true));
    long identity = ReductionSelector.getIdentity(op, wide ? type : Type.B32);
    int lowIdentity = builder.getInt32((int) identity);
    int highIdentity = builder.getInt32((int) (identity >> Integer.SIZE));
    builder.beginLoop(LoopHint.DONT_UNROLL);
    int remaining = builder.emitLoopPhi(active);
    int low = builder.emitLoopPhi(lowIdentity);
    int high = builder.emitLoopPhi(highIdentity);
    builder.emitBreakIf(builder.emitWithConstant(Op.IEQ, remaining, 0));
    int next = builder.emit(Op.AND, remaining, builder.emit(Op.INEG, remaining));
    int other = emitLaneMove(Op.READ_LANE, value, builder.emit(Op.FIND_LSB, remaining));
    int combined =
        builder.emit(
            op,
            wide ? builder.emit(Op.PACK, low, high) : low,
            wide ? other : dwords.emitLowDword(other));
    int contributes =
        builder.emitWithConstant(Op.INE, builder.emit(Op.AND, contributorMask, next), 0);
    builder.setBackEdgeValue(remaining, builder.emit(Op.XOR, remaining, next));
    builder.setBackEdgeValue(
        low, builder.emit(Op.SELECT, contributes, dwords.emitLowDword(combined), low));
    builder.setBackEdgeValue(
        high, builder.emit(Op.SELECT, contributes, dwords.emitHighDword(combined), high));
    builder.endLoop();
    return dwords.emitExitPhi(type, low, high);
  }
}
