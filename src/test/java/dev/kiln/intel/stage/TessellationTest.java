package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.Tessellation;
import dev.kiln.image.TexelConversions;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TessellationTest {
  private static final int PATCH_COUNT = 19;

  private static Tessellation createMode(Tessellation.Domain domain) {
    return new Tessellation(
        domain, Tessellation.Spacing.EQUAL, Tessellation.Winding.COUNTER_CLOCKWISE, false, 0);
  }

  /**
   * Creates patch {@code p}, in which component w of vertex v is {@code 1000 * p + 100 * v + w}.
   */
  private static Primitive createPatch(int p) {
    List<Varyings> vertices = new ArrayList<>();
    for (int v = 0; v < 3; v++) {
      vertices.add(new Varyings());
      for (int component = 0; component < 12; component++) {
        vertices
            .getLast()
            .set(VaryingComponent.ofLocation(0, component), 1000 * p + 100 * v + component);
      }
    }
    return new Primitive(vertices, new Varyings().set(BuiltInVariable.PRIMITIVE_ID, p));
  }

  @ParameterizedTest
  @CsvSource({"QUADS,0", "ISOLINES,0", "ISOLINES,3"})
  void sharesPatchOutputsBetweenInvocations(
      Tessellation.Domain domain, int staticControlPointCount) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "tesc",
            """
            layout(vertices = 4) out;
            layout(location = 0) in ivec4 given[][3];
            layout(location = 0) out ivec4 own[];
            layout(location = 1) out ivec2 neighbor[];
            layout(location = 2) patch out int each[4];
            void main() {
              int id = gl_InvocationID;
              own[gl_InvocationID].yw = ivec2(given[id % 3][1].z, given[2][(id + gl_PrimitiveID) % 3].x);
              own[gl_InvocationID].x = gl_PatchVerticesIn;
              each[id] = 7 * id + gl_PrimitiveID;
              if (id == 0) gl_TessLevelOuter[0] = 2;
              if (id == 1) gl_TessLevelOuter[1] = 3;
              barrier();
              neighbor[gl_InvocationID] = ivec2(own[(id + 1) % 4].y, gl_TessLevelOuter[0]);
            }
            """);
    PipelineState state = PipelineState.DEFAULT.withPatchControlPoints(staticControlPointCount);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration().stream()
            .map(options -> options.withState(state))
            .toList(),
        ExecutableShader.TessControl.class,
        spirv,
        loaded -> {
          List<Primitive> outputs =
              loaded
                  .program()
                  .shade(
                      new ResourceBindings(),
                      createMode(domain),
                      IntStream.range(0, PATCH_COUNT)
                          .mapToObj(TessellationTest::createPatch)
                          .toList());
          for (int p = 0; p < PATCH_COUNT; p++) {
            Varyings shared = outputs.get(p).shared();
            assertEquals(2, shared.getFloat(BuiltInVariable.TESS_LEVEL_OUTER, 0));
            assertEquals(3, shared.getFloat(BuiltInVariable.TESS_LEVEL_OUTER, 1));
            for (int id = 0; id < 4; id++) {
              int[] vertexOutput = outputs.get(p).vertices().get(id).getLocation(0);
              int[] neighbor = outputs.get(p).vertices().get(id).getLocation(1);
              assertEquals(
                  List.of(
                      3,
                      1000 * p + 100 * (id % 3) + 6,
                      1000 * p + 200 + 4 * ((id + p) % 3),
                      1000 * p + 100 * ((id + 1) % 4 % 3) + 6,
                      2,
                      7 * id + p),
                  List.of(
                      vertexOutput[0],
                      vertexOutput[1],
                      vertexOutput[3],
                      neighbor[0],
                      neighbor[1],
                      shared.getLocation(2 + id)[0]));
            }
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          false # 7 # barrier(); if (id == 0) total = 7;
          false # 7 # if (id == 0) { total = 3; total += 4; }
          true  # 7 # if (id == 2) total = 1; barrier(); if (id == 0) total = 7;
          true  # 2 # last[gl_InvocationID] = id; barrier(); if (id == 0) total = last[2];
          """)
  void indexesPatchCopiesAndKeepsRequiredBarriers(boolean expectsBarrier, int total, String tail) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "tesc",
            """
            layout(vertices = 3) out;
            layout(location = 0) in ivec4 given[][3];
            layout(location = 0) out ivec4 own[];
            layout(location = 1) out int last[];
            layout(location = 2) patch out int total;
            void main() {
              int id = gl_InvocationID;
              ivec4 copies[3] = {given[0][1], given[1][1], given[2][1]};
              own[gl_InvocationID] = copies[2 - id];
              %s
            }
            """
                .formatted(tail));
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.TessControl.class,
        spirv,
        loaded -> {
          Primitive outputs =
              loaded
                  .program()
                  .shade(
                      new ResourceBindings(),
                      createMode(Tessellation.Domain.QUADS),
                      List.of(createPatch(1)))
                  .getFirst();
          for (int id = 0; id < 3; id++) {
            assertEquals(1000 + 100 * (2 - id) + 5, outputs.vertices().get(id).getLocation(0)[1]);
          }
          assertEquals(total, outputs.shared().getLocation(2)[0]);
          assertEquals(expectsBarrier, loaded.metadata().execution().usesBarrier());
        });
  }

  @ParameterizedTest
  @CsvSource({"QUADS,0", "QUADS,1", "ISOLINES,0", "ISOLINES,1"})
  void mapsSingleOuterLevelToSlot(Tessellation.Domain domain, int level) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "tesc",
            "layout(vertices = 1) out; void main() { gl_TessLevelOuter[%d] = 5; }"
                .formatted(level));
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.TessControl.class,
        spirv,
        loaded -> {
          Primitive outputs =
              loaded
                  .program()
                  .shade(new ResourceBindings(), createMode(domain), List.of(createPatch(0)))
                  .getFirst();
          assertEquals(5, outputs.shared().getFloat(BuiltInVariable.TESS_LEVEL_OUTER, level));
        });
  }

  @ParameterizedTest
  @CsvSource({"TRIANGLES,triangles", "ISOLINES,isolines"})
  void readsPatchInEvaluationShader(Tessellation.Domain domain, String layout) {
    byte[] spirv =
        TestShaders.compileGlsl(
            "tese",
            """
            layout(%s) in;
            layout(location = 0) in ivec4 given[][3];
            layout(location = 5) patch in int near;
            layout(location = 31) patch in int far;
            layout(location = 0) out ivec4 a;
            layout(location = 1) out ivec4 b;
            void main() {
              int u = int(gl_TessCoord.x * 32);
              a = ivec4(given[1][0].y + given[2][1].w, given[u %% 3][2].x, given[0][u %% 3].z, near + far);
              b = ivec4(gl_TessLevelOuter[0], gl_TessLevelOuter[1], gl_PrimitiveID, gl_PatchVerticesIn);
            }
            """
                .formatted(layout));
    Primitive patch = createPatch(4);
    patch
        .shared()
        .set(5, 20)
        .set(31, 300)
        .set(BuiltInVariable.TESS_LEVEL_OUTER, TexelConversions.toBits(6, 9));
    List<float[]> points =
        IntStream.range(0, 21).mapToObj(u -> new float[] {u / 32f, 0, 0}).toList();
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.TessEvaluation.class,
        spirv,
        loaded -> {
          List<Varyings> outputs =
              loaded.program().shade(new ResourceBindings(), createMode(domain), patch, points);
          for (int u = 0; u < points.size(); u++) {
            assertEquals(
                List.of(8308, 4008 + 100 * (u % 3), 4002 + 4 * (u % 3), 320),
                Arrays.stream(outputs.get(u).getLocation(0)).boxed().toList());
            assertEquals(
                List.of(6, 9, 4, 3), Arrays.stream(outputs.get(u).getLocation(1)).boxed().toList());
          }
        });
  }
}
