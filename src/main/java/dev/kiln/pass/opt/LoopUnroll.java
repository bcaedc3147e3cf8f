package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.pass.analysis.TripCountAnalysis.UNKNOWN;

import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;
import dev.kiln.pass.analysis.TripCountAnalysis;
import java.util.function.IntUnaryOperator;

/**
 * Fully unrolls loops with a known trip count if they are small, index a private array, or have an
 * unroll hint. A loop with other exits becomes a single-iteration loop, so that its BREAKs remain
 * valid. If only an upper bound of the trip count is known, each iteration is guarded by an IF.
 * Inner loops are analyzed as they are reached, so their bounds may depend on an outer induction
 * variable. Exits must be top-level BREAKs. Costs one rewrite of the unrolled code.
 */
public final class LoopUnroll extends Rewriter implements Pass {
  private static final int MAX_TRIP_COUNT = 32;
  private static final int MAX_UNROLLED_SIZE = 800;
  private static final int MAX_SMALL_UNROLLED_SIZE = 96;
  private static final int PRIVATE_ARRAY_FACTOR = 4;
  private static final int MAX_HINTED_SIZE = 1 << 16;

  /**
   * The size limit for a loop with an inner loop that is not unrolled. Duplicating the inner loop
   * has little benefit, so a hint does not raise this limit.
   */
  private static final int MAX_OUTER_LOOP_SIZE = 64;

  /**
   * The maximum number of instructions that unrolling may copy, or simulate without result, per
   * shader, regardless of hints.
   */
  private static final int GROWTH_LIMIT = 1 << 19;

  /** The maximum number of top-level BREAKs of a loop that are analyzed. */
  private static final int MAX_ANALYZED_EXITS = 4;

  /**
   * The guards are nested and each has phis, so few iterations are profitable, and fewer still
   * without a hint or array index.
   */
  private static final int MAX_GUARDED_TRIP_COUNT = 8;

  private static final int DEFAULT_GUARDED_TRIP_COUNT = 2;

  private static final int MAX_INDEX_DEPTH = 8;

  private final TripCountAnalysis tripCountAnalysis;
  private final IntUnaryOperator destinationValueMap = this::getMappedValue;
  private final IntUnaryOperator identityValueMap = IntUnaryOperator.identity();
  // For a LOOP, the number of its live instructions after its inner loops are unrolled.
  private final IntColumn loopSizes;
  // For a LOOP, its first top-level BREAK; for such a BREAK, the next.
  private final IntColumn exits;
  private final BitColumn indexesArray;
  private final BitColumn containsLoop;
  // For each loop being measured, the LOOP. For each loop being unrolled, its exit and the
  // remaining trip count.
  private final IntColumn loops;
  private final IntColumn remainingTrips;
  private final IntColumn phiAssignments;
  // For each open guard, the values of the exit phis if it is not entered; and for each loop being
  // unrolled, the number of its open guards.
  private final IntColumn guardElseValues;
  private final IntColumn guardCounts;
  private int selectedExit;
  private long growth;

  public LoopUnroll(ColumnArena arena, Shader shader) {
    super(arena, shader);
    tripCountAnalysis = new TripCountAnalysis(shader.info());
    loopSizes = arena.newIntColumn();
    exits = arena.newIntColumn();
    indexesArray = arena.newBitColumn();
    containsLoop = arena.newBitColumn();
    loops = arena.newIntColumn();
    remainingTrips = arena.newIntColumn();
    phiAssignments = arena.newIntColumn();
    guardElseValues = arena.newIntColumn();
    guardCounts = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "unroll";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    growth = 0;
    if (!source.contains(Op.LOOP) || !measureLoops()) {
      return false;
    }
    remainingTrips.clear();
    guardElseValues.clear();
    guardCounts.clear();
    run();
    return true;
  }

  /**
   * Returns whether any loop can be unrolled. The scan is backward, so that the exits are linked in
   * program order.
   */
  private boolean measureLoops() {
    shader.countUses();
    loopSizes.reset(source.size(), 0);
    exits.reset(source.size(), NONE);
    indexesArray.reset(source.size());
    containsLoop.reset(source.size());
    loops.reset(1, NONE);
    boolean found = false;
    for (int inst = source.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = source.op(inst);
      if (op == Op.END_LOOP) {
        loops.add(source.regionHeader(inst));
      } else if (op == Op.LOOP) {
        loops.pop();
        found |= isLive(inst) && measureLoop(inst);
      } else if (loops.last() != NONE && isLive(inst)) {
        measureInstruction(op, inst, loops.last());
      }
    }
    loops.clear();
    return found;
  }

