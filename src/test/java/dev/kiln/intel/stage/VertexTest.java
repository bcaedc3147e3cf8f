package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.elf.Capture;
import dev.kiln.elf.Outputs;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.Varying;
import dev.kiln.elf.VertexState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VertexTest {
  private static final int VERTEX_COUNT = 21;

  /** Component c of location l of vertex v is {@code 100 * v + 4 * l + c}. */
  private static List<Varyings> createVertices() {
    return IntStream.range(0, VERTEX_COUNT)
        .mapToObj(v -> {
          Varyings vertex =
              new Varyings()
                  .set(BuiltInVariable.BASE_VERTEX, 7)
                  .set(BuiltInVariable.VERTEX_INDEX, 7 + v);
          vertex
              .set(BuiltInVariable.BASE_INSTANCE, 3)
              .set(BuiltInVariable.INSTANCE_INDEX, 5)
              .set(BuiltInVariable.DRAW_INDEX, 9);
          IntStream.range(0, 32)
              .forEach(component ->
                  vertex.set(VaryingComponent.ofLocation(0, component), 100 * v + component));
          return vertex;
        })
        .toList();
  }

  @Test
  void writesAttributesAndBuiltInsToOutputSlots() {
    byte[] spirv =
        TestShaders.compileGlsl(
            "vert",
            """
            #extension GL_ARB_shader_viewport_layer_array : require
            layout(location = 1) in ivec4 a;
            layout(location = 2) in ivec2 b;
            layout(location = 6) in ivec3 c;
            layout(location = 0) out ivec2 passed;
            layout(location = 1) out ivec3 alsoPassed;
            layout(location = 3) out ivec4 mixed;
            layout(location = 31) out ivec4 indices;
            out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[3]; float gl_CullDistance[2]; };
            void main() {
              passed = b;
              alsoPassed = c;
              mixed = ivec4(a.w, a.y + c.x, 8, b.x);
              indices = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex + gl_BaseInstance, gl_DrawID);
              gl_Position = vec4(a.w, 2, 3, 4);
              gl_PointSize = 6;
              gl_Layer = a.y;
              gl_ClipDistance = float[](1, 2, 3);
              gl_CullDistance = float[](4, 5);
            }
            """);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.Vertex.class,
        spirv,
        loaded -> {
          Outputs outputs = ((VertexState) loaded.metadata().stage()).outputs();
          assertEquals(
              List.of(0b111, 0b11000000),
              List.of(outputs.clipDistanceMask(), outputs.cullDistanceMask()));
          List<Varyings> results = loaded.program().shade(new ResourceBindings(), createVertices());
          for (int v = 0; v < VERTEX_COUNT; v++) {
            Varyings out = results.get(v);
            int base = 100 * v;
            assertArrayEquals(new int[] {base + 8, base + 9, 0, 0}, out.getLocation(0));
            assertArrayEquals(new int[] {base + 24, base + 25, base + 26, 0}, out.getLocation(1));
            assertArrayEquals(new int[] {base + 7, 2 * base + 29, 8, base + 8}, out.getLocation(3));
            assertArrayEquals(new int[] {7 + v, 5, 10, 9}, out.getLocation(31));
            assertEquals(base + 7, out.getFloat(BuiltInVariable.POSITION, 0));
            assertEquals(6, out.getFloat(BuiltInVariable.POINT_SIZE, 0));
            assertEquals(base + 5, out.get(BuiltInVariable.LAYER));
            assertEquals(3, out.getFloat(BuiltInVariable.CLIP_DISTANCE, 2));
            assertEquals(5, out.getFloat(BuiltInVariable.CULL_DISTANCE, 1));
          }
        });
  }

  @Test
  void pushesThreeUniformRangesAndLoadsTheRest() {
    byte[] spirv =
        TestShaders.compileGlsl(
            "vert",
            """
            layout(binding = 0) uniform U { ivec4 rows[300]; } u[3];
            layout(push_constant) uniform P { layout(offset = 100) int pushed; };
            layout(location = 0) out ivec4 a;
            layout(location = 1) out ivec4 b;
            void main() {
              a = ivec4(u[0].rows[3].y, u[0].rows[299].w, u[1].rows[0].x, u[2].rows[9].z);
              b = ivec4(pushed, u[0].rows[gl_VertexIndex].x, u[0].rows[120].x, u[0].rows[4].x);
            }
            """);
    ResourceBindings bindings = new ResourceBindings();
    bindings.bind(
        0,
        0,
        IntStream.range(0, 3)
            .mapToObj(i ->
                Descriptor.of(
                    StageTestHarness.fillWithSequence(
                        ResourceBindings.allocateMemory(4800), 10000 * i)))
            .toList());
    StageTestHarness.fillWithSequence(bindings.pushConstants(), 0);
    for (boolean robust : List.of(false, true)) {
      StageTestHarness.runWithEachOptions(
          StageTestHarness.createOptionsPerGeneration().stream()
              .map(options -> options.withRobustAccess(robust))
              .toList(),
          ExecutableShader.Vertex.class,
          spirv,
          loaded -> {
            long ranges =
                loaded.metadata().push().values().stream()
                    .filter(value -> value.source() == PushedValue.Source.UNIFORM_BUFFER)
                    .count();
            assertEquals(robust, ranges == 0);
            Varyings last = loaded.program().shade(bindings, createVertices()).getLast();
            assertArrayEquals(new int[] {13, 1199, 10000, 20038}, last.getLocation(0));
            assertArrayEquals(new int[] {25, 4 * 27, 480, 16}, last.getLocation(1));
          });
    }
  }

  /**
   * A depth pass and a color pass must compute equal positions, and many applications omit
   * Invariant.
   */
  @ParameterizedTest
  @CsvSource({"sum + a.w, 0.0", "sum + a.w, sum", "a.w - sum, 0.0", "a.w - sum, sum"})
  void preservesSumOfProductsOrderRegardlessOfOtherUses(String position, String other) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "vert",
            """
            layout(location = 0) in vec4 a;
            layout(location = 1) in vec3 b;
            layout(location = 0) out float other;
            void main() {
              float sum = dot(a.xyz, b);
              gl_Position = vec4(%s);
              other = %s;
            }
            """
                .formatted(position, other));
    // The products cancel, and adding a.w to any one of them would lose it to rounding.
    float[] values = {0x1p30f, 0x1p30f, 0x1p30f, 0.3f, 1, 1, -2};
    Varyings vertex = new Varyings();
    for (int component = 0; component < values.length; component++) {
      vertex.set(
          VaryingComponent.ofLocation(0, component), Float.floatToRawIntBits(values[component]));
    }
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.Vertex.class,
        spirv,
        loaded -> {
          Varyings out = loaded.program().shade(new ResourceBindings(), List.of(vertex)).getFirst();
          assertEquals(0.3f, out.getFloat(BuiltInVariable.POSITION, 0));
        });
  }

  @Test
  void recordsSlotsOfTransformFeedbackOutputs() {
    byte[] spirv =
        TestShaders.compileGlsl(
            "vert",
            """
            layout(location = 2, component = 1, xfb_buffer = 1, xfb_offset = 8, xfb_stride = 32) out vec3 v;
            void main() { v = vec3(1); }
            """);
    VertexState state =
        (VertexState)
            TestShaders.compileSpirv(spirv, CompileOptions.of(Gpu.TGL)).metadata().stage();
    assertEquals(
        List.of(new Capture(0, 1, 32, 8, Varying.GENERIC_SLOT + 2, 0b1110)),
        state.outputs().captures());
  }
}
