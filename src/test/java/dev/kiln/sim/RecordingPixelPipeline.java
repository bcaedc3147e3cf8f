package dev.kiln.sim;

import java.util.ArrayList;
import java.util.List;

/**
 * Records the render-target writes of a fragment thread, and returns the arguments of interpolator
 * messages as their results.
 */
record RecordingPixelPipeline(
    boolean takesSampleMask,
    boolean takesDepth,
    boolean takesStencil,
    List<RenderTargetWrite> writes)
    implements PixelPipeline {
  RecordingPixelPipeline(boolean takesSampleMask, boolean takesDepth, boolean takesStencil) {
    this(takesSampleMask, takesDepth, takesStencil, new ArrayList<>());
  }

  @Override
  public void write(RenderTargetWrite write) {
    writes.add(write);
  }

  @Override
  public float[] barycentricsAtOffset(int channel, boolean perspective, float x, float y) {
    return new float[] {channel + x, perspective ? y : -y};
  }

  @Override
  public float[] barycentricsAtSample(int channel, boolean perspective, int sample) {
    return new float[] {channel, sample};
  }

  @Override
  public float[] barycentricsAtCentroid(int channel, boolean perspective) {
    return new float[] {channel, -1};
  }
}
