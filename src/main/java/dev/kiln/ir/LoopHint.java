package dev.kiln.ir;

/** The unrolling hint of a loop. */
public final class LoopHint {
  public static final int NONE = 0;
  public static final int UNROLL = 1;
  public static final int DONT_UNROLL = 2;

  /** Set by a pass: unroll only a small loop, or one that indexes a private array. */
  public static final int UNROLL_IF_SMALL = 4;

  private LoopHint() {}
}
