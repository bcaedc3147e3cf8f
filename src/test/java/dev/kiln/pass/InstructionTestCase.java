package dev.kiln.pass;

import dev.kiln.CompileOptions;
import dev.kiln.amber.AmberAssertions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Runs a few SPIR-V instructions in the simulator on each test vector, twice: on constants, which
 * the compiler folds, and on values that each lane loads. Both must produce the expected bits.
 */
final class InstructionTestCase {
  private record Case(long a, long b, long expected) {}

  private final String sourceType;
  private final String resultType;
  private final String instructions;
  private final List<Case> cases = new ArrayList<>();
  private final StringBuilder features = new StringBuilder();
  private final StringBuilder modes = new StringBuilder();
  private final StringBuilder decorations = new StringBuilder();
  private final StringBuilder constants = new StringBuilder();
  private final StringBuilder body = new StringBuilder();
  private String decoration = "";

  /**
   * Types are f16, f32, f64, u16, u32, u64 or bool. The {@code instructions}, separated by
   * semicolons, compute {@code %r} from {@code %a} and {@code %b}. Other one-letter IDs are
   * available as temporaries, {@code %cN} is the 32-bit integer N, and {@code %T} is the source
   * type.
   */
  InstructionTestCase(String sourceType, String resultType, String instructions) {
    this.sourceType = sourceType;
    this.resultType = resultType;
    this.instructions = instructions.replace("%T", "%" + sourceType).replace("; ", "\n");
  }

  InstructionTestCase addExecutionMode(String mode, int bits) {
    modes.append("OpExecutionMode %main ").append(mode).append(' ').append(bits).append('\n');
    return this;
  }

  /**
   * {@code flagsId} is one of the constants {@code %cN}, or {@code %fast}, which has all fast-math
   * flags.
   */
  InstructionTestCase setFastMathDefault(int bits, String flagsId) {
    modes.append("OpExecutionModeId %%main FPFastMathDefault %%f%d %s\n".formatted(bits, flagsId));
    return this;
  }

  InstructionTestCase requireCapability(String capability, String extension) {
    features.append("OpCapability %s\nOpExtension \"%s\"\n".formatted(capability, extension));
    return this;
  }

  InstructionTestCase setResultDecoration(String resultDecoration) {
    decoration = resultDecoration;
    return this;
  }

  InstructionTestCase expectResult(long a, long b, long expected) {
    cases.add(new Case(a, b, expected));
    return this;
  }

  /** Checks the results on each generation and at each SIMD width. */
  void assertResults() {
    assertResults(UnaryOperator.identity());
  }

  /** Checks the results with the lowering {@code options} disabled and then enabled. */
  void assertResultsWithAndWithoutLowering(String... options) {
    for (boolean lowered : new boolean[] {false, true}) {
      assertResults(base -> {
        CompileOptions changed = base;
        for (String option : options) {
          changed = changed.withLowering(option, lowered);
        }
        return changed;
      });
    }
  }

  void assertResultsWithLowering(String option) {
    assertResults(base -> base.withLowering(option, true));
  }

  private void assertResults(UnaryOperator<CompileOptions> optionsModifier) {
    String script = generateScript();
    for (CompileOptions options : AmberAssertions.createOptionsForAllWidths()) {
      AmberAssertions.assertPasses(script, optionsModifier.apply(options));
    }
  }

