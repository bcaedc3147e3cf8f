package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.RESULT;
import static dev.kiln.opengl.CodeCursor.RESULT_TYPE;

import dev.kiln.spirv.grammar.OpcodeClass;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;

/** The type of each value in a module, from one scan of its constants and code. */
final class ValueTypes {
  private final ModuleEditor module;
  private final Int2IntMap typeIds = new Int2IntOpenHashMap();

  ValueTypes(ModuleEditor module) {
    this.module = module;
    module.globals().instructions().forEach(words -> recordResults(new CodeCursor(words, 0)));
    recordResults(module.openCode());
  }

  private void recordResults(CodeCursor cursor) {
    while (cursor.advance()) {
      if (cursor.opcode().opcodeClass.leadingWordCount == OpcodeClass.Format.TYPED_RESULT) {
        typeIds.put(cursor.word(RESULT), cursor.word(RESULT_TYPE));
      }
    }
  }

  int getTypeId(int value) {
    return typeIds.get(value);
  }

  GlslType.Numeric getNumericType(int value) {
    return (GlslType.Numeric) module.types().readType(getTypeId(value));
  }
}
