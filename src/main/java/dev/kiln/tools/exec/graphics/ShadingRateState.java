package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.VaryingComponent;

/**
 * The fragment shading rate state of a pipeline.
 *
 * @param size the pipeline's rate
 * @param combiner how it is combined with the rate of a primitive
 */
public record ShadingRateState(FragmentSize size, Combiner combiner) {
  public static final ShadingRateState DEFAULT =
      new ShadingRateState(FragmentSize.ONE_PIXEL, Combiner.KEEP);
  public static final int MAX_EXTENT = 4;

  /** {@code VkFragmentShadingRateCombinerOpKHR}. */
  public enum Combiner {
    KEEP,
    REPLACE,
    MIN,
    MAX,
    MUL;

    int combineExtents(int pipeline, int primitive) {
      return switch (this) {
        case KEEP -> pipeline;
        case REPLACE -> primitive;
        case MIN -> Math.min(pipeline, primitive);
        case MAX -> Math.max(pipeline, primitive);
        case MUL -> pipeline * primitive;
      };
    }
  }

  /**
   * Returns the rate of {@code polygon}. It is reduced until its aspect ratio is at most 2 and its
   * coverage mask fits in a dword.
   */
  FragmentSize selectSize(Polygon polygon) {
    FragmentSize primitive =
        FragmentSize.ofShadingRate(
            polygon.getFlatValue(VaryingComponent.of(BuiltInVariable.PRIMITIVE_SHADING_RATE)));
    int width = Math.min(combiner.combineExtents(size.width(), primitive.width()), MAX_EXTENT);
    int height = Math.min(combiner.combineExtents(size.height(), primitive.height()), MAX_EXTENT);
    while (Math.max(width, height) > 2 * Math.min(width, height)
        || width * height * polygon.sampleCount() > Integer.SIZE) {
      if (width >= height) {
        width /= 2;
      } else {
        height /= 2;
      }
    }
    return new FragmentSize(width, height);
  }
}
