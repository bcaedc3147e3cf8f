package dev.kiln.tools.piglit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.tools.opengl.ShaderTestFile;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** Tests each group of commands, and that a wrong or unsupported test never passes. */
class ShaderTestRunnerTest {
  private static final ShaderTestRunner RUNNER = new ShaderTestRunner(CompileOptions.of(Gpu.TGL));

  private static final String UNIFORM_COLOR =
      """
      [require]
      GLSL >= 1.20
      [fragment shader]
      uniform vec4 color = vec4(0, 0, 1, 1);
      void main() { gl_FragColor = color; }
      [test]
      """;

  @AfterAll
  static void closeRunner() {
    RUNNER.close();
  }

  private static synchronized Outcome run(String text) {
    return RUNNER.run(ShaderTestFile.parse("test", text));
  }

  private static void assertPasses(String text) {
    assertEquals(new Outcome(Status.PASSED, ""), run(text));
  }

  private static void assertOutcome(Status status, String detail, String text) {
    Outcome outcome = run(text);
    assertEquals(status, outcome.status(), outcome.detail());
    assertTrue(outcome.detail().contains(detail), outcome.detail());
  }

  @Test
  void drawsRectanglesWithRowZeroAtTheBottom() {
    assertPasses(
        UNIFORM_COLOR
            + """
            clear color 1 0 0 0
            clear
            draw rect -1 -1 2 1
            uniform vec4 color 0 0x3f800000 0 1
            draw rect ortho 10 200 4 4
            relative probe rect rgb (0, 0, 1, 0.5) (0, 0, 1)
            probe rect rgba (10, 200, 4, 4) (0, 1, 0, 1)
            probe rgba 14 200 1 0 0 0
            """);
  }

  @Test
  void setsOmittedUniformValuesToZero() {
    assertPasses(
        UNIFORM_COLOR + "uniform vec4 color 0 1\ndraw rect -1 -1 2 2\nprobe all rgba 0 1 0 0");
  }

  @Test
  void rejectsConvertedOutArgumentWhoseIndexCannotBeMoved() {
    String program =
        """
        [require]
        GLSL >= 1.20
        [fragment shader]
        int i;
        void f(out int x, int y) { x = y; }
        int next() { return i++; }
        void main() { vec4 v; i = 1; %s; gl_FragColor = v; }
        [test]
        draw rect -1 -1 2 2
        """;
    assertOutcome(
        Status.SKIPPED,
        "out argument whose index has a branch",
        program.formatted("f(v[i > 0 ? next() : 0], i)"));
    assertOutcome(Status.SKIPPED, "a constant assignment", program.formatted("f(v[i], i = 1)"));
  }

  @Test
  void findsOneWrongPixelInTheWindow() {
    assertOutcome(
        Status.FAILED,
        "test:8: the pixel at (21, 13) is [0.0, 0.0, 0.0, 0.0]",
        """
        [require]
        GLSL >= 1.10
        SIZE 32 32
        [fragment shader]
        void main() { gl_FragColor = vec4(gl_FragCoord.xy != vec2(21.5, 13.5)); }
        [test]
        draw rect -1 -1 2 2
        probe all rgba 1 1 1 1
        """);
  }

  @Test
  void shadesEveryPixelOfShaderWithSideEffects() {
    String text =
        """
        [require]
        GLSL >= 4.30
        SIZE 32 16
        [vertex shader passthrough]
        [fragment shader]
        layout(binding = 0) uniform atomic_uint counter;
        layout(binding = 1) buffer B { int total; };
        void main() { atomicCounterIncrement(counter); atomicAdd(total, -2); }
        [test]
        atomic counters 1
        ssbo 1 4
        ssbo 1 subdata int 0 24
        draw rect -1 -1 2 2
        probe ssbo int 1 0 == -1000
        probe atomic counter 0 >= 512
        """;
    assertPasses(text);
    assertOutcome(Status.FAILED, "is 512, expected < 512", text + "probe atomic counter 0 < 512");
  }

