package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Constructs SSA form for numbered scalar variables while code is emitted. Open and close regions
 * through this class instead of the {@link IrBuilder}, so that it can insert the phis.
 *
 * <p>A loop's phis precede its body, so the caller declares loop-carried variables with {@link
 * #addLoopPhi}. Closing a region is linear in the number of variables written in it, and a break is
 * linear in the number written in its loop so far.
 */
public final class SsaBuilder {
  private static final int UNREACHABLE = 0;
  private static final int REACHABLE = 1;
  private static final int IN_ELSE_BRANCH = 2;

  private final IrBuilder builder;
  private final IntColumn types;
  private final IntColumn values;
  // The variables written in the open branches and the open loops, with their previous values.
  private final DefinitionUndoLog branchWrites;
  private final DefinitionUndoLog loopWrites;
  // For each open IF in its else-branch: pairs of a variable and its value at the end of the
  // then-branch, then the start index of those pairs, then whether the end of the then-branch is
  // reachable.
  private final IntColumn thenValues;
  // For each break of the open loops, where its values start in breakValues.
  private final IntColumn breaks;
  private final IntColumn breakValues;
  // Pairs of a variable and its loop phi.
  private final IntColumn loopPhis;
  // For each open IF, whether it is reachable; for each open loop, its start indices in breaks and
  // loopPhis.
  private final IntColumn regions;
  private final IntColumn mergedValues;
  private boolean reachable;
  private long stepCount;

  public SsaBuilder(ColumnArena arena, IrBuilder builder) {
    this.builder = builder;
    types = arena.newIntColumn();
    values = arena.newIntColumn();
    branchWrites = new DefinitionUndoLog(arena);
    loopWrites = new DefinitionUndoLog(arena);
    thenValues = arena.newIntColumn();
    breaks = arena.newIntColumn();
    breakValues = arena.newIntColumn();
    loopPhis = arena.newIntColumn();
    regions = arena.newIntColumn();
    mergedValues = arena.newIntColumn();
  }

  /** Removes all variables. */
  public void reset() {
    types.clear();
    values.clear();
    branchWrites.reset();
    loopWrites.reset();
    thenValues.clear();
    breaks.clear();
    breakValues.clear();
    loopPhis.clear();
    regions.clear();
    stepCount = 0;
    reachable = true;
  }

  /** Declares an undefined variable of {@code type} and returns its index, counting from 0. */
  public int declareVariable(int type) {
    branchWrites.addVariable();
    loopWrites.addVariable();
    values.add(NONE);
    return types.add(type);
  }

  /** Returns the number of declared variables, which is also the index of the next one. */
  public int variableCount() {
    return types.size();
  }

  public int type(int variable) {
    return types.get(variable);
  }

  /** Declares that {@code variable} is dead, so that no phis are inserted for it. */
  public void killVariable(int variable) {
    types.set(variable, Type.VOID);
  }

  public boolean isKilled(int variable) {
    return types.get(variable) == Type.VOID;
  }

  /** Returns whether any path to the current position writes {@code variable}. */
  public boolean isWritten(int variable) {
    return values.get(variable) != NONE;
  }

  public int readVariable(int variable) {
    return getValueOrUndef(values.get(variable), variable);
  }

  public void writeVariable(int variable, int value) {
    int oldValue = values.get(variable);
    if (oldValue != value) {
      branchWrites.logWrite(variable, oldValue);
      loopWrites.logWrite(variable, oldValue);
      values.set(variable, value);
    }
  }

  /** Makes {@code count} variables, starting at {@code first}, undefined. */
  public void clearVariables(int first, int count) {
    stepCount += count;
    for (int variable = first; variable < first + count; variable++) {
      writeVariable(variable, NONE);
    }
  }

  /**
   * Marks the rest of the current region as unreachable, so that its values are ignored in phis.
   */
  public void markUnreachable() {
    reachable = false;
  }

  /** Undoes {@link #markUnreachable}, for code that demoted lanes still execute. */
  public void markReachable() {
    reachable = true;
  }

  public boolean isReachable() {
    return reachable;
  }

