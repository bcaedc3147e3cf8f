package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.elf.FragmentState;
import dev.kiln.image.TexelConversions;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.RasterState;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Fragment shaders that are compiled once and run under several draw states. */
class DynamicStateTest {
  private static final PipelineState CONSERVATIVE =
      PipelineState.DEFAULT.withConservativeRasterization(true);
  private static final String OUTPUTS =
      "layout(location = 0) out vec4 a; layout(location = 1) out vec4 b;\n";
  private static final String EXTENSIONS =
      """
      #extension GL_EXT_fragment_shading_rate : require
      #extension GL_NV_conservative_raster_underestimation : require
      """;

  private static byte[] compileGlsl(String source) {
    return TestShaders.compileGlsl("frag", EXTENSIONS + OUTPUTS + source);
  }

  private static Polygon createPolygon(int samples, RasterState raster) {
    float[][] positions = {{0, 0, 0.1f, 1}, {16, 0, 0.5f, 0.25f}, {0, 16, 0.9f, 0.5f}};
    List<Varyings> corners = new ArrayList<>();
    for (int corner = 0; corner < 3; corner++) {
      Varyings vertex =
          new Varyings().set(BuiltInVariable.POSITION, TexelConversions.toBits(positions[corner]));
      vertex.setFloat(VaryingComponent.ofLocation(0, 0), 40 * corner * corner - 70 * corner);
      vertex.setFloat(VaryingComponent.ofLocation(1, 0), 30 * corner);
      corners.add(vertex);
    }
    return new Polygon(corners, true, samples, raster);
  }

