package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.OPERAND;

import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import it.unimi.dsi.fastutil.ints.Int2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;

/**
 * Replaces the blocks gl_PerVertex and gl_PerFragment by one variable for each member that the code
 * uses. In the compatibility profile they mix built-ins with varyings that need a location.
 */
final class PerVertexSplitter {
  private final ModuleEditor module;
  private final GlobalTable globals;
  private final Annotations annotations;
  private final Int2ObjectMap<GlobalVariable> blocks = new Int2ObjectLinkedOpenHashMap<>();
  private final Long2ObjectMap<GlobalVariable> memberVariables = new Long2ObjectOpenHashMap<>();

  private PerVertexSplitter(ModuleEditor module) {
    this.module = module;
    globals = module.globals();
    annotations = module.annotations();
  }

  static void splitBlocks(ModuleEditor module) {
    PerVertexSplitter splitter = new PerVertexSplitter(module);
    splitter.collectBlocks(StorageClass.INPUT);
    splitter.collectBlocks(StorageClass.OUTPUT);
    if (!splitter.blocks.isEmpty()) {
      module.rewriteCode(splitter::rewriteInstruction);
      splitter.blocks.values().forEach(splitter::removeBlock);
    }
  }

  /** The type remains, so it loses the decorations that are invalid on an unused structure. */
  private void removeBlock(GlobalVariable block) {
    int struct = globals.stripArrays(block.typeId());
    int memberCount = ((GlslType.Struct) block.type().stripArrays()).members().size();
    for (int i = 0; i < memberCount; i++) {
      annotations.removeTarget(Annotations.getMemberTarget(struct, i));
    }
    annotations.removeTarget(struct);
    module.removeVariable(block);
  }

  private void collectBlocks(int storageClass) {
    for (GlobalVariable variable : module.listVariables(storageClass)) {
      if (variable.type().stripArrays() instanceof GlslType.Struct struct
          && struct.name().startsWith("gl_Per")) {
        blocks.put(variable.id(), variable);
        for (int i = 0; i < struct.members().size(); i++) {
          // Transform feedback captures a member that has an offset, even if it is never written.
          if (struct.members().get(i).offset() != GlslType.Member.NO_OFFSET) {
            getMemberVariable(variable, i);
          }
        }
      }
    }
  }

  private void rewriteInstruction(CodeCursor cursor, CodeBuilder builder) {
    for (int i = cursor.findPointersStart(), end = cursor.findPointersEnd(); i < end; i++) {
      GlobalVariable block = blocks.get(cursor.word(i));
      if (block != null) {
        rewriteAccess(cursor, builder, block);
        return;
      }
    }
    builder.copyInstruction(cursor);
  }

  private void rewriteAccess(CodeCursor cursor, CodeBuilder builder, GlobalVariable block) {
    int memberWord = OPERAND + (block.type() instanceof GlslType.Array ? 2 : 1);
    if (!cursor.isAccessChain() || cursor.wordCount() <= memberWord) {
      throw ProgramException.ofUnsupported(
          "an access to all of block '" + block.type().stripArrays() + "' is not supported");
    }
    int member = globals.getConstant(cursor.word(memberWord));
    IntArrayList words = new IntArrayList(cursor.copyWords(0));
    words.set(OPERAND, getMemberVariable(block, member).id());
    words.removeInt(memberWord);
    words.removeInt(0);
    builder.emitInstruction(SpirvOpcode.OpAccessChain, words.toIntArray());
  }

  private GlobalVariable getMemberVariable(GlobalVariable block, int member) {
    return memberVariables.computeIfAbsent(
        Annotations.getMemberTarget(block.id(), member), _ -> declareMember(block, member));
  }

  private GlobalVariable declareMember(GlobalVariable block, int member) {
    int struct = globals.stripArrays(block.typeId());
    int type = globals.findPartType(struct, member);
    if (block.type() instanceof GlslType.Array vertices) {
      type = globals.declareArray(type, vertices.length(), 0);
    }
    long target = Annotations.getMemberTarget(struct, member);
    GlobalVariable variable =
        module.addVariable(annotations.getName(target), block.storageClass(), type, 0);
    annotations.copyDecorations(block.id(), variable.id());
    annotations.copyDecorations(target, variable.id());
    annotations.removeDecoration(variable.id(), Decoration.LOCATION);
    return variable;
  }
}
