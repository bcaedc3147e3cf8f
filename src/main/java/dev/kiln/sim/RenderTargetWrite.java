package dev.kiln.sim;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A decoded render-target write.
 *
 * @param surface the binding table index of the render target
 * @param blendState the index of the blend state
 * @param nullTarget whether the write has no render target and only reports the surviving pixels
 * @param last whether this is the last write for these pixels
 * @param pixels the written channels, excluding discarded ones
 */
public record RenderTargetWrite(
    int surface, int blendState, boolean nullTarget, boolean last, List<Pixel> pixels) {
  /**
   * The output of one channel. Each color is four dwords, as computed by the shader.
   *
   * @param secondColor the second source of dual-source blending
   * @param firstTargetAlpha the alpha of target 0, for alpha-to-coverage
   */
  @SuppressWarnings("ArrayRecordComponent") // The record is never compared or hashed.
  public record Pixel(
      int channel,
      int[] color,
      int @Nullable [] secondColor,
      @Nullable Float firstTargetAlpha,
      @Nullable Integer sampleMask,
      @Nullable Float depth,
      @Nullable Integer stencil) {}
}
