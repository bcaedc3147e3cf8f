package dev.kiln.spirv.io;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.SpirvFixture;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests unusual declarations of a stage's inputs, outputs and execution modes. */
class StageInterfaceTest {
  private static final String TYPES =
      """
      %void = OpTypeVoid; %action = OpTypeFunction %void
      %int = OpTypeInt 32 0; %one = OpConstant %int 1; %three = OpConstant %int 3
      %three_ints = OpTypeArray %int %three; %output = OpTypePointer Output %three_ints
      """;

  @AutoClose private final SpirvFixture modules = new SpirvFixture();
  private final ShaderInfo info = modules.shader.info();

  private Ir translateAssembly(String header, String declarations, String body) {
    String text =
        "OpCapability Shader; OpMemoryModel Logical GLSL450; %s%s%s%%main = OpFunction %%void None %%action; %%entry = OpLabel; %s; OpReturn; OpFunctionEnd\n"
            .formatted(header + "\n", TYPES, declarations + "\n", body);
    return modules.translate(modules.assemble(text.replace("; ", "\n")));
  }

  private Ir translateGlsl(SourceStage stage, String text) {
    return modules.translate(modules.compileGlsl(stage, "#version 460\n" + text));
  }

  @Test
  void infersOutputVertexCountFromOutputArrays() {
    translateAssembly(
        "OpEntryPoint TessellationControl %main \"main\" %out; OpDecorate %out Location 0",
        "%out = OpVariable %output Output", "");
    assertEquals(3, info.tessellation.outputVertices);
  }

  @Test
  void storesOnlyFirstDwordOfSampleMask() {
    Ir ir =
        translateAssembly(
            "OpEntryPoint Fragment %main \"main\" %out; OpDecorate %out BuiltIn SampleMask",
            "%words = OpConstantComposite %three_ints %three %one %one; %out = OpVariable %output"
                + " Output",
            "OpStore %out %words");
    assertEquals(List.of(3L), collectStoredConstants(ir));
    assertEquals(1, info.outputs[VaryingSlot.SAMPLE_MASK]);
  }

