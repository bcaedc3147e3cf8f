package dev.kiln.image;

/** The faces of a cube map in layer order, with the axes and signs of their s and t coordinates. */
enum CubeFace {
  POSITIVE_X(2, -1, 1, -1),
  NEGATIVE_X(2, 1, 1, -1),
  POSITIVE_Y(0, 1, 2, 1),
  NEGATIVE_Y(0, 1, 2, -1),
  POSITIVE_Z(0, 1, 1, -1),
  NEGATIVE_Z(0, -1, 1, -1);

  private final int sAxis;
  private final int sSign;
  private final int tAxis;
  private final int tSign;

  CubeFace(int sAxis, int sSign, int tAxis, int tSign) {
    this.sAxis = sAxis;
    this.sSign = sSign;
    this.tAxis = tAxis;
    this.tSign = tSign;
  }

  /** Returns the face of the major axis of {@code direction}. Ties select z, then y. */
  static CubeFace ofDirection(float[] direction) {
    int major = 2;
    for (int axis = 1; axis >= 0; axis--) {
      if (Math.abs(direction[axis]) > Math.abs(direction[major])) {
        major = axis;
      }
    }
    return values()[2 * major + (direction[major] < 0 ? 1 : 0)];
  }

  int layer() {
    return ordinal();
  }

  /** Returns the coordinates, from 0 to 1, at which {@code direction} intersects this face. */
  double[] projectDirection(float[] direction) {
    double scale = 0.5 / getMajorComponent(direction);
    return new double[] {
      getSComponent(direction) * scale + 0.5, getTComponent(direction) * scale + 0.5
    };
  }

  /**
   * Returns the derivative of {@link #projectDirection} along {@code gradient}, by the quotient
   * rule.
   */
  double[] projectGradient(float[] direction, float[] gradient) {
    double major = getMajorComponent(direction);
    double scale = 0.5 / (major * major);
    return new double[] {
      scale
          * (major * getSComponent(gradient)
              - getSComponent(direction) * getMajorComponent(gradient)),
      scale
          * (major * getTComponent(gradient)
              - getTComponent(direction) * getMajorComponent(gradient))
    };
  }

  /** Returns the direction through the point ({@code s}, {@code t}) in the plane of this face. */
  float[] computeDirection(double s, double t) {
    float[] direction = new float[3];
    direction[layer() / 2] = layer() % 2 == 0 ? 1 : -1;
    direction[sAxis] = (float) (sSign * (2 * s - 1));
    direction[tAxis] = (float) (tSign * (2 * t - 1));
    return direction;
  }

  private double getMajorComponent(float[] vector) {
    return layer() % 2 == 0 ? vector[layer() / 2] : -vector[layer() / 2];
  }

  private double getSComponent(float[] vector) {
    return sSign * vector[sAxis];
  }

  private double getTComponent(float[] vector) {
    return tSign * vector[tAxis];
  }
}
