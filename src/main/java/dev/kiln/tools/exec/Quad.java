package dev.kiln.tools.exec;

import java.util.List;

/**
 * A 2x2 block of pixels, in the order top left, top right, bottom left, bottom right. At a coarse
 * shading rate, each of these four pixels consists of several pixels of the framebuffer.
 *
 * @param x the even column of the top left pixel
 * @param y the even row of the top left pixel
 * @param coverage the coverage mask of each pixel; a pixel with an empty mask is a helper
 *     invocation. A coarse pixel has the samples of each framebuffer pixel, in row-major order.
 * @param sample the index of the shaded sample, or {@link #WHOLE_PIXEL}
 * @param size the size of each pixel in the framebuffer
 */
public record Quad(int x, int y, List<Integer> coverage, int sample, FragmentSize size) {
  public static final int PIXEL_COUNT = 4;
  public static final int WHOLE_PIXEL = -1;

  public Quad(int x, int y, List<Integer> coverage, int sample) {
    this(x, y, coverage, sample, FragmentSize.ONE_PIXEL);
  }

  public int x(int pixel) {
    return x + pixel % 2 * size.width();
  }

  public int y(int pixel) {
    return y + pixel / 2 * size.height();
  }

  /** Returns the input sample mask of the invocation for {@code pixel}. */
  public int getSampleMask(int pixel) {
    return coverage.get(pixel) & (sample == WHOLE_PIXEL ? -1 : 1 << sample);
  }

  public boolean isFullyCovered(int pixel, int sampleCount) {
    return Integer.bitCount(coverage.get(pixel)) == sampleCount * size.pixelCount();
  }

  /**
   * Returns the position of an invocation within its pixel: the sample position, or the pixel
   * center.
   */
  public Point getShadingPosition(int sampleCount) {
    return sample == WHOLE_PIXEL ? Point.CENTER : Point.ofSample(sample, sampleCount);
  }

  /**
   * Returns the shading position if all samples of {@code pixel} are covered, and otherwise that of
   * the first covered sample.
   */
  public Point computeCentroid(int pixel, int sampleCount) {
    int covered = coverage.get(pixel);
    if (sample != WHOLE_PIXEL || covered == 0 || isFullyCovered(pixel, sampleCount)) {
      return getShadingPosition(sampleCount);
    }
    int first = Integer.numberOfTrailingZeros(covered);
    Point position = Point.ofSample(first % sampleCount, sampleCount);
    int column = first / sampleCount % size.width();
    int row = first / sampleCount / size.width();
    return new Point((column + position.x()) / size.width(), (row + position.y()) / size.height());
  }

  /** Returns the position within a pixel at an offset from its center, in framebuffer pixels. */
  public Point offsetFromCenter(double offsetX, double offsetY) {
    return new Point(0.5 + offsetX / size.width(), 0.5 + offsetY / size.height());
  }

  /** Returns the framebuffer position of {@code offsetInPixel} within {@code pixel}. */
  public Point toFramebufferPosition(int pixel, Point offsetInPixel) {
    return new Point(
        x(pixel) + offsetInPixel.x() * size.width(), y(pixel) + offsetInPixel.y() * size.height());
  }
}
