package dev.kiln.tools.check;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.elf.Attribute;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.Outputs;
import dev.kiln.elf.PackedVarying;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.Varying;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.elf.VertexState;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.TestShaders;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkTest {
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);

  private static final String MIXED_VERTEX =
      """
      layout(binding = 0) uniform Scene { mat4 transform; vec4 tint; float scale; };
      layout(push_constant) uniform Push { float first; float gain; };
      layout(location = 0) in vec4 position;
      layout(location = 1) in vec4 extra;
      layout(location = 1) out vec4 unread;
      layout(location = 3) out vec4 color;
      layout(location = 5) out vec2 uv;
      layout(location = 6) out vec2 copy;
      layout(location = 7) flat out int index;
      layout(location = 9) out float perInstance;
      void main() {
        gl_Position = transform * position;
        unread = sin(extra);
        color = vec4(0.25, tint.z, gain, position.w * 2.0);
        uv = position.xy * scale;
        copy = uv;
        index = gl_VertexIndex;
        perInstance = scale * float(gl_InstanceIndex + 1);
      }
      """;

  private static final String MIXED_FRAGMENT =
      """
      layout(location = 3) in vec4 color;
      layout(location = 5) in vec2 uv;
      layout(location = 6) centroid in vec2 copy;
      layout(location = 7) flat in int index;
      layout(location = 9) in float perInstance;
      layout(location = 0) out vec4 result;
      void main() { result = color + vec4(uv, copy.yx) * perInstance + float(index); }
      """;

  private final Compiler compiler = new Compiler();

  @AfterEach
  void closeCompiler() {
    compiler.close();
  }

  private static StageSource createStage(String stage, String text) {
    return StageSource.of(TestShaders.compileGlsl(stage, text), TGL);
  }

  private static PackedVarying createVarying(int location, int component, int packedAddress) {
    return new PackedVarying(false, location, component, packedAddress / 4, packedAddress % 4);
  }

  private void assertPasses(List<StageSource> stages) {
    for (CheckResult result : PipelineCheck.checkPipeline(compiler, stages, 0)) {
      assertEquals(Status.PASSED, result.status(), result.detail());
    }
  }

  private int countInstructions(StageSource stage) {
    return compiler.compile(stage.spirv(), stage.options()).statistics().instructions();
  }

  @Test
  void removesPropagatesAndPacksVaryings() {
    var stages = List.of(createStage("vert", MIXED_VERTEX), createStage("frag", MIXED_FRAGMENT));
    List<CompiledShader> linked = compiler.link(stages);
    Metadata vertex = linked.get(0).metadata();
    Metadata fragment = linked.get(1).metadata();
    List<PackedVarying> expected =
        List.of(
            createVarying(3, 3, 0),
            createVarying(5, 0, 1),
            createVarying(5, 1, 2),
            createVarying(7, 0, 4),
            createVarying(9, 0, 3));
    assertEquals(new VaryingLayout(null, expected), vertex.varyingLayout());
    assertEquals(new VaryingLayout(expected, null), fragment.varyingLayout());
    assertEquals(
        List.of(
            new Attribute(0, Varying.Kind.GENERIC, 0, 0b1111, false),
            new Attribute(1, Varying.Kind.GENERIC, 1, 0b1, true)),
        ((FragmentState) fragment.stage()).attributes());
    assertFalse(
        ((VertexState) vertex.stage()).elements().stream().anyMatch(e -> e.location() == 1));
    assertEquals(
        Set.of(PushedValue.Source.PUSH_CONSTANTS, PushedValue.Source.UNIFORM_BUFFER),
        fragment.push().values().stream().map(PushedValue::source).collect(Collectors.toSet()));
    for (int index = 0; index < stages.size(); index++) {
      assertTrue(
          linked.get(index).statistics().instructions() < countInstructions(stages.get(index)));
    }
    assertPasses(stages);
    assertNull(compiler.compile(stages.getFirst().spirv(), TGL).metadata().varyingLayout());
  }

  @Test
  void outputsCopiedAttributesWithoutMoves() {
    var stages =
        List.of(
            createStage(
                "vert",
                """
                layout(location = 0) in vec4 position;
                layout(location = 1) in vec4 color;
                layout(location = 2) in vec2 uv;
                layout(location = 0) out vec2 outUv;
                layout(location = 1) out vec4 outColor;
                void main() {
                  gl_Position = position * 2.0;
                  outUv = uv.yx;
                  outColor = vec4(color.rgb * color.a, color.a);
                }
                """),
            createStage(
                "frag",
                """
                layout(location = 0) in vec2 uv;
                layout(location = 1) in vec4 color;
                layout(location = 0) out vec4 result;
                void main() { result = color * uv.xyxy; }
                """));
    String assembly = compiler.link(stages).getFirst().assembly();
    // The vertex header and the handle are written with NoMask moves, which start with (W).
    assertFalse(assembly.lines().anyMatch(line -> line.strip().startsWith("mov")), assembly);
    assertPasses(stages);
  }

  @Test
  void detectsStageOfAnotherPipeline() {
    StageSource fragment = createStage("frag", MIXED_FRAGMENT);
    var stages = List.of(createStage("vert", MIXED_VERTEX), fragment);
    for (String[] edit :
        new String[][] {{"0.25", "0.5"}, {"tint.z", "tint.y"}, {"copy = uv", "copy = uv.yx"}}) {
      StageSource other = createStage("vert", MIXED_VERTEX.replace(edit[0], edit[1]));
      List<CheckResult> results =
          new PipelineCheck(compiler, stages, compiler.link(List.of(other, fragment))).run(0);
      assertEquals(Status.FAILED, results.get(1).status(), edit[1]);
    }
  }

  @Test
  void keepsCapturedOutputs() {
    var stages =
        List.of(
            createStage(
                "vert",
                """
                layout(location = 0) in vec4 position;
                layout(location = 2, xfb_buffer = 1, xfb_offset = 0) out vec3 captured;
                layout(location = 4) out float shade;
                void main() { gl_Position = position; captured = vec3(position.zy, 1); shade = position.x; }
                """),
            createStage(
                "frag",
                """
                layout(location = 2) in vec3 captured;
                layout(location = 4) in float shade;
                layout(location = 0) out vec4 result;
                void main() { result = vec4(shade, captured.yz, 0); }
                """));
    Metadata linked = compiler.link(stages).getFirst().metadata();
    Metadata separate = compiler.compile(stages.getFirst().spirv(), TGL).metadata();
    assertEquals(
        ((VertexState) separate.stage()).outputs().captures(),
        ((VertexState) linked.stage()).outputs().captures());
    assertEquals(
        List.of(
            createVarying(2, 0, 8),
            createVarying(2, 1, 9),
            createVarying(2, 2, 10),
            createVarying(4, 0, 0)),
        linked.varyingLayout().outputs());
    var alone = List.of(new StageSource(stages.getFirst().spirv(), TGL.withLastStage(true)));
    assertEquals(
        linked.varyingLayout().outputs().subList(0, 3),
        compiler.link(alone).getFirst().metadata().varyingLayout().outputs());
    assertPasses(stages);
  }

  @Test
  void keepsLocationOfPerVertexInput() {
    CompileOptions options = CompileOptions.of(Gpu.LNL);
    String fragment =
        """
        #extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 5) pervertexEXT in vec2 uv[];
        layout(location = 6) in vec2 copy;
        layout(location = 9) in float perInstance;
        layout(location = 0) out vec4 result;
        void main() { result = vec4(uv[1].y, uv[2].y, copy.y, perInstance); }
        """;
    var stages =
        List.of(
            StageSource.of(TestShaders.compileGlsl("vert", MIXED_VERTEX), options),
            StageSource.of(TestShaders.compileGlsl("frag", fragment), options));
    assertEquals(
        List.of(createVarying(5, 1, 21), createVarying(6, 1, 0), createVarying(9, 0, 1)),
        compiler.link(stages).getLast().metadata().varyingLayout().inputs());
    assertPasses(stages);
  }

  @Test
  void removesOutputsOfLastStageOnlyOnRequest() {
    StageSource open = createStage("vert", MIXED_VERTEX);
    assertNull(compiler.link(List.of(open)).getFirst().metadata().varyingLayout());
    var closed = List.of(new StageSource(open.spirv(), TGL.withLastStage(true)));
    Metadata metadata = compiler.link(closed).getFirst().metadata();
    assertEquals(new VaryingLayout(null, List.of()), metadata.varyingLayout());
    assertEquals(
        List.of(Varying.Kind.POSITION),
        ((VertexState) metadata.stage()).outputs().varyings().stream().map(Varying::kind).toList());
    assertPasses(closed);
  }

  @Test
  void removesVaryingsThroughEveryStage() {
    var stages =
        List.of(
            createStage(
                "vert",
                """
                layout(location = 0) in vec4 position;
                layout(location = 0) out vec4 point;
                layout(location = 1) out vec4 unread;
                layout(location = 2) out float weights[3];
                void main() {
                  gl_Position = unread = cos(position);
                  point = position;
                  weights = float[](position.x, 2.0, position.y * position.z);
                }
                """),
            createStage(
                "tesc",
                """
                layout(vertices = 3) out;
                layout(location = 0) in vec4 point[];
                layout(location = 1) in vec4 unread[];
                layout(location = 2) in float weights[][3];
                layout(location = 4) out vec4 outPoint[];
                layout(location = 5) out vec4 outUnread[];
                layout(location = 6) out float shared_[];
                layout(location = 7) patch out vec2 offset;
                #define I gl_InvocationID
                void main() {
                  outPoint[I] = point[I];
                  outUnread[I] = unread[I];
                  shared_[I] = weights[I][I];
                  barrier();
                  if (I == 0) {
                    offset = vec2(3.0, shared_[1] + shared_[2]);
                    gl_TessLevelOuter = float[](1, 2, 3, 4);
                  }
                }
                """),
            createStage(
                "tese",
                """
                layout(isolines) in;
                layout(location = 4) in vec4 point[];
                layout(location = 5) in vec4 unread[];
                layout(location = 7) patch in vec2 offset;
                layout(location = 8) out vec4 outUnread;
                layout(location = 9) out vec2 shade;
                void main() {
                  gl_Position = mix(point[0], point[2], gl_TessCoord.x) * offset.x;
                  outUnread = unread[1];
                  shade = vec2(offset.y * gl_TessLevelOuter[1], gl_PatchVerticesIn);
                }
                """),
            createStage(
                "frag",
                """
                layout(location = 9) in vec2 shade;
                layout(location = 0) out vec2 result;
                void main() { result = shade; }
                """));
    List<CompiledShader> linked = compiler.link(stages);
    Outputs outputs = ((VertexState) linked.getFirst().metadata().stage()).outputs();
    assertFalse(outputs.writes(Varying.Kind.POSITION));
    assertFalse(
        linked.get(0).metadata().varyingLayout().outputs().stream()
            .anyMatch(v -> v.location() == 1));
    assertEquals(
        List.of(new PackedVarying(true, 7, 1, 0, 0)),
        linked.get(2).metadata().varyingLayout().inputs().stream()
            .filter(PackedVarying::patch)
            .toList());
    assertEquals(
        List.of(createVarying(9, 0, 0)), linked.get(3).metadata().varyingLayout().inputs());
    assertPasses(stages);
  }

  /** Without its second use, the product would be fused into the sum, and rounded differently. */
  @Test
  void preservesPositionBitsThatDependOnRemovedOutput() {
    assertPasses(
        List.of(
            createStage(
                "vert",
                """
                layout(location = 0) in vec4 a;
                layout(location = 1) in vec4 b;
                layout(location = 0) out vec4 unread;
                layout(location = 1) out vec4 point;
                void main() {
                  gl_Position = a;
                  unread = a * b;
                  point = unread + b.wzyx;
                }
                """),
            createStage(
                "geom",
                """
                layout(points) in;
                layout(points, max_vertices = 1) out;
                layout(location = 1) in vec4 point[];
                void main() { gl_Position = point[0]; EmitVertex(); }
                """)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "layout(location = 2) in float v;|input 'v' reads component 0 of location 2, but the vertex"
            + " shader declares no output there",
        "layout(location = 0, component = 3) in float v;|input 'v' reads component 3 of location 0,"
            + " but the vertex shader declares no output there",
        "layout(location = 0) flat in int v;|input 'v' reads component 0 of location 0 as a 32-bit"
            + " integer, but the vertex shader outputs a 32-bit float",
        "layout(location = 0) in Block { vec3 first; float v; };|input 'v' reads component 0 of"
            + " location 1, but the vertex shader declares no output there"
      })
  void namesMismatchedInput(String declaration, String message) {
    var stages =
        List.of(
            createStage("vert", "layout(location = 0) out vec3 v; void main() { v = vec3(1); }"),
            createStage(
                "frag", declaration + "layout(location = 0) out float c; void main() { c = v; }"));
    CompileException error = assertThrows(CompileException.class, () -> compiler.link(stages));
    assertEquals(CompileException.Kind.LINK, error.kind());
    assertEquals(1, error.stageIndex());
    assertEquals(message, error.getMessage());
  }

  @Test
  void rejectsInvalidStageLists() {
    StageSource vertex = StageSource.of(Corpus.readModule("post/fullscreen.vert"), TGL);
    StageSource fragment = StageSource.of(Corpus.readModule("post/tonemap.frag"), TGL);
    assertEquals(
        "a vertex shader cannot follow a fragment shader in a pipeline",
        assertThrows(CompileException.class, () -> compiler.link(List.of(fragment, vertex)))
            .getMessage());
    StageSource truncated = StageSource.of(new byte[8], TGL);
    CompileException error =
        assertThrows(CompileException.class, () -> compiler.link(List.of(vertex, truncated)));
    assertEquals(CompileException.Kind.INVALID, error.kind());
    assertEquals(1, error.stageIndex());
    var otherGpu = new StageSource(fragment.spirv(), CompileOptions.of(Gpu.LNL));
    assertThrows(IllegalArgumentException.class, () -> compiler.link(List.of(vertex, otherGpu)));
    assertThrows(IllegalArgumentException.class, () -> compiler.link(List.of()));

    byte[] first = compiler.link(List.of(vertex, fragment)).getLast().elf();
    compiler.releaseMemory();
    assertArrayEquals(first, compiler.link(List.of(vertex, fragment)).getLast().elf());
  }
}
