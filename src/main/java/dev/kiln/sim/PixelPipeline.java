package dev.kiln.sim;

/**
 * The fixed-function units that handle the messages of a fragment thread. A driver implements this
 * interface.
 */
public interface PixelPipeline {
  /** Processes the render-target write {@code write}. */
  void write(RenderTargetWrite write);

  /**
   * Returns whether render-target writes include a sample mask. Before Xe2, only the pipeline state
   * specifies this.
   */
  boolean takesSampleMask();

  /**
   * Returns whether threads are dispatched per coarse pixel. The descriptor of each write must
   * match.
   */
  default boolean dispatchesCoarsePixels() {
    return false;
  }

  /** Returns whether render-target writes include a depth value. */
  boolean takesDepth();

  /** Returns whether render-target writes include a stencil reference. */
  boolean takesStencil();

  /**
   * Returns the two barycentric coordinates of {@code channel} at offset ({@code x}, {@code y}), in
   * pixels, from the pixel center.
   */
  float[] barycentricsAtOffset(int channel, boolean perspective, float x, float y);

  /**
   * Returns the two barycentric coordinates of {@code channel} at the position of {@code sample}.
   */
  float[] barycentricsAtSample(int channel, boolean perspective, int sample);

  /**
   * Returns the two barycentric coordinates of {@code channel} at the centroid of its covered
   * samples.
   */
  float[] barycentricsAtCentroid(int channel, boolean perspective);
}
