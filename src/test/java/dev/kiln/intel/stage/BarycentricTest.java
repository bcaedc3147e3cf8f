package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.check.CheckResult;
import dev.kiln.tools.check.ShaderCheck;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.Framebuffer;
import dev.kiln.tools.exec.graphics.PipelineShaders;
import dev.kiln.tools.exec.graphics.Renderer;
import dev.kiln.tools.exec.graphics.Topology;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Draws with barycentric coordinates and per-vertex inputs. The expected values follow Vulkan's
 * formulas.
 */
final class BarycentricTest {
  private static final int SIZE = 8;
  private static final float TOLERANCE = 1e-4f;

  /**
   * The corners of the framebuffer, at a height that puts the first two on a row of pixel centers.
   */
  private static final double[][] POSITIONS = {{0, 0.5}, {8, 0.5}, {0, 8.5}, {8, 8.5}};

  private static final byte[] VERTEX =
      TestShaders.compileGlsl(
          "vert",
          """
          layout(location = 0) out ivec2 ids;
          layout(location = 1) out float value;
          layout(location = 2) out int constant;
          void main() {
            int i = gl_VertexIndex;
            gl_Position = vec4(2 * (i & 1) - 1, (i & 2) - 0.875, 0, 1) * (i + 1);
            ids = ivec2(i, 10 * i);
            value = i * i;
            constant = i;
          }
          """);

  private static final byte[] FRAGMENT =
      TestShaders.compileGlsl(
          "frag",
          """
          #extension GL_EXT_fragment_shader_barycentric : require
          layout(location = 0) pervertexEXT in ivec2 ids[3];
          layout(location = 1) in float value;
          layout(location = 2) flat in int constant;
          layout(location = 0) out vec4 colors[4];
          void main() {
            colors[0] = vec4(gl_BaryCoordEXT, value);
            colors[1] = vec4(gl_BaryCoordNoPerspEXT, constant);
            colors[2] = vec4(ids[0].x, ids[1].x, ids[2].x, ids[int(gl_FragCoord.x) % 3].y);
            colors[3] = vec4(interpolateAtOffset(gl_BaryCoordEXT, vec2(0.25, 0)), 0);
          }
          """);

  /**
   * {@code order} lists the vertices that Vulkan assigns to the indices 0, 1 and 2 at the pixel.
   */
  @ParameterizedTest
  @CsvSource({
    "LNL, 16, TRIANGLE_STRIP, false, 2, 1, 012", "LNL, 32, TRIANGLE_STRIP, true, 1, 3, 012",
    "PTL, 32, TRIANGLE_STRIP, false, 7, 5, 132", "PTL, 16, TRIANGLE_STRIP, true, 5, 7, 213",
    "LNL, 16, TRIANGLE_FAN, false, 0, 1, 120", "LNL, 16, TRIANGLE_FAN, true, 1, 0, 012",
    "LNL, 16, LINE_LIST, false, 2, 0, 011", "PTL, 16, LINE_LIST, true, 3, 0, 011"
  })
  void ordersVerticesAndWeights(
      Gpu gpu,
      int simd,
      Topology topology,
      boolean lastVertexProvokes,
      int x,
      int y,
      String order) {
    int[] vertices = order.chars().map(digit -> digit - '0').toArray();
    Map<Integer, Image> colors = draw(CompileOptions.of(gpu), simd, topology, lastVertexProvokes);
    float[] linear = computeWeights(vertices, x + 0.5, y + 0.5);
    float[] perspective = correctPerspective(vertices, linear);
    float[] displaced = correctPerspective(vertices, computeWeights(vertices, x + 0.75, y + 0.5));
    float value =
        (float)
            IntStream.range(0, 3)
                .mapToDouble(i -> perspective[i] * vertices[i] * vertices[i])
                .sum();
    assertColor(colors.get(0), x, y, perspective[0], perspective[1], perspective[2], value);
    assertColor(
        colors.get(1), x, y, linear[0], linear[1], linear[2], vertices[lastVertexProvokes ? 2 : 0]);
    assertColor(colors.get(2), x, y, vertices[0], vertices[1], vertices[2], 10 * vertices[x % 3]);
    assertColor(colors.get(3), x, y, displaced[0], displaced[1], displaced[2], 0);
  }

  @Test
  void agreesWithInterpreter() {
    try (var compiler = new Compiler()) {
      CheckResult result =
          ShaderCheck.checkShader(compiler, FRAGMENT, CompileOptions.of(Gpu.LNL), 0);
      assertEquals(Outcome.Status.PASSED, result.status(), result.toString());
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2"})
  void rejectsCapabilityBeforeXe2(Gpu gpu) {
    var error =
        assertThrows(
            CompileException.class,
            () -> TestShaders.compileSpirv(FRAGMENT, CompileOptions.of(gpu)));
    assertTrue(error.getMessage().contains("FragmentBarycentricKHR"), error.getMessage());
  }

  private static Map<Integer, Image> draw(
      CompileOptions options, int simd, Topology topology, boolean lastVertexProvokes) {
    var state = new FixedFunctionState();
    state.lastVertexProvokes = lastVertexProvokes;
    Map<Integer, Image> colors =
        Map.of(0, createTarget(), 1, createTarget(), 2, createTarget(), 3, createTarget());
    PipelineShaders shaders =
        PipelineShaders.of(
            List.of(
                Driver.load(TestShaders.compileSpirv(VERTEX, options).elf()),
                Driver.load(TestShaders.compileSpirv(FRAGMENT, options.withSimd(simd)).elf())));
    int vertexCount = topology == Topology.TRIANGLE_FAN ? 3 : 4;
    new Renderer(shaders, new ResourceBindings(), state, new Framebuffer(SIZE, SIZE, colors, null))
        .draw(Draw.of(topology, List.of(), 0, vertexCount));
    return colors;
  }

  private static Image createTarget() {
    return Image.plane(Format.R32G32B32A32_SFLOAT, SIZE, SIZE);
  }

  /** Solves for the weights in screen space. A line is horizontal, and its third weight is 0. */
  private static float[] computeWeights(int[] vertices, double x, double y) {
    double[] a = POSITIONS[vertices[0]];
    double[] b = POSITIONS[vertices[1]];
    double[] c =
        vertices[2] == vertices[1] ? new double[] {a[0], a[1] + 1} : POSITIONS[vertices[2]];
    double determinant = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    double second = ((x - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (y - a[1])) / determinant;
    double third = ((b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1])) / determinant;
    return new float[] {(float) (1 - second - third), (float) second, (float) third};
  }

  /** Vertex i has w = i + 1. */
  private static float[] correctPerspective(int[] vertices, float[] linear) {
    float[] weights = new float[3];
    float sum = 0;
    for (int i = 0; i < weights.length; i++) {
      weights[i] = linear[i] / (vertices[i] + 1);
      sum += weights[i];
    }
    return new float[] {weights[0] / sum, weights[1] / sum, weights[2] / sum};
  }

  private static void assertColor(Image target, int x, int y, float... expected) {
    float[] actual = new float[expected.length];
    for (int i = 0; i < actual.length; i++) {
      actual[i] = target.data().getFloat(target.offsetOf(x, y, 0, 0, 0) + i * Float.BYTES);
    }
    assertArrayEquals(expected, actual, TOLERANCE);
  }
}
