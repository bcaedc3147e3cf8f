package dev.kiln.tools.opengl;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.opengl.AtomicCounter;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramException.Kind;
import dev.kiln.opengl.StageModule;
import dev.kiln.opengl.Uniform;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.SourceCompiler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShaderTestCompilerTest {
  private static final Path RESOURCES = Path.of("src/test/resources/opengl");
  private static final String VERTEX =
      "[vertex shader]\nvoid main() { gl_Position = gl_Vertex; }\n";

  @AutoClose private static final SourceCompiler SOURCE_COMPILER = new SourceCompiler();

  private static OpenGlProgram compileText(String text) {
    return new ShaderTestCompiler(SOURCE_COMPILER).compileProgram(ShaderTestFile.parse("a", text));
  }

  private static OpenGlProgram compileResource(String name) throws IOException {
    return compileText(Files.readString(RESOURCES.resolve(name + ".shader_test")));
  }

  private static List<String> describeUniforms(List<Uniform> uniforms) {
    return uniforms.stream()
        .map(u ->
            "%s %s[%d] location %d offset %d strides %d %d"
                .formatted(
                    u.type(),
                    u.name(),
                    u.arrayLength(),
                    u.location(),
                    u.offset(),
                    u.arrayStride(),
                    u.matrixStride()))
        .toList();
  }

  @Test
  void laysOutOneDefaultBlockForAllStages() throws IOException {
    OpenGlProgram program = compileResource("resources");
    assertEquals(
        List.of(
            "mat4 gl_ModelViewProjectionMatrix[0] location 0 offset 0 strides 0 16",
            "vec3 lights[0].direction[0] location 1 offset 64 strides 0 0",
            "bool lights[0].isOn[0] location 2 offset 76 strides 0 0",
            "vec3 lights[1].direction[0] location 3 offset 80 strides 0 0",
            "bool lights[1].isOn[0] location 4 offset 92 strides 0 0",
            "mat2x3 basis[0] location 5 offset 96 strides 0 16",
            "vec2 gl_KilnWindowY[0] location 11 offset 128 strides 0 0"),
        describeUniforms(program.uniforms()));
    ByteBuffer block = ByteBuffer.wrap(program.createDefaultBlock()).order(ByteOrder.LITTLE_ENDIAN);
    assertEquals(
        List.of(1f, 2f, 3f, 0f, 4f, 5f, 6f, 0f, 1f, 0f, 0f, 0f),
        Stream.generate(block.position(96)::getFloat).limit(12).toList());
    assertEquals(0, block.remaining());
  }

  @Test
  void reflectsBlocksOpaqueUniformsAndAttributes() throws IOException {
    OpenGlProgram program = compileResource("resources");
    assertEquals(
        List.of("Log 2 0 0 at 3: 16", "Material[0] 1 0 0 at 0: 64", "Material[1] 1 0 1 at 0: 64"),
        program.blocks().stream()
            .map(b ->
                "%s %d %d %d at %d: %d"
                    .formatted(
                        b.name(), b.set(), b.binding(), b.element(), b.bindingPoint(), b.size()))
            .toList());
    assertEquals(
        List.of(
            // glslang stores a boolean member as an integer, and does not record the difference.
            "bool Material.isLit[0] location -1 offset 0 strides 0 0",
            "mat2x3 Material.tint[0] location -1 offset 16 strides 0 16"),
        describeUniforms(program.blocks().getLast().members()));
    assertEquals(
        List.of("uimage2D histogram 3", "sampler2D bound 1", "sampler2DRect unbound 0"),
        program.opaqueUniforms().stream()
            .map(u -> u.type() + " " + u.name() + " " + u.getInitialUnit(1))
            .toList());
    assertEquals(List.of(new AtomicCounter("counters", 2, 1, 8)), program.atomicCounters());
    assertEquals(
        List.of("gl_Vertex 0 0", "narrow 2 3", "wide 1 1"),
        program.attributes().stream()
            .map(a -> a.name() + " " + a.location() + " " + a.slot())
            .toList());
    assertEquals(1, program.fragmentOutputs().getFirst().location());
  }

  @Test
  void matchesSpirvUniformsByLocation() throws IOException {
    assertEquals(
        List.of(
            "vec4 [0] location 7 offset 0 strides 0 0",
            "vec4 palette[3] location 0 offset 16 strides 16 0"),
        describeUniforms(compileResource("spirv").uniforms()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"resources", "spirv"})
  void lowersToValidVulkanModules(String name, @TempDir Path directory) throws IOException {
    for (StageModule stage : compileResource(name).stages()) {
      Path module = Files.write(directory.resolve("a.spv"), stage.spirv());
      Command result =
          ExternalTools.run(
              "spirv-val", "--target-env", "vulkan1.2", "--uniform-buffer-standard-layout", module);
      assertEquals("", result.err() + result.out());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "uniform vec4 sample;\nvoid main() { gl_FragColor = sample * 1.0f + noise4(1.0); }",
        "#version 100\nuniform lowp vec4 sample;\nvoid main() { gl_FragData[0] = sample; }",
        "#version 320 es\nuniform lowp vec4 sample_; out lowp vec4 c; void main() { c = sample_; }",
        "#version 120\n#extension GL_ARB_arrays_of_arrays : require\nuniform vec4 sample[2][2];\n"
            + "void main() { gl_FragColor = \\\n sample[1][1]; }",
        "#extension GL_EXT_gpu_shader4 : enable\nuniform vec4 sample;\n"
            + "void main() { gl_FragColor = sample; }",
        "uniform vec4 sample;\nvec4 f() { return sample; }\n"
            + "[fragment shader]\nvec4 f();\nvoid main() { gl_FragColor = f(); }"
      })
  void compilesEachDialect(String source) {
    OpenGlProgram program = compileText("[fragment shader]\n" + source);
    assertTrue(program.uniforms().getFirst().name().matches("sample_?(\\[0])?"));
    try (Compiler compiler = new Compiler()) {
      byte[] module = program.stages().getFirst().spirv();
      assertEquals(
          1, compiler.compile(module, CompileOptions.of(Gpu.TGL)).metadata().statistics().sends());
    }
  }

  @Test
  void appliesInvariantPragmaWithoutMatchingIt() {
    String program =
        """
        [vertex shader]
        #version 120
        %s varying float v;
        void main() { v = dot(gl_Color, gl_Vertex) + gl_Normal.x; gl_Position = gl_Vertex; }
        [fragment shader]
        varying float v;
        void main() { gl_FragColor = vec4(v); }
        """;
    assertThrows(ProgramException.class, () -> compileText(program.formatted("invariant")));
    assertEquals(0, countInvariantOutputs(compileText(program.formatted(""))));
    assertEquals(
        2, countInvariantOutputs(compileText(program.formatted("#pragma STDGL invariant(all)\n"))));
  }

  private static long countInvariantOutputs(OpenGlProgram program) {
    IntBuffer words =
        ByteBuffer.wrap(program.stages().getFirst().spirv())
            .order(ByteOrder.LITTLE_ENDIAN)
            .asIntBuffer();
    int decorate = 3 << 16 | SpirvOpcode.OpDecorate.number;
    return IntStream.range(2, words.limit())
        .filter(i -> words.get(i - 2) == decorate && words.get(i) == Decoration.INVARIANT)
        .count();
  }

  static Stream<Arguments> listInvalidPrograms() {
    return Stream.of(
        arguments(
            VERTEX + "[fragment shader]\n\nvoid main() { x; }",
            Kind.COMPILE,
            "a:5: error: 'x' : undeclared identifier"),
        arguments(
            "[require]\nGLSL >= 3.30\n[fragment shader]\nvoid main() { x; }",
            Kind.COMPILE,
            "a:4: error: 'x' : undeclared identifier"),
        arguments(VERTEX + "[fragment shader]\n#error no\n", Kind.COMPILE, "a:4: error: '#error'"),
        arguments("[require]\n", Kind.COMPILE, "a: error: the file has no shader section"),
        arguments("\n[vertex shader spirv]\nOpNone", Kind.COMPILE, "a:3: error: "),
        arguments(
            "[vertex shader spirv]\nOpCapability Shader",
            Kind.COMPILE,
            "a: error: invalid SPIR-V: the module has no VERTEX entry point named 'main'"),
        arguments(
            VERTEX + "[fragment shader]\nvarying vec4 v;\nvoid main() { gl_FragColor = v; }",
            Kind.LINK,
            "a: link error: input 'v' of the FRAGMENT stage is not an output of the VERTEX stage"),
        arguments(
            "[vertex shader]\nuniform vec4 u;\nvoid main() { gl_Position = u; }\n"
                + "[fragment shader]\nuniform float u;\nvoid main() {}",
            Kind.LINK,
            "Types must match"),
        arguments(
            """
            [require]
            GLSL >= 4.10
            [vertex shader]
            layout(location = 0) out vec4 v[2];
            void main() {}
            [fragment shader]
            layout(location = 1) in vec4 v[2];
            out vec4 color;
            void main() { color = v[0]; }
            """,
            Kind.LINK,
            "input 'v' of the FRAGMENT stage is not an output of the VERTEX stage"),
        arguments("[vertex shader]\nvoid main() {}", Kind.LINK, "must write gl_Position"),
        arguments(
            """
            [require]
            GLSL >= 1.30
            [vertex shader]
            void main() { gl_FrontColor = gl_Position = gl_Vertex; }
            [fragment shader]
            smooth in vec4 gl_Color;
            void main() { gl_FragColor = gl_Color; }
            """,
            Kind.LINK,
            "gl_FrontColor and gl_Color have different interpolation"),
        arguments(
            "[vertex shader]\nuniform vec4 u[70000];\nvoid main() { gl_Position = u[1]; }",
            Kind.LINK,
            "the default uniform block needs 1120000 bytes; the maximum is 1048576"),
        arguments(
            "[vertex program]\n!!ARBvp1.0",
            Kind.UNSUPPORTED,
            "a:1: error: section [vertex program] is not supported"),
        arguments(
            "[vertex shader]\n#version 400\n#extension GL_ARB_bindless_texture : require\n",
            Kind.UNSUPPORTED,
            "a: error: extension GL_ARB_bindless_texture is not supported"));
  }

  @ParameterizedTest
  @MethodSource("listInvalidPrograms")
  void rejectsInvalidProgram(String text, Kind kind, String message) {
    ProgramException error = assertThrows(ProgramException.class, () -> compileText(text));
    assertTrue(error.getMessage().contains(message), error.getMessage());
    assertEquals(kind, error.kind());
  }
}
