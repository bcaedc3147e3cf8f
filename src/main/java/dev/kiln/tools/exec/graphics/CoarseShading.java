package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Quad;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Shades pixels at a coarse rate: all pixels of a coarse pixel receive the result of one
 * invocation.
 */
final class CoarseShading {
  /** The pixel coordinates of a coarse quad. */
  private record Origin(int x, int y) {}

  /** A coarse quad's index among the shaded quads, and the coverage of its four coarse pixels. */
  private record CoarseQuad(int index, int[] coverage) {}

  private final FragmentSize size;
  private final Map<Origin, CoarseQuad> coarseQuads = new LinkedHashMap<>();

  private CoarseShading(FragmentSize size) {
    this.size = size;
  }

  /**
   * Returns four results for each of {@code quads}, after {@code shader} has run on the coarse
   * quads that contain them.
   */
  static List<FragmentResult> shadeQuads(
      List<Quad> quads,
      FragmentSize size,
      int sampleCount,
      Function<List<Quad>, List<FragmentResult>> shader) {
    if (size.pixelCount() == 1) {
      return shader.apply(quads);
    }
    var shading = new CoarseShading(size);
    List<Integer> invocations = new ArrayList<>();
    for (Quad quad : quads) {
      for (int pixel = 0; pixel < Quad.PIXEL_COUNT; pixel++) {
        invocations.add(
            shading.addPixel(quad.x(pixel), quad.y(pixel), quad.getSampleMask(pixel), sampleCount));
      }
    }
    List<FragmentResult> results = shader.apply(shading.createQuads());
    return invocations.stream().map(results::get).toList();
  }

  /**
   * Adds the {@code coverage} of one pixel, and returns the index of the invocation that shades it.
   */
  private int addPixel(int x, int y, int coverage, int sampleCount) {
    var origin = new Origin(x & -(2 * size.width()), y & -(2 * size.height()));
    CoarseQuad quad =
        coarseQuads.computeIfAbsent(
            origin, _ -> new CoarseQuad(coarseQuads.size(), new int[Quad.PIXEL_COUNT]));
    int coarsePixel = (y - origin.y) / size.height() * 2 + (x - origin.x) / size.width();
    int pixelIndex = y % size.height() * size.width() + x % size.width();
    quad.coverage[coarsePixel] |= coverage << (pixelIndex * sampleCount);
    return quad.index * Quad.PIXEL_COUNT + coarsePixel;
  }

  private List<Quad> createQuads() {
    List<Quad> quads = new ArrayList<>();
    coarseQuads.forEach((origin, quad) ->
        quads.add(
            new Quad(
                origin.x,
                origin.y,
                Arrays.stream(quad.coverage).boxed().toList(),
                Quad.WHOLE_PIXEL,
                size)));
    return quads;
  }
}
