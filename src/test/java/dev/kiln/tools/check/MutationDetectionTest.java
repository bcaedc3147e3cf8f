package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.ExpectedFailures;
import dev.kiln.testing.TestShaders;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks that the differential tester detects small mutations, in every stage. */
@Tag("slow")
class MutationDetectionTest {
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);
  private static final long INSTRUCTION_LIMIT = 1_000_000;
  private static final int ADD = 0x40;
  private static final int MUL = 0x41;
  private static final int SHADER_STRIDE = Integer.getInteger("kiln.every", 3);

  private static final String VERTEX =
      """
      layout(location = 0) in vec4 p; layout(location = 0) out int id;
      layout(binding = 0) uniform U { mat4 m; };
      void main() { gl_Position = m * p; id = gl_VertexIndex; }\
      """;
  private static final String CONTROL =
      """
      layout(vertices = 3) out;
      layout(location = 0) in float a[]; layout(location = 0) out float b[];
      void main() {
        b[gl_InvocationID] = a[gl_InvocationID]; barrier();
        if (gl_InvocationID == 0) gl_TessLevelOuter[1] = b[2];
      }\
      """;
  private static final String EVALUATION =
      """
      layout(triangles) in; layout(location = 0) in vec4 a[];
      void main() { gl_Position = a[0] * gl_TessCoord.x + a[1] * gl_TessCoord.z; }\
      """;
  private static final String GEOMETRY =
      """
      layout(lines) in; layout(line_strip, max_vertices = 4) out;
      void main() {
        for (int i = 0; i < 4; i++) {
          gl_Position = gl_in[i & 1].gl_Position; EmitVertex();
          if (i == 1) EndPrimitive();
        }
      }\
      """;
  private static final String FRAGMENT =
      """
      layout(location = 0) in vec3 uv; layout(location = 0) out vec4 color;
      layout(binding = 0) uniform sampler2D first; layout(binding = 1) uniform sampler2D second;
      layout(binding = 2, rgba8) uniform image2D picture;
      void main() {
        color = texture(first, uv.xy * 2.0, 0.0) + textureLod(second, uv.xy, 1.0) + dFdx(uv.z);
        if (uv.z < 0.2) discard;
        imageStore(picture, ivec2(gl_FragCoord.xy), uv.xyzx);
      }\
      """;

  private final Compiler compiler = new Compiler();

  @AfterEach
  void close() {
    compiler.close();
  }

  static Stream<Arguments> listSourceMutations() {
    return Stream.of(
        createComputeCase("y[i] = x[i] * 1.5;", "1.5", "1.50001"),
        createComputeCase("y[i] = sqrt(abs(x[i])) / 3.0;", "3.0", "3.0001"),
        createComputeCase("m[i] = n[i] >> 3;", "n[i] >> 3", "uint(int(n[i]) >> 3)"),
        createComputeCase("if (i < 20u) m[i] = 1u;", "<", "<="),
        createComputeCase("m[i] = 1u;", "1u;", "1u; m[63] = 0u;"),
        createComputeCase("board[i] = n[i]; barrier(); m[i] = board[23u - i];", "23u - i", "i"),
        createComputeCase("atomicAdd(m[0], n[i]);", "Add", "Xor"),
        createComputeCase("m[i] = subgroupShuffleXor(n[i], 1u);", "1u", "2u"),
        createComputeCase(
            "m[i] = packHalf2x16(vec2(x[i] * 0.3, x[i + 1u] * 0.3));", "+ 1u", "+ 2u"),
        Arguments.of("vert", VERTEX, "m * p", "p * m"),
        Arguments.of("vert", VERTEX, "gl_VertexIndex", "gl_VertexIndex - gl_BaseVertex"),
        Arguments.of("vert", VERTEX, "id = gl_VertexIndex;", ""),
        Arguments.of("tesc", CONTROL, "b[2]", "b[1]"),
        Arguments.of("tese", EVALUATION, "gl_TessCoord.z", "gl_TessCoord.y"),
        Arguments.of("geom", GEOMETRY, "i == 1", "i == 2"),
        Arguments.of("geom", GEOMETRY, "i & 1", "i / 2"),
        Arguments.of("frag", FRAGMENT, "2.0, 0.0", "2.0, 0.25"),
        Arguments.of("frag", FRAGMENT, "(second,", "(first,"),
        Arguments.of("frag", FRAGMENT, "dFdx", "dFdy"),
        Arguments.of("frag", FRAGMENT, "< 0.2", "> 0.2"),
        Arguments.of("frag", FRAGMENT, "in vec3 uv", "noperspective in vec3 uv"),
        Arguments.of("frag", FRAGMENT, "uv.xyzx", "uv.xyzy"));
  }

  @ParameterizedTest(name = "{0}: {2} -> {3}")
  @MethodSource("listSourceMutations")
  void detectsCodeOfMutatedSource(
      String stage, String source, String original, String replacement) {
    var shaderUnderTest =
        new ShaderUnderTest(compiler, TestShaders.compileGlsl(stage, source), TGL);
    byte[] mutatedSpirv = TestShaders.compileGlsl(stage, source.replace(original, replacement));

    CheckResult originalResult =
        new DifferentialTester(shaderUnderTest, compiler.compile(shaderUnderTest.spirv, TGL).elf())
            .run(0);
    CheckResult mutantResult =
        new DifferentialTester(shaderUnderTest, compiler.compile(mutatedSpirv, TGL).elf()).run(0);

    assertEquals(Status.PASSED, originalResult.status(), originalResult.detail());
    assertEquals(Status.FAILED, mutantResult.status());
    assertTrue(
        mutantResult.detail().endsWith("first mismatch after the back end)"),
        mutantResult.detail());
  }

  @Test
  void reportsFirstFailingPass() {
    String source = "layout(constant_id = 0) const uint K = 1u;\n";
    byte[] spirv =
        TestShaders.compileGlsl(
            "comp",
            GlslSources.createComputeShader("m[i] = K;").replace("shared", source + "shared"));
    var shaderUnderTest = new ShaderUnderTest(compiler, spirv, TGL);

    TestCase testCase = shaderUnderTest.createTestCase(8, InputDistribution.SMALL, 0, 20_000);

    assertEquals(
        "translate", shaderUnderTest.findFirstFailingPass(testCase, TGL.withConstant(0, 2)));
    assertEquals("the back end", shaderUnderTest.findFirstFailingPass(testCase, TGL));
  }

  @Test
  void detectsAddMulSwapsInCorpusExceptListedMutants() throws IOException {
    List<String> prefixes = new ArrayList<>();
    List<String> undetected = new ArrayList<>();
    List<Path> corpus = Corpus.listModules();
    for (int index = 0; index < corpus.size(); index += SHADER_STRIDE) {
      Path shader = corpus.get(index);
      String prefix = Corpus.DIRECTORY.relativize(shader) + ": ";
      prefixes.add(prefix);
      var shaderUnderTest = new ShaderUnderTest(compiler, Files.readAllBytes(shader), TGL);
      CompiledShader compiled = compiler.compile(shaderUnderTest.spirv, TGL);
      CheckResult originalResult =
          new DifferentialTester(shaderUnderTest, compiled.elf(), INSTRUCTION_LIMIT).run(0);
      assertNotEquals(Status.FAILED, originalResult.status(), originalResult.detail());
      byte[] code = compiled.code();
      int start = decodeLatin1(compiled.elf()).indexOf(decodeLatin1(code));
      List<Integer> sites = findAddAndMulOffsets(code);
      for (int i = 0; i < sites.size(); i += Math.ceilDiv(sites.size(), 4)) {
        byte[] mutant = compiled.elf();
        mutant[start + sites.get(i)] ^= ADD ^ MUL;
        CheckResult result =
            new DifferentialTester(shaderUnderTest, mutant, INSTRUCTION_LIMIT).run(0);
        if (result.status() != Status.FAILED) {
          undetected.add(prefix + "add or mul " + i + " of " + sites.size());
        }
      }
    }
    ExpectedFailures.ofName("undetected-mutants")
        .assertMatches(undetected, entry -> prefixes.stream().anyMatch(entry::startsWith));
  }

  private static List<Integer> findAddAndMulOffsets(byte[] bytes) {
    try (var arena = new ColumnArena()) {
      var code = new MachineInstructionList(arena);
      new Decoder(DeviceTable.findDevice(Architecture.XE_LP)).decode(bytes, code);
      return Arrays.stream(Decoder.computeAddresses(code))
          .filter(offset -> offset < bytes.length && (bytes[offset] == ADD || bytes[offset] == MUL))
          .boxed()
          .toList();
    }
  }

  private static String decodeLatin1(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  private static Arguments createComputeCase(
      String statements, String original, String replacement) {
    return Arguments.of("comp", GlslSources.createComputeShader(statements), original, replacement);
  }
}