  /**
   * Returns the number of variables merged or recorded at breaks since the last call, as a cost
   * measure.
   */
  public long getAndResetStepCount() {
    long previousCount = stepCount;
    stepCount = 0;
    return previousCount;
  }

  public void beginIf(int condition) {
    builder.beginIf(condition);
    regions.add(reachable ? REACHABLE : UNREACHABLE);
    branchWrites.openRegion();
  }

  public void beginElse() {
    builder.beginElse();
    endThenBranch();
  }

  public void endIf() {
    if ((regions.last() & IN_ELSE_BRANCH) == 0) {
      endThenBranch();
    }
    regions.pop();
    builder.endIf();
    boolean isThenReachable = thenValues.pop() == REACHABLE;
    int start = thenValues.pop();
    mergedValues.clear();
    mergeBranches(start, isThenReachable);
    thenValues.resize(start);
    reachable |= isThenReachable;
    writeMergedValues();
  }

  /** Begins a loop. Calls to {@link #addLoopPhi} must precede the instructions of its body. */
  public void beginLoop(int hint) {
    builder.beginLoop(hint);
    regions.add(breaks.size());
    regions.add(loopPhis.size());
    loopWrites.openRegion();
  }

  /**
   * Inserts a phi for {@code variable} in the loop that just began; a second call has no effect. A
   * variable that is written in the loop but has no phi starts every iteration with its value from
   * before the loop.
   */
  public void addLoopPhi(int variable) {
    if (!loopWrites.isLogged(variable) && !isKilled(variable)) {
      int phi = builder.emitLoopPhi(readVariable(variable));
      writeVariable(variable, phi);
      loopPhis.add(variable);
      loopPhis.add(phi);
    }
  }

  /**
   * Exits the innermost loop in the lanes where {@code condition} is true. A constant false emits
   * nothing.
   */
  public void emitBreakIf(int condition) {
    Ir ir = builder.ir();
    if (ir.isZero(condition)) {
      return;
    }
    builder.emitBreakIf(condition);
    breaks.add(breakValues.size());
    stepCount += loopWrites.endEntry() - loopWrites.firstEntry();
    for (int entry = loopWrites.firstEntry(); entry < loopWrites.endEntry(); entry++) {
      breakValues.add(values.get(loopWrites.variable(entry)));
    }
    reachable &= !ir.isConstant(condition);
  }

  /** Returns the number of variables that the innermost loop has written so far. */
  public int countLoopWrites() {
    return loopWrites.endEntry() - loopWrites.firstEntry();
  }

  /**
   * Returns the cost of closing the innermost region, which must be a loop: one step for each
   * variable at each break.
   */
  public long countStepsToEndLoop() {
    int firstBreak = regions.get(regions.size() - 2);
    return (long) (breaks.size() - firstBreak) * (loopWrites.endEntry() - loopWrites.firstEntry());
  }

  public void endLoop() {
    int firstLoopPhi = regions.pop();
    for (int i = firstLoopPhi; i < loopPhis.size() && reachable; i += 2) {
      builder.setBackEdgeValue(loopPhis.get(i + 1), values.get(loopPhis.get(i)));
    }
    loopPhis.resize(firstLoopPhi);
    builder.endLoop();
    int firstBreak = regions.pop();
    reachable = firstBreak < breaks.size();
    mergedValues.clear();
    mergeBreaks(firstBreak);
    if (reachable) {
      breakValues.resize(breaks.get(firstBreak));
      breaks.resize(firstBreak);
    }
    writeMergedValues();
  }

  /** Saves the values of the then-branch and restores those from before the IF. */
  private void endThenBranch() {
    int start = thenValues.size();
    for (int entry = branchWrites.firstEntry(); entry < branchWrites.endEntry(); entry++) {
      int variable = branchWrites.variable(entry);
      if (!isKilled(variable)) {
        thenValues.add(variable);
        thenValues.add(values.get(variable));
        values.set(variable, branchWrites.oldValue(entry));
      }
    }
    thenValues.add(start);
    thenValues.add(reachable ? REACHABLE : UNREACHABLE);
    branchWrites.closeRegion();
    branchWrites.openRegion();
    int state = regions.pop();
    reachable = state == REACHABLE;
    regions.add(state | IN_ELSE_BRANCH);
  }

