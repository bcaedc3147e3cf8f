package dev.kiln.spirv;

import dev.kiln.amber.AmberAssertions;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs SPIR-V assembly in 16 invocations, on each generation at each SIMD width. Semicolons
 * separate instructions, and {@code name:} is a label. The code can use the invocation index {@code
 * %i}, its bits 0 and 1 as booleans ({@code %p} and {@code %q}), the constants {@code %cN}, and a
 * buffer {@code %words} of 64 dwords in which dword n contains 100 + n; {@code %at} points to dword
 * i.
 */
public final class AssemblyDispatch {
  private static final int INVOCATION_COUNT = 16;
  private static final int DWORD_COUNT = 64;

  private String features = "";
  private String globals = "";
  private String decorations = "";
  private String declarations = "";

  public AssemblyDispatch requireCapability(String capability, String extension) {
    features += "OpCapability " + capability + "; OpExtension \"" + extension + "\"\n";
    return this;
  }

  /**
   * Sets additional decorations and declarations. {@code variables} lists the ids of the global
   * variables among them.
   */
  public AssemblyDispatch setDeclarations(
      String variables, String newDecorations, String newDeclarations) {
    globals = variables;
    decorations = newDecorations;
    declarations = newDeclarations;
    return this;
  }

  /**
   * Runs {@code body} as the rest of main, and asserts that dword i equals {@code expected} of i.
   */
  public void assertResults(String body, IntUnaryOperator expected) {
    String constants =
        IntStream.rangeClosed(0, DWORD_COUNT)
            .mapToObj(n -> "%%c%d = OpConstant %%int %d".formatted(n, n))
            .collect(Collectors.joining("; "));
    String expectedValues =
        IntStream.range(0, INVOCATION_COUNT)
            .mapToObj(i -> Integer.toUnsignedString(expected.applyAsInt(i)))
            .collect(Collectors.joining(" "));
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute shader SPIRV-ASM TARGET_ENV spv1.6
        OpCapability Shader; OpCapability Int8; OpCapability Int64; OpCapability VariablePointers
        %s
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %%main "main" %%index %%words %s
        OpExecutionMode %%main LocalSize 16 1 1
        OpDecorate %%index BuiltIn LocalInvocationIndex
        OpDecorate %%array ArrayStride 4; OpDecorate %%word ArrayStride 4
        OpDecorate %%block Block; OpMemberDecorate %%block 0 Offset 0
        OpDecorate %%words DescriptorSet 0; OpDecorate %%words Binding 0
        %s
        %%void = OpTypeVoid; %%action = OpTypeFunction %%void
        %%bool = OpTypeBool; %%true = OpConstantTrue %%bool
        %%byte = OpTypeInt 8 0; %%int = OpTypeInt 32 0; %%long = OpTypeInt 64 0
        %s
        %%array = OpTypeRuntimeArray %%int; %%block = OpTypeStruct %%array
        %%buffer = OpTypePointer StorageBuffer %%block; %%word = OpTypePointer StorageBuffer %%int
        %%words = OpVariable %%buffer StorageBuffer
        %%input = OpTypePointer Input %%int; %%index = OpVariable %%input Input
        %s
        %%main = OpFunction %%void None %%action
        entry: %%i = OpLoad %%int %%index
        %%at = OpAccessChain %%word %%words %%c0 %%i
        %%bit0 = OpBitwiseAnd %%int %%i %%c1; %%p = OpINotEqual %%bool %%bit0 %%c0
        %%bit1 = OpBitwiseAnd %%int %%i %%c2; %%q = OpINotEqual %%bool %%bit1 %%c0
        %s
        OpFunctionEnd
        END
        BUFFER words DATA_TYPE uint32 SIZE 64 SERIES_FROM 100 INC_BY 1
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN pipeline 1 1 1
        EXPECT words IDX 0 EQ %s
        """
            .formatted(
                features, globals, decorations, constants, declarations, body, expectedValues)
            .replace("; ", "\n")
            .replaceAll("(?m)^(\\w+): ", "%$1 = OpLabel\n"));
  }
}
