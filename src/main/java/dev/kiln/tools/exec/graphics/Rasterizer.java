package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Channel;
import dev.kiln.image.Image;
import dev.kiln.image.NumericFormat;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.RasterState;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.graphics.FixedFunctionState.Viewport;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Rasterizes points, lines and triangles in clip coordinates into polygons and their covered quads.
 */
final class Rasterizer {
  private static final double SUBPIXELS = 256;
  private static final float MAX_POINT_SIZE = 255;

  private final FixedFunctionState state;
  private final Framebuffer framebuffer;
  private final Viewport viewport;
  private final SampleCoverage coverage;
  private final FragmentProcessor fragments;

  Rasterizer(
      FixedFunctionState state,
      Framebuffer framebuffer,
      Viewport viewport,
      FragmentProcessor fragments) {
    this.state = state;
    this.framebuffer = framebuffer;
    this.viewport = viewport;
    this.fragments = fragments;
    double otherY = viewport.y() + viewport.height();
    coverage =
        new SampleCoverage(
            Math.max(0, (int) viewport.x()),
            Math.max(0, (int) Math.min(viewport.y(), otherY)),
            Math.min(framebuffer.width(), (int) Math.ceil(viewport.x() + viewport.width())),
            Math.min(framebuffer.height(), (int) Math.ceil(Math.max(viewport.y(), otherY))),
            framebuffer.sampleCount());
  }

  /**
   * Rasterizes a primitive of one, two or three {@code vertices}. The first is the provoking
   * vertex.
   */
  void rasterizePrimitive(List<Varyings> vertices) {
    rasterizePrimitive(vertices, true);
  }

  private void rasterizePrimitive(List<Varyings> vertices, boolean frontFacing) {
    List<Point> outline =
        Clipper.clipPrimitive(vertices, state).stream()
            .map(clip -> projectToViewport(clip[0], clip[1], clip[3]))
            .toList();
    if (outline.isEmpty()) {
      return;
    }
    List<Varyings> screenVertices = vertices.stream().map(this::toFramebuffer).toList();
    switch (vertices.size()) {
      case 1 -> rasterizePoint(screenVertices.getFirst(), outline.getFirst(), frontFacing);
      case 2 -> rasterizeLine(screenVertices.get(0), screenVertices.get(1), outline, frontFacing);
      default -> rasterizeTriangle(vertices, screenVertices, outline);
    }
  }

  private void rasterizeTriangle(
      List<Varyings> vertices, List<Varyings> screenVertices, List<Point> outline) {
    boolean frontFacing = (SampleCoverage.computeSignedArea(outline) > 0) == state.frontIsClockwise;
    if (frontFacing ? state.cullsFront : state.cullsBack) {
      return;
    }
    if (state.polygonMode == FixedFunctionState.PolygonMode.FILL) {
      if (state.biasesDepth) {
        applyDepthBias(screenVertices);
      }
      fillOutline(screenVertices, outline, frontFacing, 3);
      return;
    }
    for (int i = 0; i < vertices.size(); i++) {
      boolean lines = state.polygonMode == FixedFunctionState.PolygonMode.LINE;
      Varyings next = vertices.get((i + 1) % vertices.size());
      rasterizePrimitive(
          lines ? List.of(vertices.get(i), next) : List.of(vertices.get(i)), frontFacing);
    }
  }

  /**
   * Rasterizes a line as a parallelogram that is widened along the minor axis. Attributes vary only
   * along the line.
   */
  private void rasterizeLine(
      Varyings start, Varyings end, List<Point> visible, boolean frontFacing) {
    Point origin = Polygon.getPosition(start);
    double dx = Polygon.getPosition(end).x() - origin.x();
    double dy = Polygon.getPosition(end).y() - origin.y();
    Comparator<Point> lineOrder =
        Comparator.comparingDouble(point -> point.x() * dx + point.y() * dy);
    Point from = Collections.min(visible, lineOrder);
    Point to = Collections.max(visible, lineOrder);
    double halfWidthX = Math.abs(dx) >= Math.abs(dy) ? 0 : state.lineWidth / 2;
    double halfWidthY = state.lineWidth / 2 - halfWidthX;
    fillOutline(
        List.of(start, end, withPosition(start, new Point(origin.x() - dy, origin.y() + dx))),
        List.of(
            new Point(from.x() - halfWidthX, from.y() - halfWidthY),
            new Point(to.x() - halfWidthX, to.y() - halfWidthY),
            new Point(to.x() + halfWidthX, to.y() + halfWidthY),
            new Point(from.x() + halfWidthX, from.y() + halfWidthY)),
        frontFacing,
        2);
  }

