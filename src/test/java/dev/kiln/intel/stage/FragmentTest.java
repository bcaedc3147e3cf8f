package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.image.TexelConversions;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FragmentTest {
  private static final float TOLERANCE = 2e-3f;
  private static final VaryingComponent VALUE = VaryingComponent.ofLocation(0, 0);

  /** The inputs and the result of one non-helper pixel. */
  private record Pixel(Polygon polygon, Quad quad, int index, FragmentResult result) {
    float getOutput(int location, int component) {
      return result.outputs().getFloat(VaryingComponent.ofLocation(location, component));
    }

    Point getPosition(Point positionInPixel) {
      return quad.toFramebufferPosition(index, positionInPixel);
    }

    void assertInterpolated(
        VaryingComponent component, Point positionInPixel, boolean perspective, float actual) {
      assertEquals(
          polygon.interpolate(component, getPosition(positionInPixel), perspective),
          actual,
          TOLERANCE);
    }
  }

  private interface PixelTest {
    void checkPixel(Pixel pixel);
  }

  /**
   * Creates a back-facing triangle with strong perspective and a different plane equation for every
   * component.
   */
  private static Polygon createPolygon(int sampleCount) {
    float[][] positions = {{0, 0, 0.1f, 1}, {64, 0, 0.5f, 0.25f}, {0, 64, 0.9f, 0.5f}};
    List<Varyings> corners = new ArrayList<>();
    for (int corner = 0; corner < 3; corner++) {
      Varyings vertex =
          new Varyings().set(BuiltInVariable.POSITION, TexelConversions.toBits(positions[corner]));
      vertex
          .set(BuiltInVariable.LAYER, 5)
          .set(BuiltInVariable.VIEWPORT_INDEX, 3)
          .set(BuiltInVariable.PRIMITIVE_ID, 77);
      for (int component = 0; component < 128; component++) {
        vertex.setFloat(
            VaryingComponent.ofLocation(0, component),
            component + 40 * corner * corner - 70 * corner);
      }
      corners.add(vertex);
    }
    return new Polygon(corners, false, sampleCount);
  }

  /**
   * Shades eleven quads, which is not a multiple of any SIMD width. Some of their pixels are
   * helpers.
   */
  private static void assertEachPixel(
      String source, PipelineState state, ResourceBindings bindings, PixelTest test) {
    int sampleCount = Math.max(state.samples(), 1);
    int fullMask = (1 << sampleCount) - 1;
    Polygon polygon = createPolygon(sampleCount);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerWidth().stream()
            .map(options -> options.withState(state))
            .toList(),
        ExecutableShader.Fragment.class,
        TestShaders.compileGlsl("frag", source),
        loaded -> {
          boolean perSample = loaded.program().runsPerSample();
          List<Quad> quads =
              IntStream.range(0, 11)
                  .mapToObj(i ->
                      new Quad(
                          2 * i,
                          4 + i / 3 * 2,
                          List.of(fullMask, i % 2 * fullMask, fullMask & 0b0111, fullMask),
                          perSample ? i % sampleCount : Quad.WHOLE_PIXEL))
                  .toList();
          List<FragmentResult> results = loaded.program().shade(bindings, polygon, quads);
          for (int i = 0; i < results.size(); i++) {
            Quad quad = quads.get(i / Quad.PIXEL_COUNT);
            if (quad.getSampleMask(i % Quad.PIXEL_COUNT) != 0) {
              test.checkPixel(new Pixel(polygon, quad, i % Quad.PIXEL_COUNT, results.get(i)));
            }
          }
        });
  }

  private static void assertEachPixel(String source, PixelTest test) {
    assertEachPixel(source, PipelineState.DEFAULT, new ResourceBindings(), test);
  }

  @Test
  void readsBuiltInsFromPayload() {
    assertEachPixel(
        """
        layout(location = 0) out vec4 position;
        layout(location = 2) out vec4 others;
        layout(location = 3) out vec2 pixel;
        void main() {
          position = gl_FragCoord;
          others = vec4(gl_FrontFacing ? 1 : 2, gl_Layer, gl_ViewportIndex, gl_PrimitiveID);
          pixel = ivec2(gl_FragCoord.xy);
        }
        """,
        pixel -> {
          Point center = pixel.getPosition(Point.CENTER);
          assertEquals(center, new Point(pixel.getOutput(0, 0), pixel.getOutput(0, 1)));
          assertEquals(pixel.polygon().interpolateDepth(center), pixel.getOutput(0, 2), TOLERANCE);
          assertEquals(
              pixel.polygon().interpolateInverseW(center), pixel.getOutput(0, 3), TOLERANCE);
          assertEquals(
              List.of(2f, 5f, 3f, 77f),
              IntStream.range(0, 4).mapToObj(i -> pixel.getOutput(2, i)).toList());
          assertEquals(center, new Point(pixel.getOutput(3, 0) + 0.5, pixel.getOutput(3, 1) + 0.5));
        });
  }

  @Test
  void interpolatesAtPositionOfEachMode() {
    assertEachPixel(
        """
        layout(location = 0) in float smoothly;
        layout(location = 1) noperspective in vec3 linearly;
        layout(location = 4) centroid in float atCentroid;
        layout(location = 9) flat in vec2 constant;
        layout(location = 0) out vec4 a;
        layout(location = 1) out vec4 b;
        void main() {
          a = vec4(smoothly, linearly.x + linearly.y - linearly.z, atCentroid, constant.y);
          b.xy = vec2(interpolateAtOffset(smoothly, vec2(0.25, -0.375)), interpolateAtOffset(linearly.y, vec2(-0.5, 0)));
          if (int(gl_FragCoord.x) % 2 == 0) b.z = interpolateAtSample(smoothly, int(gl_FragCoord.x) % 8);
        }
        """,
        PipelineState.DEFAULT.withSamples(8),
        new ResourceBindings(),
        pixel -> {
          pixel.assertInterpolated(VALUE, Point.CENTER, true, pixel.getOutput(0, 0));
          pixel.assertInterpolated(
              VaryingComponent.ofLocation(0, 3), Point.CENTER, false, pixel.getOutput(0, 1));
          pixel.assertInterpolated(
              VaryingComponent.ofLocation(4, 0),
              pixel.quad().computeCentroid(pixel.index(), 8),
              true,
              pixel.getOutput(0, 2));
          assertEquals(37, pixel.getOutput(0, 3));
          pixel.assertInterpolated(VALUE, new Point(0.75, 0.125), true, pixel.getOutput(1, 0));
          pixel.assertInterpolated(
              VaryingComponent.ofLocation(1, 1), new Point(0, 0.5), false, pixel.getOutput(1, 1));
          int x = pixel.quad().x(pixel.index());
          if (x % 2 == 0) {
            pixel.assertInterpolated(VALUE, Point.ofSample(x % 8, 8), true, pixel.getOutput(1, 2));
          }
        });
  }

  @Test
  void shadesEachSampleAtItsPosition() {
    assertEachPixel(
        """
        layout(location = 0) sample in float value;
        layout(location = 0) out vec4 a;
        layout(location = 1) out vec4 b;
        void main() {
          a = vec4(value, interpolateAtOffset(value, vec2(0.25, 0)), gl_SampleID, gl_SampleMaskIn[0]);
          b = vec4(gl_SamplePosition, gl_FragCoord.xy);
        }
        """,
        PipelineState.DEFAULT.withSamples(4),
        new ResourceBindings(),
        pixel -> {
          int sample = pixel.quad().sample();
          Point position = Point.ofSample(sample, 4);
          pixel.assertInterpolated(VALUE, position, true, pixel.getOutput(0, 0));
          pixel.assertInterpolated(VALUE, new Point(0.75, 0.5), true, pixel.getOutput(0, 1));
          assertEquals(sample, pixel.getOutput(0, 2));
          assertEquals(1 << sample, pixel.getOutput(0, 3));
          assertEquals(position, new Point(pixel.getOutput(1, 0), pixel.getOutput(1, 1)));
          assertEquals(
              pixel.getPosition(position), new Point(pixel.getOutput(1, 2), pixel.getOutput(1, 3)));
        });
  }

  @Test
  void preservesOrderOfMoreThanSixteenAttributes() {
    assertEachPixel(
        """
        layout(location = 3) in vec2 many[20];
        layout(location = 0) out vec2 result;
        void main() {
          result = vec2(0, gl_PrimitiveID);
          for (int i = 0; i < 20; i++) result.x += (many[i].y - many[0].x) * i;
        }
        """,
        pixel -> {
          assertEquals(
              IntStream.range(0, 20).map(i -> (4 * i + 1) * i).sum(), pixel.getOutput(0, 0), 0.05);
          assertEquals(77, pixel.getOutput(0, 1));
        });
  }

  @Test
  void writesDepthWithoutColorOutputs() {
    assertEachPixel(
        "void main() { gl_FragDepth = 0.25; }",
        pixel ->
            assertEquals(0.25f, pixel.result().outputs().getFloat(BuiltInVariable.FRAG_DEPTH, 0)));
  }

  @Test
  void writesSameValuesToMultipleTargets() {
    assertEachPixel(
        """
        layout(location = 1) out vec4 colors[5];
        void main() {
          vec4 color = vec4(gl_FragCoord.xy, 3, 4);
          colors = vec4[](color, color, color.yxzw, color, color);
        }
        """,
        pixel -> {
          Point center = pixel.getPosition(Point.CENTER);
          for (int target = 1; target <= 5; target++) {
            int x = target == 3 ? 1 : 0;
            assertEquals(center.x(), pixel.getOutput(target, x), TOLERANCE);
            assertEquals(center.y(), pixel.getOutput(target, 1 - x), TOLERANCE);
            assertEquals(4, pixel.getOutput(target, 3));
          }
        });
  }

  @Test
  void writesDepthAndSampleMaskWithEveryTarget() {
    assertEachPixel(
        """
        layout(location = 0) out vec4 first;
        layout(location = 1) out float second;
        void main() {
          first = vec4(1, 2, 3, 0.5);
          second = gl_FragCoord.x;
          gl_FragDepth = gl_FragCoord.y / 64;
          gl_SampleMask[0] = int(gl_FragCoord.x);
        }
        """,
        PipelineState.DEFAULT.withSamples(4).withAlphaToCoverage(true),
        new ResourceBindings(),
        pixel -> {
          Varyings outputs = pixel.result().outputs();
          Point center = pixel.getPosition(Point.CENTER);
          assertEquals(3, pixel.getOutput(0, 2));
          assertEquals(center.x(), pixel.getOutput(1, 0));
          assertEquals(center.y() / 64, outputs.getFloat(BuiltInVariable.FRAG_DEPTH, 0));
          assertEquals((int) center.x() & 0b11, outputs.get(BuiltInVariable.SAMPLE_MASK));
        });
  }

  @Test
  void writesDualSourceColorAndStencilInOneMessage() {
    assertEachPixel(
        """
        #extension GL_ARB_shader_stencil_export : require
        layout(location = 0, index = 0) out vec4 first;
        layout(location = 0, index = 1) out vec4 second;
        void main() {
          first = vec4(1, 2, 3, 4);
          second = vec4(5, 6, 7, 8);
          gl_FragStencilRefARB = int(gl_FragCoord.x);
        }
        """,
        pixel -> {
          assertEquals(4, pixel.getOutput(0, 3));
          assertEquals(6, pixel.result().outputs().getFloat(new VaryingComponent.SecondSource(1)));
          assertEquals(
              pixel.quad().x(pixel.index()),
              pixel.result().outputs().get(BuiltInVariable.FRAG_STENCIL));
        });
  }

  @Test
  void masksStoresOfDemotedLanesAndExitsLoopOnTerminate() {
    ByteBuffer stored = ResourceBindings.allocateMemory(32 * 32 * Integer.BYTES);
    assertEachPixel(
        """
        #extension GL_EXT_demote_to_helper_invocation : require
        #extension GL_EXT_terminate_invocation : require
        layout(binding = 0) buffer Stored { int marks[32][32]; };
        layout(location = 0) out vec4 color;
        void main() {
          ivec2 at = ivec2(gl_FragCoord.xy);
          if (at.x % 3 == 0 || at.x >= 16) demote;
          color = vec4(dFdxFine(gl_FragCoord.x * 3), dFdyFine(gl_FragCoord.y), helperInvocationEXT(), 0);
          marks[at.y][at.x] = 1;
          for (int i = at.y == 7 ? 100 : 0; i != at.x; i++) {
            if (i == 102) terminateInvocation;
            color.w++;
          }
        }
        """,
        PipelineState.DEFAULT,
        new ResourceBindings().bind(0, 0, Descriptor.of(stored)),
        pixel -> {
          int x = pixel.quad().x(pixel.index());
          int y = pixel.quad().y(pixel.index());
          boolean demoted = x % 3 == 0 || x >= 16;
          assertEquals(demoted ? 0 : 1, stored.getInt((32 * y + x) * Integer.BYTES));
          assertEquals(!demoted && y != 7, pixel.result().alive());
          assertTrue(
              !pixel.result().alive()
                  || List.of(3f, 1f, 0f, (float) x)
                      .equals(IntStream.range(0, 4).mapToObj(i -> pixel.getOutput(0, i)).toList()));
        });
  }

  @Test
  void discardsWithoutColorOutputs() {
    assertEachPixel(
        "layout(location = 0) in float value; void main() { if (value < -2) discard; }",
        pixel ->
            assertEquals(
                pixel.polygon().interpolate(VALUE, pixel.getPosition(Point.CENTER), true) >= -2,
                pixel.result().alive()));
  }
}
