package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.ExpectedFailures;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Implicit derivatives where the lanes of one quad use different textures. */
class DivergentTextureTest {
  private static final String FRAGMENT_INTERFACE =
      """
      layout(location = 0) out vec4 OUTPUT;
      #define position (ivec2(gl_FragCoord.xy) & 7)
      """;
  private static final String COMPUTE_INTERFACE =
      """
      layout(local_size_x = 8, local_size_y = 4, derivative_group_quadsNV) in;
      layout(binding = 3) buffer Out { vec4 results[]; };
      #define position ivec2(gl_LocalInvocationID.xy)
      #define OUTPUT results[gl_LocalInvocationIndex]
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          bias # frag # result = texture(AT(planes), uv) + texture(AT(planes), uv, 0.5);
          compute-bias # comp # result = texture(AT(planes), uv) + texture(AT(planes), uv.yx, 0.5);
          query-lod # frag # result.xy = textureQueryLod(AT(planes), uv) + textureQueryLod(AT(planes), uv.yx);
          shadow # frag # result.xy = vec2(texture(AT(shadows), vec3(uv, 0.5)), texture(AT(shadows), vec3(uv.yx, 0.4), 0.5));
          clamp-and-offset # frag # result = textureClampARB(AT(planes), uv, 0.25) + textureOffset(AT(arrays), vec3(uv, 1), ivec2(1), 0.5);
          loop # frag # [[dont_unroll]] for (int n = 0; n < 3; n++) { result += texture(AT(planes), uv, 0.5); uv = uv.yx * 1.25; }
          many-lookups # frag # vec4 t[12]; for (int n = 0; n < 12; n++) t[n] = texture(AT(planes), uv * (1 + n / 8.0), 0.5); for (int n = 0; n < 12; n++) result += t[n] * t[11 - n];
          """)
  void matchesInterpreter(String name, String stage, String statements) {
    String declarations =
        "#extension GL_EXT_control_flow_attributes : require\n"
            + (stage.equals("frag") ? FRAGMENT_INTERFACE : COMPUTE_INTERFACE);
    try (var harness = new DifferentialHarness()) {
      DifferentialHarness.Case program =
          harness.loadShader(stage, createSource(declarations, statements), 0);
      for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
        for (int width : List.of(8, 16, 32)) {
          for (int budget : List.of(64, 128)) {
            CompileOptions options = DifferentialHarness.createOptions(stage, gpu, width, budget);
            assertEquals(Optional.empty(), program.findMismatch(options), gpu + " SIMD" + width);
          }
        }
      }
      String prefix = name + " ";
      ExpectedFailures.ofName("divergent-textures")
          .assertMatches(
              program.describeUncomparedOutput().stream().map(prefix::concat).toList(),
              entry -> entry.startsWith(prefix));
    }
  }

  private static String createSource(String declarations, String statements) {
    return """
    #version 460
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_ARB_sparse_texture_clamp : require
    #extension GL_NV_compute_shader_derivatives : enable
    layout(binding = 0) uniform sampler2D planes[4];
    layout(binding = 1) uniform sampler2DShadow shadows[4];
    layout(binding = 2) uniform sampler2DArray arrays[4];
    #define AT(textures) textures[nonuniformEXT(index)]
    %s
    void main() {
      int index = position.x & 1 | (position.y & 1) << 1;
      vec2 uv = vec2(position) * vec2(0.171875, 0.140625) + 0.0390625;
      vec4 result = vec4(0);
      %s
      OUTPUT = result;
    }
    """
        .formatted(declarations, statements);
  }
}
