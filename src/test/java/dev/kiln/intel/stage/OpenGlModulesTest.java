package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.kiln.CompileOptions;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import java.util.List;
import org.junit.jupiter.api.Test;

/** OpenGL's built-in variables and execution modes have the meaning of Mesa's Vulkan driver. */
class OpenGlModulesTest {
  private static byte[] assembleSpirv(String text) {
    try (var compiler = new SourceCompiler()) {
      return compiler.compile(
          ("OpCapability Shader; OpMemoryModel Logical GLSL450\n" + text).replace("; ", "\n"),
          "test.spvasm",
          SourceOptions.of(Language.ASSEMBLY));
    }
  }

  @Test
  void includesBaseInVertexIdButNotInInstanceId() {
    byte[] spirv =
        assembleSpirv(
            """
            OpEntryPoint Vertex %main "main" %vertex %instance %result
            OpDecorate %vertex BuiltIn VertexId; OpDecorate %instance BuiltIn InstanceId
            OpDecorate %result Location 0
            %void = OpTypeVoid; %action = OpTypeFunction %void
            %int = OpTypeInt 32 1; %pair = OpTypeVector %int 2
            %input = OpTypePointer Input %int; %output = OpTypePointer Output %pair
            %vertex = OpVariable %input Input; %instance = OpVariable %input Input
            %result = OpVariable %output Output
            %main = OpFunction %void None %action; %entry = OpLabel
            %x = OpLoad %int %vertex; %y = OpLoad %int %instance
            %xy = OpCompositeConstruct %pair %x %y; OpStore %result %xy
            OpReturn; OpFunctionEnd
            """);
    Varyings vertex =
        new Varyings()
            .set(BuiltInVariable.BASE_VERTEX, 7)
            .set(BuiltInVariable.VERTEX_INDEX, 11)
            .set(BuiltInVariable.BASE_INSTANCE, 3)
            .set(BuiltInVariable.INSTANCE_INDEX, 5);
    StageTestHarness.runWithEachOptions(
        StageTestHarness.createOptionsPerGeneration(),
        ExecutableShader.Vertex.class,
        spirv,
        loaded ->
            assertArrayEquals(
                new int[] {11, 2, 0, 0},
                loaded
                    .program()
                    .shade(new ResourceBindings(), List.of(vertex))
                    .getFirst()
                    .getLocation(0)));
  }

  @Test
  void generatesSameCodeForAllOriginModes() {
    String template =
        """
        OpEntryPoint Fragment %main "main" %coordinate %color; MODES
        OpDecorate %coordinate BuiltIn FragCoord; OpDecorate %color Location 0
        %void = OpTypeVoid; %action = OpTypeFunction %void
        %float = OpTypeFloat 32; %vec4 = OpTypeVector %float 4
        %input = OpTypePointer Input %vec4; %output = OpTypePointer Output %vec4
        %coordinate = OpVariable %input Input; %color = OpVariable %output Output
        %main = OpFunction %void None %action; %entry = OpLabel
        %value = OpLoad %vec4 %coordinate; OpStore %color %value
        OpReturn; OpFunctionEnd
        """;
    byte[] vulkan =
        assembleSpirv(template.replace("MODES", "OpExecutionMode %main OriginUpperLeft"));
    byte[] openGl =
        assembleSpirv(
            template.replace(
                "MODES",
                "OpExecutionMode %main OriginLowerLeft; OpExecutionMode %main PixelCenterInteger"));
    for (CompileOptions options : StageTestHarness.createOptionsPerGeneration()) {
      assertArrayEquals(
          TestShaders.compileSpirv(vulkan, options).elf(),
          TestShaders.compileSpirv(openGl, options).elf());
    }
  }
}
