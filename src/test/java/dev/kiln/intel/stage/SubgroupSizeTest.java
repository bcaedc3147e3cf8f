package dev.kiln.intel.stage;

import static dev.kiln.amber.AmberAssertions.assertPasses;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.Outcome.Status;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.check.IrCheckpoint;
import dev.kiln.tools.check.ShaderCheck;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The SubgroupSize built-in under each SPIR-V version and subgroup size control. */
class SubgroupSizeTest {
  private static final String COMPUTE =
      """
      #version 450
      #extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_KHR_shader_subgroup_ballot : require
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Out { uint words[]; };
      void main() {
        uint activeCount = subgroupAdd(1u);
        if (gl_LocalInvocationIndex == 0) {
          words[0] = gl_SubgroupSize;
          words[1] = activeCount;
          words[2] = gl_NumSubgroups;
          words[3] = subgroupBallotBitCount(gl_SubgroupGeMask);
        }
      }
      """;

  private static byte[] compileGlsl(String source, SourceStage stage, int spirvMinor) {
    try (var glsl = new SourceCompiler()) {
      return glsl.compile(
          source,
          "test",
          SourceOptions.of(Language.GLSL)
              .withStage(stage)
              .withEnvironment(new TargetEnvironment(spirvMinor == 6 ? 3 : 1, spirvMinor)));
    }
  }

  private static List<Integer> dispatchWorkgroup(ExecutableShader program) {
    ByteBuffer memory = ResourceBindings.allocateMemory(4 * Integer.BYTES);
    ((ExecutableShader.Compute) program)
        .dispatch(
            new ResourceBindings().bind(0, 0, Descriptor.of(memory)), new DispatchSize(1, 1, 1));
    return IntStream.range(0, 4).mapToObj(index -> memory.getInt(index * Integer.BYTES)).toList();
  }

  @ParameterizedTest
  @CsvSource({
    // SPIR-V minor version, required size, varying, full, expected size, expected width
    "3, 0, false, false, 32, 16",
    "3, 0, true, false, 16, 16",
    "3, 0, false, true, 32, 32",
    "3, 0, true, true, 16, 16",
    "3, 16, false, true, 16, 16",
    "3, 32, false, false, 32, 32",
    "6, 0, false, false, 16, 16",
    "6, 0, false, true, 16, 16"
  })
  void appliesSubgroupSizeControlToComputeShader(
      int spirvMinor,
      int requiredSize,
      boolean varying,
      boolean full,
      int expectedSize,
      int expectedWidth) {
    byte[] spirv = compileGlsl(COMPUTE, SourceStage.COMPUTE, spirvMinor);
    List<Integer> expected = List.of(expectedSize, expectedWidth, 32 / expectedWidth, expectedSize);
    try (var compiler = new Compiler()) {
      for (CompileOptions target : StageTestHarness.createOptionsPerGeneration()) {
        CompileOptions options =
            target.withSimd(16).withSubgroups(new SubgroupControl(requiredSize, varying, full));
        assertEquals(
            expected, dispatchWorkgroup(Driver.load(compiler.compile(spirv, options).elf())));
        assertEquals(
            expected,
            dispatchWorkgroup(IrCheckpoint.TRANSLATED.loadShader(compiler, spirv, options)));
        assertEquals(Status.PASSED, ShaderCheck.checkShader(compiler, spirv, options, 1).status());
      }
    }
  }

  @Test
  void reportsDeviceSizeInVertexShaderUnlessVarying() throws IOException {
    byte[] spirv =
        compileGlsl(
            Files.readString(Path.of("src/test/resources/pipeline-state/size.vert")),
            SourceStage.VERTEX,
            3);
    for (boolean varying : List.of(false, true)) {
      StageTestHarness.runWithEachOptions(
          StageTestHarness.createOptionsPerGeneration().stream()
              .map(options -> options.withAllowVaryingSubgroupSize(varying))
              .toList(),
          ExecutableShader.Vertex.class,
          spirv,
          loaded ->
              assertEquals(
                  varying ? loaded.metadata().execution().simdWidth() : 32,
                  loaded
                      .program()
                      .shade(new ResourceBindings(), List.of(new Varyings()))
                      .getFirst()
                      .getFloat(BuiltInVariable.POSITION, 0)));
    }
  }

  @Test
  void allowsOnlyLastFullSubgroupToBePartial() {
    byte[] spirv = compileGlsl(COMPUTE.replace("= 32", "= 48"), SourceStage.COMPUTE, 3);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration().stream()
            .map(options -> options.withRequireFullSubgroups(true))
            .toList(),
        ExecutableShader.Compute.class,
        spirv,
        loaded -> assertEquals(List.of(32, 32, 2, 32), dispatchWorkgroup(loaded.program())));
  }

  @ParameterizedTest
  @CsvSource({
    "VARYING_SIZE off, 32 16",
    "VARYING_SIZE on, 16 16",
    "FULLY_POPULATED on, 32 32",
    "REQUIRED_SIZE 16, 16 16"
  })
  void appliesAmberSubgroupBlock(String setting, String expected) {
    String script =
        """
        #!amber
        DEVICE_EXTENSION VK_EXT_subgroup_size_control
        DEVICE_FEATURE SubgroupSizeControl.subgroupSizeControl
        DEVICE_FEATURE SubgroupSizeControl.computeFullSubgroups
        SHADER compute shader GLSL TARGET_ENV spv1.3
        %sEND
        BUFFER words DATA_TYPE uint32 SIZE 4 FILL 0
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
          SUBGROUP shader
            %s
          END
        END
        RUN pipeline 1 1 1
        EXPECT words IDX 0 EQ %s
        """
            .formatted(COMPUTE, setting, expected);
    StageTestHarness.createOptionsPerGeneration()
        .forEach(options -> assertPasses(script, options.withSimd(16)));
  }
}
