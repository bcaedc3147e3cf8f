package dev.kiln.opengl;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.Arrays;

/**
 * Replicates the scalar count of a vector's shift. GLSL allows that form and SPIR-V does not, but
 * Mesa accepts it, so some producers emit it.
 */
final class ShiftCountLowering {
  private static final int COUNT = CodeCursor.OPERAND + 1;

  private ShiftCountLowering() {}

  static void lowerModule(ModuleEditor module) {
    ValueTypes types = new ValueTypes(module);
    module.rewriteCode((cursor, builder) -> {
      if (cursor.opcode().opcodeClass == OpcodeClass.SHIFT) {
        Numeric count = types.getNumericType(cursor.word(COUNT));
        int[] copies = new int[types.getNumericType(cursor.word(CodeCursor.RESULT)).rows()];
        if (count.rows() == 1 && copies.length > 1) {
          Arrays.fill(copies, cursor.word(COUNT));
          Numeric vector = new Numeric(count.scalar(), 1, copies.length);
          cursor.setWord(
              COUNT, builder.emitValue(SpirvOpcode.OpCompositeConstruct, vector, copies));
        }
      }
      builder.copyInstruction(cursor);
    });
  }
}
