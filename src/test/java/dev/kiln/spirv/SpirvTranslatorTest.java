package dev.kiln.spirv;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Binding;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.TransformFeedback;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.spirv.core.SpecConstant;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpirvTranslatorTest {
  private static final String HEADER =
      "#version 460\nlayout(binding = 0) buffer Words { uint words[]; };\n";

  private final SpirvFixture modules = new SpirvFixture();
  private final ShaderInfo info = modules.shader.info();

  @AfterEach
  void close() {
    modules.close();
  }

  @Test
  void readsEitherByteOrder() throws IOException {
    byte[] module = modules.compileResource("memory.comp", SourceStage.COMPUTE);
    String expected = IrPrinter.print(modules.translate(module));
    assertEquals(
        expected,
        IrPrinter.print(
            modules.translate(
                SpirvFixture.toBytes(SpirvFixture.toWords(module), ByteOrder.BIG_ENDIAN))));
  }

  @Test
  void remapsSparseIdsAndReportsOriginalIds(@TempDir Path directory) throws IOException {
    Path file =
        Files.write(
            directory.resolve("dense.spv"),
            modules.compileResource("memory.comp", SourceStage.COMPUTE));
    String expected = IrPrinter.print(modules.translate(Files.readAllBytes(file)));
    String text =
        ExternalTools.run("spirv-dis", "--raw-id", file)
            .assertSuccess()
            .out()
            .replaceAll("%(\\d+)", "%$1001");
    Path source = Files.writeString(directory.resolve("scattered.spvasm"), text);
    ExternalTools.run("spirv-as", "--preserve-numeric-ids", source, "-o", file).assertSuccess();
    assertEquals(expected, IrPrinter.print(modules.translate(Files.readAllBytes(file))));

    Files.writeString(source, text.replaceFirst("OpLoad %\\d+", "OpLoad %77777"));
    ExternalTools.run("spirv-as", "--preserve-numeric-ids", source, "-o", file).assertSuccess();
    byte[] invalidModule = Files.readAllBytes(file);
    assertEquals(
        "OpLoad: %77777 is not a type",
        assertThrows(ShaderException.class, () -> modules.translate(invalidModule)).getMessage());
  }

  @Test
  void listsEntryPointsAndTranslatesEach() {
    modules.translate(
        modules.assemble(
            """
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %f "main"
            OpEntryPoint GLCompute %f "größe"
            OpExecutionMode %f LocalSize 3 2 1
            %void = OpTypeVoid
            %action = OpTypeFunction %void
            %f = OpFunction %void None %action
            %entry = OpLabel
            OpReturn
            OpFunctionEnd
            """));
    SpirvTranslator translator = modules.translator;
    assertEquals(2, translator.entryPointCount());
    assertEquals(StageState.Kind.VERTEX, translator.getEntryPointStage(0));
    assertEquals("größe", translator.getEntryPointName(1));
    assertTrue(translator.hasEntryPointName(0, "main") && translator.hasEntryPointName(1, "größe"));
    assertFalse(translator.hasEntryPointName(0, "mai") || translator.hasEntryPointName(0, "main2"));
    assertArrayEquals(new int[] {3, 2, 1}, info.compute.workgroupSize);
  }

  @Test
  void specializesSizes() throws IOException {
    byte[] module = modules.compileResource("memory.comp", SourceStage.COMPUTE);
    modules.translate(
        module,
        createOptions(
            SpecConstant.ofInteger(0, 24),
            SpecConstant.ofBits(1, 100),
            SpecConstant.ofInteger(77, 1)));
    assertArrayEquals(new int[] {24, 2, 1}, info.compute.workgroupSize);
    assertEquals(200 * Float.BYTES + Integer.BYTES, info.compute.sharedBytes);
    assertEquals(16, info.pushConstantBytes);
    assertThrows(
        ShaderException.class,
        () -> modules.translate(module, createOptions(SpecConstant.ofFloat(1, 2.5))));
    assertThrows(
        ShaderException.class,
        () -> modules.translate(module, createOptions(SpecConstant.ofInteger(1, 1L << 32))));
  }

  @Test
  void supportsDispatchTimeWorkgroupSize() throws IOException {
    modules.translate(
        modules.compileResource("memory.comp", SourceStage.COMPUTE),
        new TranslationOptions(List.of(), false, true));
    assertArrayEquals(new int[3], info.compute.workgroupSize);
    assertTrue(
        modules.findInstructions(Op.SYSTEM_VALUE).stream()
            .anyMatch(inst -> modules.shader.ir().src0(inst) == SystemValue.WORKGROUP_SIZE.code()));
  }

  @Test
  void recordsDebugLinesWithoutChangingIr() {
    String text = new RandomControlFlowProgram(2).generateShader(8);
    String irWithoutDebugInfo =
        IrPrinter.print(modules.translate(modules.compileGlsl(SourceStage.COMPUTE, text)));
    try (SourceCompiler compiler = new SourceCompiler()) {
      Ir ir =
          modules.translate(
              compiler.compile(
                  text,
                  "lines.comp",
                  SpirvFixture.createOptions(SourceStage.COMPUTE).withLineInfo()));
      assertEquals(irWithoutDebugInfo, IrPrinter.print(ir));
      assertEquals(text.lines().count(), ir.line(modules.findInstructions(Op.STORE).getLast()));
    }
  }

  @Test
  void describesStreamsFeedbackAndDistances() throws IOException {
    modules.translate(modules.compileResource("streams.geom", SourceStage.GEOMETRY));
    assertEquals(GeometryState.Input.LINES, info.geometry.input);
    assertEquals(
        List.of(4, 2, 0b11),
        List.of(info.geometry.verticesOut, info.geometry.invocations, info.geometry.activeStreams));
    assertEquals(List.of(3, 2), List.of(info.clipDistances, info.cullDistances));
    assertEquals(
        0b1100,
        info.outputs[VaryingSlot.DISTANCES + 1],
        "the cull distances are components 7 and 6");
    assertEquals(0b1100, info.outputs[1]);
    assertEquals(1, info.geometry.outputStreams[VaryingSlot.toAddress(1, 3)]);
    TransformFeedback feedback = info.transformFeedback;
    assertArrayEquals(new int[] {0, 0, 32, 0}, feedback.strides);
    assertEquals(
        List.of(2, VaryingSlot.toAddress(1, 3), 2, 12),
        List.of(feedback.size(), feedback.address(1), feedback.buffer(1), feedback.offset(1)));
  }

  @Test
  void describesFragmentInputsAndOutputs() throws IOException {
    modules.translate(modules.compileResource("textures.frag", SourceStage.FRAGMENT));
    assertArrayEquals(new byte[] {15, 15, 3, 1, 0}, Arrays.copyOf(info.inputs, 5));
    assertArrayEquals(
        new boolean[] {false, false, true, false}, Arrays.copyOf(info.fragment.flatInputs, 4));
    assertTrue(info.fragment.sampleShading);
    assertEquals(
        List.of(15, 15, 1),
        List.of(
            (int) info.outputs[0],
            (int) info.outputs[VaryingSlot.SECOND_COLOR],
            (int) info.outputs[VaryingSlot.DEPTH]));
  }

  @Test
  void laysOutPatchesAndDoubles() throws IOException {
    modules.translate(modules.compileResource("patches.tesc", SourceStage.TESS_CONTROL));
    assertArrayEquals(new byte[] {3, 3, 3, 15, 3, 0}, Arrays.copyOf(info.outputs, 6));
    assertArrayEquals(
        new byte[] {3, 3, 0},
        Arrays.copyOfRange(info.outputs, VaryingSlot.PATCH + 8, VaryingSlot.PATCH + 11));
    assertEquals(3, info.tessellation.outputVertices);
  }

  @Test
  void allocatesConstantArraysOnceAndWrittenArraysInPrivateMemory() {
    translateCompute(
        "const uint t[5] = uint[](1, 2, 3, 4, 5); uint a[6]; a[words[0]] = t[words[1]]; words[2] ="
            + " a[t[words[3]]];");
    assertArrayEquals(new int[] {1, 2, 3, 4, 5}, SpirvFixture.toWords(info.constantData.toArray()));
    assertEquals(1, info.privateArrays.size());
    assertEquals(24, info.privateArrays.get(0));
  }

  @Test
  void selectsInsteadOfMixingByTableOfZerosAndOnes() {
    String mix =
        "const float t[5] = float[](0, 1, 1, 0, %s); words[0] = floatBitsToUint(mix("
            + "uintBitsToFloat(words[1]), uintBitsToFloat(words[2]), t[words[3]]));";
    translateCompute(mix.formatted("1"));
    assertEquals(1, modules.findInstructions(Op.SELECT).size());
    translateCompute(mix.formatted("0.5"));
    assertEquals(0, modules.findInstructions(Op.SELECT).size());
  }

  @Test
  void promotesArrayOnlyIfEveryStoreWritesSameConstant() {
    String declarations =
        """
        %five = OpConstant %int 5
        %array = OpTypeArray %int %five
        %table = OpConstantComposite %array %one %one %zero %five %one
        %other = OpConstantNull %array
        %whole = OpTypePointer Private %array
        %part = OpTypePointer Private %int
        %copy = OpVariable %whole Private %table
        """;
    String read =
        """
        %element = OpAccessChain %part %copy %index
        %x = OpLoad %int %element
        OpReturn
        """;
    modules.translate(modules.assembleCompute(declarations, "OpStore %copy %table\n" + read));
    assertEquals(List.of(0, 20), List.of(info.privateArrays.size(), info.constantData.size()));
    modules.translate(modules.assembleCompute(declarations, "OpStore %copy %other\n" + read));
    assertEquals(List.of(1, 0), List.of(info.privateArrays.size(), info.constantData.size()));
  }

  @Test
  void computesAlignmentsAndMarksInvariantLoads() {
    Ir ir =
        modules.translate(
            modules.compileGlsl(
                SourceStage.COMPUTE,
                HEADER
                    + "layout(binding = 1) readonly buffer Pairs { vec4 first; uvec2 pairs[]; };"
                    + "void main() { words[4] = pairs[words[1]].x + pairs[words[2]].y; }"));
    assertEquals(List.of(4, 8), collectAlignments(ir, Op.LOAD));
    assertEquals(List.of(8, 4), collectAlignments(ir, Op.LOAD_INVARIANT));
  }

  @Test
  void clampsIndicesOnlyWhenRobust() {
    byte[] module =
        modules.compileGlsl(
            SourceStage.COMPUTE, HEADER + "shared uint s[10]; void main() { s[words[0]] = 1; }");
    modules.translate(module);
    assertEquals(0, modules.findInstructions(Op.UMIN).size());
    modules.translate(module, new TranslationOptions(List.of(), true, false));
    assertEquals(1, modules.findInstructions(Op.UMIN).size());
  }

  @Test
  void marksPreciseArithmeticAndTestsForNaN() {
    Ir ir =
        translateCompute(
            "float x = uintBitsToFloat(words[0]); precise float y = x * x + x; words[1] ="
                + " uint(isnan(y));");
    assertTrue(ir.hasFlag(modules.findInstructions(Op.FMUL).getFirst(), InstructionFlags.EXACT));
    assertTrue(
        ir.hasFlag(modules.findInstructions(Op.FNE).getFirst(), InstructionFlags.KEEP_SPECIALS));
  }

  @Test
  void reassociatesMatrixVectorProductsUnlessPrecise() {
    String shader =
        """
        #version 450
        layout(binding = 0) uniform Camera { mat4 a, b, c; };
        layout(location = 0) in vec4 v;
        %s
        void main() { gl_Position = a * b * c * v; }
        """;
    modules.translate(modules.compileGlsl(SourceStage.VERTEX, shader.formatted("")));
    assertEquals(
        3 * 16,
        modules.findInstructions(Op.FMUL).size() + modules.findInstructions(Op.FFMA).size());
    modules.translate(
        modules.compileGlsl(SourceStage.VERTEX, shader.formatted("invariant gl_Position;")));
    assertEquals(
        3 * 16,
        modules.findInstructions(Op.FMUL).size() + modules.findInstructions(Op.FFMA).size());
    assertTrue(
        modules.findInstructions(Op.FFMA).stream()
            .allMatch(inst -> modules.shader.ir().hasFlag(inst, InstructionFlags.INVARIANT)));
    modules.translate(
        modules.compileGlsl(SourceStage.VERTEX, shader.formatted("precise gl_Position;")));
    assertEquals(2 * 64 + 16, modules.findInstructions(Op.FMUL).size());
    assertEquals(0, modules.findInstructions(Op.FFMA).size());
  }

  @Test
  void allocatesNoSamplerForTexelBuffer() {
    modules.translate(
        modules.compileGlsl(
            SourceStage.COMPUTE,
            HEADER
                + "layout(binding = 1) uniform usamplerBuffer b; void main() { words[0] ="
                + " texelFetch(b, 1).x; }"));
    assertEquals(2, info.resources.size());
    assertEquals(
        List.of(Binding.Kind.UNIFORM_TEXEL_BUFFER, Binding.Kind.STORAGE_BUFFER),
        List.of(info.resources.kind(0), info.resources.kind(1)));
  }

  @Test
  void acceptsUndefinedFunctionPointer() {
    modules.translate(
        modules.assembleCompute(
            "%p = OpTypePointer Function %int\n%nowhere = OpUndef %p",
            "OpStore %nowhere %one\nOpReturn"));
    assertEquals(List.of(), modules.findInstructions(Op.STORE));
  }

  private Ir translateCompute(String body) {
    return modules.translate(
        modules.compileGlsl(SourceStage.COMPUTE, HEADER + "void main() { " + body + " }"));
  }

  private List<Integer> collectAlignments(Ir ir, Op op) {
    return modules.findInstructions(op).stream()
        .map(inst -> MemoryAccessFlags.alignment(ir.immediate(inst, 0)))
        .toList();
  }

  private static TranslationOptions createOptions(SpecConstant... constants) {
    return new TranslationOptions(List.of(constants), false, false);
  }
}