  private void rasterizePoint(Varyings vertex, Point center, boolean frontFacing) {
    VaryingComponent size = VaryingComponent.of(BuiltInVariable.POINT_SIZE);
    boolean hasSize = state.usesShaderPointSize && vertex.contains(size);
    double half = (hasSize ? Math.clamp(vertex.getFloat(size), 1f, MAX_POINT_SIZE) : 1) / 2;
    List<Point> square =
        List.of(
            new Point(center.x() - half, center.y() - half),
            new Point(center.x() + half, center.y() - half),
            new Point(center.x() + half, center.y() + half),
            new Point(center.x() - half, center.y() + half));
    float top = state.flipsPointCoordinate ? 1 : 0;
    fillOutline(
        List.of(
            withPosition(vertex, square.get(0))
                .set(BuiltInVariable.POINT_COORD, TexelConversions.toBits(0, top)),
            withPosition(vertex, square.get(1))
                .set(BuiltInVariable.POINT_COORD, TexelConversions.toBits(1, top)),
            withPosition(vertex, square.get(3))
                .set(BuiltInVariable.POINT_COORD, TexelConversions.toBits(0, 1 - top))),
        square,
        frontFacing,
        1);
  }

  private void fillOutline(
      List<Varyings> screenVertices, List<Point> outline, boolean frontFacing, int vertexCount) {
    var raster = new RasterState(false, false, vertexCount, state.lastVertexProvokes);
    fragments.processRegion(
        new Polygon(screenVertices, frontFacing, framebuffer.sampleCount(), raster),
        coverage.findCoveredRegion(outline));
  }

  private void applyDepthBias(List<Varyings> screenVertices) {
    var polygon = new Polygon(screenVertices, true, 1);
    Point position = polygon.getPosition(0);
    float depth = polygon.interpolateDepth(position);
    float slope =
        Math.max(
            Math.abs(polygon.interpolateDepth(new Point(position.x() + 1, position.y())) - depth),
            Math.abs(polygon.interpolateDepth(new Point(position.x(), position.y() + 1)) - depth));
    float bias =
        slope * state.depthBiasSlope
            + computeDepthResolution(screenVertices) * state.depthBiasConstant;
    if (state.depthBiasClamp != 0) {
      float limit = state.depthBiasClamp;
      bias = limit > 0 ? Math.min(bias, limit) : Math.max(bias, limit);
    }
    VaryingComponent z = VaryingComponent.of(BuiltInVariable.POSITION, 2);
    for (Varyings screenVertex : screenVertices) {
      screenVertex.setFloat(z, screenVertex.getFloat(z) + bias);
    }
  }

  private float computeDepthResolution(List<Varyings> screenVertices) {
    Image target = framebuffer.depthStencil();
    Channel depth = target == null ? null : target.format().channels().getFirst();
    if (depth != null && depth.encoding() == NumericFormat.UNORM) {
      return Math.scalb(1f, -depth.bits());
    }
    return Collections.max(
        screenVertices.stream()
            .map(screenVertex -> Math.ulp(screenVertex.getFloat(BuiltInVariable.POSITION, 2)))
            .toList());
  }

  private Varyings toFramebuffer(Varyings vertex) {
    float w = vertex.getFloat(BuiltInVariable.POSITION, 3);
    // A vertex with w = 0 projects to infinity. A very small w gives almost the same interpolated
    // values.
    double divisor = w == 0 ? Math.ulp(1f) : w;
    Point position =
        projectToViewport(
            vertex.getFloat(BuiltInVariable.POSITION, 0),
            vertex.getFloat(BuiltInVariable.POSITION, 1),
            divisor);
    double z = vertex.getFloat(BuiltInVariable.POSITION, 2) / divisor;
    double fraction = state.hasNegativeDepthRange ? (z + 1) / 2 : z;
    double depth = viewport.minDepth() + fraction * (viewport.maxDepth() - viewport.minDepth());
    return withPosition(vertex, position)
        .setFloat(VaryingComponent.of(BuiltInVariable.POSITION, 2), (float) depth)
        .setFloat(VaryingComponent.of(BuiltInVariable.POSITION, 3), (float) (1 / divisor));
  }

  private Point projectToViewport(double x, double y, double w) {
    return new Point(
        Math.rint((viewport.x() + (x / w + 1) * viewport.width() / 2) * SUBPIXELS) / SUBPIXELS,
        Math.rint((viewport.y() + (y / w + 1) * viewport.height() / 2) * SUBPIXELS) / SUBPIXELS);
  }

  private static Varyings withPosition(Varyings vertex, Point to) {
    return vertex
        .copy()
        .set(BuiltInVariable.POSITION, TexelConversions.toBits((float) to.x(), (float) to.y()));
  }
}