  @Test
  void fetchesVertexDataAndTakesFlatValuesFromLastVertex() {
    assertPasses(
        """
        [require]
        GLSL >= 4.20
        [vertex shader]
        in vec2 position;
        in dmat2x3 matrix;
        in int small;
        flat out vec4 shade;
        void main() { gl_Position = vec4(position, -0.5, 1); shade = vec4(matrix[1].z, small == -1, 0, 1); }
        [fragment shader]
        flat in vec4 shade;
        out vec4 color;
        void main() { color = shade; }
        [vertex data]
        position/float/2 matrix/double/dmat2x3/0 matrix/double/dmat2x3/1 small/byte/int
        -1 -1  0 0 0  0 0 0.25  0
         3 -1  0 0 0  0 0 0.5   0  # comment
        -1  3  0 0 0  0 0 1     0xff
        [test]
        draw arrays GL_TRIANGLES 0 3
        probe all rgba 1 1 0 1
        provoking vertex first
        draw arrays GL_TRIANGLES 0 3
        probe all rgba 0.25 0 0 1
        """);
  }

  @Test
  void keepsUniformsWhenStateRecompilesTheProgram() {
    assertPasses(
        """
        [require]
        GLSL >= 1.10
        [vertex shader]
        uniform vec4 color;
        void main() { gl_Position = ftransform(); gl_ClipVertex = gl_Vertex; gl_FrontColor = color; }
        [test]
        uniform vec4 color 0 1 0 1
        ortho
        clip plane 2 1 0 0 -100
        enable GL_CLIP_PLANE2
        draw rect 0 0 250 250
        probe rgb 99 5 0 0 0
        probe rgb 100 5 0 1 0
        """);
  }

  @Test
  void samplesTexturesAndRendersToThem() {
    assertPasses(
        """
        [require]
        GLSL >= 1.10
        [fragment shader]
        uniform sampler2D image;
        void main() { gl_FragColor = texture2D(image, gl_TexCoord[0].xy); }
        [test]
        texture storage 0 2D GL_RGBA8 (1 4 4)
        texture rgbw 3 (8, 8)
        uniform int image 3
        fb tex 2d 0
        viewport indexed 0 0 0 4 4
        draw rect tex -1 -1 2 2 0 0 1 1
        probe rgb 0 0 1 0 0
        probe rgb 3 0 0 1 0
        probe rgb 0 3 0 0 1
        """);
  }

  @Test
  void returnsOpaqueLuminanceFromShadowFunctions() {
    assertPasses(
        """
        [require]
        GLSL >= 1.10
        [fragment shader]
        uniform sampler2DShadow depth;
        void main() { gl_FragColor = shadow2D(depth, vec3(gl_TexCoord[0].xy, (0.5))); }
        [test]
        texture shadow2D 0 (32, 32)
        draw rect tex -1 -1 2 2 0 0 1 1
        probe rgba 10 0 1 1 1 1
        probe rgba 240 0 0 0 0 1
        """);
  }

  @Test
  void listsBooleanMembersAndPacksStorageBlocks() {
    assertPasses(
        """
        [require]
        GLSL >= 4.30
        [compute shader]
        layout(local_size_x = 1) in;
        struct S { uvec2 a; bvec2 b[2], c; };
        uniform U { S s; bool a; uint b; };
        uniform int unused = 1;
        buffer B { int results[2]; };
        void main() { results[1] = int(a); }
        [test]
        active uniform s.a GL_UNIFORM_TYPE GL_UNSIGNED_INT_VEC2
        active uniform s.b[0] GL_UNIFORM_TYPE GL_BOOL_VEC2
        active uniform s.c GL_UNIFORM_TYPE GL_BOOL_VEC2
        active uniform a GL_UNIFORM_TYPE GL_BOOL
        active uniform b GL_UNIFORM_TYPE GL_UNSIGNED_INT
        uniform int unused 2
        uniform int a 7
        ssbo 0 8
        compute 1 1 1
        probe ssbo int 0 4 == 1
        """);
  }