  private String generateScript() {
    decorations.setLength(0);
    constants.setLength(0);
    body.setLength(0);
    for (int n = 0; n <= Long.SIZE; n++) {
      constants.append("%%c%d = OpConstant %%u32 %d\n".formatted(n, n));
    }
    body.append("%lane = OpLoad %u32 %index\n");
    for (String operand : List.of("a", "b")) {
      body.append(
          "%%at_%s = OpAccessChain %%element %%%ss %%c0 %%lane\n".formatted(operand, operand));
      body.append("%%bits_%s_l = OpLoad %%u64 %%at_%s\n".formatted(operand, operand));
    }
    appendComputation("l", "%lane");
    StringBuilder aValues = new StringBuilder();
    StringBuilder bValues = new StringBuilder();
    StringBuilder expected = new StringBuilder();
    for (int i = 0; i < cases.size(); i++) {
      Case testCase = cases.get(i);
      constants.append("%%bits_a_%d = OpConstant %%u64 0x%x\n".formatted(i, testCase.a()));
      constants.append("%%bits_b_%d = OpConstant %%u64 0x%x\n".formatted(i, testCase.b()));
      appendComputation(Integer.toString(i), "%c" + (cases.size() + i));
      aValues.append(formatDwords(testCase.a()));
      bValues.append(formatDwords(testCase.b()));
      expected.append(formatDwords(testCase.expected()));
    }
    return """
    #!amber
    SHADER compute shader SPIRV-ASM TARGET_ENV spv1.3
    OpCapability Shader
    OpCapability Float16
    OpCapability Float64
    OpCapability Int16
    OpCapability Int64
    OpCapability DenormPreserve
    OpCapability DenormFlushToZero
    OpCapability SignedZeroInfNanPreserve
    OpCapability RoundingModeRTE
    OpCapability RoundingModeRTZ
    %s
    OpExtension "SPV_KHR_float_controls"
    %%glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %%main "main" %%index
    OpExecutionMode %%main LocalSize %d 1 1
    %s
    OpDecorate %%index BuiltIn LocalInvocationIndex
    OpDecorate %%array ArrayStride 8
    OpDecorate %%block Block
    OpMemberDecorate %%block 0 Offset 0
    OpDecorate %%as DescriptorSet 0
    OpDecorate %%as Binding 0
    OpDecorate %%bs DescriptorSet 0
    OpDecorate %%bs Binding 1
    OpDecorate %%results DescriptorSet 0
    OpDecorate %%results Binding 2
    %s
    %%void = OpTypeVoid
    %%function = OpTypeFunction %%void
    %%bool = OpTypeBool
    %%u16 = OpTypeInt 16 0
    %%u32 = OpTypeInt 32 0
    %%u64 = OpTypeInt 64 0
    %%f16 = OpTypeFloat 16
    %%f32 = OpTypeFloat 32
    %%f64 = OpTypeFloat 64
    %%v2 = OpTypeVector %%f32 2
    %%zero16 = OpConstant %%f16 0
    %%zero32 = OpConstant %%f32 0
    %%zero64 = OpConstant %%f64 0
    %%one16 = OpConstant %%f16 1
    %%one32 = OpConstant %%f32 1
    %%one64 = OpConstant %%f64 1
    %%fast = OpConstant %%u32 0x7000f
    %%byte = OpConstant %%u32 255
    %%word = OpConstant %%u32 65535
    %%array = OpTypeRuntimeArray %%u64
    %%block = OpTypeStruct %%array
    %%buffer = OpTypePointer StorageBuffer %%block
    %%element = OpTypePointer StorageBuffer %%u64
    %%input = OpTypePointer Input %%u32
    %%index = OpVariable %%input Input
    %%as = OpVariable %%buffer StorageBuffer
    %%bs = OpVariable %%buffer StorageBuffer
    %%results = OpVariable %%buffer StorageBuffer
    %s
    %%main = OpFunction %%void None %%function
    %%entry = OpLabel
    %s
    OpReturn
    OpFunctionEnd
    END
    BUFFER as DATA_TYPE uint32 DATA %s END
    BUFFER bs DATA_TYPE uint32 DATA %s END
    BUFFER results DATA_TYPE uint32 SIZE %d FILL 77
    PIPELINE compute pipeline
      ATTACH shader
      BIND BUFFER as AS storage DESCRIPTOR_SET 0 BINDING 0
      BIND BUFFER bs AS storage DESCRIPTOR_SET 0 BINDING 1
      BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 2
    END
    RUN pipeline 1 1 1
    EXPECT results IDX 0 EQ %s %s
    """
        .formatted(
            features,
            cases.size(),
            modes,
            decorations,
            constants,
            body,
            aValues,
            bValues,
            4 * cases.size(),
            expected,
            expected);
  }

  private static String formatDwords(long bits) {
    return " " + Integer.toUnsignedString((int) bits) + " " + (bits >>> Integer.SIZE);
  }

  private void appendComputation(String idSuffix, String slot) {
    StringBuilder code = new StringBuilder();
    String sourceBits = "%u" + sourceType.substring(1);
    for (String operand : List.of("a", "b")) {
      code.append(
          "%%cut_%s_@ = %s %s %%bits_%s_@\n"
              .formatted(operand, getResizeOpcode(sourceBits), sourceBits, operand));
      code.append(
          "%%%s = %s %%%s %%cut_%s_@\n"
              .formatted(operand, getBitcastOpcode(sourceType), sourceType, operand));
    }
    code.append(instructions).append('\n');
    String resultBits = resultType.equals("bool") ? "%u32" : "%u" + resultType.substring(1);
    code.append(
        resultType.equals("bool")
            ? "%raw_@ = OpSelect %u32 %r %c1 %c0\n"
            : "%%raw_@ = %s %s %%r\n".formatted(getBitcastOpcode(resultType), resultBits));
    code.append("%%wide_@ = %s %%u64 %%raw_@\n".formatted(getResizeOpcode(resultBits)));
    code.append(
        "%%to_@ = OpAccessChain %%element %%results %%c0 %s\nOpStore %%to_@ %%wide_@\n"
            .formatted(slot));
    body.append(code.toString().replaceAll("%([a-z])\\b", "%$1_@").replace("@", idSuffix));
    if (!decoration.isEmpty()) {
      decorations.append("OpDecorate %%r_%s %s\n".formatted(idSuffix, decoration));
    }
  }

  private static String getResizeOpcode(String integerType) {
    return integerType.equals("%u64") ? "OpCopyObject" : "OpUConvert";
  }

  private static String getBitcastOpcode(String type) {
    return type.startsWith("f") ? "OpBitcast" : "OpCopyObject";
  }
}
