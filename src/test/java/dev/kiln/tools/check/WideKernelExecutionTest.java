package dev.kiln.tools.check;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that a fault in either kernel of a fragment shader is detected. */
class WideKernelExecutionTest {
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);
  private static final int NO_KERNEL = -1;

  /** The little-endian bytes of the float immediates 0.7 and 0.35. */
  private static final String FACTOR = "333?";

  private static final String WRONG_FACTOR = "33\u00b3>";

  private static final String FRAGMENT =
      """
      #version 450
      layout(binding = 0) buffer Data { vec4 data[]; };
      layout(location = 0) out vec4 color;
      void main() { color = data[int(gl_FragCoord.x) & 1] * 0.7; }
      """;

  private static final String SCRIPT =
      """
      #!amber
      SHADER vertex vertex_shader PASSTHROUGH
      SHADER fragment fragment_shader GLSL
      %sEND
      BUFFER data DATA_TYPE float SIZE 8 FILL 2.0
      BUFFER frame FORMAT R8G8B8A8_UNORM
      PIPELINE graphics draw
        ATTACH vertex_shader
        ATTACH fragment_shader
        FRAMEBUFFER_SIZE 16 16
        BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
        BIND BUFFER frame AS color LOCATION 0
      END
      RUN draw DRAW_RECT POS 0 0 SIZE 16 16
      EXPECT frame IDX 0 0 SIZE 16 16 EQ_RGBA 255 255 255 255
      """
          .formatted(FRAGMENT);

  @AutoClose private final Compiler compiler = new Compiler();
  @AutoClose private final SourceCompiler sources = new SourceCompiler();

  @ParameterizedTest
  @CsvSource({"-1, PASSED, coverage", "0, FAILED, SIMD16", "1, FAILED, SIMD32"})
  void checksEachKernel(int kernelIndex, Status expected, String expectedDetail) {
    byte[] spirv =
        sources.compile(
            FRAGMENT, "a.frag", SourceOptions.of(Language.GLSL).withStage(SourceStage.FRAGMENT));
    byte[] elf = corruptKernel(compiler.compile(spirv, OPTIONS), kernelIndex);
    CheckResult result =
        new DifferentialTester(new ShaderUnderTest(compiler, spirv, OPTIONS), elf).run(0);
    assertEquals(expected, result.status());
    assertTrue(result.detail().contains(expectedDetail), result.detail());
  }

  @ParameterizedTest
  @CsvSource({"-1, PASSED", "0, FAILED", "1, FAILED"})
  void drawsWithBothKernels(int kernelIndex, Status expected) {
    Amber.Loader loader =
        (scriptCompiler, spirv, options) -> {
          CompiledShader shader = scriptCompiler.compile(spirv, options);
          return Driver.load(
              corruptKernel(shader, shader.kernels().size() > 1 ? kernelIndex : NO_KERNEL));
        };
    try (Amber amber = new Amber(OPTIONS, loader, new SourceCompiler())) {
      assertEquals(expected, amber.run(SCRIPT).status());
    }
  }

  private static byte[] corruptKernel(CompiledShader shader, int kernelIndex) {
    if (kernelIndex == NO_KERNEL) {
      return shader.elf();
    }
    String code = new String(shader.kernels().get(kernelIndex).instructions(), ISO_8859_1);
    String corrupted = code.replace(FACTOR, WRONG_FACTOR);
    assertNotEquals(code, corrupted);
    return new String(shader.elf(), ISO_8859_1).replace(code, corrupted).getBytes(ISO_8859_1);
  }
}
