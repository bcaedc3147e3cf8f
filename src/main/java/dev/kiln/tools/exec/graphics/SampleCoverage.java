package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.Point;
import java.util.List;

/** Computes the samples inside a convex outline, using the top-left rule. */
final class SampleCoverage {
  private final int sampleCount;
  private final int left;
  private final int top;
  private final int right;
  private final int bottom;

  /**
   * Restricts coverage to the pixels in [{@code left}, {@code right}) and [{@code top}, {@code
   * bottom}).
   */
  SampleCoverage(int left, int top, int right, int bottom, int sampleCount) {
    this.left = left;
    this.top = top;
    this.right = right;
    this.bottom = bottom;
    this.sampleCount = sampleCount;
  }

  /**
   * Returns twice the signed area of {@code outline}, which is positive for clockwise winding on
   * the screen.
   */
  static double computeSignedArea(List<Point> outline) {
    double area = 0;
    for (int i = 2; i < outline.size(); i++) {
      area += evaluateEdgeFunction(outline.getFirst(), outline.get(i - 1), outline.get(i));
    }
    return area;
  }

  CoveredRegion findCoveredRegion(List<Point> outline) {
    double area = computeSignedArea(outline);
    if (area == 0) {
      return new CoveredRegion(0, 0, sampleCount);
    }
    List<Point> clockwise = area > 0 ? outline : List.copyOf(outline.reversed());
    var ys = outline.stream().mapToDouble(Point::y).summaryStatistics();
    int firstRow = (int) Math.max(ys.getMin(), top);
    int endRow = (int) Math.ceil(Math.min(ys.getMax(), bottom));
    var region = new CoveredRegion(firstRow & ~1, (endRow + 1) & ~1, sampleCount);
    for (int y = firstRow; y < endRow; y++) {
      for (int sample = 0; sample < sampleCount; sample++) {
        addSpan(clockwise, y, sample, region);
      }
    }
    return region;
  }

  /**
   * Each edge function is monotonic along a row, so a binary search finds where it changes sign.
   */
  private void addSpan(List<Point> clockwise, int y, int sample, CoveredRegion region) {
    Point offset = Point.ofSample(sample, sampleCount);
    int start = left;
    int end = right;
    Point from = clockwise.getLast();
    for (Point to : clockwise) {
      boolean isLeftEdge = to.y() < from.y();
      int low = start;
      int high = end;
      while (low < high) {
        int x = (low + high) >>> 1;
        if (isInsideEdge(from, to, new Point(x + offset.x(), y + offset.y())) == isLeftEdge) {
          high = x;
        } else {
          low = x + 1;
        }
      }
      start = isLeftEdge ? low : start;
      end = isLeftEdge ? end : low;
      from = to;
    }
    if (start < end) {
      region.setSpan(y, sample, start, end);
    }
  }

  private static boolean isInsideEdge(Point from, Point to, Point point) {
    double edgeValue = evaluateEdgeFunction(from, to, point);
    boolean isTopLeftEdge = to.y() < from.y() || (to.y() == from.y() && to.x() >= from.x());
    return edgeValue > 0 || (edgeValue == 0 && isTopLeftEdge);
  }

  private static double evaluateEdgeFunction(Point from, Point to, Point point) {
    return (to.x() - from.x()) * (point.y() - from.y())
        - (to.y() - from.y()) * (point.x() - from.x());
  }
}
