package dev.kiln.internal;

import dev.kiln.elf.StageState;
import dev.kiln.intel.BackEndOptions;
import dev.kiln.spirv.core.TranslationOptions;
import org.jspecify.annotations.Nullable;

/**
 * The internal form of {@link dev.kiln.CompileOptions}, which the phases read.
 *
 * @param entryName the name of the entry point, or null to match any name
 * @param entryStage the stage of the entry point, or null to match any stage
 * @param lowering the mask of enabled {@link dev.kiln.ir.LoweringOption}s
 * @param simplifies whether the IR builder applies the early algebraic rules
 * @param validates whether the result of every pass is validated
 */
public record PipelineOptions(
    @Nullable String entryName,
    StageState.@Nullable Kind entryStage,
    TranslationOptions translation,
    OptimizerOptions optimizer,
    BackEndOptions backEnd,
    TimeoutPolicy timeoutPolicy,
    int lowering,
    boolean simplifies,
    boolean validates) {

  /** Returns a copy with exactly the lowering options in {@code mask}, regardless of the GPU. */
  public PipelineOptions withLowering(int mask) {
    return new PipelineOptions(
        entryName,
        entryStage,
        translation,
        optimizer,
        backEnd,
        timeoutPolicy,
        mask,
        simplifies,
        validates);
  }

  /** Returns a copy with which translation applies no algebraic rule and preserves UNDEF. */
  public PipelineOptions withoutSimplification() {
    return new PipelineOptions(
        entryName,
        entryStage,
        translation,
        optimizer,
        backEnd,
        timeoutPolicy,
        lowering,
        false,
        validates);
  }
}
