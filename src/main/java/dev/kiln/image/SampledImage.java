package dev.kiln.image;

import dev.kiln.image.Sampler.Filter;

/**
 * An image and a sampler. Implements the image operations of the Vulkan specification at full
 * precision. Integer images are never filtered. An implicit-LOD lookup is {@code sample(lookup,
 * computeLod(coordinates, dx, dy) + bias)}.
 */
public record SampledImage(Image image, Sampler sampler) {
  /**
   * Returns the unclamped level of detail for the screen-space gradients {@code gradientX} and
   * {@code gradientY}.
   */
  public float computeLod(float[] coordinates, float[] gradientX, float[] gradientY) {
    double scale =
        Math.max(
            computeTexelsPerPixel(coordinates, gradientX),
            computeTexelsPerPixel(coordinates, gradientY));
    return (float) (Math.log(scale) / Math.log(2));
  }

  /** Returns the filtered texel. The result of a shadow lookup is in the first dword. */
  public int[] sample(Lookup lookup, float lod) {
    float clamped = clampLod(lod, lookup.minLod());
    Filter filter = clamped <= 0 ? sampler.magnification() : sampler.minification();
    float level = selectLevel(clamped);
    int lowerLevel = (int) level;
    if (lowerLevel == level) {
      return filterLevel(lookup, lowerLevel, filter);
    }
    var accumulator = new TexelAccumulator();
    accumulator.add(1 - (level - lowerLevel), filterLevel(lookup, lowerLevel, filter));
    accumulator.add(level - lowerLevel, filterLevel(lookup, lowerLevel + 1, filter));
    return accumulator.toTexel();
  }

  /**
   * Returns {@code component}, or the comparison result, of the four texels that a linear filter
   * reads from level 0.
   */
  public int[] gather(Lookup lookup, int component) {
    return new FilterFootprint(this, lookup, 0)
        .gatherComponent(lookup.reference() == null ? component : 0);
  }

  /**
   * Returns the result of an LOD query: the accessed mip level, then the unclamped level of detail.
   */
  public float[] queryLod(float lod) {
    return new float[] {
      selectLevel(clampLod(lod, Float.NEGATIVE_INFINITY)), lod + sampler.lodBias()
    };
  }

  private double computeTexelsPerPixel(float[] coordinates, float[] gradient) {
    if (image.shape().isCube()) {
      double[] faceGradient =
          CubeFace.ofDirection(coordinates).projectGradient(coordinates, gradient);
      return Math.hypot(faceGradient[0], faceGradient[1]) * image.width();
    }
    int[] size = image.size(0);
    double length = 0;
    for (int axis = 0; axis < image.shape().axes(); axis++) {
      length = Math.hypot(length, (double) gradient[axis] * size[axis]);
    }
    return length;
  }

  private float clampLod(float lod, float shaderMinimum) {
    float minLod = shaderMinimum > sampler.minLod() ? shaderMinimum : sampler.minLod();
    float biased = Float.isNaN(lod) ? 0 : lod + sampler.lodBias();
    return Math.min(Math.max(biased, minLod), sampler.maxLod());
  }

  private float selectLevel(float lod) {
    float level = Math.clamp(lod, 0, image.levels() - 1);
    boolean interpolates = sampler.betweenLevels() == Filter.LINEAR && !image.format().isInteger();
    return interpolates ? level : (float) Math.ceil(level + 0.5) - 1;
  }

  private int[] filterLevel(Lookup lookup, int level, Filter filter) {
    var footprint = new FilterFootprint(this, lookup, level);
    boolean interpolates = filter == Filter.LINEAR && !image.format().isInteger();
    return interpolates ? footprint.filterLinear() : footprint.filterNearest();
  }
}
