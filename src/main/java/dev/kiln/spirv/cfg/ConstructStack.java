package dev.kiln.spirv.cfg;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.ScopeTracker;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.TranslationLimits;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stack of open constructs, their exit labels, and the flags and guards that replace jumps.
 *
 * <p>The IR has only fall-through and loop breaks. A lane that returns, continues or leaves a
 * switch sets the target's skip flag. The code after a merge block that such lanes pass is nested
 * in a guard: an IF region that excludes them.
 */
final class ConstructStack {
  private static final int NO_OWNER = -1;

  /** Each guard merges all variables written in it, so unbounded nesting is quadratic. */
  private static final int MAX_GUARD_DEPTH = 32;

  // Each break has an exit-phi operand for each variable. Past both limits, breaks are deferred.
  private static final int MAX_DIRECT_BREAK_COUNT = 32;
  private static final int MAX_DIRECT_BREAK_VARIABLE_COUNT = 64;

  private final TranslationContext context;
  private final IrBuilder builder;
  private final SsaBuilder variables;
  private final ScopeTracker scopes;
  private final List<Construct> stack = new ArrayList<>();
  // Indexed by label: the depth of the construct for which the label is an exit, or NO_OWNER.
  private final IntColumn ownerDepths;
  // Pairs of a registered exit label and its previous owner's depth.
  private final IntColumn exitEntries;
  private int depth;
  private Construct top = new Construct();

  ConstructStack(ColumnArena arena, TranslationContext context) {
    this.context = context;
    builder = context.shader.builder();
    variables = context.variables;
    scopes = context.scopes;
    ownerDepths = arena.newIntColumn();
    exitEntries = arena.newIntColumn();
  }

  void reset() {
    ownerDepths.reset(context.module.idBound(), NO_OWNER);
    exitEntries.clear();
    depth = 0;
  }

  Construct top() {
    return top;
  }

  /** Returns the construct that encloses the top construct. */
  Construct parent() {
    return stack.get(depth - 2);
  }

  boolean isEmpty() {
    return depth == 0;
  }

  Construct push(Construct.Kind kind, int merge) {
    if (depth == TranslationLimits.MAX_NESTING_DEPTH) {
      throw ShaderException.ofLimit(
          "the nesting depth of control flow and calls exceeds the limit of "
              + TranslationLimits.MAX_NESTING_DEPTH);
    }
    if (depth == stack.size()) {
      stack.add(new Construct());
    }
    Construct outer = top;
    top = stack.get(depth++);
    inheritFromOuter(kind, outer);
    top.merge = merge;
    top.isMergeReached = false;
    top.guardCount = 0;
    top.hasRegion = false;
    top.pendingLabel = 0;
    top.joinLabel = 0;
    top.hasUnflaggedExit = false;
    top.firstExitEntry = exitEntries.size();
    if (merge != 0) {
      registerExit(merge);
      addPendingBlock(merge);
    }
    scopes.setMinPendingOffset(top.minPendingOffset);
    return top;
  }

  void pop() {
    while (exitEntries.size() > top.firstExitEntry) {
      unregisterLastExit();
    }
    if (--depth > 0) {
      top = stack.get(depth - 1);
      scopes.setMinPendingOffset(top.minPendingOffset);
    }
  }

  /**
   * Pops the top construct and continues its path in the parent. Its open IF regions become guards
   * of the parent.
   */
  void mergeIntoParent() {
    int openRegionCount = top.guardCount + (top.hasRegion ? 1 : 0);
    boolean hasUnflaggedExit = top.hasUnflaggedExit;
    pop();
    top.guardCount += openRegionCount;
    top.hasUnflaggedExit |= hasUnflaggedExit;
  }

  /**
   * Registers {@code label} as an exit of the top construct: a branch to it ends the current path.
   */
  void registerExit(int label) {
    context.module.blocks.getBlock(label, top.function.functionIndex);
    exitEntries.add(label);
    exitEntries.add(ownerDepths.get(label));
    ownerDepths.set(label, depth - 1);
  }

  /** Undoes the last call of {@link #registerExit}. */
  void unregisterLastExit() {
    int previousOwner = exitEntries.pop();
    ownerDepths.set(exitEntries.pop(), previousOwner);
  }

  /** Returns the construct for which {@code label} is an exit, or null if there is none. */
  @Nullable Construct findOwner(int label) {
    int owner = ownerDepths.get(label);
    return owner == NO_OWNER ? null : stack.get(owner);
  }

  /** Records that the block of {@code label} is not translated yet. */
  void addPendingBlock(int label) {
    top.minPendingOffset = Math.min(top.minPendingOffset, context.module.definitions.get(label));
    scopes.setMinPendingOffset(top.minPendingOffset);
  }

  /** Declares a new skip flag for the top construct, initialized to false. */
  void declareSkipFlag() {
    top.skipFlag = variables.declareVariable(Type.BOOL);
    variables.writeVariable(top.skipFlag, builder.getBool(false));
  }

  /**
   * Makes the active lanes skip to the end of the current function body, loop section or case of
   * {@code target}.
   */
  void skipTo(Construct target) {
    if (target != top) {
      variables.writeVariable(target.skipFlag, builder.getBool(true));
    }
  }

