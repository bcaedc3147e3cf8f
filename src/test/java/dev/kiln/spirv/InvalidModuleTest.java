package dev.kiln.spirv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderException.Kind;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceStage;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class InvalidModuleTest {
  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  @Test
  void rejectsNonSpirvInput() {
    assertRejected(Kind.INVALID, "not SPIR-V: the input is empty", new byte[0]);
    assertRejected(
        Kind.INVALID,
        "not SPIR-V: the input does not start with the magic number",
        "#version 450\nvoid main() {}\n".getBytes(StandardCharsets.UTF_8));
  }

  @Test
  void rejectsModuleTruncatedAtAnyOffset() {
    byte[] completeModule = modules.assembleCompute("", "OpReturn");
    for (int length = Integer.BYTES; length < completeModule.length; length++) {
      assertRejected(Kind.INVALID, "truncated module", Arrays.copyOf(completeModule, length));
    }
  }

  @Test
  void omitsOpcodeFromErrorOutsideInstruction() {
    byte[] completeModule = modules.assembleCompute("", "OpReturn");
    modules.translate(completeModule);
    ShaderException error =
        assertRejected(Kind.INVALID, "truncated module", Arrays.copyOf(completeModule, 20));
    assertEquals("truncated module: the last instruction is not OpFunctionEnd", error.getMessage());
    assertEquals(5, error.wordOffset());
  }

  @Test
  void validatesHeader() {
    int[] words = SpirvFixture.toWords(modules.assembleCompute("", "OpReturn"));
    assertRejected(Kind.UNSUPPORTED, "SPIR-V version 1.7", replaceWord(words, 1, 0x10700));
    assertRejected(Kind.LIMIT, "exceeds the limit of 4194303", replaceWord(words, 3, -1));
    assertRejected(Kind.INVALID, "is out of range", replaceWord(words, 3, 4));
    assertRejected(
        Kind.INVALID,
        "the word count is too small",
        replaceWord(words, 5, SpirvOpcode.OpCapability.number));
  }

  @Test
  void validatesIdsAndTypes() {
    assertInvalid(
        "OpFAdd: %12 is one 32-bit integer, not one 32-bit float",
        "%x = OpFAdd %float %half %zero");
    assertInvalid("is one 32-bit float, not 2 32-bit floats", "%x = OpFMul %vec2 %half %half");
    assertInvalid("not of integer type", "%x = OpIAdd %float %one %one");
    assertInvalid("is not a value whose definition dominates this use", "%x = OpIAdd %int %x %one");
    assertInvalid(
        "is not a value whose definition dominates this use", "%x = OpIAdd %int %int %one");
    assertInvalid("is not a type", "%x = OpIAdd %one %one %one");
    assertInvalid("is not a pointer", "%x = OpLoad %int %one");
    assertInvalid("input variable %3 is read-only", "OpStore %input %one");
    assertInvalid(
        "the operands have 1 components, but the result has 2",
        "%x = OpCompositeConstruct %vec2 %half");
    assertInvalid(
        "index 2 is out of range [0, 2)",
        "%v = OpUndef %vec2\n%x = OpCompositeExtract %float %v 2");
    assertInvalid("takes 2 operands, not 1", "%x = OpExtInst %float %glsl !37 %half");
    assertInvalid("requires the GEOMETRY stage, not COMPUTE", "OpEmitVertex");
  }

  @Test
  void validatesOperandCountAndReportsWordOffset() {
    int[] words =
        SpirvFixture.toWords(
            modules.assembleCompute("", "%x = OpIAdd %int %one %one\nOpNop\nOpReturn"));
    int add = words.length - 8;
    ShaderException error =
        assertRejected(
            Kind.INVALID,
            "OpIAdd: takes 2 operands, not 3",
            replaceWord(words, add, words[add] + (1 << 16)));
    assertEquals(add, error.wordOffset());
    assertRejected(Kind.INVALID, "is defined twice", replaceWord(words, add + 2, words[add + 3]));
  }

  @Test
  void rejectsLayoutWithMisalignedScalar() {
    String block =
        """
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 1
        %int = OpTypeInt 32 0
        %block = OpTypeStruct %int
        %pushed = OpTypePointer PushConstant %block
        %constants = OpVariable %pushed PushConstant
        """;
    assertRejected(
        Kind.INVALID,
        "misaligns a scalar of 4 bytes",
        modules.assemble(
            createLoadShader(
                "GLCompute",
                "%constants",
                "OpExecutionMode %main LocalSize 1 1 1",
                block,
                "%block")));
  }

  @Test
  void rejectsPatchDecorationOnPerVertexBuiltIn() {
    String size =
        """
        OpDecorate %size BuiltIn PointSize
        OpDecorate %size Patch
        %float = OpTypeFloat 32
        %input = OpTypePointer Input %float
        %size = OpVariable %input Input
        """;
    assertRejected(
        Kind.INVALID,
        "mixes per-patch and per-vertex data",
        modules.assemble(
            createLoadShader(
                "TessellationControl",
                "%size",
                "OpExecutionMode %main OutputVertices 3",
                size,
                "%float")));
  }

  /** Returns the assembly of a shader that only loads {@code variable}. */
  private static String createLoadShader(
      String model, String variable, String mode, String declarations, String type) {
    return String.join(
        "\n",
        "OpCapability Shader\nOpCapability Tessellation\nOpMemoryModel Logical GLSL450",
        "OpEntryPoint " + model + " %main \"main\" " + variable,
        mode,
        declarations,
        "%void = OpTypeVoid\n%action = OpTypeFunction %void",
        "%main = OpFunction %void None %action\n%entry = OpLabel",
        "%x = OpLoad " + type + " " + variable,
        "OpReturn\nOpFunctionEnd");
  }

  @Test
  void reportsSourceLine() {
    String text =
"""
#version 450
layout(binding = 0) buffer B { float f[]; };
void main() {
  f[0] = 1;
  f[1] = sqrt(f[2]);
}
""";
    try (SourceCompiler compiler = new SourceCompiler()) {
      int[] words =
          SpirvFixture.toWords(
              compiler.compile(
                  text,
                  "lines.comp",
                  SpirvFixture.createOptions(SourceStage.COMPUTE).withLineInfo()));
      int call =
          Arrays.stream(words).boxed().toList().lastIndexOf(6 << 16 | SpirvOpcode.OpExtInst.number);
      assertEquals(
          5,
          assertRejected(Kind.INVALID, "has no function 47", replaceWord(words, call + 4, 47))
              .line());
    }
  }

  @Test
  void rejectsRecursion() {
    assertInvalid("is recursive", "%x = OpFunctionCall %void %main");
  }

  @Test
  void rejectsUnstructuredControlFlow() {
    String unstructured = "is not structured control flow";
    assertInvalid(unstructured, "OpBranch %a\n%a = OpLabel\nOpBranch %a\n%b = OpLabel");
    assertInvalid(
        unstructured,
"""
OpBranchConditional %flag %a %b
%a = OpLabel
OpBranch %c
%b = OpLabel
OpBranch %c
%c = OpLabel
""");
    assertInvalid(
        unstructured,
        """
        OpBranch %outer
        %outer = OpLabel
        OpLoopMerge %done %outer None
        OpBranch %inner
        %inner = OpLabel
        OpLoopMerge %next %inner None
        OpBranchConditional %flag %done %inner
        %next = OpLabel
        OpBranch %outer
        %done = OpLabel
        """);
    assertInvalid("must be preceded by an OpSelectionMerge", "OpSwitch %index %a\n%a = OpLabel");
    assertInvalid("is not the result of an OpLabel", "OpBranch %one\n%a = OpLabel");
    assertInvalid("is not allowed before the terminator of a block", "%a = OpLabel");
  }

  @Test
  void rejectsValueDefinedInSiblingBranch() {
    assertInvalid(
        "is not a value whose definition dominates this use",
        """
        OpSelectionMerge %merge None
        OpBranchConditional %flag %a %b
        %a = OpLabel
        %x = OpIAdd %int %index %index
        OpBranch %merge
        %b = OpLabel
        %y = OpIAdd %int %x %x
        OpBranch %merge
        %merge = OpLabel
        """);
  }

  @Test
  void translatesValidModuleAfterError() {
    byte[] validModule = modules.assembleCompute("", "OpReturn");
    String expected = IrPrinter.print(modules.translate(validModule));
    assertInvalid(
        "is recursive",
"""
OpSelectionMerge %b None
OpBranchConditional %flag %a %b
%a = OpLabel
%x = OpFunctionCall %void %main
OpBranch %b
%b = OpLabel
""");
    assertEquals(expected, IrPrinter.print(modules.translate(validModule)));
  }

  private void assertInvalid(String message, String body) {
    assertRejected(Kind.INVALID, message, modules.assembleCompute("", body + "\nOpReturn"));
  }

  private ShaderException assertRejected(Kind kind, String message, byte[] module) {
    ShaderException error = assertThrows(ShaderException.class, () -> modules.translate(module));
    assertTrue(String.valueOf(error.getMessage()).contains(message), error.getMessage());
    assertEquals(kind, error.kind());
    return error;
  }

  private static byte[] replaceWord(int[] words, int index, int word) {
    int[] changed = words.clone();
    changed[index] = word;
    return SpirvFixture.toBytes(changed, ByteOrder.LITTLE_ENDIAN);
  }
}
