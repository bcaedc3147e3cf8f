package dev.kiln.spirv.reader;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.spirv.SpirvFixture;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** An unsupported feature is an error only in the entry point that uses it. */
class UnsupportedFeaturesTest {
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);

  /**
   * A feature's name in the error message, and the sections of assembly text that use it, with "; "
   * between instructions.
   */
  record Feature(String name, String header, String decorations, String globals, String use) {
    @Override
    public String toString() {
      return name + ": " + use;
    }
  }

  static final List<Feature> FEATURES =
      List.of(
          new Feature(
              "capability RayTracingKHR",
              "OpCapability RayTracingKHR",
              "",
              "%pointer = OpTypePointer RayPayloadKHR %bool; "
                  + "%variable = OpVariable %pointer RayPayloadKHR",
              "%x = OpLoad %bool %variable"),
          new Feature(
              "capability CooperativeMatrixNV",
              "OpCapability CooperativeMatrixNV",
              "",
              "%matrix = OpTypeCooperativeMatrixNV %float %one %one %one; "
                  + "%filled = OpConstantComposite %matrix %half",
              "%x = OpFAdd %matrix %filled %filled"),
          new Feature(
              "capability Float8EXT",
              "OpCapability Float8EXT",
              "",
              "%float8 = OpTypeFloat 8 Float8E4M3EXT; %null = OpConstantNull %float8",
              "%x = OpFConvert %float %null"),
          new Feature(
              "capability GroupNonUniformPartitionedEXT",
              "OpCapability GroupNonUniformPartitionedEXT",
              "",
              "%three = OpConstant %int 3",
              "%x = OpGroupNonUniformIAdd %int %three PartitionedReduceEXT %one %one"),
          new Feature(
              "capability ImageGatherBiasLodAMD",
              "OpCapability ImageGatherBiasLodAMD",
              "",
              "%image = OpTypeImage %float 2D 0 0 0 1 Unknown; %sampled = OpTypeSampledImage"
                  + " %image; %vec4 = OpTypeVector %float 4; %texture = OpUndef %sampled; "
                  + "%uv = OpUndef %vec4",
              "%x = OpImageGather %vec4 %texture %uv %one"),
          new Feature(
              "built-in variable 4160 of extension SPV_ARM_core_builtins",
              "OpCapability CoreBuiltinsARM; OpExtension \"SPV_ARM_core_builtins\"",
              "OpDecorate %variable BuiltIn CoreIDARM",
              "%pointer = OpTypePointer Input %int; %variable = OpVariable %pointer Input",
              "%x = OpLoad %int %variable"),
          new Feature(
              "instruction set SPV_AMD_shader_trinary_minmax",
              "%set = OpExtInstImport \"SPV_AMD_shader_trinary_minmax\"",
              "",
              "",
              "%x = OpExtInst %float %set FMin3AMD %half %half %half"));

  private static final Feature NO_FEATURE = new Feature("", "", "", "", "");

  @AutoClose private final SpirvFixture modules = new SpirvFixture();
  @AutoClose private final Compiler compiler = new Compiler();

  /** The entry point "other" calls the function that uses the feature, and "main" does not. */
  private byte[] assembleModule(Feature feature, String otherModel, String mainVariables) {
    String text =
        """
        OpCapability Shader; $HEADER; OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %color; OpEntryPoint $MODEL %other "other"
        OpExecutionMode %main OriginUpperLeft; OpDecorate %color Location 0; $DECORATIONS
        %void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool
        %int = OpTypeInt 32 0; %float = OpTypeFloat 32
        %one = OpConstant %int 1; %half = OpConstant %float 0.5
        %local = OpTypePointer Function %int; %consumer = OpTypeFunction %void %local
        %output = OpTypePointer Output %float; %color = OpVariable %output Output; $GLOBALS
        %other = OpFunction %void None %action; %otherEntry = OpLabel
        %argument = OpVariable %local Function; %call = OpFunctionCall %void %user %argument
        OpReturn; OpFunctionEnd
        %user = OpFunction %void None %consumer; %parameter = OpFunctionParameter %local
        %userEntry = OpLabel; $USE; OpReturn; OpFunctionEnd
        %main = OpFunction %void None %action; %entry = OpLabel; $VARIABLES
        OpStore %color %half; OpReturn; OpFunctionEnd
        """
            .replace("$HEADER", feature.header())
            .replace("$MODEL", otherModel)
            .replace("$DECORATIONS", feature.decorations())
            .replace("$GLOBALS", feature.globals())
            .replace("$USE", feature.use())
            .replace("$VARIABLES", mainVariables);
    return modules.assemble(text.replace("; ", "\n"));
  }

  private void assertMainIsUnaffected(byte[] module) {
    byte[] expected =
        compiler
            .compile(assembleModule(NO_FEATURE, "Fragment", ""), OPTIONS.withEntry("main"))
            .elf();
    assertArrayEquals(expected, compiler.compile(module, OPTIONS.withEntry("main")).elf());
  }

  private void assertOtherIsRejected(String featureName, byte[] module) {
    var error =
        assertThrows(
            CompileException.class, () -> compiler.compile(module, OPTIONS.withEntry("other")));
    String message = String.valueOf(error.getMessage());
    assertEquals(CompileException.Kind.UNSUPPORTED, error.kind(), message);
    assertTrue(message.contains(featureName + " is not supported"), message);
  }

  @ParameterizedTest
  @FieldSource("FEATURES")
  void rejectsOnlyTheEntryPointThatUsesTheFeature(Feature feature) {
    byte[] module = assembleModule(feature, "Fragment", "");
    assertMainIsUnaffected(module);
    assertOtherIsRejected(feature.name(), module);
  }

  @ParameterizedTest
  @CsvSource({
    "MeshShadingNV, MeshNV, '', capability MeshShadingNV",
    "RayTracingKHR, RayGenerationKHR, '', capability RayTracingKHR",
    "Kernel, Kernel, '', an OpenCL kernel module"
  })
  void ignoresEntryPointsOfUnsupportedStages(
      String capability, String model, String use, String name) {
    byte[] module =
        assembleModule(new Feature(name, "OpCapability " + capability, "", "", use), model, "");
    assertMainIsUnaffected(module);
    assertOtherIsRejected(name, module);
  }

  @Test
  void ignoresAnUnusedLocalVariableOfAnUnsupportedType() {
    String globals = "%hit = OpTypeHitObjectNV; %pointer = OpTypePointer Function %hit";
    assertMainIsUnaffected(
        assembleModule(
            new Feature("", "OpCapability ShaderInvocationReorderNV", "", globals, ""),
            "Fragment",
            "%unused = OpVariable %pointer Function"));
  }

  @Test
  void rejectsAModuleWhoseOnlyEntryPointIsUnsupported() {
    byte[] module = modules.assemble("OpEntryPoint MeshNV %other \"other\"");
    assertOtherIsRejected("the mesh stage", module);
  }

  @Test
  void rejectsPhysicalAddressing() {
    assertOtherIsRejected(
        "an OpenCL kernel module", modules.assemble("OpMemoryModel Physical64 OpenCL"));
  }

  @Test
  void escapesControlCharactersInAnExtensionName() {
    Feature feature =
        new Feature("", "OpExtension \"SPV_made\nup\"", "", "", "%x = OpFreezeKHR %int %one");
    assertOtherIsRejected(
        "SPIR-V opcode 5159 of extension SPV_made?up", assembleModule(feature, "Fragment", ""));
  }
}