  /** Starts the body or the continue construct of the top construct, a loop. */
  void beginLoopSection() {
    declareSkipFlag();
    top.deferredBreakFlag = variables.declareVariable(Type.BOOL);
    variables.writeVariable(top.deferredBreakFlag, builder.getBool(false));
  }

  /** Closes the guards of the top loop's current section, and emits its deferred breaks. */
  void endLoopSection() {
    variables.killVariable(top.skipFlag);
    closeGuards();
    int condition = variables.readVariable(top.deferredBreakFlag);
    variables.killVariable(top.deferredBreakFlag);
    variables.emitBreakIf(condition);
  }

  /**
   * Returns whether a break from the innermost {@code loop} must be deferred to the end of the
   * current loop section.
   */
  boolean defersBreaks(Construct loop) {
    return loop.breakCount >= MAX_DIRECT_BREAK_COUNT
        && variables.countLoopWrites() > MAX_DIRECT_BREAK_VARIABLE_COUNT;
  }

  /** Makes the active lanes exit the innermost {@code loop}. */
  void emitBreak(Construct loop) {
    if (defersBreaks(loop)) {
      variables.writeVariable(loop.deferredBreakFlag, builder.getBool(true));
      skipTo(loop);
    } else {
      emitBreakIf(loop, builder.getBool(true));
    }
  }

  /** Emits a break from {@code loop}, the innermost, that is never deferred. */
  void emitBreakIf(Construct loop, int condition) {
    loop.breakCount += condition == builder.getBool(false) ? 0 : 1;
    variables.emitBreakIf(condition);
  }

  /** Makes the lanes that returned in a nested loop leave {@code loop} too. */
  void emitBreakAfterReturn(Construct loop) {
    int returned = variables.readVariable(loop.function.skipFlag);
    if (defersBreaks(loop)) {
      variables.writeVariable(
          loop.deferredBreakFlag, emitOr(variables.readVariable(loop.deferredBreakFlag), returned));
    } else {
      emitBreakIf(loop, returned);
      variables.writeVariable(loop.function.skipFlag, builder.getBool(false));
    }
  }

  /** Replaces deeply nested guards by one guard, before the block of {@code label}. */
  void limitGuardDepth(int label) {
    if (top.guardCount >= getMaxGuardDepth() && !top.hasUnflaggedExit && variables.isReachable()) {
      int minPendingOffset = Math.min(top.minPendingOffset, context.module.definitions.get(label));
      scopes.setMinPendingOffset(minPendingOffset);
      scopes.saveLiveIds(top.guardCount);
      closeGuards();
      scopes.setMinPendingOffset(top.minPendingOffset);
      emitGuard();
    }
  }

  /**
   * Returns the limit on nested guards. It is low in a loop that defers its breaks, because such a
   * loop has many variables and each guard adds a phi for each.
   */
  private int getMaxGuardDepth() {
    return top.loop != null && defersBreaks(top.loop) ? 2 : MAX_GUARD_DEPTH;
  }

  /**
   * Opens a guard that excludes the lanes whose skip flag is set. Returns false if no lane remains
   * active.
   */
  boolean emitGuard() {
    int isSkipping = variables.readVariable(top.function.skipFlag);
    if (top.loop != null) {
      isSkipping = emitOr(isSkipping, variables.readVariable(top.loop.skipFlag));
    }
    if (top.switchConstruct != null) {
      isSkipping = emitOr(isSkipping, variables.readVariable(top.switchConstruct.skipFlag));
    }
    if (builder.ir().isConstant(isSkipping)) {
      return builder.ir().constantBits(isSkipping) == 0;
    }
    scopes.beginIf(builder.emit(Op.NOT, isSkipping));
    top.guardCount++;
    clearSkipFlags(top);
    return true;
  }

  /** Sets the skip flags of the function, loop and switch that enclose {@code inner} to false. */
  void clearSkipFlags(Construct inner) {
    int falseValue = builder.getBool(false);
    variables.writeVariable(inner.function.skipFlag, falseValue);
    if (inner.loop != null) {
      variables.writeVariable(inner.loop.skipFlag, falseValue);
    }
    if (inner.switchConstruct != null) {
      variables.writeVariable(inner.switchConstruct.skipFlag, falseValue);
    }
  }

  void closeGuards() {
    for (; top.guardCount > 0; top.guardCount--) {
      scopes.endIf();
      context.checkSizeLimits();
    }
  }

  /** Emits {@code a || b}. Most operands are the constant false, so constants are folded here. */
  int emitOr(int a, int b) {
    Ir ir = builder.ir();
    if (ir.isConstant(a)) {
      return ir.constantBits(a) == 0 ? b : a;
    }
    if (ir.isConstant(b)) {
      return ir.constantBits(b) == 0 ? a : b;
    }
    return builder.emit(Op.OR, a, b);
  }

  private void inheritFromOuter(Construct.Kind kind, Construct outer) {
    boolean isFunction = kind == Construct.Kind.FUNCTION;
    top.kind = kind;
    top.function = isFunction ? top : outer.function;
    top.loop = kind == Construct.Kind.LOOP ? top : isFunction ? null : outer.loop;
    top.switchConstruct =
        kind == Construct.Kind.SWITCH
            ? top
            : kind == Construct.Kind.SELECTION ? outer.switchConstruct : null;
    top.minPendingOffset = isFunction ? ScopeTracker.NO_PENDING_BLOCK : outer.minPendingOffset;
  }
}
