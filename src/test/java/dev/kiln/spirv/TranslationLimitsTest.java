package dev.kiln.spirv;

import static dev.kiln.testing.TestShaders.repeatText;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.spirv.grammar.TranslationLimits;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class TranslationLimitsTest {
  private static final String SHARED_VARIABLE =
      "%shared = OpTypePointer Workgroup %int\n%cell = OpVariable %shared Workgroup\n";

  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  @Test
  void compilesThousandNestedSelections() {
    assertCompiles(createNestedSelections(1000), Op.IF, 1000);
  }

  @Test
  void compilesThousandNestedLoops() {
    String open =
        """
        OpBranch %h#
        %h# = OpLabel
        %v# = OpAtomicIAdd %int %cell %one %zero %index
        %k# = OpIEqual %bool %v# %index
        OpLoopMerge %m# %c# None
        OpBranchConditional %k# %b# %m#
        %b# = OpLabel
        """;
    String close =
        """
        OpBranch %c#
        %c# = OpLabel
        OpBranch %h#
        %m# = OpLabel
        """;
    String body =
        repeatText(1000, i -> substituteNumber(open, i))
            + repeatText(1000, i -> substituteNumber(close, 999 - i));
    assertCompiles(modules.assembleCompute(SHARED_VARIABLE, body + "OpReturn"), Op.LOOP, 1000);
  }

  @Test
  void compilesTenMegabyteModule() {
    int count = 10 * 1024 * 1024 / 20;
    // Uses squares, because repeated products with the same factor can be reassociated into fewer
    // instructions.
    String chain =
        repeatText(count, i -> "%%v%d = OpFMul %%float %%v%d %%v%d\n".formatted(i + 1, i, i));
    String end = "%bits = OpBitcast %int %v" + count + "\nOpStore %cell %bits\nOpReturn";
    byte[] module =
        modules.assembleCompute(
            SHARED_VARIABLE, "%v0 = OpConvertUToF %float %index\n" + chain + end);
    assertTrue(module.length > 10 * 1024 * 1024);
    assertCompiles(module, Op.FMUL, count);
  }

  @Test
  void rejectsNestingBeyondLimit() {
    assertExceedsLimit(
        "control flow and calls exceeds the limit of 4096",
        createNestedSelections(TranslationLimits.MAX_NESTING_DEPTH));
  }

  @Test
  void rejectsOversizedModule() {
    assertExceedsLimit(
        "bytes, but the limit is 33554432",
        new byte[TranslationLimits.MAX_MODULE_BYTES + Integer.BYTES]);
  }

  @Test
  void rejectsExponentialInlining() {
    String functions =
        repeatText(
                60,
                i ->
"""
%f# = OpFunction %void None %action
%l# = OpLabel
%a# = OpFunctionCall %void %f@
%b# = OpFunctionCall %void %f@
OpReturn
OpFunctionEnd
"""
                        .replace("#", "" + i)
                        .replace("@", "" + (i + 1)))
            + "%f60 = OpFunction %void None %action\n%l60 = OpLabel\nOpReturn\nOpFunctionEnd\n";
    assertExceedsLimit(
        "after inlining",
        modules.assembleCompute(functions, "%x = OpFunctionCall %void %f0\nOpReturn"));
  }

  @Test
  void rejectsLargeLiveOutValueInLoopWithManyBreaks() {
    String array =
"""
%many = OpConstant %int 100000
%row = OpTypeArray %int %many
%zeros = OpConstantNull %row
""";
    String exit = "OpBranchConditional %flag %merge %b#\n%b# = OpLabel\n";
    String loop =
        "OpBranch %head\n%head = OpLabel\nOpLoopMerge %merge %head None\n"
            + repeatText(1000, i -> substituteNumber(exit, i))
            + """
            %late = OpCompositeInsert %row %index %zeros 0
            OpBranchConditional %flag %merge %head
            %merge = OpLabel
            %use = OpCompositeExtract %int %late 0
            OpReturn
            """;
    assertExceedsLimit("exceeds the limit of 33554432 steps", modules.assembleCompute(array, loop));
  }

  @Test
  void rejectsOversizedValuesAndDeeplyNestedTypes() {
    String huge =
"""
%many = OpConstant %int 1000000
%row = OpTypeArray %int %many
%huge = OpTypeArray %row %many
""";
    assertExceedsLimit(
        "more than 1048576 scalars",
        modules.assembleCompute(huge + "%null = OpConstantNull %huge", "OpReturn"));
    assertExceedsLimit(
        "more than 1048576 scalars",
        modules.assembleCompute(
            huge + "%p = OpTypePointer Private %huge\n%v = OpVariable %p Private",
            "%x = OpCopyObject %p %v\nOpReturn"));
    String deep =
        "%t0 = OpTypeStruct %int\n"
            + repeatText(
                TranslationLimits.MAX_TYPE_DEPTH,
                i -> "%t" + (i + 1) + " = OpTypeStruct %t" + i + "\n");
    assertExceedsLimit(
        "type nesting depth 256 exceeds the limit of 255",
        modules.assembleCompute(deep, "OpReturn"));
  }

  private byte[] createNestedSelections(int depth) {
    String open =
        """
        %v# = OpAtomicIAdd %int %cell %one %zero %index
        %k# = OpULessThan %bool %v# %index
        OpSelectionMerge %m# None
        OpBranchConditional %k# %a# %m#
        %a# = OpLabel
        OpStore %cell %v#
        """;
    String close = "OpBranch %m#\n%m# = OpLabel\n";
    return modules.assembleCompute(
        SHARED_VARIABLE,
        repeatText(depth, i -> substituteNumber(open, i))
            + repeatText(depth, i -> substituteNumber(close, depth - 1 - i))
            + "OpReturn");
  }

  private void assertCompiles(byte[] module, Op op, int count) {
    modules.translate(module);
    assertEquals(count, modules.findInstructions(op).size());
    try (Compiler compiler = new Compiler()) {
      assertTrue(
          compiler.compile(module, CompileOptions.of(Gpu.TGL)).code().length >= count * Long.BYTES);
    }
  }

  private void assertExceedsLimit(String message, byte[] module) {
    ShaderException error = assertThrows(ShaderException.class, () -> modules.translate(module));
    assertTrue(String.valueOf(error.getMessage()).contains(message), error.getMessage());
    assertEquals(ShaderException.Kind.LIMIT, error.kind());
  }

  private static String substituteNumber(String template, int number) {
    return template.replace("#", Integer.toString(number));
  }
}
