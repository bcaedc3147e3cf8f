package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.GeometryState.ControlData;
import dev.kiln.image.TexelConversions;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GeometryTest {
  /** Greater than the SIMD width, and not a multiple of it. */
  private static final int PRIMITIVE_COUNT = 19;

  private static final String INTERFACE =
      """
      layout(location = 0) in int given[];
      layout(location = 0) out int tag;
      """;

  /**
   * Returns the stream of {@code strip} followed by its vertex tags. Nonzero streams have the tag
   * at location 1.
   */
  private static List<Integer> summarizeStrip(Strip strip) {
    List<Integer> summary = new ArrayList<>(List.of(strip.stream()));
    strip
        .vertices()
        .forEach(vertex -> summary.add(vertex.getLocation(strip.stream() == 0 ? 0 : 1)[0]));
    return summary;
  }

  /**
   * Checks the output strips. Vertex v of primitive p has {@code 5 * p + v} as its varying and as
   * its x coordinate.
   */
  private static void assertStrips(
      String source,
      int vertexCount,
      int staticCount,
      ControlData control,
      IntFunction<List<List<Integer>>> expected) {
    List<Primitive> primitives = new ArrayList<>();
    for (int p = 0; p < PRIMITIVE_COUNT; p++) {
      List<Varyings> corners =
          IntStream.range(5 * p, 5 * p + vertexCount)
              .mapToObj(n ->
                  new Varyings()
                      .set(0, n)
                      .set(BuiltInVariable.POSITION, TexelConversions.toBits(n, 0, 0, 1)))
              .toList();
      primitives.add(new Primitive(corners, new Varyings().set(BuiltInVariable.PRIMITIVE_ID, p)));
    }
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createLoweringVariants(StageTestHarness.createOptionsPerGeneration()),
        ExecutableShader.Geometry.class,
        TestShaders.compileGlsl("geom", source.replace("INTERFACE", INTERFACE)),
        loaded -> {
          GeometryState state = (GeometryState) loaded.metadata().stage();
          assertEquals(staticCount, state.staticVertexCount());
          assertEquals(control, state.controlData());
          List<List<Strip>> outputs = loaded.program().shade(new ResourceBindings(), primitives);
          for (int p = 0; p < PRIMITIVE_COUNT; p++) {
            assertEquals(
                expected.apply(p),
                outputs.get(p).stream().map(GeometryTest::summarizeStrip).toList(),
                "primitive " + p);
          }
        });
  }

  @Test
  void usesStaticVertexCountAndDropsExcessVertices() {
    assertStrips(
        """
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        INTERFACE
        void main() {
          for (int i = 0; i < 5; i++) { tag = given[i % 3] + int(gl_in[i % 3].gl_Position.x); EmitVertex(); }
          EndPrimitive();
        }
        """,
        3, 3, ControlData.NONE, p -> List.of(List.of(0, 10 * p, 10 * p + 2, 10 * p + 4)));
  }

  @Test
  void acceptsShaderThatEmitsNoVertices() {
    assertStrips(
        "layout(points) in; layout(points, max_vertices = 1) out; void main() {}",
        1,
        0,
        ControlData.NONE,
        _ -> List.of());
  }

  /**
   * The cut bits of these sizes fill part of a dword, exactly one dword, one slot, and several
   * slots.
   */
  @ParameterizedTest
  @ValueSource(ints = {7, 32, 70, 160})
  void handlesDivergentCutsAndVertexCounts(int maxVertices) {
    assertStrips(
        """
        layout(points) in;
        layout(line_strip, max_vertices = %d) out;
        INTERFACE
        void main() {
          EndPrimitive();
          for (int i = 0; i < 1000; i++) {
            if (i == 2 * given[0]) return;
            tag = i;
            EmitVertex();
            if (i %% (gl_PrimitiveIDIn + 1) == gl_PrimitiveIDIn) EndPrimitive();
          }
        }
        """
            .formatted(maxVertices),
        1,
        GeometryState.DYNAMIC,
        ControlData.CUT_BITS,
        p -> createExpectedStrips(Math.min(10 * p, maxVertices), p + 1));
  }

  @Test
  void producesStripsFromConstantCuts() {
    assertStrips(
        "layout(points) in; layout(line_strip, max_vertices = 40) out; INTERFACE void main() { int"
            + " i = 0;"
            + "tag = i++; EmitVertex(); tag = i++; EmitVertex(); tag = i++; EmitVertex(); EndPrimitive();"
                .repeat(12)
            + "}",
        1,
        36,
        ControlData.CUT_BITS,
        _ -> createExpectedStrips(36, 3));
  }

  private static List<List<Integer>> createExpectedStrips(int count, int length) {
    List<List<Integer>> strips = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      if (i % length == 0) {
        strips.add(new ArrayList<>(List.of(0)));
      }
      strips.getLast().add(i);
    }
    return strips;
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 80})
  void routesPointsToStreams(int maxVertices) {
    assertStrips(
        """
        layout(points) in;
        layout(points, max_vertices = %d) out;
        layout(location = 0) in int given[];
        layout(location = 0, stream = 0) out int tag;
        layout(location = 1, stream = 3) out int other;
        void main() {
          for (int i = 0; i < given[0]; i++) {
            if (i %% 3 == 1) { other = i; EmitStreamVertex(3); } else { tag = i; EmitStreamVertex(0); }
          }
        }
        """
            .formatted(maxVertices),
        1,
        GeometryState.DYNAMIC,
        ControlData.STREAM_IDS,
        p ->
            IntStream.range(0, Math.min(5 * p, maxVertices))
                .mapToObj(i -> i % 3 == 1 ? List.of(3, i) : List.of(0, i))
                .toList());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 20})
  void readsDynamicallyIndexedInputVertex(int invocationCount) {
    assertStrips(
        """
        layout(triangles_adjacency, invocations = %d) in;
        layout(points, max_vertices = 1) out;
        INTERFACE
        void main() {
          tag = 1000 * gl_InvocationID + given[(gl_InvocationID + gl_PrimitiveIDIn) %% 6] + given[5];
          EmitVertex();
        }
        """
            .formatted(invocationCount),
        6,
        1,
        ControlData.NONE,
        p ->
            IntStream.range(0, invocationCount)
                .mapToObj(i -> List.of(0, 1000 * i + 10 * p + (i + p) % 6 + 5))
                .toList());
  }

  @Test
  void passesStripsAndPrimitiveIdsToFragmentShader() {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        DEVICE_FEATURE geometryShader
        SHADER vertex vertices GLSL
        #version 450
        void main() { gl_Position = vec4(0, 0, 0, 1); }
        END
        SHADER geometry bars GLSL
        #version 450
        layout(points, invocations = 2) in;
        layout(triangle_strip, max_vertices = 8) out;
        layout(location = 2) out float green;
        void main() {
          for (int bar = 0; bar < 3; bar++) {
            for (int corner = 0; corner < 4; corner++) {
              gl_Position = vec4(bar - 1 + 0.5 * (corner >> 1), gl_InvocationID - 1 + (corner & 1), 0, 1);
              gl_PrimitiveID = 10 + bar;
              green = gl_InvocationID;
              EmitVertex();
            }
            EndPrimitive();
          }
        }
        END
        SHADER fragment color GLSL
        #version 450
        layout(location = 2) in float green;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(gl_PrimitiveID / 255.0, green, 0, 1); }
        END
        BUFFER frame FORMAT B8G8R8A8_UNORM
        PIPELINE graphics draw
          ATTACH vertices
          ATTACH bars
          ATTACH color
          BIND BUFFER frame AS color LOCATION 0
          FRAMEBUFFER_SIZE 16 16
        END
        CLEAR_COLOR draw 0 0 255 255
        CLEAR draw
        RUN draw DRAW_ARRAY AS POINT_LIST START_IDX 0 COUNT 1
        EXPECT frame IDX 0 0 SIZE 4 8 EQ_RGBA 10 0 0 255
        EXPECT frame IDX 0 8 SIZE 4 8 EQ_RGBA 10 255 0 255
        EXPECT frame IDX 8 8 SIZE 4 8 EQ_RGBA 11 255 0 255
        EXPECT frame IDX 4 0 SIZE 4 16 EQ_RGBA 0 0 255 255
        EXPECT frame IDX 12 0 SIZE 4 16 EQ_RGBA 0 0 255 255
        """);
  }
}
