package dev.kiln.tools.interpreter;

import dev.kiln.ir.ConstantEvaluator;
import dev.kiln.ir.Op;
import java.util.Arrays;

/** Evaluates one arithmetic operation in one lane, producing a result and its error bound. */
final class ScalarOperation {
  static final int MAX_OPERANDS = 4;

  final long[] bits = new long[MAX_OPERANDS];
  final long[] errorBounds = new long[MAX_OPERANDS];
  final int floatControls;
  Op op = Op.NOP;
  int type;
  int sourceType;
  int flags;
  long result;
  long errorBound;

  boolean isFloat;
  private final boolean isTracked;
  final FloatErrorPropagation floatErrors = new FloatErrorPropagation(this);

  ScalarOperation(int floatControls, boolean isTracked) {
    this.floatControls = floatControls;
    this.isTracked = isTracked;
  }

  void setOperation(Op op, int type, int sourceType, int flags) {
    this.op = op;
    this.type = type;
    this.sourceType = sourceType;
    this.flags = flags;
    isFloat = FloatErrorPropagation.isFloatOperation(op);
    Arrays.fill(bits, 0);
    Arrays.fill(errorBounds, ErrorBound.EXACT);
  }

  void computeResult() {
    result = evaluate(bits[0], bits[1], bits[2], bits[3]);
    if (isTracked) {
      errorBound = computeErrorBound();
    }
  }

  long evaluate(long a, long b, long c, long d) {
    return ConstantEvaluator.evaluate(op, type, sourceType, a, b, c, d, floatControls);
  }

  /** Returns the error bound of {@link #result}. */
  long computeErrorBound() {
    return isFloat
        ? floatErrors.computeErrorBound()
        : IntegerErrorPropagation.computeErrorBound(this);
  }

  /** Returns whether the result is exact for all exact operands. */
  boolean isTotal() {
    return !isFloat && !IntegerErrorPropagation.mayBeUndefined(this);
  }

  /** Evaluates a binary operation whose result has the type of its operands. */
  LaneValue applyBinary(Op op, int type, int flags, LaneValue first, LaneValue second) {
    setOperation(op, type, type, flags);
    bits[0] = first.bits();
    errorBounds[0] = first.errorBound();
    bits[1] = second.bits();
    errorBounds[1] = second.errorBound();
    computeResult();
    return new LaneValue(result, errorBound);
  }

  boolean hasFlag(int flag) {
    return (flags & flag) != 0;
  }

  boolean areOperandsExact() {
    return (errorBounds[0] | errorBounds[1] | errorBounds[2] | errorBounds[3]) == ErrorBound.EXACT;
  }
}
