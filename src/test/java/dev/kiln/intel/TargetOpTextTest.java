package dev.kiln.intel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.RayWorkload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests the named text form of target operations. */
class TargetOpTextTest {
  private static final Pattern POSITIONAL_FORM =
      Pattern.compile("\\btarget_(value|read|effect) .*");
  private static final Pattern UNNAMED_BITS = Pattern.compile("#\\S*\\|-?\\d+(\\s|$)");

  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);
  private final IntelOpSyntax syntax = new IntelOpSyntax();
  private final Compiler compiler = new Compiler();

  TargetOpTextTest() {
    shader.setTargetOpSyntax(syntax);
  }

  @AfterEach
  void close() {
    compiler.close();
    arena.close();
  }

  private String reprint(String text) {
    IrParser.parse(text, shader);
    return IrPrinter.print(shader);
  }

  /** Compiles {@code spirv}, checks that its final IR is named and parses back, and returns it. */
  private String compileToCheckedText(byte[] spirv, Gpu gpu) {
    compiler.compile(spirv, CompileOptions.of(gpu));
    String text = compiler.ir();
    assertEquals(List.of(), POSITIONAL_FORM.matcher(text).results().map(m -> m.group()).toList());
    assertFalse(UNNAMED_BITS.matcher(text).find(), text);
    assertEquals(text, reprint(text));
    return text;
  }

  @ParameterizedTest
  @EnumSource(names = {"DG2", "PTL"})
  void namesAndRoundTripsRayQueries(Gpu gpu) {
    String source = RayWorkload.formatShader("scene", true) + "void main() { traceRay(0); }";
    assertTrue(compileToCheckedText(new ComputeShader(source).spirv(), gpu).contains("trace_ray"));
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL"})
  void namesAndRoundTripsEveryOperationInCorpus(Gpu gpu) throws IOException {
    assertTrue(Corpus.listModules().size() >= 40);
    for (Path module : Corpus.listModules()) {
      compileToCheckedText(Files.readAllBytes(module), gpu);
    }
  }

  /** In {@code expected}, {@code %} matches any value. Constants identify the other operands. */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          TGL; result = data[i]; untyped_read descriptor=% address=% #surface|b32|aligned
          DG2; result = table[i]; untyped_read extended_descriptor=% address=% #surface|b32|aligned !pure
          TGL; data[3] = 7; untyped_write descriptor=% address=16 data0=7 #surface|b32|aligned
          TGL; result = atomicCompSwap(data[3], 5, 6); address=16 comparator=5 data=6 #compare_exchange|surface|b32
          TGL; own[i] = i, result = own[data[i]]; untyped_read cell_offset=% lane_offset=% #scratch|b32
          TGL; result = pushed; push_data #push_constants|offset=8
          TGL; result = int(gl_LocalInvocationID.x); local_id #x
          TGL; result = texelFetch(plane, ivec2(3, 4), 2).x; sample descriptor=% u=3 v=4 lod=2 #fetch !pure
          TGL; result = textureGrad(plane, vec2(1), vec2(0), vec2(0, 2)).x; u=0x3f800000 dudx=0 dudy=0 v=0x3f800000 dvdx=0 dvdy=0x40000000 #sample_gradient
          DG2; result = textureClampARB(plane, vec2(1), 2.0, 4.0).x; bias=0x40800000 u=% v=% r=0 cube_layer=0 min_lod=0x40000000 #sample_bias
          LNL; result = textureClampARB(plane, vec2(1), 2.0, 4.0).x; bias=0x40800000 u=% v=% r=0 min_lod=0x40000000 #sample_bias|packed_layer
          TGL; result = texelFetch(samples, ivec2(3, 4), 2).x; sample_index=2 mcs0=% mcs1=% u=3 v=4 #fetch_sample
          DG2; result = texelFetch(samples, ivec2(3, 4), 2).x; mcs2=% mcs3=% u=3:b16 v=4:b16 #fetch_sample|parameters16
          TGL; imageStore(image, ivec2(3, 4), ivec4(5)); typed_write descriptor=% u=3 v=4 data0=5 #coordinates=2
          TGL; result = imageAtomicMax(image, ivec2(3, 4), 5); typed_atomic descriptor=% u=3 v=4 data=5 #imax|coordinates=2
          """)
  void printsEachOperandUnderItsName(Gpu gpu, String statement, String expected) {
    String source =
        """
        #extension GL_NV_compute_shader_derivatives : require
        #extension GL_ARB_sparse_texture_clamp : require
        layout(local_size_x = 16, derivative_group_linearNV) in;
        layout(binding = 0) buffer Data { int result; int data[]; };
        layout(binding = 1) readonly restrict buffer Table { int table[]; };
        layout(binding = 2) uniform isampler2D plane;
        layout(binding = 3) uniform isampler2DMS samples;
        layout(binding = 4, r32i) uniform iimage2D image;
        layout(push_constant) uniform Push { ivec2 unused; int pushed; };
        int own[500];
        void main() { int i = int(gl_LocalInvocationIndex); %s; }
        """
            .formatted(statement);
    String text = compileToCheckedText(new ComputeShader(source).spirv(), gpu);
    String pattern = Pattern.quote(expected).replace("%", "\\E\\S+\\Q");
    assertTrue(Pattern.compile(pattern).matcher(text).find(), text);
  }

  @Test
  void parsesOperandsInAnyOrderToTableIndices() {
    IrParser.parse("urb_write_eot data2=_ data1=9 #dword=4 mask=8 handle=7", shader);
    Ir ir = shader.ir();
    int inst = ir.size() - 1;
    assertEquals(Op.TARGET_EFFECT, ir.op(inst));
    assertEquals(TargetOp.URB_WRITE_EOT, TargetOp.of(ir, inst));
    assertEquals(4, TargetOp.getImmediate(ir, inst));
    long[] operands = new long[ir.operandCount(inst)];
    Arrays.setAll(
        operands,
        index ->
            ir.operand(inst, index) == Ir.NONE ? -1 : ir.constantBits(ir.operand(inst, index)));
    assertEquals("[7, -1, 8, -1, 9, -1]", Arrays.toString(operands));
    assertEquals(
        "urb_write_eot handle=7 mask=8 data1=9 data2=_ #dword=4\n",
        reprint(IrPrinter.print(shader)).replaceAll("(?m)^\\..*\n", ""));
  }

  @ParameterizedTest
  @CsvSource({"target_effect _ 1 #65 #3", "target_effect 1 2 #22 #0", "target_effect #0 #0"})
  void keepsPositionalFormOfInstructionThatDoesNotMatchTable(String line) {
    assertTrue(reprint(line).endsWith(line + "\n"));
  }

  @ParameterizedTest
  @EnumSource
  void roundTripsArbitraryImmediatesWithDistinctNames(TargetOp op) {
    String mnemonic = syntax.getMnemonics().get(op.code());
    assertFalse(Arrays.stream(Op.values()).map(Op::mnemonic).anyMatch(mnemonic::equals));
    Random random = new Random(1);
    for (int iteration = 0; iteration < 200; iteration++) {
      int immediate = random.nextInt() >>> random.nextInt(Integer.SIZE);
      String text = syntax.formatImmediate(op.code(), immediate);
      assertEquals(immediate, syntax.parseImmediate(op.code(), text), text);
      List<String> names = syntax.getOperandNames(op.code(), immediate);
      assertEquals(names.size(), new HashSet<>(names).size(), names.toString());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '"',
      textBlock =
          """
          kill true @ kill: expected NAME=VALUE, but found 'true'
          kill condition= @ kill: expected NAME=VALUE, but found 'condition='
          kill when=true @ kill: unknown operand 'when'; the operands are [condition]
          kill condition=true condition=false @ kill: duplicate operand 'condition'
          kill #demote #terminate @ kill: expected at most 1 immediate, but found 2
          kill !pure @ kill: an operation with side effects cannot be !pure
          render_target_write #target=8 @ target is 8, which does not fit in 3 bits
          """)
  void rejectsMalformedInstruction(String line, String expectedMessage) {
    ShaderException error = assertThrows(ShaderException.class, () -> reprint("\n" + line));
    assertEquals("2: " + expectedMessage, error.line() + ": " + error.getMessage());
  }
}
