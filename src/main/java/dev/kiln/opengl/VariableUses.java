package dev.kiln.opengl;

import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;

/** The static uses of a module's global variables, from one scan of its code. */
final class VariableUses {
  private final IntSet used = new IntOpenHashSet();
  private final IntSet written = new IntOpenHashSet();

  VariableUses(ModuleEditor module) {
    Int2IntMap chainVariables = new Int2IntOpenHashMap();
    for (CodeCursor cursor = module.openCode(); cursor.advance(); ) {
      for (int i = cursor.findPointersStart(), end = cursor.findPointersEnd(); i < end; i++) {
        int variable = chainVariables.getOrDefault(cursor.word(i), cursor.word(i));
        if (module.isVariable(variable)) {
          used.add(variable);
          if (cursor.isAccessChain()) {
            chainVariables.put(cursor.word(CodeCursor.RESULT), variable);
          } else if (cursor.mayWriteThrough(i)) {
            written.add(variable);
          }
        }
      }
    }
  }

  boolean isUsed(GlobalVariable variable) {
    return used.contains(variable.id());
  }

  boolean isWritten(GlobalVariable variable) {
    return written.contains(variable.id());
  }
}