  private void measureInstruction(Op op, int inst, int loop) {
    if (op == Op.BREAK && source.region(inst) == loop) {
      exits.set(inst, exits.get(loop));
      exits.set(loop, inst);
    } else if (LoadStoreOperands.isPrivate(source, inst) && indexesSmallArray(inst)) {
      markInductionVariables(source.operand(inst, 1), MAX_INDEX_DEPTH);
    }
    loopSizes.increment(loop, op.isLiteral() || op.isPhi() || op == Op.COMPONENT ? 0 : 1);
  }

  private boolean indexesSmallArray(int access) {
    int size = shader.info().privateArrays.get(LoadStoreOperands.getArrayIndex(source, access));
    return !source.isConstant(source.operand(access, 1))
        && size
            <= PromoteArraysToSsa.MAX_ELEMENT_COUNT
                * Type.byteSize(LoadStoreOperands.getScalarType(source, access));
  }

  /**
   * Marks the loops whose induction variables the index {@code value} depends on, because unrolling
   * them makes it constant.
   */
  private void markInductionVariables(int value, int depth) {
    Op op = source.op(value);
    if (op == Op.LOOP_PHI) {
      indexesArray.set(source.regionHeaderOfPhi(value));
    }
    if (depth > 0 && (op.isArithmetic() || op.isPhi())) {
      int maxOperandCount = op.isPhi() ? 1 : 2;
      for (int i = Math.min(source.operandCount(value), maxOperandCount) - 1; i >= 0; i--) {
        markInductionVariables(source.operand(value, i), depth - 1);
      }
    }
  }

  private boolean measureLoop(int loop) {
    int tripCount = computeUnrollCount(loop, source, identityValueMap);
    int outer = loops.last();
    long loopSize = loopSizes.get(outer) + (long) loopSizes.get(loop) * Math.max(tripCount, 1);
    loopSizes.set(outer, (int) Math.min(loopSize, GROWTH_LIMIT));

    if (tripCount == UNKNOWN || containsLoop.get(loop)) {
      containsLoop.set(outer);
    }
    return tripCount != UNKNOWN;
  }

  /**
   * Returns the trip count and sets {@link #selectedExit} if {@code loop} should be unrolled;
   * otherwise returns UNKNOWN.
   */
  private int computeUnrollCount(int loop, Ir destination, IntUnaryOperator valueMap) {
    int minTripCount = UNKNOWN;
    int limit = computeMaxTripCount(loop);
    int exit = exits.get(loop);
    for (int exitIndex = 0;
        exit != NONE && exitIndex < MAX_ANALYZED_EXITS;
        exitIndex++, exit = exits.get(exit)) {
      int tripCount =
          tripCountAnalysis.computeTripCount(source, exit, limit, destination, valueMap);
      growth += tripCount == UNKNOWN ? tripCountAnalysis.simulatedTripCount() : 0;
      if (tripCount != UNKNOWN
          && (!tripCountAnalysis.isUpperBound() || isGuardedUnrollProfitable(loop, tripCount))) {
        minTripCount = tripCount;
        limit = tripCount - 1;
        selectedExit = exit;
      }
    }
    boolean isSingleIteration =
        minTripCount == 0 && source.breakCount(loop) > 1 && findNextLivePhi(loop) == NONE;
    return isSingleIteration ? UNKNOWN : minTripCount;
  }

  private boolean isGuardedUnrollProfitable(int loop, int tripCount) {
    boolean isPreferred = indexesArray.get(loop) || source.loopHint(loop) == LoopHint.UNROLL;
    return source.breakCount(loop) == 1
        && tripCount <= (isPreferred ? MAX_GUARDED_TRIP_COUNT : DEFAULT_GUARDED_TRIP_COUNT);
  }

  private int computeMaxTripCount(int loop) {
    int loopSize = Math.max(loopSizes.get(loop), 1);
    int factor = indexesArray.get(loop) ? PRIVATE_ARRAY_FACTOR : 1;
    int maxTripCount =
        switch (source.loopHint(loop)) {
          case LoopHint.UNROLL -> Math.max(1, MAX_HINTED_SIZE / loopSize);
          case LoopHint.DONT_UNROLL -> 0;
          default -> Math.clamp(factor * MAX_UNROLLED_SIZE / loopSize, 1, factor * MAX_TRIP_COUNT);
        };
    if (source.loopHint(loop) == LoopHint.UNROLL_IF_SMALL && !indexesArray.get(loop)) {
      maxTripCount = Math.min(maxTripCount, Math.max(1, MAX_SMALL_UNROLLED_SIZE / loopSize));
    }
    if (containsLoop.get(loop) && !indexesArray.get(loop)) {
      maxTripCount = Math.min(maxTripCount, Math.max(1, MAX_OUTER_LOOP_SIZE / loopSize));
    }
    return Math.clamp((GROWTH_LIMIT - growth) / (source.endOfLoop(loop) - loop), 0, maxTripCount);
  }

