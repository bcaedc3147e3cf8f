package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.testing.HighPressureShaders;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Private arrays share scratch memory only if their live ranges are disjoint. */
class PrivateArraySharingTest {
  private static final int LANE_COUNT = 16;

  /** Each array has 1 KiB per lane. The second is accessed in wider cells. */
  private static String createSource(String body) {
    return """
    #version 460
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Data { uint count; uint results[16]; };
    #define ID gl_LocalInvocationIndex
    #define FILL_A for (uint i = 0u; i < count; i++) a[i] = i + ID;
    #define FILL_B for (uint i = 0u; i < count / 4u; i++) b[i] = uvec4(1000u * i);
    #define READ_A sum += a[count - 1u - ID];
    #define READ_B sum += b[ID][ID & 3u];
    void main() {
      uint a[256];
      uvec4 b[64];
      uint sum = 0u;
      %s
      results[ID] = sum;
    }
    """
        .formatted(body);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FILL_A READ_A FILL_B READ_B | 1
          FILL_A FILL_B READ_B READ_A | 2
          FILL_A for (uint n = 0u; n < count / 128u; n++) { sum = 0u; READ_A FILL_B READ_B } | 2
          for (uint n = 0u; n < count / 128u; n++) { sum = 0u; if (n == 0u) { FILL_A } READ_A FILL_B READ_B } | 2
          """)
  void allocatesOnlyArraysThatAreLiveTogether(String body, int liveArrayCount) {
    String source = createSource(body);
    String script =
        HighPressureShaders.formatScript(source, 256, LANE_COUNT, id -> 255 + 1000 * id);
    try (var compiler = new Compiler();
        var sources = new SourceCompiler()) {
      byte[] spirv =
          sources.compile(
              source, "test.comp", SourceOptions.of(Language.GLSL).withStage(SourceStage.COMPUTE));
      for (Gpu gpu : List.of(Gpu.TGL, Gpu.LNL)) {
        CompileOptions options = CompileOptions.of(gpu).withSimd(LANE_COUNT);
        assertEquals(
            liveArrayCount * LANE_COUNT * 1024,
            compiler.compile(spirv, options).metadata().execution().scratchBytes());
        AmberAssertions.assertPasses(script, options);
      }
    }
  }
}
