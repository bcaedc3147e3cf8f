package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.Outputs;
import dev.kiln.elf.Varying;
import dev.kiln.elf.VertexState;
import dev.kiln.testing.TestShaders;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClipCullDistanceTest {
  /** Clip distance i starts as i + 1 and cull distance i as 10 (i + 1); each later stage adds 1. */
  private static final String PIPELINE =
      """
      #!amber
      DEVICE_FEATURE tessellationShader
      DEVICE_FEATURE geometryShader
      SHADER vertex vs GLSL
      #version 460
      CLIP out float gl_ClipDistance[$C];
      CULL out float gl_CullDistance[$K];
      void main() {
        gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
      CLIP for (int i = 0; i < $C; i++) gl_ClipDistance[i] = i + 1;
      CULL for (int i = 0; i < $K; i++) gl_CullDistance[i] = 10 * (i + 1);
      }
      END
      SHADER tessellation_control tcs GLSL
      #version 460
      layout(vertices = 3) out;
      in $BLOCK gl_in[];
      out $BLOCK gl_out[];
      void main() {
        gl_TessLevelOuter = float[](1, 1, 1, 1);
        gl_TessLevelInner = float[](1, 1);
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
      CLIP for (int i = 0; i < $C; i++) gl_out[gl_InvocationID].gl_ClipDistance[i] = gl_in[0].gl_ClipDistance[i] + 1;
      CULL for (int i = 0; i < $K; i++) gl_out[gl_InvocationID].gl_CullDistance[i] = gl_in[0].gl_CullDistance[i] + 1;
      }
      END
      SHADER tessellation_evaluation tes GLSL
      #version 460
      layout(triangles) in;
      in $BLOCK gl_in[];
      out $BLOCK;
      void main() {
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
      CLIP for (int i = 0; i < $C; i++) gl_ClipDistance[i] = gl_in[1].gl_ClipDistance[i] + 1;
      CULL for (int i = 0; i < $K; i++) gl_CullDistance[i] = gl_in[1].gl_CullDistance[i] + 1;
      }
      END
      SHADER geometry gs GLSL
      #version 460
      layout(triangles) in;
      layout(triangle_strip, max_vertices = 3) out;
      in $BLOCK gl_in[];
      out $BLOCK;
      void main() {
        for (int v = 0; v < 3; v++) {
          gl_Position = gl_in[v].gl_Position;
      CLIP for (int i = 0; i < $C; i++) gl_ClipDistance[i] = gl_in[v].gl_ClipDistance[i] + 1;
      CULL for (int i = 0; i < $K; i++) gl_CullDistance[i] = gl_in[v].gl_CullDistance[i] + 1;
          EmitVertex();
        }
      }
      END
      SHADER fragment fs GLSL
      #version 460
      in float $ARRAY[$LENGTH];
      layout(location = 0) out vec4 color;
      void main() { color = vec4($ARRAY[0], $ARRAY[$LENGTH - 1], 0, 0) / 255; }
      END
      BUFFER picture FORMAT R8G8B8A8_UNORM
      PIPELINE graphics pipeline
        ATTACH vs
        ATTACH tcs
        ATTACH tes
        ATTACH gs
        ATTACH fs
        FRAMEBUFFER_SIZE 2 2
        BIND BUFFER picture AS color LOCATION 0
      END
      RUN pipeline DRAW_ARRAY AS PATCH_LIST START_IDX 0 COUNT 3
      EXPECT picture IDX 0 0 SIZE 2 2 EQ_RGBA $FIRST $LAST 0 0
      """;

  /** The fragment shader declares only the array that it reads. */
  @ParameterizedTest
  @CsvSource({
    "8, 0, false",
    "7, 1, false",
    "7, 1, true",
    "5, 3, true",
    "4, 4, true",
    "3, 5, false",
    "2, 2, true",
    "1, 7, true",
    "0, 8, true"
  })
  void passesDistancesThroughEveryStage(int clipCount, int cullCount, boolean readsCull) {
    String block =
        "gl_PerVertex { vec4 gl_Position; %s %s }"
            .formatted(
                clipCount > 0 ? "float gl_ClipDistance[$C];" : "",
                cullCount > 0 ? "float gl_CullDistance[$K];" : "");
    int length = readsCull ? cullCount : clipCount;
    int scale = readsCull ? 10 : 1;
    String script =
        PIPELINE
            .replace("$BLOCK", block)
            .replace("CLIP ", clipCount > 0 ? "" : "// ")
            .replace("CULL ", cullCount > 0 ? "" : "// ")
            .replace("$C", Integer.toString(clipCount))
            .replace("$K", Integer.toString(cullCount))
            .replace("$ARRAY", readsCull ? "gl_CullDistance" : "gl_ClipDistance")
            .replace("$LENGTH", Integer.toString(length))
            .replace("$FIRST", Integer.toString(scale + 3))
            .replace("$LAST", Integer.toString(scale * length + 3));
    StageTestHarness.createOptionsPerGeneration()
        .forEach(options -> AmberAssertions.assertPasses(script, options));
  }

  @Test
  void omitsBlockMembersThatALoopDoesNotWrite() {
    byte[] spirv =
        TestShaders.compileGlsl(
            "vert",
            """
            out float gl_ClipDistance[4];
            void main() {
              for (int i = 0; i < gl_VertexIndex; i++) gl_ClipDistance[i] = i;
            }
            """);
    Outputs outputs =
        ((VertexState)
                TestShaders.compileSpirv(spirv, CompileOptions.of(Gpu.TGL)).metadata().stage())
            .outputs();
    assertEquals(0b1111, outputs.clipDistanceMask());
    assertEquals(0, outputs.cullDistanceMask());
    assertEquals(
        List.of(Varying.Kind.DISTANCES), outputs.varyings().stream().map(Varying::kind).toList());
  }
}
