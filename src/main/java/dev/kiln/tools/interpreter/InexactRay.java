package dev.kiln.tools.interpreter;

import dev.kiln.tools.exec.scene.AffineTransform;
import dev.kiln.tools.exec.scene.Vector3;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A ray whose origin and direction are each within a distance of the true vectors. */
record InexactRay(Vector3 origin, double originError, Vector3 direction, double directionError) {
  /** The relative error that is allowed for a transform or an intersection test. */
  static final double PRECISION = 0x1p-20;

  private static final List<LaneValue> NO_BARYCENTRICS =
      List.of(LaneValue.UNKNOWN, LaneValue.UNKNOWN);

  /** A possible intersection. If it is not certain, a correct implementation may miss it. */
  record Intersection(
      boolean isCertain, boolean isFrontFace, LaneValue distance, List<LaneValue> barycentrics) {}

  boolean isFinite() {
    return Double.isFinite(origin.length() + originError + direction.length() + directionError);
  }

  /** Returns a coordinate of the origin for an {@code index} below 3, and then of the direction. */
  LaneValue getCoordinate(int index) {
    return index < Vector3.AXIS_COUNT
        ? LaneValue.ofFloat(origin.get(index), originError)
        : LaneValue.ofFloat(direction.get(index - Vector3.AXIS_COUNT), directionError);
  }

  InexactRay transform(AffineTransform matrix) {
    double scale = matrix.x().length() + matrix.y().length() + matrix.z().length();
    return new InexactRay(
        matrix.transformPoint(origin),
        scale * (originError + origin.length() * PRECISION)
            + matrix.translation().length() * PRECISION,
        matrix.transformDirection(direction),
        scale * (directionError + direction.length() * PRECISION));
  }

  /** Returns null if the ray certainly misses the triangle between the two distances. */
  @Nullable Intersection intersectTriangle(List<Vector3> vertices, LaneValue min, LaneValue max) {
    Vector3 toOrigin = origin.minus(vertices.get(0));
    Vector3 firstEdge = vertices.get(1).minus(vertices.get(0));
    Vector3 secondEdge = vertices.get(2).minus(vertices.get(0));
    Vector3 normal = firstEdge.cross(secondEdge);
    double slope = normal.dot(direction);
    double t = -normal.dot(toOrigin) / slope;
    double u = toOrigin.cross(secondEdge).dot(direction) / slope;
    double v = firstEdge.cross(toOrigin).dot(direction) / slope;
    double edgeLength = Math.max(firstEdge.length(), secondEdge.length());
    double pointError = getErrorAt(t) + (toOrigin.length() + edgeLength) * PRECISION;
    // The slope is reduced by its own error, so a ray that may be parallel has no bound.
    double minSlope = Math.max(0, Math.abs(slope) - normal.length() * directionError);
    double distanceError = pointError * normal.length() / minSlope;
    double weightError =
        (pointError + distanceError * direction.length()) * edgeLength / normal.length();
    double edgeMargin = Math.min(Math.min(u, v), (1 - u - v) / 2) / weightError;
    double rangeMargin =
        Math.min(
            (t - min.asFloat()) / (distanceError + getError(min)),
            (max.asFloat() - t) / (distanceError + getError(max)));
    return edgeMargin < -1 || rangeMargin < -1
        ? null
        : new Intersection(
            edgeMargin > 1 && rangeMargin > 1,
            slope < 0,
            LaneValue.ofFloat(t, distanceError),
            List.of(LaneValue.ofFloat(u, weightError), LaneValue.ofFloat(v, weightError)));
  }

  /** Returns null if the ray certainly misses the box between the two distances. */
  @Nullable Intersection intersectBox(List<Vector3> corners, LaneValue min, LaneValue max) {
    double reach = corners.get(0).minus(origin).length() + corners.get(1).minus(origin).length();
    double margin = getErrorAt(reach / direction.length()) + reach * PRECISION;
    return !isInBox(corners, margin, min.asFloat() - getError(min), max.asFloat() + getError(max))
        ? null
        : new Intersection(
            isInBox(corners, -margin, min.asFloat() + getError(min), max.asFloat() - getError(max)),
            false,
            LaneValue.UNKNOWN,
            NO_BARYCENTRICS);
  }

  /** Returns whether the ray may be in the box, extended by {@code margin}, in [start, end]. */
  private boolean isInBox(List<Vector3> corners, double margin, double start, double end) {
    double entry = start;
    double exit = end;
    for (int axis = 0; axis < Vector3.AXIS_COUNT; axis++) {
      double toLower = (corners.get(0).get(axis) - margin - origin.get(axis)) / direction.get(axis);
      double toUpper = (corners.get(1).get(axis) + margin - origin.get(axis)) / direction.get(axis);
      boolean isAscending = Math.copySign(1, direction.get(axis)) > 0;
      entry = Math.max(entry, isAscending ? toLower : toUpper);
      exit = Math.min(exit, isAscending ? toUpper : toLower);
    }
    return Double.isNaN(exit - entry) ? margin > 0 : entry <= exit;
  }

  private double getErrorAt(double t) {
    return originError + Math.abs(t) * directionError;
  }

  /** The maximum distance may be infinite. */
  private static double getError(LaneValue distance) {
    return ErrorBound.toAbsoluteError(distance.errorBound());
  }
}
