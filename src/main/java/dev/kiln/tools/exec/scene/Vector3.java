package dev.kiln.tools.exec.scene;

import java.util.function.IntToDoubleFunction;

/** A point or a direction. */
public record Vector3(double x, double y, double z) {
  public static final int AXIS_COUNT = 3;
  public static final Vector3 ZERO = new Vector3(0, 0, 0);

  /** Returns the vector whose coordinates {@code coordinate} gives for the axes 0, 1 and 2. */
  public static Vector3 of(IntToDoubleFunction coordinate) {
    return new Vector3(
        coordinate.applyAsDouble(0), coordinate.applyAsDouble(1), coordinate.applyAsDouble(2));
  }

  public double get(int axis) {
    return axis == 0 ? x : axis == 1 ? y : z;
  }

  public Vector3 plus(Vector3 other) {
    return new Vector3(x + other.x, y + other.y, z + other.z);
  }

  public Vector3 minus(Vector3 other) {
    return plus(other.times(-1));
  }

  public Vector3 times(double factor) {
    return new Vector3(x * factor, y * factor, z * factor);
  }

  public double dot(Vector3 other) {
    return x * other.x + y * other.y + z * other.z;
  }

  public Vector3 cross(Vector3 other) {
    return new Vector3(
        y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x);
  }

  public double length() {
    return Math.sqrt(dot(this));
  }
}