  private void mergeBranches(int start, boolean isThenReachable) {
    // A variable written in the then-branch is merged here, and its log mark is cleared so that the
    // next loop skips it.
    for (int i = start; i < thenValues.size(); i += 2) {
      int variable = thenValues.get(i);
      mergeBranchValues(variable, isThenReachable ? thenValues.get(i + 1) : NONE);
      branchWrites.clearLogged(variable);
    }
    for (int entry = branchWrites.firstEntry(); entry < branchWrites.endEntry(); entry++) {
      int variable = branchWrites.variable(entry);
      if (branchWrites.isLogged(variable)) {
        mergeBranchValues(variable, isThenReachable ? branchWrites.oldValue(entry) : NONE);
      }
      values.set(variable, branchWrites.oldValue(entry));
    }
    branchWrites.closeRegion();
  }

  private void mergeBranchValues(int variable, int thenValue) {
    if (isKilled(variable)) {
      return;
    }
    int elseValue = reachable ? values.get(variable) : NONE;
    int uniqueValue = thenValue == NONE ? elseValue : elseValue == NONE ? thenValue : NONE;
    if (uniqueValue != NONE && builder.canRefineUndef() && builder.isVisible(uniqueValue)) {
      addMergedValue(variable, uniqueValue);
    } else if (thenValue != NONE || elseValue != NONE) {
      addMergedValue(
          variable,
          builder.emitIfPhi(
              getValueOrUndef(thenValue, variable), getValueOrUndef(elseValue, variable)));
    }
  }

  private void mergeBreaks(int firstBreak) {
    for (int entry = loopWrites.firstEntry(); entry < loopWrites.endEntry(); entry++) {
      int variable = loopWrites.variable(entry);
      values.set(variable, loopWrites.oldValue(entry));
      if (reachable && !isKilled(variable)) {
        mergeBreak(variable, entry, firstBreak);
      }
    }
    loopWrites.closeRegion();
  }

  private void mergeBreak(int variable, int entry, int firstBreak) {
    int uniqueValue = NONE;
    boolean hasDistinctValues = false;
    for (int i = firstBreak; i < breaks.size() && !hasDistinctValues; i++) {
      int value = getValueAtBreak(i, entry);
      hasDistinctValues = value != NONE && uniqueValue != NONE && value != uniqueValue;
      uniqueValue = value == NONE ? uniqueValue : value;
    }
    if (uniqueValue == NONE) {
      return;
    }
    if (!hasDistinctValues && builder.canRefineUndef() && builder.isVisible(uniqueValue)) {
      addMergedValue(variable, uniqueValue);
      return;
    }
    int mark = builder.markOperands();
    for (int i = firstBreak; i < breaks.size(); i++) {
      builder.pushOperand(getValueOrUndef(getValueAtBreak(i, entry), variable));
    }
    addMergedValue(variable, builder.emitExitPhi(type(variable), mark));
  }

  private int getValueAtBreak(int index, int entry) {
    int valueIndex = breaks.get(index) + entry - loopWrites.firstEntry();
    int end = index + 1 < breaks.size() ? breaks.get(index + 1) : breakValues.size();
    return valueIndex < end ? breakValues.get(valueIndex) : loopWrites.oldValue(entry);
  }

  private void addMergedValue(int variable, int value) {
    mergedValues.add(variable);
    mergedValues.add(value);
  }

  /** Writes the merged values in the enclosing region, whose undo log is current again. */
  private void writeMergedValues() {
    stepCount += mergedValues.size() / 2;
    for (int i = 0; i < mergedValues.size(); i += 2) {
      writeVariable(mergedValues.get(i), mergedValues.get(i + 1));
    }
  }

  private int getValueOrUndef(int value, int variable) {
    return value == NONE ? builder.getUndef(type(variable)) : value;
  }
}
