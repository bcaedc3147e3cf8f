package dev.kiln.opengl;

import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits uniform structures that contain samplers into one uniform for each leaf. The structure
 * becomes a private variable that the entry point fills from them, so the code may still index it
 * and pass it to functions. The module's other samplers are copied in the same way, because a
 * function may receive either.
 */
final class OpaqueStructLowering {
  private record LeafCopy(GlobalVariable source, GlobalVariable destination, TypeLeaf leaf) {}

  private OpaqueStructLowering() {}

  static void lowerModule(ModuleEditor module) {
    List<GlobalVariable> variables =
        module.listVariables(StorageClass.UNIFORM_CONSTANT).stream()
            .filter(variable -> variable.type().containsOpaque())
            .toList();
    if (variables.stream().noneMatch(v -> v.type().stripArrays() instanceof GlslType.Struct)) {
      return;
    }
    VariableUses uses = new VariableUses(module);
    PointerRedirector redirector = new PointerRedirector(module);
    retypePointers(module, redirector);
    List<LeafCopy> copies = new ArrayList<>();
    for (GlobalVariable variable : variables) {
      int location = module.annotations().getValue(variable.id(), Decoration.LOCATION);
      int unit = module.annotations().getValue(variable.id(), Decoration.BINDING);
      GlobalVariable copy = redirector.makePrivate(variable);
      for (TypeLeaf leaf : TypeLeaf.flatten(variable.name(), variable.type())) {
        int type = module.globals().findPartType(variable.typeId(), leaf.path().toIntArray());
        GlobalVariable source =
            module.addVariable(leaf.name(), StorageClass.UNIFORM_CONSTANT, type, 0);
        if (location != Annotations.ABSENT) {
          module.annotations().setDecoration(source.id(), Decoration.LOCATION, location);
          location += leaf.countElements();
        }
        if (unit != Annotations.ABSENT && leaf.type() instanceof GlslType.Opaque) {
          module.annotations().setDecoration(source.id(), Decoration.BINDING, unit);
          unit += leaf.countElements();
        }
        if (uses.isUsed(variable)) {
          copies.add(new LeafCopy(source, copy, leaf));
        }
      }
    }
    redirector.rewriteCode();
    module.wrapEntryPoint(builder -> copies.forEach(copy -> emitCopy(builder, copy)), _ -> {});
  }

  private static void retypePointers(ModuleEditor module, PointerRedirector redirector) {
    GlobalTable globals = module.globals();
    IntSet pointerTypes = new IntOpenHashSet();
    for (int[] words : globals.instructions()) {
      if (Words.decodeOpcode(words[0]) == SpirvOpcode.OpTypePointer
          && words[2] == StorageClass.UNIFORM_CONSTANT
          && module.types().readType(words[3]).containsOpaque()) {
        globals.setStorageClass(words, StorageClass.PRIVATE);
        pointerTypes.add(words[1]);
      }
    }
    for (CodeCursor cursor = module.openCode(); cursor.advance(); ) {
      if (cursor.opcode() == SpirvOpcode.OpFunctionParameter
          && pointerTypes.contains(cursor.word(CodeCursor.RESULT_TYPE))) {
        redirector.addPrivateParameter(
            cursor.word(CodeCursor.RESULT),
            globals.getPointee(cursor.word(CodeCursor.RESULT_TYPE)));
      }
    }
  }

  private static void emitCopy(CodeBuilder builder, LeafCopy copy) {
    int[] path = copy.leaf.path().toIntArray();
    if (copy.leaf.arrayLength() == 0) {
      builder.emitStore(builder.emitLoad(copy.source), copy.destination, path);
    }
    for (int i = 0; i < copy.leaf.arrayLength(); i++) {
      builder.emitStore(
          builder.emitLoad(copy.source, i),
          copy.destination,
          Words.concatenate(new int[] {i}, path));
    }
  }
}
