package dev.kiln.tools.exec.scene;

import java.util.List;

/** A matrix of three rows, by its columns: the images of the three axes, and a translation. */
public record AffineTransform(Vector3 x, Vector3 y, Vector3 z, Vector3 translation) {
  public static final AffineTransform IDENTITY =
      new AffineTransform(
          new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1), Vector3.ZERO);

  public List<Vector3> columns() {
    return List.of(x, y, z, translation);
  }

  public Vector3 transformDirection(Vector3 direction) {
    return x.times(direction.x()).plus(y.times(direction.y())).plus(z.times(direction.z()));
  }

  public Vector3 transformPoint(Vector3 point) {
    return transformDirection(point).plus(translation);
  }

  public double computeDeterminant() {
    return x.dot(y.cross(z));
  }

  /** Returns the inverse. The determinant must not be zero. */
  public AffineTransform invert() {
    List<Vector3> rows = List.of(y.cross(z), z.cross(x), x.cross(y));
    double determinant = computeDeterminant();
    return new AffineTransform(
        Vector3.of(row -> rows.get(row).x() / determinant),
        Vector3.of(row -> rows.get(row).y() / determinant),
        Vector3.of(row -> rows.get(row).z() / determinant),
        Vector3.of(row -> -rows.get(row).dot(translation) / determinant));
  }
}
