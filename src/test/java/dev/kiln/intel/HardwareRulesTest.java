package dev.kiln.intel;

import static dev.kiln.amber.AmberAssertions.assertPassesOnAllTargets;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.elf.ComputeState;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.TestShaders;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests hardware and runtime requirements that do not affect simulated results. Every executed
 * shader also passes through the ISA validator.
 */
class HardwareRulesTest {
  private static final String SHARED_FENCE = "0x0210011F";
  private static final String PORT_FENCE = "0x0219E000";

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          1 # s[i] = i; d[i] = s[d[i]];
          1 # s[i] = i; barrier(); d[i] = s[d[i]];
          2 # s[i] = i; barrier(); d[i] = atomicAdd(s[d[i]], i);
          1 # for (uint n = 0; n < count; n++) { if (i < n) s[i] = n; barrier(); d[i] += s[n]; }
          2 # s[i] = i; if (count > 1) { barrier(); d[i] = s[d[i]]; }
          2 # for (uint n = 0; ; n++) { s[i] = n; if (n == count) break; barrier(); d[i] += s[n]; }
          """)
  void fencesSharedWritesBeforeEndOfThreadOnEveryPath(int expectedFenceCount, String body) {
    String source =
        """
        layout(local_size_x = 64) in;
        layout(push_constant) uniform P { uint count; };
        layout(binding = 0) buffer B { uint d[]; };
        shared uint s[64];
        void main() { uint i = gl_LocalInvocationIndex; %s }
        """
            .formatted(body);
    for (Gpu gpu : new Gpu[] {Gpu.DG2, Gpu.LNL}) {
      String assembly = compileShader(source, gpu).assembly();
      assertEquals(
          expectedFenceCount,
          assembly.lines().filter(it -> it.contains(SHARED_FENCE)).count(),
          assembly);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          0 # uint unused = d[i];
          1 # d[i] = i;
          1 # d[i] = i; memoryBarrierBuffer();
          2 # d[i] = i; memoryBarrierBuffer(); d[i + 64] = i;
          """)
  void fencesWritesBeforeEndOfThreadOnXeLp(int expectedFenceCount, String body) {
    assertEquals(
        expectedFenceCount,
        compileToListing(body, Gpu.TGL).stream().filter(it -> it.contains(PORT_FENCE)).count());
  }

  @ParameterizedTest
  @CsvSource({"TGL, " + PORT_FENCE, "DG2, 0x0210651F"})
  void waitsForImageAtomicFenceBeforeEndOfThread(Gpu gpu, String fence) {
    String source =
        """
        layout(binding = 0, r32ui) uniform uimage2D counts;
        void main() { imageAtomicAdd(counts, ivec2(gl_WorkGroupID), 1); }
        """;
    assertWaitsForFence(compileShader(source, gpu).assembly(), fence);
  }

  @Test
  void waitsForStoreFenceBeforeEndOfThreadOnXeLp() {
    assertWaitsForFence(String.join("\n", compileToListing("d[i] = 1;", Gpu.TGL)), PORT_FENCE);
  }

  @Test
  void fencesSpillsBeforeEndOfThreadOnXeLp() {
    String source =
        """
        #version 460
        layout(binding = 0) uniform sampler2D image;
        layout(location = 0) out vec4 color;
        void main() {
          vec4 texels[16];
          for (int n = 0; n < 16; n++) texels[n] = texture(image, gl_FragCoord.xy * n);
          color = vec4(1);
          for (int n = 0; n < 16; n++) color += texels[n];
          for (int n = 0; n < 16; n++) color = sin(color) * texels[n];
        }
        """;
    byte[] spirv = TestShaders.compileVersionedGlsl("frag", source);
    CompileOptions options = CompileOptions.of(Gpu.TGL).withRegisterBudget(48);
    assertWaitsForFence(TestShaders.compileSpirv(spirv, options).assembly(), PORT_FENCE);
  }

  /** Asserts that an instruction after the last {@code fence} waits for its response. */
  private static void assertWaitsForFence(String assembly, String fence) {
    assertTrue(assembly.contains(fence), assembly);
    Matcher token = Pattern.compile("\\$\\d+(?![\\d.])").matcher(assembly);
    assertTrue(token.find(assembly.lastIndexOf(fence)), assembly);
    assertTrue(assembly.substring(token.end()).contains(token.group() + ".dst"), assembly);
  }

  @Test
  void flushesSourceCacheBeforeDisablingChannelsOnXeLp() {
    List<String> lines =
        compileToListing("for (uint n = 0; n < d[i]; n++) if (n != i) d[n]++;", Gpu.TGL);
    int branchCount = 0;
    for (int line = 0; line < lines.size(); line++) {
      if (lines.get(line).matches(".*f\\d\\.\\d\\) +(if|break|while) .*")) {
        branchCount++;
        assertTrue(
            lines.subList(line - 3, line).stream().anyMatch(it -> it.contains("csel")),
            lines.get(line));
      }
    }
    assertTrue(branchCount >= 2, lines.toString());
  }

  @Test
  void requestsAllLocalIdsAndEndsWithNopOnXeLp() {
    CompiledShader shader = compileShader("layout(local_size_x = 64) in; void main() {}", Gpu.TGL);
    assertEquals(3, ((ComputeState) shader.metadata().stage()).localIdDimensions());
    assertEquals("nop", shader.assembly().lines().toList().getLast().strip());
  }

  @Test
  void indexesPushConstantBytes() {
    assertComputes(
        "layout(push_constant) uniform P { uint8_t bytes[16]; };",
        "d[i] = uint(bytes[d[i]]) + uint(bytes[d[4] + 6]) * 100;",
        "701 702 703 704");
  }

  @Test
  void computesHalfFloatMathOnUniformValues() {
    assertComputes("", "d[i] += uint(exp2(float16_t(d[4] + 3)));", "8 9 10 11");
  }

  @Test
  void computesMultiplyAddWithNarrowOrStridedFactors() {
    assertComputes(
        "",
        """
        uint x = d[i], halves = x * 0x10001u;
        float16_t a = float16_t(float(x) + 0.5), b = float16_t(float(x) * 2);
        d[i] = (x * i + halves) % 16 + ((x * (halves >> 16) + x) << 4) + (uint(fma(a, b, b)) << 8);
        """,
        "0 0x522 0xe66 0x1bcc");
  }

  @Test
  void computesAtomicMinOfDoubles() {
    assertComputes(
        "layout(binding = 0) coherent buffer W { double wide[]; };",
        """
        uint x = d[i];
        atomicMin(wide[3], -double(x));
        barrier();
        d[i] = uint(-wide[3]) + x;
        """,
        "3 4 5 6");
  }

  private static List<String> compileToListing(String body, Gpu gpu) {
    String source =
        """
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { uint d[]; };
        void main() { uint i = gl_LocalInvocationIndex; %s }
        """
            .formatted(body);
    return compileShader(source, gpu).assembly().lines().toList();
  }

  private static CompiledShader compileShader(String source, Gpu gpu) {
    return TestShaders.compileSpirv(new ComputeShader(source).spirv(), CompileOptions.of(gpu));
  }

  /**
   * Runs four invocations on a buffer of the dwords 0, 1, 2, 3 followed by zeros. Push constant
   * byte n has the value n + 1.
   */
  private static void assertComputes(String declarations, String body, String expected) {
    assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute shader GLSL
        #version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer B { uint d[]; };
        %s
        void main() { uint i = gl_LocalInvocationIndex; %s }
        END
        BUFFER words DATA_TYPE uint32 DATA 0 1 2 3 0 0 0 0 END
        BUFFER bytes DATA_TYPE uint8 SIZE 16 SERIES_FROM 1 INC_BY 1
        PIPELINE compute run
          ATTACH shader
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER bytes AS push_constant
        END
        RUN run 1 1 1
        EXPECT words IDX 0 EQ %s
        """
            .formatted(declarations, body, expected));
  }
}
