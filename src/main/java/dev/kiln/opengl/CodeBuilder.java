package dev.kiln.opengl;

import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;

/** Appends instructions to the code of a module. */
final class CodeBuilder {
  private final ModuleEditor module;
  private final IntArrayList words;

  CodeBuilder(ModuleEditor module, int expectedWordCount) {
    this.module = module;
    words = new IntArrayList(expectedWordCount);
  }

  int[] toWords() {
    return words.toIntArray();
  }

  void copyInstruction(CodeCursor instruction) {
    instruction.appendTo(words);
  }

  void appendWords(int[] instructions) {
    words.addElements(words.size(), instructions);
  }

  /** Emits an instruction whose operands include its result type and ID, if it has them. */
  void emitInstruction(SpirvOpcode opcode, int... operands) {
    appendWords(Words.encodeInstruction(opcode, operands));
  }

  /** Emits an instruction, and returns its new result ID. */
  int emitValue(SpirvOpcode opcode, int typeId, int... operands) {
    int result = module.allocateId();
    emitInstruction(opcode, Words.concatenate(operands, typeId, result));
    return result;
  }

  int emitValue(SpirvOpcode opcode, GlslType type, int... operands) {
    return emitValue(opcode, module.globals().declareType(type), operands);
  }

  int emitExtended(GlslStd450 function, GlslType type, int... operands) {
    return emitValue(
        SpirvOpcode.OpExtInst,
        type,
        Words.concatenate(operands, module.importGlslStd450(), function.number));
  }

  /** Loads the part of {@code variable} that the constant {@code indices} select. */
  int emitLoad(GlobalVariable variable, int... indices) {
    return emitValue(
        SpirvOpcode.OpLoad,
        module.globals().findPartType(variable.typeId(), indices),
        emitPointer(variable, indices));
  }

  /**
   * Stores {@code value} to the part of {@code variable} that the constant {@code indices} select.
   */
  void emitStore(int value, GlobalVariable variable, int... indices) {
    emitInstruction(SpirvOpcode.OpStore, emitPointer(variable, indices), value);
  }

  private int emitPointer(GlobalVariable variable, int[] indices) {
    if (indices.length == 0) {
      return variable.id();
    }
    GlobalTable globals = module.globals();
    return emitValue(
        SpirvOpcode.OpAccessChain,
        globals.declarePointer(
            variable.storageClass(), globals.findPartType(variable.typeId(), indices)),
        Words.concatenate(
            Arrays.stream(indices).map(globals::declareInt).toArray(), variable.id()));
  }
}