  /**
   * Translates a shader with two clip distances and two cull distances, declared as block members
   * if {@code inBlock}, or else as variables.
   */
  private Ir translateDistancesWithoutCapabilities(String storage, boolean inBlock, String body) {
    String model = storage.equals("Input") ? "Fragment" : "Vertex";
    return translateAssembly(
        "OpEntryPoint %s %%main \"main\" ".formatted(model)
            + (inBlock
                ? "%all; OpDecorate %block Block; OpMemberDecorate %block 0 BuiltIn ClipDistance; "
                    + "OpMemberDecorate %block 1 BuiltIn CullDistance"
                : "%cull %clip; OpDecorate %clip BuiltIn ClipDistance; "
                    + "OpDecorate %cull BuiltIn CullDistance"),
        """
        %zero = OpConstant %int 0; %two = OpConstant %int 2; %float = OpTypeFloat 32
        %half = OpConstant %float 0.5; %pair = OpTypeArray %float %two
        %halves = OpConstantComposite %pair %half %half; %to_pair = OpTypePointer CLASS %pair
        """
            .concat(
                inBlock
                    ? "%block = OpTypeStruct %pair %pair; %to_block = OpTypePointer CLASS %block; "
                        + "%all = OpVariable %to_block CLASS"
                    : "%cull = OpVariable %to_pair CLASS; %clip = OpVariable %to_pair CLASS")
            .replace("CLASS", storage),
        (inBlock
                ? "%clip = OpAccessChain %to_pair %all %zero; %cull = OpAccessChain %to_pair %all"
                    + " %one; "
                : "")
            + body);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void acceptsClipAndCullDistancesWithoutCapabilities(boolean inBlock) {
    translateDistancesWithoutCapabilities(
        "Output", inBlock, "OpStore %cull %halves; OpStore %clip %halves");
    assertEquals(List.of(2, 2), List.of(info.clipDistances, info.cullDistances));
    assertEquals(0b0011, info.outputs[VaryingSlot.DISTANCES]);
    assertEquals(0b1100, info.outputs[VaryingSlot.DISTANCES + 1]);
    assertEquals(4, modules.findInstructions(Op.STORE_OUTPUT).size());

    translateDistancesWithoutCapabilities(
        "Input", inBlock, "%a = OpLoad %pair %clip; %b = OpLoad %pair %cull");
    assertEquals(List.of(2, 2), List.of(info.inputClipDistances, info.inputCullDistances));
    assertEquals(0b0011, info.inputs[VaryingSlot.DISTANCES]);
    assertEquals(0b1100, info.inputs[VaryingSlot.DISTANCES + 1]);
  }

  @Test
  void allocatesNoComponentsForUnusedDistances() {
    translateDistancesWithoutCapabilities("Output", true, "OpStore %cull %halves");
    assertEquals(List.of(0, 2), List.of(info.clipDistances, info.cullDistances));
    assertEquals(0, info.outputs[VaryingSlot.DISTANCES]);
    assertEquals(0b1100, info.outputs[VaryingSlot.DISTANCES + 1]);
  }

  @Test
  void acceptsClipDistanceAccessAfterCullDistanceAccess() {
    translateDistancesWithoutCapabilities(
        "Input", true, "%a = OpLoad %pair %cull; %b = OpLoad %pair %clip");
    assertEquals(List.of(2, 2), List.of(info.inputClipDistances, info.inputCullDistances));
  }

  @Test
  void readsOutOfRangeFragmentInputsAsZero() {
    Ir ir =
        translateGlsl(
            SourceStage.FRAGMENT,
            """
            layout(location = 31) flat in int given[70];
            layout(location = 0) out int color;
            void main() { color = given[1] + given[69] + 7; }
            """);
    assertEquals(List.of(7L), collectStoredConstants(ir));
    assertEquals(
        1, IntStream.range(0, VaryingSlot.COUNT).filter(slot -> info.inputs[slot] != 0).count());
  }

  @Test
  void discardsUncapturedStripsOfNonzeroStreams() {
    Ir ir =
        translateGlsl(
            SourceStage.GEOMETRY,
            """
            layout(points) in;
            layout(line_strip, max_vertices = 4) out;
            layout(location = 0, stream = 0) out int drawn;
            layout(location = 1, stream = 1) out int lost;
            void main() { lost = 5; EmitStreamVertex(1); drawn = 7; EmitStreamVertex(0); }
            """);
    assertEquals(List.of(7L), collectStoredConstants(ir));
    assertEquals(1, info.geometry.activeStreams);
  }

  @Test
  void alignsCapturedStructToDoubleMembers() {
    translateGlsl(
        SourceStage.VERTEX,
        """
        struct Inner { float b; double c; };
        struct Outer { float a; Inner inner; };
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out Outer outer;
        void main() { outer.a = 1; }
        """);
    assertEquals(
        List.of(0, 8, 16, 20),
        IntStream.range(0, info.transformFeedback.size())
            .mapToObj(info.transformFeedback::offset)
            .toList());
  }

  @Test
  void acceptsInterpolationAndDerivativesOfFloat16() {
    translateGlsl(
        SourceStage.FRAGMENT,
        """
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in float16_t given;
        layout(location = 0) out float16_t color;
        void main() { int16_t e; color = frexp(dFdxFine(interpolateAtCentroid(given)), e); }
        """);
    assertEquals(1, modules.findInstructions(Op.DDX_FINE).size());
  }

  @Test
  void appliesOffsetToStorageImageRead() {
    Ir ir =
        translateAssembly(
            "OpEntryPoint Fragment %main \"main\" %image; OpDecorate %image DescriptorSet 0;"
                + " OpDecorate %image Binding 0",
            "%row = OpTypeImage %int 1D 0 0 0 2 R32ui; %uniform = OpTypePointer UniformConstant"
                + " %row; %image = OpVariable %uniform UniformConstant; %texel = OpTypeVector %int"
                + " 4",
            "%handle = OpLoad %row %image; %x = OpImageRead %texel %handle %three ConstOffset"
                + " %one");
    assertEquals(
        4,
        ir.constantBits(
            ir.operand(
                modules.findInstructions(Op.IMAGE_LOAD).getFirst(), TextureOperands.IMAGE + 1)));
  }

  @Test
  void dropsDerivativeGroupOnlyForUnspecializedSize() {
    String header =
        "OpEntryPoint GLCompute %main \"main\"; OpExecutionModeId %main LocalSizeId %width %one"
            + " %one; OpExecutionMode %main DerivativeGroupLinearNV";
    translateAssembly(header, "%width = OpSpecConstant %int 1", "");
    assertEquals(DerivativeGroup.NONE, info.compute.derivativeGroup);
    translateAssembly(header, "%width = OpConstant %int 1", "");
    assertEquals(DerivativeGroup.LINEAR, info.compute.derivativeGroup);
    translateAssembly(
        header,
        "%width = OpSpecConstant %int 1; %float = OpTypeFloat 32; %x = OpUndef %float",
        "%slope = OpDPdx %float %x");
    assertEquals(DerivativeGroup.LINEAR, info.compute.derivativeGroup);
  }

  private List<Long> collectStoredConstants(Ir ir) {
    return modules.findInstructions(Op.STORE_OUTPUT).stream()
        .map(inst -> ir.constantBits(ir.operand(inst, 2)))
        .toList();
  }
}