  private static void runOnEachTarget(
      String source, PipelineState state, Consumer<ExecutableShader.Fragment> test) {
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerWidth().stream()
            .map(options -> options.withState(state))
            .toList(),
        ExecutableShader.Fragment.class,
        compileGlsl(source),
        loaded -> test.accept(loaded.program()));
  }

  private static List<FragmentResult> shadeQuad(
      ExecutableShader.Fragment program, Polygon polygon, Quad quad) {
    return program.shade(new ResourceBindings(), polygon, List.of(quad));
  }

  private static float getOutput(FragmentResult result, int location, int component) {
    return result.outputs().getFloat(VaryingComponent.ofLocation(location, component));
  }

  private static void assertInterpolated(Polygon polygon, int location, Point point, float actual) {
    assertEquals(
        polygon.interpolate(VaryingComponent.ofLocation(location, 0), point, true), actual, 1e-3);
  }

  @Test
  void computesSampleBuiltInsForEverySampleCount() {
    runOnEachTarget(
        """
        layout(location = 0) sample in float atSample;
        layout(location = 1) in float other;
        void main() {
          a = vec4(gl_SampleID, gl_SamplePosition, gl_SampleMaskIn[0]);
          b = vec4(atSample, gl_FragCoord.x, interpolateAtSample(other, 0), other);
        }
        """,
        PipelineState.DEFAULT,
        program -> {
          assertTrue(program.runsPerSample());
          for (int samples = 1; samples <= 16; samples *= 2) {
            int sample = samples - 1;
            int mask = (1 << samples) - 1;
            Polygon polygon = createPolygon(samples, RasterState.DEFAULT);
            Quad quad = new Quad(2, 4, List.of(mask, mask, mask, mask), sample);
            FragmentResult result = shadeQuad(program, polygon, quad).getLast();
            Point position = Point.ofSample(sample, samples);
            assertEquals(sample, getOutput(result, 0, 0));
            assertEquals(position, new Point(getOutput(result, 0, 1), getOutput(result, 0, 2)));
            assertEquals(1 << sample, getOutput(result, 0, 3));
            assertInterpolated(
                polygon, 0, quad.toFramebufferPosition(3, position), getOutput(result, 1, 0));
            assertEquals(3 + position.x(), getOutput(result, 1, 1));
            assertInterpolated(
                polygon,
                1,
                quad.toFramebufferPosition(3, Point.ofSample(0, samples)),
                getOutput(result, 1, 2));
            assertInterpolated(
                polygon, 1, quad.toFramebufferPosition(3, position), getOutput(result, 1, 3));
          }
        });
  }

  @Test
  void interpolatesPerPixelForEverySampleCount() {
    runOnEachTarget(
        """
        layout(location = 0) in float value;
        layout(location = 1) centroid in float atCentroid;
        void main() {
          a = vec4(interpolateAtSample(value, findMSB(gl_SampleMaskIn[0])), interpolateAtCentroid(value), atCentroid, value);
        }
        """,
        PipelineState.DEFAULT,
        program -> {
          assertFalse(program.runsPerSample());
          for (int samples = 1; samples <= 16; samples *= 2) {
            Polygon polygon = createPolygon(samples, RasterState.DEFAULT);
            Quad quad = new Quad(2, 4, List.of(1 << (samples - 1), 0, 0, 0), Quad.WHOLE_PIXEL);
            FragmentResult result = shadeQuad(program, polygon, quad).getFirst();
            Point covered = quad.toFramebufferPosition(0, Point.ofSample(samples - 1, samples));
            assertInterpolated(polygon, 0, covered, getOutput(result, 0, 0));
            assertInterpolated(polygon, 0, covered, getOutput(result, 0, 1));
            assertInterpolated(polygon, 1, covered, getOutput(result, 0, 2));
            assertInterpolated(
                polygon, 0, quad.toFramebufferPosition(0, Point.CENTER), getOutput(result, 0, 3));
          }
        });
  }

  @Test
  void usesOnlySampleBarycentricsWithDynamicSampleCount() {
    byte[] spirv =
        compileGlsl(
            """
            layout(location = 0) in float u;
            layout(location = 1) centroid in float v;
            layout(location = 2) noperspective in float w;
            void main() { a = vec4(u, v, w, gl_SampleID); }
            """);
    for (CompileOptions options : StageTestHarness.createOptionsPerGeneration()) {
      assertEquals(
          Set.of(
              FragmentState.Barycentric.PERSPECTIVE_SAMPLE,
              FragmentState.Barycentric.LINEAR_SAMPLE),
          ((FragmentState) TestShaders.compileSpirv(spirv, options).metadata().stage())
              .barycentrics());
    }
  }

  @Test
  void appliesDynamicAlphaToCoverageToSampleMask() {
    runOnEachTarget(
        "void main() { a = vec4(0.5); gl_SampleMask[0] = 0xfffd; }",
        PipelineState.DEFAULT.withDynamicAlphaToCoverage(true),
        program -> {
          for (int samples : List.of(2, 8, 16)) {
            for (boolean enabled : List.of(false, true)) {
              Polygon polygon = createPolygon(samples, new RasterState(enabled, false, 3, false));
              Quad quad = new Quad(2, 4, List.of(1, 1, 1, 1), Quad.WHOLE_PIXEL);
              assertEquals(
                  enabled ? 0xfffd & ((1 << (samples / 2)) - 1) : 0xfffd,
                  shadeQuad(program, polygon, quad)
                      .getFirst()
                      .outputs()
                      .get(BuiltInVariable.SAMPLE_MASK));
            }
          }
        });
  }

  @Test
  void fullyCoveredIsFalseWithoutConservativeRasterization() {
    runOnEachTarget(
        "void main() { a = vec4(gl_FragFullyCoveredNV ? 5 : 7); }",
        PipelineState.DEFAULT,
        program -> {
          Polygon polygon = createPolygon(4, new RasterState(false, false, 3, false));
          Quad quad = new Quad(2, 4, List.of(15, 7, 1, 15), Quad.WHOLE_PIXEL);
          assertEquals(
              List.of(7f, 7f, 7f, 7f),
              shadeQuad(program, polygon, quad).stream()
                  .map(result -> getOutput(result, 0, 0))
                  .toList());
        });
  }

  @Test
  void computesFullyCoveredUnderConservativeRasterization() {
    runOnEachTarget(
        "void main() { a = vec4(gl_FragFullyCoveredNV ? 1 : 0); }",
        CONSERVATIVE,
        program -> {
          for (boolean enabled : List.of(false, true)) {
            Polygon polygon = createPolygon(4, new RasterState(false, enabled, 3, false));
            Quad quad = new Quad(2, 4, List.of(15, 7, 1, 15), Quad.WHOLE_PIXEL);
            assertEquals(
                enabled ? List.of(1f, 0f, 0f, 1f) : List.of(0f, 0f, 0f, 0f),
                shadeQuad(program, polygon, quad).stream()
                    .map(result -> getOutput(result, 0, 0))
                    .toList());
          }
        });
  }

  private static void assertRejected(String expectedText, byte[] spirv, PipelineState state) {
    for (CompileOptions options : StageTestHarness.createOptionsPerGeneration()) {
      String message =
          String.valueOf(
              assertThrows(
                      CompileException.class,
                      () -> TestShaders.compileSpirv(spirv, options.withState(state)))
                  .getMessage());
      assertTrue(message.contains(expectedText), message);
    }
  }

  @Test
  void rejectsUnsupportedCombinationsByName() {
    assertRejected(
        "FullyCoveredEXT",
        compileGlsl("void main() { a = vec4(gl_FragFullyCoveredNV ? gl_SampleMaskIn[0] : 0); }"),
        CONSERVATIVE);
  }

  @Test
  void rejectsInputsSpanningMoreThan32Slots() {
    String source =
        "layout(location = %d) in vec4 c; in float gl_ClipDistance[1]; void main() { a = c *"
            + " gl_ClipDistance[0]; }";
    assertRejected("span 33 slots", compileGlsl(source.formatted(30)), PipelineState.DEFAULT);
    for (CompileOptions options : StageTestHarness.createOptionsPerGeneration()) {
      var state =
          (FragmentState)
              TestShaders.compileSpirv(compileGlsl(source.formatted(29)), options)
                  .metadata()
                  .stage();
      assertEquals(2, state.attributeCount());
    }
  }
}
