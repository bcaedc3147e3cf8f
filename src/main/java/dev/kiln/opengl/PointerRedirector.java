package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.OPERAND;
import static dev.kiln.opengl.CodeCursor.RESULT;
import static dev.kiln.opengl.CodeCursor.RESULT_TYPE;

import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.Arrays;

/**
 * Rewrites the accesses of variables that move to another storage class or into a block, in one
 * pass over the code. A member of a block may have a layout, and an integer for each boolean, so a
 * load converts its result to the type that the code expects.
 */
final class PointerRedirector {
  private record Pointee(int storageClass, int typeId) {}

  private record BlockMember(GlobalVariable block, int index) {}

  private final ModuleEditor module;
  private final GlobalTable globals;
  private final Int2ObjectMap<BlockMember> members = new Int2ObjectOpenHashMap<>();

  /** The pointers whose type differs from the one that the code was written for. */
  private final Int2ObjectMap<Pointee> retypedPointers = new Int2ObjectOpenHashMap<>();

  PointerRedirector(ModuleEditor module) {
    this.module = module;
    globals = module.globals();
  }

  /** Moves {@code variable} to the Private storage class, and returns it. */
  GlobalVariable makePrivate(GlobalVariable variable) {
    retypedPointers.put(variable.id(), new Pointee(StorageClass.PRIVATE, variable.typeId()));
    return module.makePrivate(variable);
  }

  /** Records that {@code pointer}, a function's parameter, now points to a private variable. */
  void addPrivateParameter(int pointer, int typeId) {
    retypedPointers.put(pointer, new Pointee(StorageClass.PRIVATE, typeId));
  }

  /** Replaces {@code variable} by member {@code index} of {@code block}. */
  void moveToBlock(GlobalVariable variable, GlobalVariable block, int index) {
    members.put(variable.id(), new BlockMember(block, index));
    retypedPointers.put(block.id(), new Pointee(block.storageClass(), block.typeId()));
    module.removeVariable(variable);
  }

  void rewriteCode() {
    if (!retypedPointers.isEmpty()) {
      module.rewriteCode(this::rewriteInstruction);
    }
  }

  private void rewriteInstruction(CodeCursor cursor, CodeBuilder builder) {
    if (cursor.isAccessChain() || cursor.opcode() == SpirvOpcode.OpCopyObject) {
      int base = cursor.word(OPERAND);
      if (members.containsKey(base) || retypedPointers.containsKey(base)) {
        emitChain(builder, cursor.word(RESULT), base, cursor.copyWords(OPERAND + 1));
        return;
      }
    }
    for (int i = cursor.findPointersStart(), end = cursor.findPointersEnd(); i < end; i++) {
      if (members.containsKey(cursor.word(i))) {
        int chain = module.allocateId();
        emitChain(builder, chain, cursor.word(i));
        cursor.setWord(i, chain);
      }
    }
    Pointee source =
        cursor.opcode() == SpirvOpcode.OpLoad ? retypedPointers.get(cursor.word(OPERAND)) : null;
    if (source == null || source.typeId() == cursor.word(RESULT_TYPE)) {
      builder.copyInstruction(cursor);
    } else {
      int value = builder.emitValue(SpirvOpcode.OpLoad, source.typeId(), cursor.word(OPERAND));
      emitConversion(
          builder, value, source.typeId(), cursor.word(RESULT_TYPE), cursor.word(RESULT));
    }
  }

  private void emitChain(CodeBuilder builder, int result, int base, int... indices) {
    BlockMember member = members.get(base);
    if (member != null) {
      int index = globals.declareInt(member.index());
      emitChain(builder, result, member.block().id(), Words.concatenate(indices, index));
      return;
    }
    Pointee pointee = retypedPointers.get(base);
    int type = pointee.typeId();
    for (int index : indices) {
      boolean isStruct = globals.isDefinedBy(type, SpirvOpcode.OpTypeStruct);
      type = globals.findPartType(type, isStruct ? globals.getConstant(index) : 0);
    }
    retypedPointers.put(result, new Pointee(pointee.storageClass(), type));
    int pointerType = globals.declarePointer(pointee.storageClass(), type);
    builder.emitInstruction(
        SpirvOpcode.OpAccessChain, Words.concatenate(indices, pointerType, result, base));
  }

  /** Defines {@code result} as {@code value}, converted from type {@code from} to {@code to}. */
  private void emitConversion(CodeBuilder builder, int value, int from, int to, int result) {
    int partCount =
        switch (module.types().readType(to)) {
          case GlslType.Array array -> array.length();
          case GlslType.Struct struct -> struct.members().size();
          default -> 0;
        };
    if (partCount == 0) {
      int zero = globals.declare(SpirvOpcode.OpConstantNull, from);
      builder.emitInstruction(SpirvOpcode.OpINotEqual, to, result, value, zero);
      return;
    }
    int[] parts = new int[partCount];
    Arrays.setAll(
        parts,
        i -> {
          int partFrom = globals.findPartType(from, i);
          int partTo = globals.findPartType(to, i);
          int part = builder.emitValue(SpirvOpcode.OpCompositeExtract, partFrom, value, i);
          if (partFrom == partTo) {
            return part;
          }
          int converted = module.allocateId();
          emitConversion(builder, part, partFrom, partTo, converted);
          return converted;
        });
    builder.emitInstruction(SpirvOpcode.OpCompositeConstruct, Words.concatenate(parts, to, result));
  }
}
