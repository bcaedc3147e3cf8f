package dev.kiln.tools.interpreter;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Executes derivatives and subgroup operations. Reading a lane that may be inactive is undefined.
 */
final class SubgroupOpExecutor {
  private final Subgroup subgroup;

  SubgroupOpExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
  }

  void executeQuadOp(InstructionSnapshot inst) {
    int active = subgroup.activeMask;
    for (int lane = LaneVector.findFirstLane(active);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(active, lane)) {
      int firstQuadLane = lane & ~3;
      LaneValue value =
          switch (inst.op()) {
            case DDX_COARSE -> computeDerivative(inst, firstQuadLane, 1);
            case DDY_COARSE -> computeDerivative(inst, firstQuadLane, 2);
            case DDX_FINE -> computeDerivative(inst, lane & ~1, 1);
            case DDY_FINE -> computeDerivative(inst, lane & ~2, 2);
            case QUAD_SWAP -> readLane(inst, lane ^ inst.immediate(0), active);
            default -> {
              LaneValue quadIndex = subgroup.readOperand(inst, 1, lane);
              yield readLane(inst, firstQuadLane | (quadIndex.asInt() & 3), active)
                  .withDefinedness(
                      quadIndex.bits() < 4 && isUniform(inst, 1, active & 0xf << firstQuadLane));
            }
          };
      subgroup.setResult(
          inst, 0, lane, value.withDefinedness(subgroup.stageIo.hasFixedLaneOrder()));
    }
  }

  void executeVoteOrShuffle(InstructionSnapshot inst) {
    int voteMask = computeVoteMask();
    int active = subgroup.activeMask;
    for (int lane = LaneVector.findFirstLane(active);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(active, lane)) {
      LaneValue value =
          switch (inst.op()) {
            case ELECT -> LaneValue.of(lane == LaneVector.findFirstLane(voteMask));
            case READ_FIRST -> readLane(inst, LaneVector.findFirstLane(voteMask), voteMask);
            case READ_LANE ->
                shuffleLane(inst, lane, voteMask).withDefinedness(isUniform(inst, 1, voteMask));
            case SHUFFLE -> shuffleLane(inst, lane, voteMask);
            default -> computeVote(inst, voteMask);
          };
      subgroup.setResult(inst, 0, lane, value.withDefinedness(isActiveMaskDefined()));
    }
  }

  void executeReduction(InstructionSnapshot inst) {
    int active = subgroup.activeMask;
    int cluster =
        inst.op() == Op.REDUCE && inst.immediate(1) != 0 ? inst.immediate(1) : LaneVector.MAX_LANES;
    int previous = 0;
    LaneValue value = reduceLanes(inst, previous);
    for (int lane = LaneVector.findFirstLane(active);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(active, lane)) {
      int span =
          switch (inst.op()) {
            case INCLUSIVE_SCAN -> LaneVector.createMask(lane + 1);
            case EXCLUSIVE_SCAN -> LaneVector.createMask(lane);
            default ->
                LaneVector.createMask(Math.min(cluster, LaneVector.MAX_LANES)) << (lane & -cluster);
          };
      if ((span & computeVoteMask()) != previous) {
        previous = span & computeVoteMask();
        value = reduceLanes(inst, previous);
      }
      boolean fits = cluster == LaneVector.MAX_LANES || cluster <= subgroup.width;
      subgroup.setResult(inst, 0, lane, value.withDefinedness(fits && isActiveMaskDefined()));
    }
  }

  private int computeVoteMask() {
    int nonHelperMask = subgroup.activeMask & ~subgroup.helperMask;
    return nonHelperMask != 0 ? nonHelperMask : subgroup.activeMask;
  }

  /**
   * The participation of helper invocations is implementation-defined, as is the lane order in some
   * stages.
   */
  private boolean isActiveMaskDefined() {
    int undefinedMask =
        subgroup.suspendedMask
            | (subgroup.activeMask & (subgroup.indeterminateMask | subgroup.helperMask));
    return undefinedMask == 0 && subgroup.stageIo.hasFixedLaneOrder();
  }

  private LaneValue readLane(InstructionSnapshot inst, int lane, int activeMask) {
    return subgroup
        .readOperand(inst, 0, lane)
        .withDefinedness(LaneVector.hasLane(activeMask & ~subgroup.indeterminateMask, lane));
  }

  private LaneValue shuffleLane(InstructionSnapshot inst, int lane, int activeMask) {
    LaneValue index = subgroup.readOperand(inst, 1, lane);
    return readLane(inst, index.asInt() & (subgroup.width - 1), activeMask)
        .withDefinedness(index.isExact() && index.bits() < subgroup.width);
  }

  private boolean isUniform(InstructionSnapshot inst, int operand, int laneMask) {
    LaneValue first =
        LaneValue.of(
            subgroup.readOperand(inst, operand, LaneVector.findFirstLane(laneMask)).asInt());
    for (int lane = LaneVector.findFirstLane(laneMask);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(laneMask, lane)) {
      if (!subgroup.readOperand(inst, operand, lane).equals(first)) {
        return false;
      }
    }
    return true;
  }

  private LaneValue computeVote(InstructionSnapshot inst, int voteMask) {
    LaneVector condition = subgroup.getVector(inst.operand(0));
    int trueMask = condition.computeTrueMask(voteMask);
    LaneValue result =
        switch (inst.op()) {
          case VOTE_ANY -> LaneValue.of(trueMask != 0);
          case VOTE_ALL -> LaneValue.of(trueMask == voteMask);
          default -> LaneValue.of(trueMask);
        };
    return result.withDefinedness(condition.computeInexactMask(voteMask) == 0);
  }

  private LaneValue computeDerivative(InstructionSnapshot inst, int lane, int step) {
    LaneValue near = subgroup.readOperand(inst, 0, lane);
    var negated =
        new LaneValue(near.bits() ^ FloatEncoding.getSignMask(inst.type()), near.errorBound());
    return subgroup
        .operation
        .applyBinary(Op.FADD, inst.type(), 0, subgroup.readOperand(inst, 0, lane + step), negated)
        .withDefinedness(subgroup.isQuadActive(lane));
  }

  private LaneValue reduceLanes(InstructionSnapshot inst, int laneMask) {
    Op op = Op.ofCode(inst.immediate(0));
    int type = inst.type();
    if (laneMask == 0) {
      return new LaneValue(
          getIdentity(op, type), op.hasFloatOperands() ? ErrorBound.SAME_NUMBER : ErrorBound.EXACT);
    }
    int first = LaneVector.findFirstLane(laneMask);
    LaneValue total = subgroup.readOperand(inst, 0, first);
    double magnitude = op == Op.FADD ? Math.abs(FloatEncoding.decode(type, total.bits())) : 0;
    for (int lane = LaneVector.findNextLane(laneMask, first);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(laneMask, lane)) {
      LaneValue term = subgroup.readOperand(inst, 0, lane);
      total = subgroup.operation.applyBinary(op, type, 0, total, term);
      magnitude += op == Op.FADD ? Math.abs(FloatEncoding.decode(type, term.bits())) : 0;
    }
    if (!op.hasFloatOperands()
        || !ErrorBound.isBounded(total.errorBound())
        || (op == Op.FADD && isSumExact(inst, laneMask, magnitude))) {
      return total;
    }
    // In another summation order, the partial sums may be larger and need rounding.
    double reassociationError =
        magnitude
            * FloatErrorPropagation.getRelativeUlp(type)
            * (Integer.bitCount(laneMask) - 1)
            / 2;
    long errorBound =
        ErrorBound.ofError(ErrorBound.toAbsoluteError(total.errorBound()) + reassociationError);
    boolean zero = FloatEncoding.decode(type, total.bits()) == 0;
    return new LaneValue(
        total.bits(), Math.max(errorBound, zero ? ErrorBound.SAME_NUMBER : total.errorBound()));
  }

  /** Returns whether all terms are multiples of the ULP of the largest possible partial sum. */
  private boolean isSumExact(InstructionSnapshot inst, int laneMask, double magnitude) {
    double unit =
        Math.scalb(FloatErrorPropagation.getRelativeUlp(inst.type()), Math.getExponent(magnitude));
    for (int lane = LaneVector.findFirstLane(laneMask);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(laneMask, lane)) {
      LaneValue term = subgroup.readOperand(inst, 0, lane);
      if (term.errorBound() > ErrorBound.SAME_NUMBER
          || FloatEncoding.decode(inst.type(), term.bits()) % unit != 0) {
        return false;
      }
    }
    return true;
  }

  private static long getIdentity(Op op, int type) {
    return switch (op) {
      case IMUL -> 1;
      case AND, UMIN -> Type.bitMask(type);
      case IMIN -> Type.bitMask(type) >>> 1;
      case IMAX -> 1L << (Type.bitSize(type) - 1);
      case FMUL -> FloatEncoding.encode(type, 1);
      case FMIN -> FloatEncoding.encode(type, Double.POSITIVE_INFINITY);
      case FMAX -> FloatEncoding.encode(type, Double.NEGATIVE_INFINITY);
      default -> 0;
    };
  }
}
