package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Binding;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a fragment shader on the quads of one polygon, with four lanes per quad. */
final class FragmentLauncher implements ExecutableShader.Fragment {
  private record ThreadResults(List<FragmentResult> results, boolean dependsOnPosition) {}

  private final LoadedShader shader;
  private final FragmentState state;

  FragmentLauncher(LoadedShader shader, FragmentState state) {
    this.shader = shader;
    this.state = state;
  }

  @Override
  public boolean runsPerSample() {
    return state.features().contains(Feature.PER_SAMPLE);
  }

  @Override
  public boolean runsPerCoarsePixel() {
    return state.features().contains(Feature.PER_COARSE_PIXEL);
  }

  @Override
  public boolean usesEarlyFragmentTests() {
    return state.features().contains(Feature.EARLY_FRAGMENT_TESTS);
  }

  @Override
  public List<FragmentResult> shade(ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
    var launch = new LaunchState(shader, bindings, DrawParameters.ofPolygon(polygon));
    var planes = new AttributePlanes(shader, state, polygon);
    List<FragmentResult> results = new ArrayList<>();
    for (List<Quad> batch : shader.partitionIntoThreads(quads, Quad.PIXEL_COUNT)) {
      var pixels = new FragmentThreadPixels(polygon, batch, planes.isBypassed());
      results.addAll(runThread(launch, planes, pixels, /* tracksPosition= */ false).results());
    }
    return results;
  }

  @Override
  public boolean hasSideEffects(ResourceBindings bindings) {
    return !bindings.getMappings().isEmpty()
        || shader.metadata.bindings().stream().anyMatch(Binding::written);
  }

  /**
   * Runs one thread for each coverage pattern. Other threads with that pattern differ only in the
   * payload fields that depend on the position, so they have the same results if those are unused.
   */
  @Override
  public @Nullable FragmentResult findUniformResult(
      ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
    if (!polygon.isAffine() || state.features().contains(Feature.PULLS_BARYCENTRICS)) {
      return null;
    }
    var launch = new LaunchState(shader, bindings, DrawParameters.ofPolygon(polygon));
    var planes = new AttributePlanes(shader, state, polygon);
    FragmentResult common = null;
    for (Quad quad : quads) {
      var pixels =
          new FragmentThreadPixels(
              polygon,
              Collections.nCopies(shader.simdWidth() / Quad.PIXEL_COUNT, quad),
              planes.isBypassed());
      ThreadResults thread = runThread(launch, planes, pixels, /* tracksPosition= */ true);
      if (thread.dependsOnPosition()) {
        return null;
      }
      for (int lanes = pixels.computeCoveredLanes(); lanes != 0; lanes &= lanes - 1) {
        FragmentResult result = thread.results().get(Integer.numberOfTrailingZeros(lanes));
        common = common == null ? result : common;
        if (result.alive() != common.alive() || !result.outputs().hasSameValues(common.outputs())) {
          return null;
        }
      }
    }
    return common;
  }

  private ThreadResults runThread(
      LaunchState launch,
      AttributePlanes planes,
      FragmentThreadPixels pixels,
      boolean tracksPosition) {
    var backEnd = new PixelBackEnd(shader, state, pixels);
    EuThreadGroup group = launch.createThreads(1, pixels.laneCount());
    EuThread thread = group.thread(0);
    thread.enablePixels(pixels.computeCoveredLanes(), pixels.laneCount());
    thread.attach(backEnd);
    new FragmentPayloadWriter(shader, state, pixels, thread, tracksPosition).writePayload();
    planes.writePlanes(thread);
    group.run();
    return new ThreadResults(backEnd.collectResults(), thread.dependsOnMarkedDwords());
  }
}
