package dev.kiln.spirv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.amber.Outcome;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.TextCompiler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs generated shaders with and without a second output that shares subexpressions with the
 * first, and requires identical bits in the first. {@code -Dkiln.invariance.seeds=N} sets the
 * number of programs for each kind of output.
 */
class PositionInvarianceTest {
  private static final int SEED_COUNT = Integer.getInteger("kiln.invariance.seeds", 3);
  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL);
  private static final int POINT_COUNT = 8;

  private static final String PRELUDE =
      """
      #version 450
      layout(binding = 0) uniform Inputs { vec4 points[8]; vec4 u[6]; mat4 m[3]; };
      layout(binding = 1) buffer Results { vec4 results[]; };
      layout(binding = 2) buffer OtherResult { vec4 otherResult; };
      """;

  /** The output under test. Each template has shaders that store it to {@code results}. */
  enum OutputKind {
    VERTEX_POSITION(
        "POINT_LIST",
        """
        vertex
        layout(location = 0) out vec4 other;
        void main() { vec4 p = points[gl_VertexIndex]; BODY gl_Position = result; other = extra; }
        """,
        """
        geometry
        layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in vec4 other[];
        void main() {
          results[gl_PrimitiveIDIn] = gl_in[0].gl_Position;
          otherResult = other[0];
        }
        """),
    INVARIANT_VARYING(
        "POINT_LIST",
        """
        vertex
        layout(location = 0) out vec4 other;
        layout(location = 1) invariant out vec4 value;
        void main() { vec4 p = points[gl_VertexIndex]; BODY value = result; gl_Position = p;
          other = extra; }
        """,
        """
        geometry
        layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in vec4 other[];
        layout(location = 1) in vec4 value[];
        void main() { results[gl_PrimitiveIDIn] = value[0]; otherResult = other[0]; }
        """),
    CONTROL_VARYING(
        "PATCH_LIST",
        "vertex\nvoid main() {}\n",
        """
        tessellation_control
        layout(vertices = 1) out;
        layout(location = 0) out vec4 other[];
        layout(location = 1) out vec4 value[];
        void main() {
          vec4 p = points[gl_PrimitiveID];
          BODY
          value[gl_InvocationID] = result; other[gl_InvocationID] = extra;
          gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 1;
        }
        """,
        """
        tessellation_evaluation
        layout(isolines) in;
        layout(location = 0) in vec4 other[];
        layout(location = 1) in vec4 value[];
        void main() { results[gl_PrimitiveID] = value[0]; otherResult = other[0]; }
        """),
    EVALUATION_POSITION(
        "PATCH_LIST",
        "vertex\nvoid main() {}\n",
        """
        tessellation_control
        layout(vertices = 1) out;
        void main() { gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 1; }
        """,
        """
        tessellation_evaluation
        layout(isolines) in;
        layout(location = 0) out vec4 other;
        layout(location = 1) out int index;
        void main() {
          vec4 p = points[gl_PrimitiveID];
          BODY
          gl_Position = result; other = extra; index = gl_PrimitiveID;
        }
        """,
        """
        geometry
        layout(lines) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in vec4 other[];
        layout(location = 1) in int index[];
        void main() { results[index[0]] = gl_in[0].gl_Position; otherResult = other[0]; }
        """),
    // The depth contains the low bits of the result.
    GEOMETRY_POSITION(
        "POINT_LIST",
        "vertex\nvoid main() {}\n",
        """
        geometry
        layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) out vec4 other;
        void main() {
          vec4 p = points[gl_PrimitiveIDIn];
          BODY
          uvec4 bits = floatBitsToUint(result) % 16u << uvec4(0, 4, 8, 12);
          float depth = float(bits.x | bits.y | bits.z | bits.w) / 65536.0;
          gl_Position = vec4((gl_PrimitiveIDIn + 0.5) / 4.0 - 1.0, 0, depth, 1);
          gl_PointSize = 1; other = extra;
          EmitVertex();
        }
        """,
        """
        fragment
        layout(location = 0) in vec4 other;
        void main() { results[int(gl_FragCoord.x)] = gl_FragCoord.zzzz; otherResult = other; }
        """);

    private final String topology;

    @SuppressWarnings("ImmutableEnumChecker") // List.of returns an immutable list.
    private final List<String> shaders;

    /** Each element of {@code shaders} is a stage name on the first line, then GLSL. */
    OutputKind(String topology, String... shaders) {
      this.topology = topology;
      this.shaders = List.of(shaders);
    }
  }

  @ParameterizedTest
  @EnumSource
  void producesIdenticalBitsFromUnoptimizedSpirv(OutputKind kind) {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      assertIdenticalBits(kind, seed, true, new SourceCompiler());
    }
  }

  /** Without dynamic indices: spirv-opt itself rewrites an expression according to those. */
  @ParameterizedTest
  @EnumSource
  void producesIdenticalBitsAfterSpirvOpt(OutputKind kind, @TempDir Path directory) {
    ExternalTools.findTool("spirv-opt");
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      assertIdenticalBits(kind, seed, false, new OptimizingCompiler(directory));
    }
  }

  @Test
  void optimizesOutputsWithoutInvariantDecoration() {
    assertEquals(compileToAssembly(""), compileToAssembly("invariant gl_Position;"));
    String assembly = compileToAssembly("invariant gl_Position;");
    assertTrue(assembly.contains("math.rsqt") && !assembly.contains("math.sqt"), assembly);
    String invariantOther = compileToAssembly("invariant other;");
    assertTrue(invariantOther.contains("math.sqt"), invariantOther);
  }

  @Test
  void masksInfinityWithStepInFusedSum() {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER vertex test GLSL
        #version 450
        layout(binding = 0) buffer Data { float one, zero, result; };
        void main() { result = one - (one / zero) * step(one, zero); gl_Position = vec4(1); }
        END
        BUFFER data DATA_TYPE float DATA 1 0 12345 END
        PIPELINE graphics p
          ATTACH test
          BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN p DRAW_ARRAY AS POINT_LIST START_IDX 0 COUNT 1
        EXPECT data IDX 8 EQ 1
        """);
  }

  private static String compileToAssembly(String declaration) {
    String source =
        """
        #version 450
        #pragma shader_stage(vertex)
        layout(location = 0) in vec4 p;
        layout(location = 0) out float other;
        %s
        void main() { gl_Position = p * p.x + p.y; other = 1.0 / sqrt(p.z); }
        """
            .formatted(declaration);
    try (var sources = new SourceCompiler();
        var compiler = new Compiler()) {
      byte[] spirv = sources.compile(source, "test.vert", SourceOptions.of(Language.GLSL));
      return compiler.compile(spirv, CompileOptions.of(Gpu.TGL)).assembly();
    }
  }

  private static void assertIdenticalBits(
      OutputKind kind, int seed, boolean indexesArrays, TextCompiler sources) {
    long programSeed = (long) seed << Integer.SIZE ^ kind.name().hashCode();
    String script =
        createScript(kind, PositionProgramGenerator.generateProgram(programSeed, indexesArrays));
    Gpu gpu = GPUS.get(seed % GPUS.size());
    try (var amber = new Amber(CompileOptions.of(gpu), Amber.Loader.SIMULATOR, sources)) {
      Outcome outcome = amber.run(script);
      assertTrue(outcome.passed(), () -> gpu + " seed " + seed + ": " + outcome.detail());
    }
  }

  private static String createScript(OutputKind kind, String body) {
    var script = new StringBuilder("#!amber\n");
    int inputCount =
        4 * (POINT_COUNT + PositionProgramGenerator.VECTOR_COUNT)
            + 16 * PositionProgramGenerator.MATRIX_COUNT;
    script.append(
        new SplittableRandom(body.hashCode())
            .doubles(inputCount, -0.7, 0.9)
            .mapToObj(Double::toString)
            .collect(Collectors.joining(" ", "BUFFER inputs DATA_TYPE float DATA ", " END\n")));
    for (int variant = 0; variant < 2; variant++) {
      var attachments = new StringBuilder();
      for (String shader : kind.shaders) {
        String stage = shader.substring(0, shader.indexOf('\n'));
        script.append("SHADER %1$s %1$s%2$d GLSL\n".formatted(stage, variant));
        script.append(PRELUDE).append("#define EXTRA ").append(variant);
        script.append(shader.substring(stage.length()).replace("BODY", "vec4 extra = p;\n" + body));
        script.append("END\n");
        attachments.append("ATTACH ").append(stage).append(variant).append('\n');
      }
      // The fill values differ, so a pipeline that stores nothing fails.
      script.append(
          """
          BUFFER results%1$d DATA_TYPE vec4<uint32> SIZE 8 FILL %1$d
          BUFFER other%1$d DATA_TYPE vec4<uint32> SIZE 1 FILL 0
          PIPELINE graphics pipeline%1$d
          %2$s
          FRAMEBUFFER_SIZE 8 1
          PATCH_CONTROL_POINTS 1
          BIND BUFFER inputs AS uniform DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER results%1$d AS storage DESCRIPTOR_SET 0 BINDING 1
          BIND BUFFER other%1$d AS storage DESCRIPTOR_SET 0 BINDING 2
          END
          RUN pipeline%1$d DRAW_ARRAY AS %3$s START_IDX 0 COUNT 8
          """
              .formatted(variant, attachments, kind.topology));
    }
    return script.append("EXPECT results0 EQ_BUFFER results1\n").toString();
  }

  /** Compiles GLSL and runs {@code spirv-opt -O} on the result. */
  private static final class OptimizingCompiler implements TextCompiler {
    private final SourceCompiler sources = new SourceCompiler();
    private final Path module;

    OptimizingCompiler(Path directory) {
      module = directory.resolve("module.spv");
    }

    @Override
    public byte[] compile(String text, String name, SourceOptions options) {
      try {
        Files.write(module, sources.compile(text, name, options));
        ExternalTools.run("spirv-opt", "-O", module, "-o", module).assertSuccess();
        return Files.readAllBytes(module);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void close() {
      sources.close();
    }
  }
}
