package dev.kiln.image;

/**
 * The texels that one lookup reads from one mip level. Handles wrapping, borders, cube seams and
 * depth comparison.
 */
final class FilterFootprint {
  private static final int[][] GATHER_ORDER = {{0, 1, 0}, {1, 1, 0}, {1, 0, 0}, {0, 0, 0}};

  /** Larger than any image extent, and small enough that adding offsets cannot overflow. */
  private static final double MAX_COORDINATE = 1 << 30;

  private final Image image;
  private final Sampler sampler;
  private final Lookup lookup;
  private final int level;
  private final int axisCount;
  private final int[] extent;
  private final int firstSlice;
  private final CubeFace face;

  /** The lookup position, in texels. */
  private final double[] position = new double[3];

  FilterFootprint(SampledImage texture, Lookup lookup, int level) {
    this.image = texture.image();
    this.sampler = texture.sampler();
    this.lookup = lookup;
    this.level = level;
    ImageViewType viewType = image.shape();
    float[] coordinates = lookup.coordinates();
    axisCount = viewType.axes();
    extent = new int[] {image.width(level), image.height(level), image.slices(level)};
    float layer = viewType.isArray() ? coordinates[viewType.spatialCoordinates()] : 0;
    firstSlice =
        Math.clamp((long) Math.rint(layer), 0, image.layers() - 1)
            * (viewType.isCube() ? ImageViewType.CUBE_FACES : 1);
    face = viewType.isCube() ? CubeFace.ofDirection(coordinates) : CubeFace.POSITIVE_X;
    for (int axis = 0; axis < axisCount; axis++) {
      double coordinate =
          viewType.isCube() ? face.projectDirection(coordinates)[axis] : coordinates[axis];
      double texels = sampler.normalized() ? coordinate * extent[axis] : coordinate;
      position[axis] =
          (Double.isNaN(texels) ? 0 : Math.clamp(texels, -MAX_COORDINATE, MAX_COORDINATE))
              + lookup.getOffset(axis);
    }
  }

  int[] filterNearest() {
    int[] index = new int[3];
    for (int axis = 0; axis < axisCount; axis++) {
      int floorIndex = (int) Math.floor(position[axis]);
      index[axis] =
          image.shape().isCube() ? Math.clamp(floorIndex, 0, extent[axis] - 1) : floorIndex;
    }
    return fetchTexel(index);
  }

  int[] filterLinear() {
    var accumulator = new TexelAccumulator();
    for (int corner = 0; corner < 1 << axisCount; corner++) {
      int[] step = {corner & 1, corner >> 1 & 1, corner >> 2};
      double weight = 1;
      for (int axis = 0; axis < axisCount; axis++) {
        double fraction = position[axis] - 0.5 - Math.floor(position[axis] - 0.5);
        weight *= step[axis] == 0 ? 1 - fraction : fraction;
      }
      accumulator.add(weight, fetchCorner(step));
    }
    return accumulator.toTexel();
  }

  int[] gatherComponent(int component) {
    int[] gathered = new int[GATHER_ORDER.length];
    for (int i = 0; i < gathered.length; i++) {
      gathered[i] = fetchCorner(GATHER_ORDER[i])[component];
    }
    return gathered;
  }

  private int[] fetchCorner(int[] step) {
    int[] index = new int[3];
    for (int axis = 0; axis < axisCount; axis++) {
      index[axis] = (int) Math.floor(position[axis] - 0.5) + step[axis];
    }
    return fetchTexel(index);
  }

  private int[] fetchTexel(int[] index) {
    if (image.shape().isCube()) {
      return fetchCubeTexel(index[0], index[1]);
    }
    for (int axis = 0; axis < axisCount; axis++) {
      index[axis] = sampler.addressModes().get(axis).wrapIndex(index[axis], extent[axis]);
    }
    return loadTexel(index[0], index[1], firstSlice + index[2]);
  }

  /**
   * Fetches a cube texel. Coordinates beyond an edge select the adjacent face; beyond a corner, the
   * mean of the three adjacent texels.
   */
  private int[] fetchCubeTexel(int x, int y) {
    int size = extent[0];
    int clampedX = Math.clamp(x, 0, size - 1);
    int clampedY = Math.clamp(y, 0, size - 1);
    if (x == clampedX && y == clampedY) {
      return loadTexel(x, y, firstSlice + face.layer());
    }
    if (x != clampedX && y != clampedY) {
      if (image.format().isInteger()) {
        return fetchCubeTexel(clampedX, clampedY);
      }
      var accumulator = new TexelAccumulator();
      accumulator.add(1.0 / 3, fetchCubeTexel(clampedX, clampedY));
      accumulator.add(1.0 / 3, fetchCubeTexel(x, clampedY));
      accumulator.add(1.0 / 3, fetchCubeTexel(clampedX, y));
      return accumulator.toTexel();
    }
    float[] direction = face.computeDirection((x + 0.5) / size, (y + 0.5) / size);
    CubeFace next = CubeFace.ofDirection(direction);
    double[] point = next.projectDirection(direction);
    return loadTexel(
        Math.clamp((long) (point[0] * size), 0, size - 1),
        Math.clamp((long) (point[1] * size), 0, size - 1),
        firstSlice + next.layer());
  }

  private int[] loadTexel(int x, int y, int slice) {
    Format format = image.format();
    int offset = image.offsetOf(x, y, slice, level, 0);
    int[] texel =
        offset < 0 ? sampler.border().createTexel(format) : format.unpack(image.data(), offset);
    Float reference = lookup.reference();
    if (reference == null) {
      return texel;
    }
    boolean fixedPoint = format.channels().getFirst().encoding() == NumericFormat.UNORM;
    float comparand = fixedPoint ? Math.clamp(reference, 0f, 1f) : reference;
    boolean passes = sampler.comparison().compareValues(comparand, Float.intBitsToFloat(texel[0]));
    return TexelConversions.toBits(passes ? 1 : 0, 0, 0, 1);
  }
}
