package dev.kiln.tools.exec.graphics;

import dev.kiln.elf.Tessellation;
import dev.kiln.elf.Tessellation.Domain;
import dev.kiln.elf.Tessellation.Spacing;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Subdivides the domain of one patch into primitives. The domain origin is at the upper left. */
final class Tessellator {
  private static final int MAX_LEVEL = 64;

  /**
   * Coordinates are fixed-point, so that adjacent patches produce identical vertices on their
   * shared edge.
   */
  private static final double FIXED_POINT_SCALE = 1 << 16;

  private final Domain domain;
  private final Spacing spacing;
  private final boolean clockwise;
  private final boolean pointMode;
  private final Varyings levels;
  private final Map<Point, Integer> indices = new LinkedHashMap<>();
  private final List<List<Integer>> primitives = new ArrayList<>();

  Tessellator(Tessellation settings, Varyings levels) {
    domain = settings.domain();
    spacing = settings.spacing() == Spacing.UNSPECIFIED ? Spacing.EQUAL : settings.spacing();
    clockwise = settings.winding() == Tessellation.Winding.CLOCKWISE;
    pointMode = settings.pointMode();
    this.levels = levels;
    int edgeCount =
        switch (domain) {
          case QUADS -> 4;
          case TRIANGLES -> 3;
          case ISOLINES -> 2;
          case UNSPECIFIED ->
              throw new ShaderExecutionException("neither tessellation shader declares the domain");
        };
    if (IntStream.range(0, edgeCount).allMatch(edge -> getOuterLevel(edge) > 0)) {
      switch (domain) {
        case TRIANGLES -> tessellateTriangle();
        case QUADS -> tessellateQuad();
        default -> tessellateIsolines();
      }
    }
  }

  /** Returns the (u, v, w) coordinates of each distinct vertex. */
  List<float[]> getCoordinates() {
    return indices.keySet().stream()
        .map(point -> {
          double w = domain == Domain.TRIANGLES ? 1 - point.x() - point.y() : 0;
          return new float[] {(float) point.x(), (float) point.y(), (float) w};
        })
        .toList();
  }

  /** Returns the primitives as indices into {@link #getCoordinates}. */
  List<List<Integer>> getPrimitives() {
    return pointMode ? indices.values().stream().map(List::of).toList() : primitives;
  }

  private void tessellateIsolines() {
    double[] across = subdivideEdge(getOuterLevel(0), Spacing.EQUAL);
    double[] along = subdivideEdge(getOuterLevel(1), spacing);
    for (int line = 0; line < across.length - 1; line++) {
      for (int i = 1; i < along.length; i++) {
        int from = getOrAddVertex(new Point(along[i - 1], across[line]));
        primitives.add(List.of(from, getOrAddVertex(new Point(along[i], across[line]))));
      }
    }
  }

  private void tessellateQuad() {
    Point[] corners = {new Point(0, 1), new Point(0, 0), new Point(1, 0), new Point(1, 1)};
    List<List<Point>> edges = subdivideOuterEdges(corners);
    if (isUndivided(edges, 2)) {
      emitCell(0, 0, 1, 1);
      return;
    }
    double[] u = subdivideInterior(0);
    double[] v = subdivideInterior(1);
    int lastU = u.length - 2;
    int lastV = v.length - 2;
    for (int j = 1; j < lastV; j++) {
      for (int i = 1; i < lastU; i++) {
        emitCell(u[i], v[j], u[i + 1], v[j + 1]);
      }
    }
    stitchEdges(edges.get(0), generatePoints(1, lastV, j -> new Point(u[1], v[j])).reversed());
    stitchEdges(edges.get(1), generatePoints(1, lastU, i -> new Point(u[i], v[1])));
    stitchEdges(edges.get(2), generatePoints(1, lastV, j -> new Point(u[lastU], v[j])));
    stitchEdges(edges.get(3), generatePoints(1, lastU, i -> new Point(u[i], v[lastV])).reversed());
  }

  private void tessellateTriangle() {
    Point[] corners = {new Point(0, 1), new Point(0, 0), new Point(1, 0)};
    List<List<Point>> edges = subdivideOuterEdges(corners);
    if (!isUndivided(edges, 1)) {
      double[] splitPositions = subdivideInterior(0);
      for (int ring = 1; 2 * ring < splitPositions.length; ring++) {
        for (int side = 0; side < corners.length; side++) {
          List<Point> inner =
              computeRingEdge(corners[side], corners[(side + 1) % 3], splitPositions, ring);
          stitchEdges(edges.set(side, inner), inner);
        }
      }
    }
    if (edges.getFirst().size() == 2) {
      emitTriangle(edges.get(0).getFirst(), edges.get(1).getFirst(), edges.get(2).getFirst());
    }
  }

