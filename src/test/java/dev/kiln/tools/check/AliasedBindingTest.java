package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.testing.TestShaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Variables of different types that have one binding, as Direct3D translators declare them. */
class AliasedBindingTest {
  private static final String INTERFACE =
      """
      #extension GL_EXT_samplerless_texture_functions : require
      #extension GL_EXT_nonuniform_qualifier : require
      layout(location = 0) flat in ivec2 p;
      layout(location = 0) out vec4 o;
      """;
  private static final String TWO_BUFFERS =
      """
      layout(binding = 0) uniform B { vec4 b; };
      layout(binding = 0) buffer U { vec4 u; };
      void main() { o = %s; }
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        layout(binding = 1) uniform texture2D t;
        layout(binding = 1, r32f) uniform readonly image2D u;
        void main() { o = texelFetch(t, p, 0) + imageLoad(u, p); }
        """,
        """
        layout(binding = 0) uniform B { vec4 b; };
        layout(binding = 0) uniform texture2D t;
        layout(binding = 0) uniform sampler s;
        layout(binding = 0) readonly buffer U { vec4 u; };
        void main() { o = b + u * textureLod(sampler2D(t, s), vec2(0.5), 0); }
        """,
        """
        layout(binding = 0) uniform texture2D planes[];
        layout(binding = 0) uniform texture3D volumes[];
        layout(binding = 0) readonly buffer U { vec4 u; } buffers[];
        void main() {
          int i = p.x & 3;
          o = texelFetch(planes[i], p, 0) + texelFetch(volumes[i + 4], p.xyx, 0) + buffers[i + 8].u;
        }
        """
      })
  void comparesEveryAlias(String source) {
    CheckResult result = checkCode(source, source);
    assertEquals(Status.PASSED, result.status(), result.detail());
  }

  @Test
  void detectsCodeThatReadsTheWrongAlias() {
    assertEquals(
        Status.FAILED,
        checkCode(TWO_BUFFERS.formatted("b - u"), TWO_BUFFERS.formatted("u - b")).status());
  }

  @Test
  void skipsOneDescriptorThatIsAccessedWithTwoFormats() {
    String source =
        """
        layout(binding = 2, rgba8) uniform readonly image2D a;
        layout(binding = 2, r32f) uniform readonly image2D b;
        void main() { o = imageLoad(a, p) + imageLoad(b, p); }
        """;
    assertEquals(
        CheckResult.ofSkip(
            "one descriptor of set 0, binding 2 is accessed as both plane storage image of format 4"
                + " and plane storage image of format 3"),
        checkCode(source, source));
  }

  @Test
  void ignoresReadOnlyMemoryThatAnotherGeneratedPointerOverwrites() {
    String source =
        """
        #extension GL_EXT_buffer_reference : require
        layout(local_size_x = 256) in;
        layout(buffer_reference) readonly restrict buffer Source { uint count; };
        layout(buffer_reference) buffer Destination { uvec4 values[]; };
        layout(push_constant) uniform Pointers { Source source; Destination destination; };
        layout(binding = 0) buffer Result { uint results[]; };
        void main() {
          uint i = gl_LocalInvocationIndex;
          destination.values[i] = uvec4(i + 7);
          results[i] = source.count;
        }
        """;
    try (var compiler = new Compiler()) {
      byte[] spirv = TestShaders.compileGlsl("comp", source);
      CheckResult result = ShaderCheck.checkShader(compiler, spirv, CompileOptions.of(Gpu.TGL), 0);
      assertEquals(Status.PASSED, result.status(), result.detail());
    }
  }

  /** Compares the code of {@code compiledSource} with the IR of {@code referenceSource}. */
  private static CheckResult checkCode(String referenceSource, String compiledSource) {
    CompileOptions options = CompileOptions.of(Gpu.TGL);
    try (var compiler = new Compiler()) {
      byte[] reference = TestShaders.compileGlsl("frag", INTERFACE + referenceSource);
      byte[] compiled = TestShaders.compileGlsl("frag", INTERFACE + compiledSource);
      byte[] elf = compiler.compile(compiled, options).elf();
      return new DifferentialTester(new ShaderUnderTest(compiler, reference, options), elf).run(0);
    }
  }
}
