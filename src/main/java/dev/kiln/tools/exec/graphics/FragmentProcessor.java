package dev.kiln.tools.exec.graphics;

import dev.kiln.image.Image;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.graphics.FixedFunctionState.Viewport;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shades the quads of a polygon and applies the depth and stencil tests and blending. */
final class FragmentProcessor {
  private static final VaryingComponent SAMPLE_MASK =
      VaryingComponent.of(BuiltInVariable.SAMPLE_MASK);
  private static final VaryingComponent DEPTH = VaryingComponent.of(BuiltInVariable.FRAG_DEPTH);
  private static final VaryingComponent STENCIL = VaryingComponent.of(BuiltInVariable.FRAG_STENCIL);
  private static final VaryingComponent LAYER = VaryingComponent.of(BuiltInVariable.LAYER);

  /** A smaller region is shaded sooner than it is shown to be uniform. */
  private static final int MIN_FILLED_QUADS = 32;

  private final ExecutableShader.@Nullable Fragment shader;
  private final ResourceBindings bindings;
  private final FixedFunctionState state;
  private final Framebuffer framebuffer;
  private final Viewport viewport;

  FragmentProcessor(
      ExecutableShader.@Nullable Fragment shader,
      ResourceBindings bindings,
      FixedFunctionState state,
      Framebuffer framebuffer,
      Viewport viewport) {
    this.shader = shader;
    this.bindings = bindings;
    this.state = state;
    this.framebuffer = framebuffer;
    this.viewport = viewport;
  }

  void processRegion(Polygon polygon, CoveredRegion region) {
    if (selectFragmentSize(polygon).pixelCount() > 1) {
      processQuads(polygon, region.findQuads(null, Integer.MAX_VALUE));
      return;
    }
    boolean hasSideEffects = shader != null && shader.hasSideEffects(bindings);
    ObservedPixels observed = hasSideEffects ? null : framebuffer.observed();
    List<Quad> quads = region.findQuads(observed, MIN_FILLED_QUADS);
    if (quads.size() < MIN_FILLED_QUADS) {
      processQuads(polygon, quads);
    } else if (hasSideEffects || !tryFillRegion(polygon, region)) {
      processQuads(polygon, region.findQuads(observed, Integer.MAX_VALUE));
    }
  }

  private FragmentSize selectFragmentSize(Polygon polygon) {
    return shader != null && shader.runsPerCoarsePixel()
        ? state.shadingRate.selectSize(polygon)
        : FragmentSize.ONE_PIXEL;
  }

  /**
   * If every pixel of {@code region} receives the same colors, writes them and returns true. The
   * shader then runs once for each coverage pattern.
   */
  private boolean tryFillRegion(Polygon polygon, CoveredRegion region) {
    if (shader == null
        || polygon.sampleCount() > 1
        || !state.colorBlend.replacesTexels()
        || (framebuffer.depthStencil() != null && state.depthStencil.hasEnabledTest())) {
      return false;
    }
    FragmentResult result = shader.findUniformResult(bindings, polygon, region.findDistinctQuads());
    if (result == null || result.outputs().contains(SAMPLE_MASK)) {
      return false;
    }
    framebuffer
        .colors()
        .forEach((location, target) -> {
          if (result.alive() && isWritten(result.outputs(), location)) {
            fillRegion(polygon, region, target, result.outputs().getLocation(location));
          }
        });
    return true;
  }

  private static void fillRegion(Polygon polygon, CoveredRegion region, Image target, int[] color) {
    int texelBytes = target.format().bytes();
    Image row = Image.plane(target.format(), target.width(), 1);
    row.fill(color);
    int layer = getLayer(polygon, target);
    for (int y = region.top; y < region.bottom; y++) {
      int start = region.getStart(y, 0);
      int count = Math.min(region.getEnd(y, 0), target.width()) - start;
      int offset = target.offsetOf(start, y, layer, 0, 0);
      if (offset >= 0) {
        target.data().put(offset, row.data(), 0, count * texelBytes);
      }
    }
  }

  private static int getLayer(Polygon polygon, Image target) {
    return target.slices() > 1 ? polygon.getFlatValue(LAYER) : 0;
  }