  /**
   * Returns one edge of a concentric inner triangle. Its points project perpendicularly onto the
   * {@code splitPositions} of the outer edge.
   */
  private static List<Point> computeRingEdge(
      Point from, Point to, double[] splitPositions, int ring) {
    Point corner = interpolatePoints(from, new Point(1.0 / 3, 1.0 / 3), 2 * splitPositions[ring]);
    return generatePoints(
        ring,
        splitPositions.length - 1 - ring,
        i -> {
          double along = splitPositions[i] - splitPositions[ring];
          return new Point(
              corner.x() + along * (to.x() - from.x()), corner.y() + along * (to.y() - from.y()));
        });
  }

  private List<List<Point>> subdivideOuterEdges(Point[] corners) {
    List<List<Point>> edges = new ArrayList<>();
    for (int side = 0; side < corners.length; side++) {
      double[] splitPositions = subdivideEdge(getOuterLevel(side), spacing);
      Point from = corners[side];
      Point to = corners[(side + 1) % corners.length];
      edges.add(
          generatePoints(
              0, splitPositions.length - 1, i -> interpolatePoints(from, to, splitPositions[i])));
    }
    return edges;
  }

  private boolean isUndivided(List<List<Point>> edges, int innerLevelCount) {
    return edges.stream().allMatch(edge -> edge.size() == 2)
        && IntStream.range(0, innerLevelCount).noneMatch(axis -> getInnerLevel(axis) > 1);
  }

  /** Triangulates the strip between the parallel edges {@code outer} and {@code inner}. */
  private void stitchEdges(List<Point> outer, List<Point> inner) {
    int o = 0;
    int i = 0;
    while (o < outer.size() - 1 || i < inner.size() - 1) {
      boolean advancesOuter = (o + 0.5) / (outer.size() - 1) <= (i + 1.5) / (inner.size() + 1);
      if (i == inner.size() - 1 || (o < outer.size() - 1 && advancesOuter)) {
        emitTriangle(outer.get(o), outer.get(o + 1), inner.get(i));
        o++;
      } else {
        emitTriangle(outer.get(o), inner.get(i + 1), inner.get(i));
        i++;
      }
    }
  }

  private void emitCell(double left, double top, double right, double bottom) {
    emitTriangle(new Point(left, top), new Point(right, top), new Point(right, bottom));
    emitTriangle(new Point(left, top), new Point(right, bottom), new Point(left, bottom));
  }

  /** Emits a triangle whose vertices are given in clockwise order. */
  private void emitTriangle(Point a, Point b, Point c) {
    primitives.add(
        List.of(
            getOrAddVertex(a),
            getOrAddVertex(clockwise ? b : c),
            getOrAddVertex(clockwise ? c : b)));
  }

  private int getOrAddVertex(Point point) {
    var snapped =
        new Point(
            Math.round(point.x() * FIXED_POINT_SCALE) / FIXED_POINT_SCALE,
            Math.round(point.y() * FIXED_POINT_SCALE) / FIXED_POINT_SCALE);
    return indices.computeIfAbsent(snapped, _ -> indices.size());
  }

  /**
   * An inner level of 1 is treated as slightly greater than 1 if any other level subdivides the
   * patch.
   */
  private double[] subdivideInterior(int axis) {
    float level = getInnerLevel(axis);
    return subdivideEdge(level > 1 ? level : Math.nextUp(1f), spacing);
  }

  /**
   * Returns the split positions from 0 to 1. With fractional spacing, the two shorter segments are
   * in the middle.
   */
  private static double[] subdivideEdge(float level, Spacing spacing) {
    double clampedLevel =
        Math.clamp(
            level,
            spacing == Spacing.FRACTIONAL_EVEN ? 2.0 : 1.0,
            spacing == Spacing.FRACTIONAL_ODD ? MAX_LEVEL - 1.0 : MAX_LEVEL);
    int segmentCount = (int) Math.ceil(clampedLevel);
    if (spacing != Spacing.EQUAL
        && (segmentCount % 2 == 0) != (spacing == Spacing.FRACTIONAL_EVEN)) {
      segmentCount++;
    }
    double segmentLength = 1 / (spacing == Spacing.EQUAL ? segmentCount : clampedLevel);
    double[] splitPositions = new double[segmentCount + 1];
    for (int i = 0; 2 * i <= segmentCount; i++) {
      splitPositions[i] =
          i < segmentCount / 2 ? i * segmentLength : 0.5 - (segmentCount % 2) * segmentLength / 2;
      splitPositions[segmentCount - i] = 1 - splitPositions[i];
    }
    return splitPositions;
  }

  private float getOuterLevel(int edge) {
    return levels.getFloat(BuiltInVariable.TESS_LEVEL_OUTER, edge);
  }

  private float getInnerLevel(int axis) {
    return levels.getFloat(BuiltInVariable.TESS_LEVEL_INNER, axis);
  }

  private static List<Point> generatePoints(int first, int last, IntFunction<Point> point) {
    return IntStream.rangeClosed(first, last).mapToObj(point).toList();
  }

  private static Point interpolatePoints(Point from, Point to, double fraction) {
    return new Point(
        from.x() + fraction * (to.x() - from.x()), from.y() + fraction * (to.y() - from.y()));
  }
}