  @Test
  void readsVaryingOutsideItsArrayWithoutFault() {
    assertPasses(
        """
        [require]
        GLSL >= 4.00
        [vertex shader]
        in vec4 piglit_vertex;
        out Values { vec4 values[2]; };
        void main() { values[0] = vec4(0.5); values[1] = piglit_vertex; }
        [tessellation evaluation shader]
        layout(quads) in;
        in Values { vec4 values[2]; } vertices[];
        uniform int index;
        void main() {
          vec4 value = vertices[0].values[index];
          gl_Position = mix(value, vec4(gl_TessCoord.xy * 2 - 1, 0, 1), bvec4(index < 0));
        }
        [fragment shader]
        out vec4 color;
        void main() { color = vec4(1); }
        [test]
        uniform int index -100000000
        draw rect patch -1 -1 2 2
        probe all rgba 1 1 1 1
        """);
  }

  @Test
  void setsAndQueriesBlockMembers() {
    String text =
        """
        [require]
        GLSL >= 4.30
        [compute shader]
        layout(local_size_x = 1) in;
        layout(std140, row_major) uniform U { float padding; mat2x3 m[2]; } blocks[2];
        buffer B { float result; };
        void main() { result = blocks[1].m[1][1].z; }
        [test]
        active uniform U.m[0] GL_UNIFORM_TYPE GL_FLOAT_MAT2x3
        ssbo 0 4
        ubo array index 1
        uniform mat2x3 U.m[1] 1 2 3 4 5 6
        compute 1 1 1
        probe ssbo float 0 0 == 6
        """;
    assertPasses(text);
    assertOutcome(
        Status.FAILED,
        "returns 16, expected 4",
        text + "active uniform U.m[0] GL_UNIFORM_OFFSET 4");
  }

  @Test
  void advancesTheClock() {
    assertPasses(
        """
        [require]
        GLSL >= 4.30
        [compute shader]
        #extension GL_ARB_shader_clock : require
        layout(local_size_x = 1) in;
        buffer B { int elapsed; };
        void main() { uint start = clock2x32ARB().x; elapsed = int(clock2x32ARB().x - start); }
        [test]
        ssbo 0 4
        compute 1 1 1
        probe ssbo int 0 0 > 0
        """);
  }

  @Test
  void acceptsOnlyLinkErrorsForLinkError() {
    String text =
        """
        [require]
        GLSL >= 1.10
        [vertex shader]
        varying vec4 value;
        void main() { gl_Position = value = gl_Vertex; }
        [fragment shader]
        varying %s value;
        void main() { gl_FragColor = vec4(value.x); }
        [test]
        link error
        """;
    assertPasses(text.formatted("vec2"));
    assertOutcome(Status.FAILED, "but the program links", text.formatted("vec4"));
    assertOutcome(Status.FAILED, "test:7", text.formatted("unknown"));
  }

  @Test
  void skipsUnknownCommandsAndRequirements() {
    assertOutcome(
        Status.SKIPPED, "test:7: the command 'clear stencil'", UNIFORM_COLOR + "clear stencil");
    assertOutcome(Status.SKIPPED, "the command 'enable GL_FOG'", UNIFORM_COLOR + "enable GL_FOG");
    for (String requirement :
        List.of(
            "GL_XYZ_unknown",
            "GLSL >= 4.70",
            "GL_MAX_VERTEX_ATTRIBS > 32",
            "INT GL_UNKNOWN >= 0")) {
      assertOutcome(
          Status.SKIPPED,
          "test:2: the requirement '" + requirement,
          UNIFORM_COLOR.replace("GLSL >= 1.20", requirement));
    }
  }

  @Test
  void reportsMalformedCommands() {
    Map.of(
            "uniform vec4 color", "expected another argument",
            "uniform vec4 colour 1 2 3 4", "no uniform 'colour'",
            "probe rgb 250 0 0 0 0", "outside the 250x250 framebuffer",
            "draw rect a b c d", "expected a number, found 'a'",
            "ssbo 0 -4", "out of range",
            "probe ssbo int 0 0 == 0", "outside the buffer of 0 bytes",
            "fb tex 2d 5", "no texture is bound to unit 5",
            "texture rgbw 0 (0, 4)", "is empty",
            "compute 1 1 1", "no compute shader")
        .forEach(
            (command, detail) -> assertOutcome(Status.FAILED, detail, UNIFORM_COLOR + command));
  }
}
