package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComputeIdsTest {
  private static final String SPECIALIZABLE_SIZE =
      "local_size_x = 2, local_size_y = 2, local_size_x_id = 0, local_size_y_id = 1,"
          + " local_size_z_id = 2";
  private static final int DWORDS_PER_INVOCATION = 12;
  private static final int[] WORKGROUP_COUNTS = {2, 1, 2};

  /**
   * Compiles a shader in which each invocation stores its IDs at its linear index in the dispatch.
   */
  private static byte[] compileIdShader(DerivativeGroup group, String size) {
    String grouping =
        switch (group) {
          case NONE -> "";
          case LINEAR -> "layout(derivative_group_linearNV) in;";
          case QUADS -> "layout(derivative_group_quadsNV) in;";
        };
    return TestShaders.compileGlsl(
        "comp",
        """
        #extension GL_KHR_shader_subgroup_basic : require
        #extension GL_NV_compute_shader_derivatives : require
        layout(%s) in;
        %s
        layout(binding = 0) buffer Out { uint words[]; };
        layout(push_constant) uniform Push { uint invocations; };
        void main() {
          uvec3 groups = gl_NumWorkGroups, group = gl_WorkGroupID;
          uint before = (group.x + groups.x * (group.y + groups.y * group.z)) * invocations;
          uint at = 12 * (before + gl_LocalInvocationIndex);
          for (int i = 0; i < 3; i++) {
            words[at + i] = gl_LocalInvocationID[i];
            words[at + 3 + i] = gl_GlobalInvocationID[i];
          }
          words[at + 6] = gl_SubgroupID;
          words[at + 7] = gl_SubgroupInvocationID;
          words[at + 8] = gl_NumSubgroups;
          words[at + 9] = gl_SubgroupSize;
        }
        """
            .formatted(size, grouping));
  }

  private static CompileOptions withWorkgroupSize(CompileOptions options, int x, int y, int z) {
    return options.withConstant(0, x).withConstant(1, y).withConstant(2, z);
  }

  @ParameterizedTest
  @CsvSource({
    "NONE,1,1,1",
    "NONE,64,1,1",
    "NONE,5,3,7",
    "NONE,1,9,2",
    "NONE,8,4,2",
    "NONE,31,11,3",
    "LINEAR,3,4,3",
    "LINEAR,20,1,1",
    "QUADS,2,2,1",
    "QUADS,6,10,3",
    "QUADS,8,8,1"
  })
  void computesIdsOfEveryInvocation(DerivativeGroup group, int x, int y, int z) {
    WorkgroupSize size = new WorkgroupSize(x, y, z);
    byte[] fixed =
        compileIdShader(
            group, "local_size_x = %d, local_size_y = %d, local_size_z = %d".formatted(x, y, z));
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createLoweringVariants(StageTestHarness.createOptionsPerWidth()),
        ExecutableShader.Compute.class,
        fixed,
        loaded -> assertIds(loaded, group, size, List.of()));
    byte[] spirv = compileIdShader(group, SPECIALIZABLE_SIZE);
    List<CompileOptions> specialized =
        StageTestHarness.createOptionsPerWidth().stream()
            .map(o -> withWorkgroupSize(o, x, y, z))
            .toList();
    StageTestHarness.runWithEachOptions(
        specialized,
        ExecutableShader.Compute.class,
        spirv,
        loaded -> assertIds(loaded, group, size, List.of()));
    // A size that may be as large as 1,024 needs more threads at SIMD8 than a workgroup can have.
    List<CompileOptions> atDispatch =
        StageTestHarness.createLoweringVariants(StageTestHarness.createOptionsPerWidth()).stream()
            .filter(o -> o.simd() > 8)
            .map(o -> o.withDispatchTimeWorkgroupSize(true))
            .toList();
    StageTestHarness.runWithEachOptions(
        atDispatch,
        ExecutableShader.Compute.class,
        spirv,
        loaded -> assertIds(loaded, group, size, List.of(x, y, z)));
  }

  private static void assertIds(
      StageTestHarness.LoadedShader<ExecutableShader.Compute> loaded,
      DerivativeGroup group,
      WorkgroupSize size,
      List<Integer> dispatched) {
    ComputeState state = (ComputeState) loaded.metadata().stage();
    assertEquals(group, state.derivativeGroup());
    assertEquals(dispatched.isEmpty() ? size : new WorkgroupSize(0, 0, 0), state.workgroupSize());
    int total = size.invocations();
    int groups = WORKGROUP_COUNTS[0] * WORKGROUP_COUNTS[1] * WORKGROUP_COUNTS[2];
    ByteBuffer out =
        ResourceBindings.allocateMemory(groups * total * DWORDS_PER_INVOCATION * Integer.BYTES);
    ResourceBindings bindings = new ResourceBindings().bind(0, 0, Descriptor.of(out));
    bindings.pushConstants().putInt(0, total);
    loaded
        .program()
        .dispatch(
            bindings,
            new DispatchSize(
                WORKGROUP_COUNTS[0], WORKGROUP_COUNTS[1], WORKGROUP_COUNTS[2], dispatched));

    int width = loaded.metadata().execution().simdWidth();
    for (int invocation = 0; invocation < groups * total; invocation++) {
      int index = invocation % total;
      int workgroup = invocation / total;
      int x = index % size.x();
      int row = index / size.x();
      int y = row % size.y();
      int z = row / size.y();
      int position =
          group == DerivativeGroup.QUADS
              ? (row / 2 * size.x() / 2 + x / 2) * 4 + row % 2 * 2 + x % 2
              : index;
      int[] actual = new int[10];
      out.asIntBuffer().get(invocation * DWORDS_PER_INVOCATION, actual);
      assertEquals(
          List.of(
              x,
              y,
              z,
              workgroup % 2 * size.x() + x,
              y,
              workgroup / 2 * size.z() + z,
              position / width,
              position % width,
              Math.ceilDiv(total, width),
              width),
          Arrays.stream(actual).boxed().toList(),
          "invocation " + invocation);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "LINEAR,3,2,multiple of 4",
    "LINEAR,1,1,multiple of 4",
    "QUADS,4,3,even width and height",
    "QUADS,3,2,even width and height"
  })
  void rejectsWorkgroupSizeInvalidForDerivativeGroup(
      DerivativeGroup group, int x, int y, String reason) {
    byte[] spirv = compileIdShader(group, SPECIALIZABLE_SIZE);
    CompileOptions options = withWorkgroupSize(CompileOptions.of(Gpu.TGL), x, y, 1);
    String message =
        String.valueOf(
            assertThrows(CompileException.class, () -> TestShaders.compileSpirv(spirv, options))
                .getMessage());
    assertTrue(message.contains(x + "x" + y + "x1") && message.contains(reason), message);
  }

  /**
   * Mip level n of the texture is filled with n, so each sample identifies the level that was
   * selected.
   */
  @ParameterizedTest
  @CsvSource({
    "linear,12,1,gl_LocalInvocationIndex & 1,gl_LocalInvocationIndex >> 1",
    "quads,6,2,gl_LocalInvocationID.x,gl_LocalInvocationID.y"
  })
  void computesDerivativesWithinQuad(String grouping, int width, int height, String x, String y) {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute fill GLSL
        #version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0, r32f) uniform writeonly image2D level0;
        layout(binding = 1, r32f) uniform writeonly image2D level1;
        layout(binding = 2, r32f) uniform writeonly image2D level2;
        void main() {
          ivec2 at = ivec2(gl_LocalInvocationID);
          imageStore(level0, at, vec4(0));
          imageStore(level1, at / 2, vec4(1));
          imageStore(level2, at / 4, vec4(2));
        }
        END
        SHADER compute derive GLSL
        #version 450
        #extension GL_NV_compute_shader_derivatives : require
        layout(local_size_x = %d, local_size_y = %d, derivative_group_%sNV) in;
        layout(binding = 0) buffer Out { float dx[12], dy[12], level[12], loaded[12], still[12]; };
        layout(binding = 1) uniform sampler2D levels;
        void main() {
          vec2 at = vec2(%s, %s);
          uint i = gl_LocalInvocationIndex;
          dx[i] = dFdxFine(3 * at.x + 5 * at.y);
          dy[i] = dFdyCoarse(3 * at.x + 5 * at.y);
          level[i] = texture(levels, at / 2).x;
          loaded[i] = dFdyFine(loaded[i] * at.y);
          still[i] = fwidth(4.0) + dFdx(at.y);
        }
        END
        BUFFER out DATA_TYPE float SIZE 60 FILL -1
        IMAGE texture FORMAT R32_SFLOAT DIM_2D WIDTH 8 HEIGHT 8 MIP_LEVELS 3
        SAMPLER nearest MAX_LOD 2.0
        PIPELINE compute filling
          ATTACH fill
          BIND BUFFER texture AS storage_image DESCRIPTOR_SET 0 BINDING 0 BASE_MIP_LEVEL 0
          BIND BUFFER texture AS storage_image DESCRIPTOR_SET 0 BINDING 1 BASE_MIP_LEVEL 1
          BIND BUFFER texture AS storage_image DESCRIPTOR_SET 0 BINDING 2 BASE_MIP_LEVEL 2
        END
        PIPELINE compute deriving
          ATTACH derive
          BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER texture AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 1
        END
        RUN filling 1 1 1
        RUN deriving 1 1 1
        EXPECT out IDX 0 EQ %s%s%s%s%s
        """
            .formatted(
                width,
                height,
                grouping,
                x,
                y,
                "3 ".repeat(12),
                "5 ".repeat(12),
                "2 ".repeat(12),
                "-1 ".repeat(12),
                "0 ".repeat(12)));
  }

  @Test
  void readsDynamicallyIndexedPushConstants() {
    byte[] spirv =
        TestShaders.compileGlsl(
            "comp",
            """
            layout(local_size_x = 20) in;
            layout(push_constant) uniform Push { uint table[64]; };
            layout(binding = 0) buffer Out { uvec4 result[]; };
            void main() {
              uint i = gl_LocalInvocationIndex;
              result[i] = uvec4(table[3 * i], table[gl_NumWorkGroups.z + 40], table[0], table[63]);
            }
            """);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerWidth(),
        ExecutableShader.Compute.class,
        spirv,
        loaded -> {
          ByteBuffer out = ResourceBindings.allocateMemory(20 * 16);
          ResourceBindings bindings = new ResourceBindings().bind(0, 0, Descriptor.of(out));
          StageTestHarness.fillWithSequence(bindings.pushConstants(), 100);
          loaded.program().dispatch(bindings, new DispatchSize(1, 1, 1));
          for (int i = 0; i < 20; i++) {
            assertEquals(
                List.of(100 + 3 * i, 141, 100, 163),
                List.of(
                    out.getInt(16 * i),
                    out.getInt(16 * i + 4),
                    out.getInt(16 * i + 8),
                    out.getInt(16 * i + 12)));
          }
        });
  }
}
