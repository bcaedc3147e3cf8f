package dev.kiln.intel.raytracing;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.TargetRewriter;
import dev.kiln.intel.subgroup.LazyDivergenceAnalysis;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.RayQueryOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Lowers the ray query opcodes. The ray and the hits are in the query's {@link RayStack}, and
 * everything else is in its {@link QueryState}.
 *
 * <p>A device without {@link DeviceFeature#RAY_QUERY_STATUS} reports a candidate by overwriting its
 * record, and writes nothing at the end of the traversal. The record's DONE bit is therefore set
 * before every trace, and tested after it.
 */
final class RayQueryLowering {
  // The byte offsets in a ray. Without wide pointers, the flags share a qword with the root, and
  // the cull mask shares one with the instance pointer.
  private static final int ROOT = 32;
  private static final int WIDE_FLAGS = 48;
  private static final int NARROW_INSTANCE = 56;

  private static final int MAX_STORE_DWORDS = 4;

  private final SelectionContext selection;
  private final TargetRewriter rewriter;
  private final IrBuilder builder;
  private final LazyDivergenceAnalysis uniformity;
  private final RayStackAllocator allocator;
  private final QueryStateAnalysis states = new QueryStateAnalysis();
  private final RayStack stack;
  private final HitReader hits;
  private final int[] dwords = new int[MAX_STORE_DWORDS];

  // The state that the last unconditional trace returned, and whether it found a candidate.
  private int tracedState;
  private int tracedHasCandidate;

  RayQueryLowering(
      SelectionContext selection,
      MemoryLowering memoryLowering,
      LazyDivergenceAnalysis uniformity) {
    this.selection = selection;
    this.uniformity = uniformity;
    rewriter = selection.rewriter;
    builder = rewriter.builder();
    allocator = new RayStackAllocator(selection.arena);
    var memory = new RayMemory(selection, memoryLowering);
    stack = new RayStack(selection, memory);
    hits = new HitReader(selection, memory, stack);
  }

  /** Begins a shader, and returns its number of stack sets. */
  int beginLowering(int setsPerQuery) {
    allocator.allocateSlots(
        rewriter.source(), selection.shader.countUses(), selection.shader.info().rayQueries);
    stack.beginLowering(setsPerQuery);
    hits.beginLowering();
    tracedState = NONE;
    return allocator.slotCount() * setsPerQuery;
  }

  int lower(int inst) {
    Ir source = rewriter.source();
    int firstSlot = builder.getInt32(allocator.getFirstSlot(source.immediate(inst, 0)));
    stack.selectSlot(builder.emit(Op.IADD, getOperand(inst, RayQueryOperands.ELEMENT), firstSlot));
    return switch (source.op(inst)) {
      case RAY_QUERY_INITIALIZE -> lowerInitialize(inst);
      case RAY_QUERY_PROCEED -> lowerProceed(inst);
      case RAY_QUERY_COMMIT -> lowerCommit(inst);
      case RAY_QUERY_TERMINATE ->
          builder.emitWithConstant(
              Op.OR, getOperand(inst, RayQueryOperands.STATE), QueryState.TERMINATED);
      default -> lowerGet(inst, source.immediate(inst, 1));
    };
  }

  private int lowerInitialize(int inst) {
    if (!hits.hasStatus()) {
      storeDword(RayStack.COMMITTED_HIT + RayStack.HIT_BITS, builder.getInt32(0));
      storeDword(RayStack.CANDIDATE_HIT + RayStack.HIT_BITS, builder.getInt32(RayStack.DONE));
    }
    // The origin, direction and distances have the same order in the operands and in the ray.
    for (int first = 0; first < ROOT / Float.BYTES; first += MAX_STORE_DWORDS) {
      for (int i = 0; i < MAX_STORE_DWORDS; i++) {
        dwords[i] = getOperand(inst, RayQueryOperands.ORIGIN + first + i);
      }
      stack.store(RayStack.WORLD_RAY + first * Float.BYTES, dwords, MAX_STORE_DWORDS);
    }
    int scene = getOperand(inst, RayQueryOperands.SCENE);
    int flags = getOperand(inst, RayQueryOperands.FLAGS);
    int cullMask =
        builder.emitWithConstant(Op.AND, getOperand(inst, RayQueryOperands.CULL_MASK), 0xff);
    int zero = builder.getInt32(0);
    dwords[0] = builder.emit(Op.UNPACK_LOW, scene);
    dwords[1] = builder.emit(Op.UNPACK_HIGH, scene);
    if (selection.device.has(DeviceFeature.WIDE_BVH_POINTERS)) {
      dwords[2] = zero;
      dwords[3] = zero;
      stack.store(RayStack.WORLD_RAY + ROOT, dwords, MAX_STORE_DWORDS);
      storeDword(RayStack.WORLD_RAY + WIDE_FLAGS, packWords(flags, cullMask));
    } else {
      dwords[1] = packWords(dwords[1], flags);
      stack.store(RayStack.WORLD_RAY + ROOT, dwords, 2);
      dwords[0] = zero;
      dwords[1] = packWords(zero, cullMask);
      stack.store(RayStack.WORLD_RAY + NARROW_INSTANCE, dwords, 2);
    }
    return builder.getInt32(QueryState.INITIAL);
  }

  private int lowerProceed(int inst) {
    int state = getOperand(inst, RayQueryOperands.STATE);
    if (!states.mayBeFinished(rewriter.source(), inst)) {
      tracedState = emitTraversal(inst, state);
      return tracedState;
    }
    int finishedState = builder.emitWithConstant(Op.AND, state, ~QueryState.HAS_CANDIDATE);
    int progress = builder.emitWithConstant(Op.AND, state, QueryState.UNFINISHED_MASK);
    builder.beginIf(builder.emit(Op.ILT, builder.getInt32(0), progress));
    int newState = emitTraversal(inst, state);
    builder.endIf();
    tracedState = NONE;
    return builder.emitIfPhi(newState, finishedState);
  }

  /** Traverses to the next candidate or to the end, and returns the new state. */
  private int emitTraversal(int inst, int state) {
    Ir source = rewriter.source();
    int payload = builder.emitWithConstant(Op.AND, state, QueryState.PAYLOAD_MASK);
    boolean isUniform =
        builder.ir().isConstant(getOperand(inst, RayQueryOperands.ELEMENT))
            || uniformity.isUniformValue(source.operand(inst, RayQueryOperands.ELEMENT));
    int response = isUniform ? emitTrace(stack.globals(), payload) : emitWaterfallTrace(payload);
    if (hits.hasStatus()) {
      tracedHasCandidate = emitComparison(Op.INE, response, QueryState.HAS_CANDIDATE);
      return builder.emitWithConstant(Op.OR, response, QueryState.CONTINUE);
    }
    stack.load(NONE, RayStack.CANDIDATE_HIT + RayStack.HIT_BITS, 1, dwords);
    int bits = dwords[0];
    if (allocator.isResumed(source.immediate(inst, 0))) {
      storeDword(
          RayStack.CANDIDATE_HIT + RayStack.HIT_BITS,
          builder.emitWithConstant(Op.OR, bits, RayStack.DONE));
    }
    tracedHasCandidate = emitComparison(Op.IEQ, bits, RayStack.DONE);
    return builder.emit(
        Op.SELECT,
        tracedHasCandidate,
        builder.getInt32(QueryState.PAYLOAD_MASK),
        builder.getInt32(0));
  }

  private int emitTrace(int globals, int payload) {
    int mark = builder.markOperands();
    builder.pushOperand(builder.emit(Op.UNPACK_LOW, globals));
    builder.pushOperand(builder.emit(Op.UNPACK_HIGH, globals));
    builder.pushOperand(payload);
    return TargetOp.TRACE_RAY.emitWithOperands(
        builder, hits.hasStatus() ? Type.B32 : Type.VOID, mark, 0);
  }

  /** A message has one set of stacks, so lanes that use different queries take turns. */
  private int emitWaterfallTrace(int payload) {
    int low = builder.emit(Op.UNPACK_LOW, stack.globals());
    builder.beginLoop(LoopHint.NONE);
    int matches = builder.emit(Op.IEQ, low, builder.emit(Op.READ_FIRST, low));
    builder.beginIf(matches);
    int response = emitTrace(stack.globals(), payload);
    builder.endIf();
    response = hits.hasStatus() ? builder.emitIfPhi(response, builder.getUndef(Type.B32)) : NONE;
    builder.emitBreakIf(matches);
    builder.endLoop();
    if (response == NONE) {
      return NONE;
    }
    int mark = builder.markOperands();
    builder.pushOperand(response);
    return builder.emitExitPhi(Type.B32, mark);
  }

  /**
   * The next trace commits the candidate. The unit ends a traversal only at the hits that it
   * commits by itself, so the shader applies TERMINATE_ON_FIRST_HIT to this one.
   */
  private int lowerCommit(int inst) {
    int state = getOperand(inst, RayQueryOperands.STATE);
    int distance = getOperand(inst, RayQueryOperands.DISTANCE);
    if (distance != NONE) {
      storeDword(RayStack.CANDIDATE_HIT, distance);
    }
    if (!hits.hasStatus()) {
      selectHit(inst, false);
      int bits = builder.emitWithConstant(Op.OR, hits.loadHitDword(HitReader.BITS), RayStack.VALID);
      storeDword(RayStack.CANDIDATE_HIT + RayStack.HIT_BITS, bits);
    }
    int type = distance == NONE ? QueryState.COMMITTED_TRIANGLE : QueryState.COMMITTED_PROCEDURAL;
    int terminates =
        builder.emitWithConstant(
            Op.AND,
            getOperand(inst, RayQueryOperands.FLAGS),
            RayQueryOperands.TERMINATE_ON_FIRST_HIT);
    int newBits =
        builder.emitWithConstant(
            Op.OR,
            builder.emitWithConstant(
                Op.SHL,
                terminates,
                Integer.numberOfLeadingZeros(RayQueryOperands.TERMINATE_ON_FIRST_HIT)),
            QueryState.COMMIT | QueryState.PENDING_COMMIT | type);
    int keptBits =
        QueryState.TERMINATED | QueryState.PROCEDURAL_CANDIDATE | QueryState.HAS_CANDIDATE;
    return builder.emit(Op.OR, builder.emitWithConstant(Op.AND, state, keptBits), newBits);
  }

  private int lowerGet(int inst, int immediate) {
    RayQueryField field = RayQueryField.decodeField(immediate);
    boolean isCommitted = RayQueryField.isCommitted(immediate);
    if (field == RayQueryField.HAS_HIT
        && !isCommitted
        && getOperand(inst, RayQueryOperands.STATE) == tracedState) {
      return tracedHasCandidate;
    }
    selectHit(inst, isCommitted);
    return hits.readField(field, RayQueryField.decodeComponent(immediate));
  }

  private void selectHit(int inst, boolean isCommitted) {
    Ir source = rewriter.source();
    int sourceState = source.operand(inst, RayQueryOperands.STATE);
    hits.selectHit(
        (long) sourceState << Integer.SIZE | stack.low(),
        getOperand(inst, RayQueryOperands.STATE),
        isCommitted,
        isCommitted && states.mayHavePendingCommit(source, sourceState));
  }

  private int getOperand(int inst, int index) {
    return rewriter.getLoweredOperand(inst, index);
  }

  private void storeDword(int offset, int value) {
    dwords[0] = value;
    stack.store(offset, dwords, 1);
  }

  private int packWords(int low, int high) {
    return builder.emit(
        Op.OR,
        builder.emitWithConstant(Op.AND, low, 0xffff),
        builder.emitWithConstant(Op.SHL, high, Short.SIZE));
  }

  /** Compares the {@code bits} of {@code value} with zero. */
  private int emitComparison(Op op, int value, int bits) {
    return builder.emitWithConstant(op, builder.emitWithConstant(Op.AND, value, bits), 0);
  }
}
