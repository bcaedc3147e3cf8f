package dev.kiln.intel.message;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VolatileReadTest {
  private static final String DECLARATIONS =
      """
      layout(local_size_x = 16) in;
      layout(binding = 0) volatile buffer Flags { int flag; i64vec4 wide[]; };
      layout(binding = 1, rgba32i) volatile uniform iimage2D image;
      layout(binding = 2) buffer Result { int result; };
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          while (flag == 0) {}                           | 1
          while (imageLoad(image, ivec2(0)).y == 0) {}   | 1
          int unused = flag;                             | 0
          i64vec4 unused = wide[0];                      | 0
          i64vec4 unused = wide[gl_LocalInvocationID.x]; | 0
          ivec4 unused = imageLoad(image, ivec2(0));     | 0
          """)
  void keepsReadWhoseResultIsNotStored(String statement, int expectedLoopCount) {
    byte[] spirv =
        new ComputeShader(DECLARATIONS + "void main() {" + statement + " result = 7; }").spirv();
    try (var compiler = new Compiler()) {
      for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
        CompiledShader shader =
            compiler.compile(spirv, CompileOptions.of(gpu).withValidation(true));
        assertEquals(List.of(), shader.verify());
        assertEquals(expectedLoopCount, shader.statistics().loops(), shader::assembly);
        // The volatile resource and the result.
        assertEquals(2, shader.metadata().bindings().size());
        assertEquals(
            1,
            shader
                .assembly()
                .lines()
                .filter(line -> line.matches(".*send.* r\\d+ +r[1-9].*writes [1-9].*"))
                .limit(1)
                .count(),
            shader::assembly);
      }
    }
  }
}
