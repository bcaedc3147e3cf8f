package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Image;
import dev.kiln.image.TexelAccumulator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The attachments of a draw.
 *
 * @param colors the color attachments by location. The layer of a primitive selects the slice of an
 *     attachment that has several.
 * @param observed the only pixels that are read afterward, or null if any may be
 */
public record Framebuffer(
    int width,
    int height,
    Map<Integer, Image> colors,
    @Nullable Image depthStencil,
    @Nullable ObservedPixels observed) {

  public Framebuffer(
      int width, int height, Map<Integer, Image> colors, @Nullable Image depthStencil) {
    this(width, height, colors, depthStencil, null);
  }

  public int sampleCount() {
    int fallback = depthStencil == null ? 1 : depthStencil.samples();
    return colors.values().stream().mapToInt(Image::samples).findFirst().orElse(fallback);
  }

  /**
   * Writes the mean of the samples of each {@code source} pixel to {@code target}. Integer formats
   * use sample 0.
   */
  public static void resolveSamples(Image source, Image target) {
    for (int y = 0; y < source.height(); y++) {
      for (int x = 0; x < source.width(); x++) {
        int[] pixel = {x, y};
        var mean = new TexelAccumulator();
        for (int sample = 0; sample < source.samples(); sample++) {
          mean.add(1.0 / source.samples(), source.read(pixel, 0, sample));
        }
        target.write(
            pixel, 0, 0, source.format().isInteger() ? source.read(pixel, 0, 0) : mean.toTexel());
      }
    }
  }
}
