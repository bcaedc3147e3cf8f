package dev.kiln.amber;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Outcome.Status;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests both languages on scripts that need no shader. In the tables, a semicolon represents a line
 * break.
 */
class ScriptParsingTest {
  private static final String MINIMAL_SCRIPT =
      "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 2 END\nEXPECT b IDX 0 EQ 1 2\n";

  @AutoClose private final Amber amber = new Amber(CompileOptions.of(Gpu.TGL));
  @TempDir Path directory;

  private Outcome runScript(String lines) {
    return amber.run((lines.startsWith("[") ? "" : "#!amber\n") + lines.replace(';', '\n'));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "BUFFER b DATA_TYPE vec3<float> DATA 1 2 3;4 5 6.5 END;EXPECT b IDX 16 EQ 4 5 6.5",
        "BUFFER b DATA_TYPE float[] STD140 SIZE 3 SERIES_FROM 1 INC_BY .5;EXPECT b IDX 32 EQ 2",
        "BUFFER b DATA_TYPE mat2x2<float> STD140 DATA 1 2 3 4 END;EXPECT b IDX 16 EQ 3 4",
        "BUFFER b DATA_TYPE uint64 DATA 0xffffffffffffffff END;EXPECT b IDX 0 GT"
            + " 0xfffffffffffffffe",
        "BUFFER b DATA_TYPE int8 SIZE 2 \\;  FILL -3 # why;EXPECT b IDX 1 LT 0",
        "BUFFER b DATA_TYPE float DATA 100 NaN END;EXPECT b IDX 0 TOLERANCE 2% EQ 101 nan",
        "STRUCT s;float a;vec3<float> b;uint32 c;END;BUFFER b DATA_TYPE s DATA 1 2 3 4 5 6 7 8 9 10"
            + " END;EXPECT b IDX 32 EQ 6 7 8 9 10",
        "BUFFER a DATA_TYPE float DATA 1 2 END;BUFFER b DATA_TYPE float DATA 1 3 END;EXPECT a"
            + " RMSE_BUFFER b TOLERANCE 0.8;COPY a TO b;EXPECT b EQ_BUFFER a",
        "BUFFER f FORMAT R8G8B8A8_UNORM;PIPELINE graphics p;BIND BUFFER f AS color LOCATION"
            + " 0;END;DERIVE_PIPELINE q FROM p;END;REPEAT 2;CLEAR_COLOR q 1 2 3 4;CLEAR"
            + " q;END;EXPECT f IDX 0 0 SIZE 250 250 EQ_RGBA 1 2 3 4",
        "BUFFER a DATA_TYPE uint32 DATA 7 END;IMAGE b FORMAT R32_UINT WIDTH 1 FILL 7;EXPECT a"
            + " EQ_BUFFER b",
        "BUFFER a DATA_TYPE float DATA 1 END;BUFFER b DATA_TYPE uint32 WIDTH 1 HEIGHT 1;COPY a TO"
            + " b;EXPECT b IDX 0 EQ 0x3f800000",
        "BUFFER a DATA_TYPE float16 DATA 65535 65536 END;BUFFER b DATA_TYPE uint16 SIZE 2 FILL"
            + " 0;COPY a TO b;EXPECT b IDX 0 EQ 0x7bff 0x7c00;EXPECT a IDX 2 EQ 65536",
        "BUFFER a DATA_TYPE uint16 DATA 0x200 END;BUFFER b DATA_TYPE float16 DATA 1 END;COPY a TO"
            + " b;EXPECT b IDX 0 EQ 0;EXPECT b IDX 0 EQ 0.000030517578125",
        "VIRTUAL_FILE a;void BLEND() {} END # why;\fBUFFER b DATA_TYPE int32 DATA 1 END;EXPECT b"
            + " IDX 0 EQ 1",
        "[test];ssbo 0 subdata vec 0 1 2 3 4 5 6 7 8;probe ssbo vec4 0 16 == 5 6 7 8",
        "[require];fbsize 4 2;[test];clear color 1 0.4 0 1;clear;relative probe rect rgb (0, 0, 1,"
            + " 1) (1, 0.4, 0);probe rgba (3, 1) (1, 0.4, 0, 1)",
        "[test];ssbo 1:2 subdata ivec3 16 1 2 3;probe ssbo int 1:2 20 == 2 3;tolerance 0.5;ssbo 0"
            + " 4;probe ssbo float 0 12 ~= 0.25",
      })
  void passesValidScript(String lines) {
    assertEquals(new Outcome(Status.PASSED, ""), runScript(lines));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          BUFFER b DATA_TYPE int32 DATA 1 2 END;EXPECT b IDX 0 EQ 1 3 | 3: b at byte 4 is 2, expected 3
          BUFFER b DATA_TYPE float DATA NaN END;EXPECT b IDX 0 LE 1 | 3: b at byte 0 is NaN, expected at most 1
          BUFFER b DATA_TYPE float DATA 1 END;EXPECT b IDX 0 TOLERANCE 1% EQ 1e39 | 3: b at byte 0 is 1.0, expected 1e39
          BUFFER b DATA_TYPE int32 DATA 1 END;EXPECT b IDX 4 EQ 0 | 3: b has 4 bytes, so the value at byte 4 is out of bounds
          BUFFER a DATA_TYPE int8 DATA 1 END;BUFFER b DATA_TYPE int8 DATA 2 END;EXPECT a EQ_BUFFER b | 4: a at byte 0 is 1, but b has 2
          IMAGE a FORMAT R8_UNORM WIDTH 1 FILL 0;IMAGE b FORMAT R8_UNORM WIDTH 1 FILL 128;EXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.1 | 4: the histogram distance is 0.5
          IMAGE a FORMAT R8_UNORM WIDTH 2 FILL 0;EXPECT a IDX 1 0 SIZE 1 1 EQ_RGB 9 0 0 | 3: a at pixel (1, 0) is
          IMAGE a FORMAT R8_UNORM WIDTH 2 FILL 0;EXPECT a IDX 1 0 SIZE 2 1 EQ_RGB 0 0 0 | 3: the 2x1 area at (1, 0) exceeds the 2x1 pixels
          FROBNICATE now | 2: unknown command 'FROBNICATE'
          PIPELINE compute p;WOBBLE;END | 3: unknown pipeline statement 'WOBBLE'
          PIPELINE compute p;END;RUN p 1 1 1 | 4: the pipeline has no compute shader
          PIPELINE compute p;END;RUN p 1 1 1 1 | 4: expected the end of the line, found '1'
          RUN nothing 1 1 1 | 2: undefined pipeline 'nothing'
          SAMPLER s;SAMPLER s | 3: duplicate sampler 's'
          BUFFER b DATA_TYPE vec5<float> SIZE 1 FILL 0 | 2: unknown data type 'vec5<float>'
          BUFFER b DATA_TYPE float8 SIZE 1 FILL 0 | 2: unknown data type 'float8'
          BUFFER b DATA_TYPE int32 DATA 1.5 END | 2: expected an integer, found 1.5
          BUFFER b DATA_TYPE int32 DATA 1 2 | 2: a block has no END
          BUFFER b DATA_TYPE int32 SIZE 2000000000 FILL 0 | 2: with b, the total buffer size exceeds 256 MiB
          IMAGE c FORMAT R8_UINT WIDTH 200000000;IMAGE d FORMAT R8_UINT WIDTH 200000000 | 3: with d, the total buffer size exceeds 256 MiB
          STRUCT s;int8 a;int8 b OFFSET 0;END | 5: struct members overlap
          STRUCT s;int8 a OFFSET 1000000;END;STRUCT t;s a MATRIX_STRIDE 1000000;END | 7: struct size
          VIRTUAL_FILE a;#include "a";END;SHADER compute c GLSL;#include "a";END;PIPELINE compute p;ATTACH c;END;RUN p 1 1 1 | 11: a shader includes virtual files more than 256 times
          BUFFER b DATA_TYPE int32 SIZE 1 FILE TEXT absent.txt | 2: file not found: absent.txt
          SHADER compute c GLSL;void main() {} | 3: a shader or virtual file has no END
          SHADER compute c GLSL;#version 450;wrong;END;PIPELINE compute p;ATTACH c;END;RUN p 1 1 1 | 9: c:
          ACCELERATION_STRUCTURE BOTTOM_LEVEL b;GEOMETRY AABBS;0 0 0 1 1;END;END | 5: the geometry has 5 coordinates, but each primitive needs 6
          ACCELERATION_STRUCTURE BOTTOM_LEVEL b;GEOMETRY TRIANGLES;FLAGS SOLID | 4: unknown flag 'SOLID'
          ACCELERATION_STRUCTURE TOP_LEVEL t;BLAS_INSTANCE USE b | 3: undefined bottom-level acceleration structure 'b'
          ACCELERATION_STRUCTURE BOTTOM_LEVEL b;END;ACCELERATION_STRUCTURE TOP_LEVEL t;BOTTOM_LEVEL_INSTANCE b;TRANSFORM;0 0 0 0 0 0 0 0 0 0 0 0;END | 8: the transform is not invertible
          SAMPLER s | 2: the script has no commands
          [test];ssbo 0 200000000;probe ssbo dmat4 0 0 == 1 | 3: with buffer 0, the total buffer size exceeds 256 MiB
          [test];frobnicate | 2: unknown command 'frobnicate'
          [tests];clear | 1: unknown section [tests]
          [test];ssbo 0 subdata int 0 1;probe ssbo int 0 0 =! 1 | 3: expected a comparison, found '=!'
          [vertex data];0/R32G32_SFLOAT;1;[test];clear | 3: expected a number, found the end of the line
          """)
  void reportsLineAndCauseOfFailure(String lines, String expectedPrefix) {
    Outcome outcome = runScript(lines);
    assertEquals(Status.FAILED, outcome.status());
    assertTrue(outcome.detail().startsWith("script:" + expectedPrefix), outcome.detail());
  }

  @Test
  void skipsScriptAndNamesUnsupportedFeature() {
    assertEquals(
        new Outcome(Status.SKIPPED, "script:2: VK_KHR_ray_tracing_pipeline is not supported"),
        runScript("DEVICE_EXTENSION VK_KHR_ray_tracing_pipeline"));
    assertEquals(Status.SKIPPED, runScript("PIPELINE raytracing p;END").status());
    assertEquals(
        Status.SKIPPED, runScript("DEVICE_EXTENSION VK_EXT_blend_operation_advanced").status());
  }

  @Test
  void decodesCommonEncodingsOrReportsCause() throws IOException {
    Path file = directory.resolve("a test.amber");
    assertTrue(
        amber
            .run(Files.writeString(file, "\uFEFF" + MINIMAL_SCRIPT.replace("\n", "\r\n")))
            .passed());
    assertTrue(
        amber
            .run(
                Files.writeString(
                    file, MINIMAL_SCRIPT + "# caf\u00e9", StandardCharsets.ISO_8859_1))
            .passed());
    assertTrue(
        amber.run(Files.writeString(file, MINIMAL_SCRIPT, StandardCharsets.UTF_16)).passed());
    assertTrue(
        amber
            .run(Files.writeString(file, MINIMAL_SCRIPT, StandardCharsets.UTF_16LE))
            .detail()
            .contains("UTF-16"));
    assertTrue(
        amber
            .run(Files.writeString(file, MINIMAL_SCRIPT.substring(8)))
            .detail()
            .contains("#!amber"));
  }

  @Test
  void resolvesDataFilesRelativeToScript() throws IOException {
    Files.writeString(directory.resolve("words.txt"), "7 8\n9\n", StandardCharsets.UTF_16);
    Files.write(directory.resolve("bytes.bin"), new byte[] {7, 0, 8, 0, 9, 0});
    String script =
        """
        #!amber
        BUFFER a DATA_TYPE uint16 SIZE 9 FILE TEXT words.txt
        BUFFER b DATA_TYPE uint16 FILE BINARY bytes.bin
        EXPECT a EQ_BUFFER b
        EXPECT b IDX 4 EQ 9
        """;
    assertEquals("", amber.run(Files.writeString(directory.resolve("a.amber"), script)).detail());
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "2147483647", "1e99", "x"})
  void handlesReplacementOfAnyToken(String replacement) {
    List<String> scripts =
        List.of(
            """
            #!amber
            SHADER vertex v PASSTHROUGH
            STRUCT s STRIDE 32
              mat2x2<float> m OFFSET 0 MATRIX_STRIDE 16
            END
            BUFFER b DATA_TYPE s SIZE 2 FILL 1
            BUFFER c DATA_TYPE vec2<float> WIDTH 2 HEIGHT 2 FILL 0
            IMAGE f FORMAT R8_UNORM MIP_LEVELS 2 DIM_2D WIDTH 4 HEIGHT 4 FILL 0
            PIPELINE graphics p
              ATTACH v SPECIALIZE 1 AS int32 1
              SUBGROUP v
                VARYING_SIZE on
              END
              BIND BUFFER f AS color LOCATION 0 BASE_MIP_LEVEL 1
              BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 16 DESCRIPTOR_RANGE 16
              VERTEX_DATA c LOCATION 0 OFFSET 8 STRIDE 8
              VIEWPORT 0 0 SIZE 2 2
              FRAMEBUFFER_SIZE 2 2
            END
            RUN p DRAW_ARRAY AS POINT_LIST START_IDX 1 COUNT 2 START_INSTANCE 1
            RUN p DRAW_GRID POS 0 0 SIZE 2 2 CELLS 1 1
            EXPECT b IDX 32 TOLERANCE 1 EQ 1
            EXPECT f IDX 1 1 SIZE 1 1 EQ_RGB 0 0 0\
            """,
            """
            [require]
            fbsize 2 2
            [indices]
            1 2
            [test]
            ssbo 0 4
            ssbo 0 subdata int 4 1
            uniform vec2 8 1 2
            probe ssbo int 0 4 == 1
            relative probe rect rgb ( 0 , 0 , 1 , 1 ) ( 0 , 0 , 0 )\
            """);
    for (String script : scripts) {
      assertEquals("", amber.run(script).detail());
      for (MatchResult token : Pattern.compile("\\S+").matcher(script).results().toList()) {
        Outcome outcome =
            amber.run(
                script.substring(0, token.start()) + replacement + script.substring(token.end()));
        assertTrue(
            outcome.passed() || outcome.detail().matches("script:\\d+: .+"), outcome.detail());
      }
    }
  }

  @Test
  void handlesTruncationAtAnyOffset() {
    String script =
        """
        #!amber
        STRUCT s STRIDE 32
          mat2x2<float> m OFFSET 0 MATRIX_STRIDE 16
        END
        IMAGE f FORMAT D24_UNORM_S8_UINT DIM_2D WIDTH 2 HEIGHT 2
        SAMPLER s BORDER_COLOR int_opaque_white ADDRESS_MODE_U mirrored_clamp_to_edge
        PIPELINE graphics p
          BIND BUFFER f AS depth_stencil
          FRAMEBUFFER_SIZE 2 2
          STENCIL front_and_back
            PASS_OP replace
          END
        END
        CLEAR_STENCIL p 7
        CLEAR p
        EXPECT f IDX 0 EQ 0xffffff 7\
        """;
    assertEquals("", amber.run(script).detail());
    for (int length = 0; length < script.length(); length++) {
      Outcome outcome = amber.run(script.substring(0, length));
      assertTrue(outcome.passed() || outcome.detail().matches("script:\\d+: .+"), outcome.detail());
    }
  }
}
