package dev.kiln.spirv;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Creates SPIR-V modules from source text, translates them and validates the IR. */
public final class SpirvFixture implements AutoCloseable {
  private final ColumnArena arena = new ColumnArena();
  private final SourceCompiler compiler = new SourceCompiler();
  public final Shader shader = new Shader(arena);
  public final SpirvTranslator translator = new SpirvTranslator(arena, shader);

  public static SourceOptions createOptions(SourceStage stage) {
    return SourceOptions.of(Language.GLSL).withStage(stage);
  }

  public byte[] compileGlsl(SourceStage stage, String text) {
    return compiler.compile(text, "test", createOptions(stage));
  }

  public byte[] compileResource(String name, SourceStage stage) throws IOException {
    try (InputStream text = Objects.requireNonNull(SpirvFixture.class.getResourceAsStream(name))) {
      return compileGlsl(stage, new String(text.readAllBytes(), StandardCharsets.UTF_8));
    }
  }

  public byte[] assemble(String text) {
    return compiler.compile(text, "test.spvasm", SourceOptions.of(Language.ASSEMBLY));
  }

  /**
   * Assembles a compute module with the types void, bool, int, float and vec2, the constants true,
   * zero, one and half, and the non-constant values {@code %index} and {@code %flag}. {@code body}
   * is the rest of main.
   */
  public byte[] assembleCompute(String declarations, String body) {
    return assemble(
        """
        OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %input
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %input BuiltIn LocalInvocationIndex
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %in = OpTypePointer Input %int
        %input = OpVariable %in Input
        %true = OpConstantTrue %bool
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %half = OpConstant %float 0.5
        """
            + declarations
            + """

            %main = OpFunction %void None %action
            %entry = OpLabel
            %index = OpLoad %int %input
            %flag = OpIEqual %bool %index %one
            """
            + body
            + "\nOpFunctionEnd\n");
  }

  public Ir translate(byte[] module) {
    return translate(module, TranslationOptions.DEFAULT);
  }

  /** Translates each entry point and returns the IR of the last. */
  public Ir translate(byte[] module, TranslationOptions options) {
    translator.loadModule(MemorySegment.ofArray(module));
    for (int i = 0; i < translator.entryPointCount(); i++) {
      translator.translate(i, options);
      IrValidator.validate(shader.ir());
    }
    return shader.ir();
  }

  /** Returns the instructions with opcode {@code op} in the IR of the last translation. */
  public List<Integer> findInstructions(Op op) {
    List<Integer> instructions = new ArrayList<>();
    for (int inst = Ir.FIRST; inst < shader.ir().size(); inst++) {
      if (shader.ir().op(inst) == op) {
        instructions.add(inst);
      }
    }
    return instructions;
  }

  public static int[] toWords(byte[] module) {
    int[] words = new int[module.length / Integer.BYTES];
    ByteBuffer.wrap(module).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(words);
    return words;
  }

  public static byte[] toBytes(int[] words, ByteOrder order) {
    ByteBuffer buffer = ByteBuffer.allocate(words.length * Integer.BYTES).order(order);
    buffer.asIntBuffer().put(words);
    return buffer.array();
  }

  @Override
  public void close() {
    compiler.close();
    arena.close();
  }
}