  private void processQuads(Polygon polygon, List<Quad> covered) {
    boolean early = shader == null || shader.usesEarlyFragmentTests();
    List<Quad> quads = new ArrayList<>();
    for (Quad quad : covered) {
      addInvocations(early ? runEarlyTests(polygon, quad) : quad, polygon.sampleCount(), quads);
    }
    if (shader == null || quads.isEmpty()) {
      return;
    }
    List<FragmentResult> results =
        CoarseShading.shadeQuads(
            quads,
            selectFragmentSize(polygon),
            polygon.sampleCount(),
            shaded -> shader.shade(bindings, polygon, shaded));
    for (int i = 0; i < results.size(); i++) {
      Quad quad = quads.get(i / Quad.PIXEL_COUNT);
      int pixel = i % Quad.PIXEL_COUNT;
      Varyings outputs = results.get(i).outputs();
      int mask = results.get(i).alive() ? quad.getSampleMask(pixel) : 0;
      if (outputs.contains(SAMPLE_MASK)) {
        mask &= outputs.get(SAMPLE_MASK);
      }
      writeColors(
          polygon,
          quad,
          pixel,
          early ? mask : runDepthStencilTests(polygon, quad, pixel, mask, outputs),
          outputs);
    }
  }

  private void addInvocations(Quad quad, int sampleCount, List<Quad> invocations) {
    int combinedCoverage = quad.coverage().stream().reduce(0, (a, b) -> a | b);
    if (shader != null && shader.runsPerSample()) {
      for (int sample = 0; sample < sampleCount; sample++) {
        if (((combinedCoverage >> sample) & 1) != 0) {
          invocations.add(new Quad(quad.x(), quad.y(), quad.coverage(), sample));
        }
      }
    } else if (combinedCoverage != 0) {
      invocations.add(quad);
    }
  }

  private Quad runEarlyTests(Polygon polygon, Quad quad) {
    List<Integer> passingSamples = new ArrayList<>();
    for (int pixel = 0; pixel < Quad.PIXEL_COUNT; pixel++) {
      passingSamples.add(
          runDepthStencilTests(polygon, quad, pixel, quad.getSampleMask(pixel), new Varyings()));
    }
    return new Quad(quad.x(), quad.y(), passingSamples, quad.sample());
  }

  /** Returns the samples of {@code mask} that pass the depth and stencil tests. */
  private int runDepthStencilTests(
      Polygon polygon, Quad quad, int pixel, int mask, Varyings outputs) {
    Image target = framebuffer.depthStencil();
    if (target == null) {
      return mask;
    }
    DepthStencil tests = state.depthStencil;
    DepthStencil.Face face = polygon.frontFacing() ? tests.front : tests.back;
    int reference = outputs.contains(STENCIL) ? outputs.get(STENCIL) : face.reference;
    int passingSamples = 0;
    for (int remainingSamples = mask;
        remainingSamples != 0;
        remainingSamples &= remainingSamples - 1) {
      int sample = Integer.numberOfTrailingZeros(remainingSamples);
      Point samplePosition =
          quad.toFramebufferPosition(pixel, Point.ofSample(sample, polygon.sampleCount()));
      float depth =
          clampDepth(
              outputs.contains(DEPTH)
                  ? outputs.getFloat(DEPTH)
                  : polygon.interpolateDepth(samplePosition));
      int offset =
          target.offsetOf(quad.x(pixel), quad.y(pixel), getLayer(polygon, target), 0, sample);
      if (offset >= 0 && tests.testSample(target, offset, depth, face, reference)) {
        passingSamples |= 1 << sample;
      }
    }
    return passingSamples;
  }

  private float clampDepth(float depth) {
    double low = Math.min(viewport.minDepth(), viewport.maxDepth());
    double high = Math.max(viewport.minDepth(), viewport.maxDepth());
    float clamped = state.clampsDepth ? (float) Math.min(Math.max(depth, low), high) : depth;
    return state.allowsAnyDepth ? clamped : Math.clamp(clamped, 0f, 1f);
  }

  private void writeColors(Polygon polygon, Quad quad, int pixel, int mask, Varyings outputs) {
    if (mask == 0) {
      return;
    }
    int[] secondSource = new int[4];
    Arrays.setAll(
        secondSource, component -> outputs.get(new VaryingComponent.SecondSource(component)));
    framebuffer
        .colors()
        .forEach((location, target) -> {
          for (int remainingSamples = isWritten(outputs, location) ? mask : 0;
              remainingSamples != 0;
              remainingSamples &= remainingSamples - 1) {
            int sample = Integer.numberOfTrailingZeros(remainingSamples);
            int offset =
                target.offsetOf(quad.x(pixel), quad.y(pixel), getLayer(polygon, target), 0, sample);
            if (offset >= 0) {
              state.colorBlend.writeSample(
                  target, offset, outputs.getLocation(location), secondSource);
            }
          }
        });
  }

  private static boolean isWritten(Varyings outputs, int location) {
    for (int component = 0; component < 4; component++) {
      if (outputs.contains(VaryingComponent.ofLocation(location, component))) {
        return true;
      }
    }
    return false;
  }
}
