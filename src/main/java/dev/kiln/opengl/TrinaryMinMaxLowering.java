package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.EXTENDED_NUMBER;
import static dev.kiln.opengl.CodeCursor.RESULT;
import static dev.kiln.opengl.CodeCursor.RESULT_TYPE;

import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.List;

/** Expands AMD's {@code min3}, {@code max3} and {@code mid3} to minima and maxima of two values. */
final class TrinaryMinMaxLowering {
  private static final String EXTENSION = "SPV_AMD_shader_trinary_minmax";

  // From 1, the instructions are minima, maxima and medians, each for the types in this order.
  private static final List<GlslStd450> MINIMA =
      List.of(GlslStd450.FMin, GlslStd450.UMin, GlslStd450.SMin);
  private static final List<GlslStd450> MAXIMA =
      List.of(GlslStd450.FMax, GlslStd450.UMax, GlslStd450.SMax);

  private TrinaryMinMaxLowering() {}

  static void lowerModule(ModuleEditor module) {
    int instructionSet = module.header().removeImport(EXTENSION);
    module.header().removeExtension(EXTENSION);
    if (instructionSet == 0) {
      return;
    }
    module.rewriteCode((cursor, builder) -> {
      if (cursor.opcode() == SpirvOpcode.OpExtInst
          && cursor.word(CodeCursor.OPERAND) == instructionSet) {
        int typeId = cursor.word(RESULT_TYPE);
        int value = emitExpansion(cursor, builder, module.types().readType(typeId));
        builder.emitInstruction(SpirvOpcode.OpCopyObject, typeId, cursor.word(RESULT), value);
      } else {
        builder.copyInstruction(cursor);
      }
    });
  }

  private static int emitExpansion(CodeCursor cursor, CodeBuilder builder, GlslType type) {
    int index = cursor.word(EXTENDED_NUMBER) - 1;
    GlslStd450 min = MINIMA.get(index % MINIMA.size());
    GlslStd450 max = MAXIMA.get(index % MAXIMA.size());
    int a = cursor.word(EXTENDED_NUMBER + 1);
    int b = cursor.word(EXTENDED_NUMBER + 2);
    int c = cursor.word(EXTENDED_NUMBER + 3);
    int low = builder.emitExtended(min, type, a, b);
    int high = builder.emitExtended(max, type, a, b);
    return switch (index / MINIMA.size()) {
      case 0 -> builder.emitExtended(min, type, low, c);
      case 1 -> builder.emitExtended(max, type, high, c);
      case 2 -> builder.emitExtended(max, type, low, builder.emitExtended(min, type, high, c));
      default ->
          throw ProgramException.ofMalformedModule(
              EXTENSION + " has no instruction " + (index + 1));
    };
  }
}
