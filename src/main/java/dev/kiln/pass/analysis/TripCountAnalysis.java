package dev.kiln.pass.analysis;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * Computes a loop's trip count by evaluating the small backward slice of one of its BREAKs. This
 * handles any step and any comparison, provided that all inputs of the slice are constant. A loop
 * limit that is the minimum of a constant and another value yields an upper bound of the trip
 * count.
 */
public final class TripCountAnalysis {
  public static final int UNKNOWN = -1;

  private static final int MAX_SLICE_SIZE = 16;

  private final ShaderInfo info;
  // The instructions that the exit condition depends on, in program order, and their values.
  private final int[] slice = new int[MAX_SLICE_SIZE];
  private final long[] values = new long[MAX_SLICE_SIZE];
  private final long[] nextValues = new long[MAX_SLICE_SIZE];
  private int sliceSize;
  private int tripCount;
  // The comparison operand for which only an upper bound is known, or NONE.
  private int boundedOperand;
  private long operandUpperBound;

  public TripCountAnalysis(ShaderInfo info) {
    this.info = info;
  }

  /**
   * Returns the number of iterations before {@code breakInst}, a top-level BREAK of its loop, is
   * taken, or UNKNOWN.
   *
   * @param valueMap maps a value defined before the loop to the corresponding value in {@code
   *     destination}
   */
  public int computeTripCount(
      Ir ir, int breakInst, int maxTripCount, Ir destination, IntUnaryOperator valueMap) {
    int loop = ir.loopOf(breakInst);
    tripCount = 0;
    int condition = ir.src0(breakInst);
    findBoundedOperand(ir, loop, condition, destination, valueMap);
    if (!collectSlice(ir, loop, condition) || !initializeValues(ir, loop, destination, valueMap)) {
      return UNKNOWN;
    }
    for (; tripCount <= maxTripCount; tripCount++) {
      evaluateSlice(ir, loop);
      if (getValue(condition) != 0) {
        return tripCount;
      }
      advancePhis(ir, loop);
    }
    return UNKNOWN;
  }

  /** Returns the number of iterations that the last analysis simulated. */
  public int simulatedTripCount() {
    return tripCount;
  }

  /** Returns whether the last result is only an upper bound of the trip count. */
  public boolean isUpperBound() {
    return boundedOperand != NONE;
  }

  private void findBoundedOperand(
      Ir ir, int loop, int condition, Ir destination, IntUnaryOperator valueMap) {
    boundedOperand = NONE;
    Op op = ir.op(condition);
    int limit =
        switch (op) {
          case UGE, IGE -> ir.src1(condition);
          case ULT, ILT -> ir.src0(condition);
          default -> NONE;
        };
    if (condition < loop || limit == NONE) {
      return;
    }
    Ir definingIr = limit < loop ? destination : ir;
    int minimum = limit < loop ? valueMap.applyAsInt(limit) : limit;
    if (definingIr.op(minimum) == (op == Op.UGE || op == Op.ULT ? Op.UMIN : Op.IMIN)
        && definingIr.isConstant(definingIr.src1(minimum))) {
      boundedOperand = limit;
      operandUpperBound = definingIr.constantBits(definingIr.src1(minimum));
    }
  }

  private boolean collectSlice(Ir ir, int loop, int condition) {
    sliceSize = 0;
    addToSlice(condition);
    for (int i = 0; i < sliceSize; i++) {
      int inst = slice[i];
      Op op = ir.op(inst);
      if (inst < loop || op == Op.CONST) {
        continue;
      }
      if (inst == condition && boundedOperand != NONE) {
        addToSlice(ir.src0(inst) == boundedOperand ? ir.src1(inst) : ir.src0(inst));
      } else if (op == Op.LOOP_PHI) {
        if (!addToSlice(ir.src0(inst)) || !addToSlice(ir.src1(inst))) {
          return false;
        }
      } else if (!op.isArithmetic()
          || op.isPooled()
          || !addToSlice(ir.src0(inst))
          || !addToSlice(ir.src1(inst))
          || !addToSlice(ir.src2(inst))) {
        return false;
      }
    }
    Arrays.sort(slice, 0, sliceSize);
    return true;
  }

  private boolean addToSlice(int inst) {
    if (inst == NONE || indexOf(inst) < sliceSize) {
      return true;
    }
    if (sliceSize == MAX_SLICE_SIZE || inst == boundedOperand) {
      return false;
    }
    slice[sliceSize++] = inst;
    return true;
  }

  private boolean initializeValues(Ir ir, int loop, Ir destination, IntUnaryOperator valueMap) {
    for (int i = 0; i < sliceSize; i++) {
      int inst = slice[i];
      if (ir.isConstant(inst)) {
        values[i] = ir.constantBits(inst);
      } else if (inst < loop) {
        int value = valueMap.applyAsInt(inst);
        if (!destination.isConstant(value)) {
          return false;
        }
        values[i] = destination.constantBits(value);
      } else if (ir.op(inst) == Op.UNDEF) {
        return false;
      }
    }
    for (int i = 0; i < sliceSize; i++) {
      if (isLoopPhi(ir, loop, slice[i])) {
        values[i] = getValue(ir.src0(slice[i]));
      }
    }
    return true;
  }

  private void evaluateSlice(Ir ir, int loop) {
    for (int i = 0; i < sliceSize; i++) {
      int inst = slice[i];
      Op op = ir.op(inst);
      if (inst > loop && op.isArithmetic()) {
        values[i] =
            ConstantEvaluator.evaluate(
                op,
                ir.type(inst),
                ir.type(ir.src0(inst)),
                getValue(ir.src0(inst)),
                getValue(ir.src1(inst)),
                getValue(ir.src2(inst)),
                0,
                info.floatControls);
      }
    }
  }

  private void advancePhis(Ir ir, int loop) {
    for (int i = 0; i < sliceSize; i++) {
      nextValues[i] = isLoopPhi(ir, loop, slice[i]) ? getValue(ir.src1(slice[i])) : values[i];
    }
    System.arraycopy(nextValues, 0, values, 0, sliceSize);
  }

  private static boolean isLoopPhi(Ir ir, int loop, int inst) {
    return inst > loop && ir.op(inst) == Op.LOOP_PHI;
  }

  private long getValue(int inst) {
    return inst == NONE ? 0 : inst == boundedOperand ? operandUpperBound : values[indexOf(inst)];
  }

  private int indexOf(int inst) {
    int index = 0;
    while (index < sliceSize && slice[index] != inst) {
      index++;
    }
    return index;
  }
}
