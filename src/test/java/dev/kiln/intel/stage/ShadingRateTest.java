package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.amber.Outcome;
import dev.kiln.elf.FragmentState;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.check.CheckResult;
import dev.kiln.tools.check.ShaderCheck;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Draws at coarse shading rates in the reference pipeline. */
final class ShadingRateTest {
  private static final int SIZE = 8;
  private static final PipelineState VARIABLE_RATE =
      PipelineState.DEFAULT.withVariableShadingRate(true);
  private static final String EXTENSION = "#extension GL_EXT_fragment_shading_rate : require\n";

  /**
   * Covers the framebuffer. At pixel (x, y), the depth is (x + 2y) / 64 and the value is 3x + y.
   */
  private static final String VERTEX =
      EXTENSION
          + """
          layout(location = 0) out float value;
          void main() {
            vec2 pixel = 16 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
            gl_Position = vec4(pixel / 4 - 1, (pixel.x + 2 * pixel.y) / 64, 1);
            value = 3 * pixel.x + pixel.y;
            %s
          }
          """;

  private static final String FRAGMENT =
      EXTENSION
          + """
          layout(location = 0) in float value;
          layout(location = 0) out vec4 position;
          layout(location = 1) out vec4 values;
          void main() {
            position = vec4(gl_FragCoord.xyz, gl_ShadingRateEXT);
            values = vec4(value, dFdx(value), dFdy(value), interpolateAtOffset(value, vec2(0.25, -0.5)));
          }
          """;

  @ParameterizedTest
  @CsvSource({
    "TGL, 8, 2 1, 0, 2, 1",
    "TGL, 16, 4 4, 0, 4, 4",
    "TGL, 32, 1 2, 0, 1, 2",
    "DG2, 16, 2 2 PRIMITIVE replace, 9, 4, 2",
    "DG2, 32, 2 1 PRIMITIVE keep, 10, 2, 1",
    "LNL, 16, 2 1 PRIMITIVE mul, 1, 2, 2",
    "LNL, 32, 4 4 PRIMITIVE min, 0, 1, 1",
    "PTL, 16, 1 2 PRIMITIVE max, 6, 2, 4"
  })
  void shadesEachCoarsePixelOnce(
      Gpu gpu, int simd, String rate, int primitiveRate, int width, int height) {
    // The rate depends on the vertex, so that it is encoded at run time and vertex 0 must provide
    // it.
    String rateOutput =
        gpu == Gpu.TGL
            ? ""
            : "gl_PrimitiveShadingRateEXT = gl_VertexIndex ^ " + primitiveRate + ";";
    var script =
        new StringBuilder(
            """
            #!amber
            SHADER vertex vertex GLSL
            #version 460
            %sEND
            SHADER fragment fragment GLSL
            #version 460
            %sEND
            BUFFER position FORMAT R32G32B32A32_SFLOAT
            BUFFER values FORMAT R32G32B32A32_SFLOAT
            PIPELINE graphics pipeline
              ATTACH vertex
              ATTACH fragment
              FRAMEBUFFER_SIZE 8 8
              FRAGMENT_SHADING_RATE %s
              BIND BUFFER position AS color LOCATION 0
              BIND BUFFER values AS color LOCATION 1
            END
            RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3
            """
                .formatted(VERTEX.formatted(rateOutput), FRAGMENT, rate));
    for (int pixel = 0; pixel < SIZE * SIZE; pixel++) {
      int column = pixel % SIZE / width;
      int row = pixel / SIZE / height;
      double x = (column + 0.5) * width;
      double y = (row + 0.5) * height;
      double value = 3 * x + y;
      appendExpectation(
          script, "position", pixel, x, y, (x + 2 * y) / 64, width / 2 * 4 + height / 2);
      appendExpectation(script, "values", pixel, value, 3 * width, height, value + 0.25);
    }
    AmberAssertions.assertPasses(script.toString(), CompileOptions.of(gpu).withSimd(simd));
  }

  private static void appendExpectation(
      StringBuilder script, String buffer, int pixel, double... color) {
    script.append(
        String.format(
            Locale.ROOT,
            "EXPECT %s IDX %d TOLERANCE 0.0001 EQ %f %f %f %f\n",
            buffer,
            pixel * color.length * Float.BYTES,
            color[0],
            color[1],
            color[2],
            color[3]));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "color = gl_FragCoord;|true",
        "color = vec4(gl_SampleMaskIn[0]);|false",
        "color = vec4(gl_SampleID);|false",
        "gl_FragDepth = gl_ShadingRateEXT;|false"
      })
  void dispatchesCoarsePixelsUnlessFeatureNeedsOnePixel(String body, boolean expected) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "frag", EXTENSION + "layout(location = 0) out vec4 color; void main() {" + body + "}");
    var state =
        (FragmentState)
            TestShaders.compileSpirv(spirv, CompileOptions.of(Gpu.DG2).withState(VARIABLE_RATE))
                .metadata()
                .stage();
    assertEquals(expected, state.features().contains(FragmentState.Feature.PER_COARSE_PIXEL));
  }

  @Test
  void agreesWithInterpreter() {
    CompileOptions options = CompileOptions.of(Gpu.LNL).withState(VARIABLE_RATE);
    try (var compiler = new Compiler()) {
      for (byte[] spirv :
          new byte[][] {TestShaders.compileGlsl("frag", FRAGMENT), compileRateOutput()}) {
        CheckResult result = ShaderCheck.checkShader(compiler, spirv, options, 0);
        assertEquals(Outcome.Status.PASSED, result.status(), result.toString());
      }
    }
  }

  @Test
  void rejectsPrimitiveRateOnXeLp() {
    CompileOptions options = CompileOptions.of(Gpu.TGL).withState(VARIABLE_RATE);
    var error =
        assertThrows(
            CompileException.class, () -> TestShaders.compileSpirv(compileRateOutput(), options));
    assertTrue(error.getMessage().contains("PrimitiveShadingRateKHR"), error.getMessage());
  }

  private static byte[] compileRateOutput() {
    return TestShaders.compileGlsl(
        "vert", VERTEX.formatted("gl_PrimitiveShadingRateEXT = gl_VertexIndex & 15;"));
  }
}
