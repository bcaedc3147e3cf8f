package dev.kiln.tools.exec.driver;

import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import java.util.List;

/**
 * The pixels of one fragment thread, indexed by lane.
 *
 * @param inApiOrder whether the vertices are in the order of per-vertex inputs
 */
record FragmentThreadPixels(Polygon polygon, List<Quad> quads, boolean inApiOrder) {
  int laneCount() {
    return quads.size() * Quad.PIXEL_COUNT;
  }

  Quad getQuad(int lane) {
    return quads.get(lane / Quad.PIXEL_COUNT);
  }

  /** Returns the mask of lanes that are not helper invocations. */
  int computeCoveredLanes() {
    int mask = 0;
    for (int lane = 0; lane < laneCount(); lane++) {
      mask |= getQuad(lane).getSampleMask(lane % Quad.PIXEL_COUNT) == 0 ? 0 : 1 << lane;
    }
    return mask;
  }

  /** Returns the coverage mask of the entire pixel, even if {@code lane} shades one sample. */
  int getCoverage(int lane) {
    return getQuad(lane).coverage().get(lane % Quad.PIXEL_COUNT);
  }

  Point getShadingPosition(int lane) {
    return getQuad(lane).getShadingPosition(polygon.sampleCount());
  }

  Point computeCentroid(int lane) {
    return getQuad(lane).computeCentroid(lane % Quad.PIXEL_COUNT, polygon.sampleCount());
  }

  Point toFramebufferPosition(int lane, Point offsetInPixel) {
    return getQuad(lane).toFramebufferPosition(lane % Quad.PIXEL_COUNT, offsetInPixel);
  }

  /**
   * Returns the weights of the second and third vertices at {@code offsetInPixel} within the pixel
   * of {@code lane}.
   */
  float[] computeBarycentrics(int lane, Point offsetInPixel, boolean perspective) {
    double[] weights =
        polygon.computeBarycentrics(
            toFramebufferPosition(lane, offsetInPixel), perspective, inApiOrder);
    return new float[] {(float) weights[1], (float) weights[2]};
  }
}
