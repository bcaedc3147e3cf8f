package dev.kiln.tools.exec.scene;

import java.util.List;

/**
 * The primitives of one geometry of a bottom-level acceleration structure.
 *
 * @param isProcedural whether the primitives are axis-aligned boxes instead of triangles
 * @param points three vertices for each triangle, or the lower and upper corner of each box. Their
 *     coordinates are floats.
 */
public record Geometry(boolean isProcedural, boolean isOpaque, List<Vector3> points) {
  public Geometry {
    points = List.copyOf(points);
  }

  public int pointsPerPrimitive() {
    return isProcedural ? 2 : 3;
  }

  public int primitiveCount() {
    return points.size() / pointsPerPrimitive();
  }

  /** Returns the points of the primitive at {@code index}. */
  public List<Vector3> getPrimitive(int index) {
    return points.subList(index * pointsPerPrimitive(), (index + 1) * pointsPerPrimitive());
  }
}
