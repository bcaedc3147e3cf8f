package dev.kiln.tools.exec;

import java.util.Arrays;
import java.util.List;

/**
 * A triangle after setup. A line or point is represented by a triangle that spans its attributes.
 * The methods are the reference implementation of interpolation.
 *
 * @param vertices the three vertices, with the provoking vertex first. Each {@code POSITION} is in
 *     framebuffer coordinates, like {@code FragCoord}: x, y, depth and 1/w. The primitive ID,
 *     layer, viewport and view are ordinary flat inputs.
 * @param sampleCount the number of samples per pixel of the render target
 */
public record Polygon(
    List<Varyings> vertices, boolean frontFacing, int sampleCount, RasterState raster) {
  public Polygon(List<Varyings> vertices, boolean frontFacing, int sampleCount) {
    this(vertices, frontFacing, sampleCount, RasterState.DEFAULT);
  }

  public Polygon withVertices(List<Varyings> newVertices) {
    return new Polygon(newVertices, frontFacing, sampleCount, raster);
  }

  public int getFlatValue(VaryingComponent varyingComponent) {
    return vertices.getFirst().get(varyingComponent);
  }

  public float interpolate(VaryingComponent varyingComponent, Point point, boolean perspective) {
    double[] weights = computeBarycentrics(point, perspective);
    double value = 0;
    for (int vertexIndex = 0; vertexIndex < weights.length; vertexIndex++) {
      value += weights[vertexIndex] * vertices.get(vertexIndex).getFloat(varyingComponent);
    }
    return (float) value;
  }

  public float interpolateDepth(Point point) {
    return interpolate(VaryingComponent.of(BuiltInVariable.POSITION, 2), point, false);
  }

  /** Returns the fourth component of {@code FragCoord} at {@code point}. */
  public float interpolateInverseW(Point point) {
    return interpolate(VaryingComponent.of(BuiltInVariable.POSITION, 3), point, false);
  }

  /** Returns the weight of each vertex at {@code point}. The weights sum to one. */
  public double[] computeBarycentrics(Point point, boolean perspective) {
    double[] weights = new double[3];
    double sum = 0;
    Point[] positions = {getPosition(0), getPosition(1), getPosition(2)};
    for (int vertexIndex = 0; vertexIndex < weights.length; vertexIndex++) {
      Point from = positions[(vertexIndex + 1) % 3];
      Point to = positions[(vertexIndex + 2) % 3];
      double area =
          (to.x() - from.x()) * (point.y() - from.y())
              - (to.y() - from.y()) * (point.x() - from.x());
      weights[vertexIndex] =
          perspective
              ? area * vertices.get(vertexIndex).getFloat(BuiltInVariable.POSITION, 3)
              : area;
      sum += weights[vertexIndex];
    }
    for (int vertexIndex = 0; vertexIndex < weights.length; vertexIndex++) {
      weights[vertexIndex] /= sum;
    }
    return weights;
  }

  /**
   * Returns the vertex with {@code index} in the order of {@link #vertices}, or with {@code
   * inApiOrder} in the order of a per-vertex input, which repeats the last vertex of a line or
   * point.
   */
  public Varyings getVertex(int index, boolean inApiOrder) {
    if (!inApiOrder) {
      return vertices.get(index);
    }
    int count = raster.vertexCount();
    return vertices.get((Math.min(index, count - 1) + getVertexRotation()) % count);
  }

  /** Returns the weight at {@code point} of each vertex that {@link #getVertex} returns. */
  public double[] computeBarycentrics(Point point, boolean perspective, boolean inApiOrder) {
    double[] weights = computeBarycentrics(point, perspective);
    if (!inApiOrder) {
      return weights;
    }
    // The vertices that extend a line or point to a triangle are copies of the provoking vertex.
    int count = raster.vertexCount();
    double[] reordered = new double[weights.length];
    for (int index = 0; index < weights.length; index++) {
      reordered[Math.floorMod((index < count ? index : 0) - getVertexRotation(), count)] +=
          weights[index];
    }
    return reordered;
  }

  private int getVertexRotation() {
    return raster.lastVertexProvokes() ? 1 : 0;
  }

  /**
   * Returns whether the vertices have one positive w and are not collinear, so that the barycentric
   * coordinates of every pixel are finite.
   */
  public boolean isAffine() {
    float inverseW = vertices.getFirst().getFloat(BuiltInVariable.POSITION, 3);
    return inverseW > 0
        && vertices.stream().allMatch(v -> v.getFloat(BuiltInVariable.POSITION, 3) == inverseW)
        && Arrays.stream(computeBarycentrics(Point.CENTER, true)).allMatch(Double::isFinite);
  }

  public Point getPosition(int vertexIndex) {
    return getPosition(vertices.get(vertexIndex));
  }

  /** Returns the position of {@code vertex}, which is in framebuffer coordinates. */
  public static Point getPosition(Varyings vertex) {
    return new Point(
        vertex.getFloat(BuiltInVariable.POSITION, 0), vertex.getFloat(BuiltInVariable.POSITION, 1));
  }
}
