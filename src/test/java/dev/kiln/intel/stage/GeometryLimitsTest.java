package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.elf.GeometryState;
import dev.kiln.testing.TestShaders;
import org.junit.jupiter.api.Test;

class GeometryLimitsTest {
  private static byte[] compileSource(int vertexCount) {
    return TestShaders.compileGlsl(
        "geom",
        """
        layout(points) in;
        layout(triangle_strip, max_vertices = COUNT) out;
        layout(location = 12) out vec4 color;
        void main() {
          for (int i = 0; i < COUNT; i++) {
            gl_Position = gl_in[0].gl_Position * i;
            color = vec4(i);
            EmitVertex();
          }
        }
        """
            .replace("COUNT", Integer.toString(vertexCount)));
  }

  @Test
  void reportsTheVertexCountThatFitsInTheUrbEntry() {
    for (CompileOptions options : StageTestHarness.createOptionsPerGeneration()) {
      var error =
          assertThrows(
              CompileException.class, () -> TestShaders.compileSpirv(compileSource(114), options));
      String message = String.valueOf(error.getMessage());
      assertTrue(message.contains("max_vertices is 114"), message);
      assertTrue(message.contains("holds 113 vertices of 288 bytes"), message);

      var state =
          (GeometryState) TestShaders.compileSpirv(compileSource(113), options).metadata().stage();
      assertEquals(288, state.vertexBytes());
    }
  }
}
