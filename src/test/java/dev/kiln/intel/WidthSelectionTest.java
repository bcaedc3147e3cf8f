package dev.kiln.intel;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Kernel;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests when a shader gets SIMD32, alone or as an additional kernel. */
class WidthSelectionTest {
  private static final String SAMPLE = "color = texture(image, uv.xy) * scale;";

  @AutoClose private final Compiler compiler = new Compiler();
  @AutoClose private final SourceCompiler sources = new SourceCompiler();

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # target, sample count, coarse pixels, then the expected widths
          TGL,  0, false, 16 32
          DG2,  1, false, 16 32
          LNL,  0, false, 16 32
          LNL,  4, false, 16 32
          PTL,  1, false, 16 32
          PTL, 16, false, 16
          DG2,  1, true,  16
          LNL,  0, true,  16 32
          """)
  void addsWideKernelIfPipelineStateAllowsIt(
      Gpu gpu, int sampleCount, boolean coarse, String expected) {
    PipelineState state =
        PipelineState.DEFAULT.withSamples(sampleCount).withVariableShadingRate(coarse);
    assertEquals(
        expected, formatWidths(compileFragment(SAMPLE, CompileOptions.of(gpu).withState(state))));
  }

  @Test
  void omitsWideKernelWithoutLatencyToHideOrRegistersToSpare() {
    CompileOptions options = CompileOptions.of(Gpu.TGL);
    assertEquals("16", formatWidths(compileFragment("color = uv * scale;", options)));
    String fourSamples =
        "color = mat4(texture(image, uv.xy), texture(image, uv.yz), texture(image, uv.zw),"
            + " texture(image, uv.wx)) * uv;";
    assertEquals("16", formatWidths(compileFragment(fourSamples, options.withRegisterBudget(64))));
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void compilesEachKernelAsIfItsWidthWereRequested(Gpu gpu) {
    CompileOptions options = CompileOptions.of(gpu);
    CompiledShader shader = CompiledShader.read(compileFragment(SAMPLE, options).elf());
    assertEquals("16 32", formatWidths(shader));
    assertEquals(List.of(), shader.verify());
    for (Kernel kernel : shader.kernels()) {
      int width = kernel.metadata().execution().simdWidth();
      CompiledShader expected = compileFragment(SAMPLE, options.withSimd(width));
      assertEquals(1, expected.kernels().size());
      assertEquals(expected.metadata(), kernel.metadata());
      assertArrayEquals(expected.code(), kernel.instructions());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # workgroup size | statement | the expected width
          64 | data[i] = data[i + 1];                           | 32
          16 | data[i] = data[i + 1];                           | 16
          64 | tile[i] = data[i]; barrier(); data[i] = tile[0]; | 16
          """)
  void widensComputeShaderThatWaitsForMemory(int workgroupSize, String statement, String expected) {
    String source =
        """
        #version 450
        layout(local_size_x = %d) in;
        layout(binding = 0) buffer Data { float data[]; };
        shared float tile[1024];
        void main() {
          uint i = gl_GlobalInvocationID.x;
          %s
        }
        """
            .formatted(workgroupSize, statement);
    assertEquals(expected, formatWidths(compile("a.comp", source, CompileOptions.of(Gpu.DG2))));
  }

  /** Until they are coalesced, a loop-carried value and its next value count separately. */
  @Test
  void keepsSimd16IfCoalescingMakesItFit() {
    String source =
        """
        #version 450
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Data { uint count; float data[]; };
        void main() {
          uint i = gl_LocalInvocationID.x * 36;
          float sums[36];
          for (uint k = 0; k < 36; k++) sums[k] = data[i + k];
          for (uint n = 0; n < count; n++) {
            for (uint k = 0; k < 36; k++) sums[k] *= float(n);
          }
          for (uint k = 0; k < 36; k++) data[i + k] = sums[k];
        }
        """;
    CompiledShader shader = compile("a.comp", source, CompileOptions.of(Gpu.TGL));
    assertEquals("16", formatWidths(shader));
    assertEquals(0, shader.statistics().spills());
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2"})
  void readsHalvesOfSamplerResponseInPlace(Gpu gpu) {
    String assembly = compileFragment(SAMPLE, CompileOptions.of(gpu).withSimd(32)).assembly();
    assertFalse(assembly.substring(assembly.indexOf("send.smpl")).contains(" mov "), assembly);
  }

  private CompiledShader compileFragment(String body, CompileOptions options) {
    String source =
        """
        #version 450
        layout(binding = 0) uniform sampler2D image;
        layout(push_constant) uniform Constants { vec4 scale; };
        layout(location = 0) in vec4 uv;
        layout(location = 0) out vec4 color;
        void main() { %s }
        """;
    return compile("a.frag", source.replace("%s", body), options);
  }

  private CompiledShader compile(String name, String source, CompileOptions options) {
    SourceOptions glsl =
        SourceOptions.of(Language.GLSL)
            .withStage(SourceStage.ofExtension(name.substring("a.".length())).orElseThrow());
    return compiler.compile(sources.compile(source, name, glsl), options);
  }

  private static String formatWidths(CompiledShader shader) {
    return shader.kernels().stream()
        .map(kernel -> String.valueOf(kernel.metadata().execution().simdWidth()))
        .collect(Collectors.joining(" "));
  }
}
