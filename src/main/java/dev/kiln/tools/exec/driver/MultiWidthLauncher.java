package dev.kiln.tools.exec.driver;

import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs a fragment shader with both of its kernels enabled. The hardware may give any quad to either
 * one. Here the narrow kernel shades a polygon's first quads and the wide kernel the others, so
 * that all but the smallest polygons execute both.
 */
record MultiWidthLauncher(ExecutableShader.Fragment narrow, ExecutableShader.Fragment wide)
    implements ExecutableShader.Fragment {
  /** The quads of one SIMD16 thread. */
  private static final int NARROW_QUAD_COUNT = 4;

  /** The sample count with which SIMD32 dispatch must be disabled. */
  private static final int MAX_SAMPLES = 16;

  @Override
  public boolean runsPerSample() {
    return narrow.runsPerSample();
  }

  @Override
  public boolean runsPerCoarsePixel() {
    return narrow.runsPerCoarsePixel();
  }

  @Override
  public boolean usesEarlyFragmentTests() {
    return narrow.usesEarlyFragmentTests();
  }

  @Override
  public boolean hasSideEffects(ResourceBindings bindings) {
    return narrow.hasSideEffects(bindings);
  }

  @Override
  public List<FragmentResult> shade(ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
    if (quads.size() <= NARROW_QUAD_COUNT || polygon.sampleCount() == MAX_SAMPLES) {
      return narrow.shade(bindings, polygon, quads);
    }
    List<FragmentResult> results =
        new ArrayList<>(narrow.shade(bindings, polygon, quads.subList(0, NARROW_QUAD_COUNT)));
    results.addAll(wide.shade(bindings, polygon, quads.subList(NARROW_QUAD_COUNT, quads.size())));
    return results;
  }

  @Override
  public @Nullable FragmentResult findUniformResult(
      ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
    FragmentResult result = narrow.findUniformResult(bindings, polygon, quads);
    if (result == null || polygon.sampleCount() == MAX_SAMPLES) {
      return result;
    }
    FragmentResult other = wide.findUniformResult(bindings, polygon, quads);
    return other != null
            && other.alive() == result.alive()
            && other.outputs().hasSameValues(result.outputs())
        ? result
        : null;
  }
}
