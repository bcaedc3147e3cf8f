package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.testing.TestShaders;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Checks that the search finds inputs and specialization constants that cover the entire shader.
 */
class ShaderCheckTest {
  private static final String DECLARATIONS =
      """
      layout(local_size_x_id = 0) in;
      layout(constant_id = 1) const bool ON = false;
      layout(constant_id = 2) const uint TILE = 4u;
      layout(push_constant) uniform Sizes { uint count; float rounds; };
      layout(binding = 0) buffer Out { uint m[]; };
      shared uint tile[TILE];
      """;

  @AutoClose private final Compiler compiler = new Compiler();

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          100% coverage                          # if (ON) m[1] = m[2] * m[3] + 7u; m[0] = 1u;
          100% coverage                          # if (count > 5000u && count % 1024u != 0u) m[0] = count;
          100% coverage                          # if (count % 4u == 0u) m[0] = 1u; if (count > 900u) m[1] = 2u;
          100% coverage                          # for (int k = 0; k < int(rounds); k++) m[k] = 3u;
          100% coverage with --spec 0=64         # for (uint k = 0u; k < 9u; k += gl_WorkGroupSize.x / 8u) m[k] = k;
          100% coverage with --spec 0=64 --spec 1=32 # if (ON) m[0] = 1u;
          100% coverage with --spec 0=64 --spec 2=32 # uint k = gl_WorkGroupID.x + 20u; tile[k] = 5u; barrier(); m[0] = tile[k];
          """)
  void reachesFullCoverage(String detail, String statements) {
    byte[] spirv =
        TestShaders.compileGlsl("comp", DECLARATIONS + "void main() { " + statements + " }");
    assertEquals(
        new CheckResult(Status.PASSED, detail),
        ShaderCheck.checkShader(compiler, spirv, CompileOptions.of(Gpu.TGL), 0));
  }

  @Test
  void usesOneLodForQuadAcrossCubeEdge() {
    String source =
        """
        layout(binding = 0) uniform samplerCube sky;
        layout(location = 0) out vec4 color;
        void main() {
          vec2 step = vec2(ivec2(gl_FragCoord.xy) & 1);
          vec3 first = vec3(0.6275, 0.6028, 0.5078);
          color = texture(sky, first + mat2x3(-0.03, 0.031, 0.025, -0.032, 0.045, 0.048) * step);
        }
        """;
    assertEquals(
        new CheckResult(Status.PASSED, "100% coverage"),
        ShaderCheck.checkShader(
            compiler, TestShaders.compileGlsl("frag", source), CompileOptions.of(Gpu.TGL), 0));
  }
}
