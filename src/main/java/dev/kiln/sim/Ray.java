package dev.kiln.sim;

import java.util.Arrays;

/** A decoded ray record, and its intersection tests, which are computed in double precision. */
final class Ray {
  static final int AXIS_COUNT = 3;

  /** A box test accepts a ray that misses by this fraction of its distance. */
  private static final double BOX_TOLERANCE = 0x1p-22;

  final double[] origin = new double[AXIS_COUNT];
  final double[] direction = new double[AXIS_COUNT];
  float minDistance;
  float maxDistance;
  long root;

  /** The address of the instance leaf whose space the ray is in, or 0. */
  long instance;

  int flags;
  int mask;

  /** A triangle's intersection, where {@code u} and {@code v} weigh its last two vertices. */
  record Intersection(float t, float u, float v, boolean isFrontFace) {}

  /** Returns whether the ray is in the box at some distance up to {@code limit}. */
  boolean intersectsBox(double[] lower, double[] upper, float limit) {
    double entry = minDistance;
    double exit = limit;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      if (direction[axis] != 0) {
        double first = (lower[axis] - origin[axis]) / direction[axis];
        double second = (upper[axis] - origin[axis]) / direction[axis];
        entry = Math.max(entry, Math.min(first, second));
        exit = Math.min(exit, Math.max(first, second));
      } else if (!(lower[axis] <= origin[axis] && origin[axis] <= upper[axis])) {
        return false;
      }
    }
    return entry <= exit + Math.abs(exit) * BOX_TOLERANCE;
  }

  /** Returns the intersection with a triangle. Its distance is NaN if there is none. */
  Intersection intersectTriangle(double[] a, double[] b, double[] c) {
    // Each weight is the volume that the ray spans with the opposite edge, so the two triangles
    // that share an edge agree on which side the ray passes.
    double[] toA = subtractOrigin(a);
    double[] toB = subtractOrigin(b);
    double[] toC = subtractOrigin(c);
    double weightA = computeVolume(direction, toB, toC);
    double weightB = computeVolume(direction, toC, toA);
    double weightC = computeVolume(direction, toA, toB);
    double sum = weightA + weightB + weightC;
    boolean isInside = sum != 0 && weightA / sum >= 0 && weightB / sum >= 0 && weightC / sum >= 0;
    return new Intersection(
        isInside ? (float) (computeVolume(toA, toB, toC) / sum) : Float.NaN,
        (float) Math.abs(weightB / sum),
        (float) Math.abs(weightC / sum),
        sum < 0);
  }

  private double[] subtractOrigin(double[] point) {
    double[] difference = new double[AXIS_COUNT];
    Arrays.setAll(difference, axis -> point[axis] - origin[axis]);
    return difference;
  }

  private static double computeVolume(double[] a, double[] b, double[] c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1])
        + a[1] * (b[2] * c[0] - b[0] * c[2])
        + a[2] * (b[0] * c[1] - b[1] * c[0]);
  }
}
