package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.VertexState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Vertex shaders with more attribute components than fit in the thread's payload. */
class VertexAttributeLimitsTest {
  private static final int VERTEX_COUNT = 35;
  private static final int MAX_HARDWARE_READ_LENGTH = 15;

  @ParameterizedTest
  @ValueSource(ints = {25, 28, 29, 30, 31, 32})
  void indexesAttributesAndPushConstantsDynamically(int attributeCount) {
    assertOutputs(
        """
        layout(location = 0) in ivec4 attributes[COUNT];
        layout(location = 0) out ivec4 result;
        layout(push_constant) uniform Constants { int biases[64]; };
        void main() {
          result = attributes[gl_VertexIndex % COUNT] + biases[gl_VertexIndex] + gl_InstanceIndex;
        }
        """
            .replace("COUNT", Integer.toString(attributeCount)),
        1,
        (vertex, component) ->
            computeInput(vertex, 4 * (vertex % attributeCount) + component) + vertex + 5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " + gl_VertexIndex"})
  void readsAttributesBeforeOutputsOverwriteThem(String addend) {
    assertOutputs(
        """
        layout(location = 0) in ivec4 attributes[32];
        layout(location = 0) out ivec4 results[32];
        void main() {
          for (int i = 0; i < 32; i++) results[i] = attributes[31 - i];
          results[0] = attributes[31]ADDEND;
        }
        """
            .replace("ADDEND", addend),
        32,
        (vertex, component) ->
            computeInput(vertex, 4 * (31 - component / 4) + component % 4)
                + (component < 4 && !addend.isEmpty() ? vertex : 0));
  }

  @Test
  void readsAttributesInsideControlFlow() {
    assertOutputs(
        """
        layout(location = 0) in ivec4 attributes[32];
        layout(location = 0) out ivec4 result;
        void main() {
          result = ivec4(0);
          for (int round = 0; round < gl_VertexIndex % 3; round++) {
            for (int i = 0; i < 31; i++) result += attributes[i] ^ round;
          }
          result += attributes[30] + attributes[31];
        }
        """,
        1,
        (vertex, component) ->
            IntStream.range(0, 31 * (vertex % 3))
                    .map(i -> computeInput(vertex, 4 * (i % 31) + component) ^ (i / 31))
                    .sum()
                + computeInput(vertex, 120 + component)
                + computeInput(vertex, 124 + component));
  }

  @Test
  void readsSixteenDoubleVectors() {
    assertOutputs(
        """
        layout(location = 0) in dvec4 attributes[16];
        layout(location = 0) out dvec4 result;
        void main() { result = attributes[gl_VertexIndex % 16]; }
        """,
        2, (vertex, component) -> computeInput(vertex, 8 * (vertex % 16) + component));
  }

  private static int computeInput(int vertex, int component) {
    return 1000 * vertex + component;
  }

  private static Varyings createVertex(int index) {
    Varyings vertex =
        new Varyings()
            .set(BuiltInVariable.VERTEX_INDEX, index)
            .set(BuiltInVariable.INSTANCE_INDEX, 5);
    IntStream.range(0, 128)
        .forEach(component ->
            vertex.set(VaryingComponent.ofLocation(0, component), computeInput(index, component)));
    return vertex;
  }

  /** Checks each output against {@code expected}, a function of the vertex and component index. */
  private static void assertOutputs(String source, int locationCount, IntBinaryOperator expected) {
    List<Varyings> inputs =
        IntStream.range(0, VERTEX_COUNT).mapToObj(VertexAttributeLimitsTest::createVertex).toList();
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.Vertex.class,
        TestShaders.compileGlsl("vert", source),
        loaded -> {
          int readLength = ((VertexState) loaded.metadata().stage()).read().length();
          assertTrue(readLength <= MAX_HARDWARE_READ_LENGTH, "read length " + readLength);
          var bindings = new ResourceBindings();
          StageTestHarness.fillWithSequence(bindings.pushConstants(), 0);
          List<Varyings> outputs = loaded.program().shade(bindings, inputs);
          for (int v = 0; v < VERTEX_COUNT; v++) {
            int vertex = v;
            assertArrayEquals(
                IntStream.range(0, 4 * locationCount)
                    .map(component -> expected.applyAsInt(vertex, component))
                    .toArray(),
                IntStream.range(0, 4 * locationCount)
                    .map(component ->
                        outputs.get(vertex).get(VaryingComponent.ofLocation(0, component)))
                    .toArray(),
                "vertex " + vertex);
          }
        });
  }
}
