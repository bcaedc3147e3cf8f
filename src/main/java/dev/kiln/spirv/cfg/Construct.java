package dev.kiln.spirv.cfg;

import org.jspecify.annotations.Nullable;

/**
 * A function, selection, loop or switch that is being translated. One instance is reused for each
 * nesting depth.
 */
final class Construct {
  /** The kind of a construct. */
  enum Kind {
    FUNCTION,
    SELECTION,
    LOOP,
    SWITCH
  }

  Kind kind = Kind.FUNCTION;

  /**
   * The innermost function, the innermost loop in that function, and the innermost switch in that
   * loop.
   */
  Construct function = this;

  @Nullable Construct loop;
  @Nullable Construct switchConstruct;

  /** The label of the merge block, or 0, and whether any lane branches to it. */
  int merge;

  boolean isMergeReached;

  /**
   * The word offset of the earliest pending merge block or continue target. See {@code
   * ScopeTracker}.
   */
  int minPendingOffset;

  /**
   * The number of IF regions that stay open until the current path ends, because some lanes skip
   * the rest of it.
   */
  int guardCount;

  /** Whether the current branch or case has its own IF region. */
  boolean hasRegion;

  /**
   * The SSA variable that is true in lanes that skip to the end of the function, iteration or case.
   */
  int skipFlag;

  /** The size of the stack of registered exit labels when this construct was pushed. */
  int firstExitEntry;

  /**
   * The label of a selection's second branch, or of a loop's continue target, until it is
   * translated; otherwise 0.
   */
  int pendingLabel;

  /** For a selection: whether only the current branch can reach the merge block. */
  boolean isOneSided;

  /**
   * For a selection: the label of the block in which its branches reconverge, until it is
   * translated. See {@link EarlyReconvergenceHandler}.
   */
  int joinLabel;

  int joinFlag;

  /**
   * For a selection: whether lanes have left a nested selection for this selection's merge block or
   * join block.
   */
  boolean hasUnflaggedExit;

  // The state of a loop.
  int header;
  boolean isContinueReached;
  int breakCount;

  /**
   * The SSA variable that is true in lanes that break at the end of the current loop section: the
   * body or the continue construct.
   */
  int deferredBreakFlag;

  // The state of a switch.
  int switchOffset;
  int selector;
  int firstCase;
  int nextCase;
  int firstLiteral;
  int openElseCount;
  boolean isElseIfChain;
  boolean fallsThrough;

  // The state of a function.
  int functionIndex;
  int activation;
  int currentLabel;
  int callOffset;
  int resultType;
  int firstResult;
  int firstLocal;
}
