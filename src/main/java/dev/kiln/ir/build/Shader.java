package dev.kiln.ir.build;

import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TargetOpSyntax;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.ColumnArena;
import org.jspecify.annotations.Nullable;

/** The shader being compiled: its metadata and a double-buffered IR. */
public final class Shader {
  private final ShaderInfo info;
  private final IrBuilder builder;
  private final UseCountAnalysis uses;
  private boolean areUseCountsValid;
  private boolean simplified;
  private boolean late;
  private Ir current;
  private Ir backBuffer;
  private int lowering;
  private @Nullable TargetOpSyntax targetOpSyntax;
  private boolean robust;
  private boolean simplifying = true;

  public Shader(ColumnArena arena) {
    info = new ShaderInfo(arena);
    current = new Ir(arena);
    backBuffer = new Ir(arena);
    uses = new UseCountAnalysis(arena);
    builder = new IrBuilder(arena, this, backBuffer);
  }

  public ShaderInfo info() {
    return info;
  }

  /** Returns the mask of enabled {@code LoweringOption}s. */
  public int lowering() {
    return lowering;
  }

  /**
   * Sets the mask of enabled {@code LoweringOption}s. Call this before translation, because rules
   * depend on it.
   */
  public void setLowering(int options) {
    lowering = options;
  }

  /**
   * Returns whether robust buffer access is enabled, so that out-of-bounds accesses must not affect
   * in-bounds ones.
   */
  public boolean isRobust() {
    return robust;
  }

  public void setRobust(boolean robust) {
    this.robust = robust;
  }

  public boolean isSimplifying() {
    return simplifying;
  }

  /**
   * If {@code simplifying} is false, the builder folds constants but applies no rule, which
   * produces reference IR for testing passes.
   */
  public void setSimplifying(boolean simplifying) {
    this.simplifying = simplifying;
  }

  /** The names of the target operations in the text form, or null if no back end has set them. */
  public @Nullable TargetOpSyntax targetOpSyntax() {
    return targetOpSyntax;
  }

  public void setTargetOpSyntax(TargetOpSyntax syntax) {
    targetOpSyntax = syntax;
  }

  public Ir ir() {
    return current;
  }

  /**
   * Returns the liveness and use counts of the current IR. The result is cached until the next
   * commit.
   */
  public UseCountAnalysis countUses() {
    if (!areUseCountsValid) {
      uses.analyzeUses(current);
      areUseCountsValid = true;
    }
    return uses;
  }

  /** Returns whether the rules have been applied to every instruction of the current IR. */
  boolean isSimplified() {
    return simplified;
  }

  /** Returns whether the current IR was built with the late rules. */
  public boolean isLate() {
    return late;
  }

  /**
   * Commits instructions that were appended verbatim, with the simplification state of their
   * source.
   */
  public void commitVerbatim(boolean wasSimplified, boolean wasLate) {
    commit();
    simplified = wasSimplified;
    late = wasLate;
  }

  UseCountAnalysis uses() {
    return uses;
  }

  /** Returns this shader's builder, for use between {@link #rebuild} and {@link #commit}. */
  public IrBuilder builder() {
    return builder;
  }

  /** Begins a new IR in the back buffer. The current IR remains readable until the next rebuild. */
  public IrBuilder rebuild(int expectedInstructionCount) {
    builder.beginIr(backBuffer, expectedInstructionCount);
    return builder;
  }

  /** Makes the newly built IR the current one. */
  public void commit() {
    Ir built = backBuffer;
    backBuffer = current;
    current = built;
    areUseCountsValid = false;
    simplified = simplifying && !builder.defersInexactRules();
    late = builder.isLate();
  }
}
