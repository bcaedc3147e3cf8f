package dev.kiln.tools.exec.graphics;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.image.CompareOp;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Tests the fixed-function units with shaders implemented in Java. */
class RendererTest {
  private static final int SIZE = 4;
  private static final ExecutableShader.Vertex PASS_THROUGH =
      (_, vertices) ->
          vertices.stream()
              .map(v -> v.copy().set(BuiltInVariable.POSITION, v.getLocation(0)))
              .toList();

  private final FixedFunctionState state = new FixedFunctionState();
  private final Image color = Image.plane(Format.R32_SFLOAT, SIZE, SIZE);
  private final Image depth = Image.plane(Format.D32_SFLOAT_S8_UINT, SIZE, SIZE);

  /** Outputs 1 in every component, so that additive blending counts fragments. */
  private static final class WhiteFragmentShader implements ExecutableShader.Fragment {
    @Override
    public boolean runsPerSample() {
      return false;
    }

    @Override
    public boolean runsPerCoarsePixel() {
      return false;
    }

    @Override
    public boolean usesEarlyFragmentTests() {
      return false;
    }

    @Override
    public boolean hasSideEffects(ResourceBindings bindings) {
      return false;
    }

    @Override
    public List<FragmentResult> shade(
        ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
      var white =
          new FragmentResult(true, new Varyings().set(0, TexelConversions.toBits(1, 1, 1, 1)));
      return Collections.nCopies(quads.size() * Quad.PIXEL_COUNT, white);
    }
  }

  private void drawPositions(Framebuffer target, Topology topology, float... positions) {
    ByteBuffer data = ResourceBindings.allocateMemory(4 * positions.length);
    data.asFloatBuffer().put(positions);
    var attribute = new VertexAttribute(0, Format.R32G32B32_SFLOAT, data, 0, 12, false);
    state.colorBlend.blendEnabled = true;
    state.colorBlend.color.destination = ColorBlend.Factor.ONE;
    new Renderer(
            PipelineShaders.of(List.of(PASS_THROUGH, new WhiteFragmentShader())),
            new ResourceBindings(),
            state,
            target)
        .draw(Draw.of(topology, List.of(attribute), 0, positions.length / 3));
  }

  /**
   * Draws and returns the fragment count of each pixel, as one space-separated group of digits per
   * row.
   */
  private String countFragments(Topology topology, float... positions) {
    drawPositions(new Framebuffer(SIZE, SIZE, Map.of(0, color), depth), topology, positions);
    var text = new StringBuilder();
    for (int i = 0; i < SIZE * SIZE; i++) {
      text.append(i > 0 && i % SIZE == 0 ? " " : "").append((int) color.data().getFloat(4 * i));
    }
    return text.toString();
  }

  @Test
  void rasterizesSharedEdgeOnce() {
    assertEquals(
        "1111 1111 1111 1111",
        countFragments(Topology.TRIANGLE_STRIP, -1, 1, 0, -1, -1, 0, 1, 1, 0, 1, -1, 0));
  }

  @Test
  void clipsAgainstNearPlane() {
    assertEquals(
        "0011 0011 0011 0011",
        countFragments(Topology.TRIANGLE_FAN, -1, -1, -1, 1, -1, 1, 1, 1, 1, -1, 1, -1));
  }

  @Test
  void treatsCounterClockwiseAsFrontFacing() {
    state.cullsBack = true;
    assertEquals(
        "1110 1100 1000 0000",
        countFragments(
            Topology.TRIANGLE_LIST, -1, -1, 0, -1, 1, 0, 1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0));
  }

  @Test
  void rasterizesLinesAndPoints() {
    assertEquals(
        "0000 1111 0000 0000", countFragments(Topology.LINE_LIST, -1, -0.25f, 0, 1, -0.25f, 0));
    assertEquals("0000 1111 0000 0010", countFragments(Topology.POINT_LIST, 0.25f, 0.75f, 0));
  }

  @Test
  void incrementsStencilOnDepthFailure() {
    depth.fill(new int[] {Float.floatToRawIntBits(0.5f), 7});
    state.depthStencil.depthTestEnabled = true;
    state.depthStencil.depthComparison = CompareOp.LESS;
    state.depthStencil.stencilTestEnabled = true;
    state.depthStencil.back.onDepthFail = DepthStencil.StencilOp.INCREMENT_AND_WRAP;
    assertEquals(
        "1100 1100 1100 1100",
        countFragments(Topology.TRIANGLE_FAN, -1, -1, 0, 1, -1, 1, 1, 1, 1, -1, 1, 0));
    assertEquals(7, depth.read(new int[] {0, 0}, 0, 0)[1]);
    assertEquals(8, depth.read(new int[] {3, 0}, 0, 0)[1]);
  }

  @Test
  void clipsAtMinusOneWithNegativeDepthRange() {
    state.hasNegativeDepthRange = true;
    assertEquals(
        "0111 0111 0111 0111",
        countFragments(Topology.TRIANGLE_FAN, -1, -1, -2, 1, -1, 1, 1, 1, 1, -1, 1, -2));
  }

  @Test
  void ordersVerticesSoThatTheNewestIsLast() {
    state.lastVertexProvokes = true;
    List<Integer> vertices = List.of(0, 1, 2, 3);
    assertEquals(
        List.of(List.of(0, 1, 2), List.of(2, 1, 3)),
        Topology.TRIANGLE_STRIP.assemblePrimitives(vertices, state));
    assertEquals(
        List.of(List.of(0, 1, 2), List.of(0, 2, 3)),
        Topology.TRIANGLE_FAN.assemblePrimitives(vertices, state));
  }

  @Test
  void shadesOnlyQuadsWithAnObservedPixel() {
    var observed = new ObservedPixels();
    observed.addRectangle(3, 0, 1, 1);
    drawPositions(
        new Framebuffer(SIZE, SIZE, Map.of(0, color), null, observed),
        Topology.TRIANGLE_LIST,
        -1,
        -1,
        0,
        3,
        -1,
        0,
        -1,
        3,
        0);
    assertEquals("0011 0011 0000 0000", countFragments(Topology.TRIANGLE_LIST));
  }

  @Test
  void resolvesHalfCoveredPixelToHalfIntensity() {
    Image samples = Image.allocate(ImageViewType.PLANE, Format.R32_SFLOAT, 1, 1, 1, 1, 4);
    drawPositions(
        new Framebuffer(1, 1, Map.of(0, samples), null),
        Topology.TRIANGLE_LIST,
        -1,
        -1,
        0,
        1,
        -1,
        0,
        -1,
        1,
        0);
    Framebuffer.resolveSamples(samples, color);
    assertEquals(0.5f, color.data().getFloat(0));
  }
}