  @Override
  protected int visitInstruction(int inst) {
    Op op = source.op(inst);
    if ((op == Op.CONST && getMappedValue(inst) != NONE)
        || (op == Op.LOOP && isLive(inst) && tryBeginUnroll(inst))) {
      return inst + 1;
    }
    if (op.isControl() && !loops.isEmpty()) {
      int exit = loops.last();
      if (inst == exit) {
        return remainingTrips.increment(remainingTrips.size() - 1, -1) < 0
            ? finishUnroll(exit)
            : continuePastExit(exit);
      }
      if (inst == source.endOfLoop(source.loopOf(exit))) {
        return isReachable()
            ? beginNextIteration(source.loopOf(exit))
            : closeSingleIterationLoop(source.loopOf(exit));
      }
    }
    return super.visitInstruction(inst);
  }

  private boolean tryBeginUnroll(int loop) {
    int tripCount = computeUnrollCount(loop, builder.ir(), destinationValueMap);
    if (tripCount == UNKNOWN) {
      return false;
    }
    growth += (long) tripCount * (source.endOfLoop(loop) - loop);
    loops.add(selectedExit);
    remainingTrips.add(tripCount);
    guardCounts.add(0);
    if (source.breakCount(loop) > 1) {
      openLoop(loop, LoopHint.DONT_UNROLL);
    }
    assignPhis(loop, 0);
    return true;
  }

  /**
   * Continues after {@code exit}, the BREAK that determines the trip count, inside a guard unless
   * no lane can take it.
   */
  private int continuePastExit(int exit) {
    int loop = source.loopOf(exit);
    int condition = getMappedValue(source.src0(exit));
    if (builder.ir().isConstant(condition)) {
      return builder.ir().constantBits(condition) == 0 ? exit + 1 : finishUnroll(exit);
    }
    if (source.breakCount(loop) > 1) {
      return exit + 1;
    }
    for (int phi = findNextLivePhi(source.endOfLoop(loop));
        phi != NONE;
        phi = findNextLivePhi(phi)) {
      guardElseValues.add(getIncomingValue(phi, 0));
    }
    builder.beginIf(builder.emit(Op.NOT, condition));
    guardCounts.increment(guardCounts.size() - 1, 1);
    return exit + 1;
  }

  private void closeGuard(int endLoop) {
    builder.endIf();
    int start = guardElseValues.size();
    for (int phi = findNextLivePhi(endLoop); phi != NONE; phi = findNextLivePhi(phi)) {
      start--;
    }
    int next = start;
    for (int phi = findNextLivePhi(endLoop); phi != NONE; phi = findNextLivePhi(phi)) {
      mapValue(phi, builder.emitIfPhi(getMappedValue(phi), guardElseValues.get(next++)));
    }
    guardElseValues.resize(start);
  }

  private int beginNextIteration(int loop) {
    assignPhis(loop, 1);
    return loop + 1;
  }

  private int finishUnroll(int exit) {
    int loop = source.loopOf(exit);
    int end = source.endOfLoop(loop);
    if (source.breakCount(loop) > 1) {
      copyBreak(exit, builder.getBool(true));
      skipRange(exit, end);
      return closeSingleIterationLoop(loop);
    }
    loops.pop();
    remainingTrips.pop();
    assignPhis(end, 0);
    for (int guardCount = guardCounts.pop(); guardCount > 0; guardCount--) {
      closeGuard(end);
    }
    return skipRange(exit, end + 1);
  }

  /** Ends the single-iteration loop at a point where no lane is active in it. */
  private int closeSingleIterationLoop(int loop) {
    loops.pop();
    remainingTrips.pop();
    guardCounts.pop();
    closeLoop(loop);
    return source.endOfLoop(loop) + 1;
  }

  /**
   * Assigns the values of {@code edge} to all phis after {@code marker} as a parallel copy, because
   * they may read each other.
   */
  private void assignPhis(int marker, int edge) {
    phiAssignments.clear();
    for (int phi = findNextLivePhi(marker); phi != NONE; phi = findNextLivePhi(phi)) {
      phiAssignments.add(phi);
      phiAssignments.add(getIncomingValue(phi, edge));
    }
    for (int i = 0; i < phiAssignments.size(); i += 2) {
      mapValue(phiAssignments.get(i), phiAssignments.get(i + 1));
    }
  }
}
