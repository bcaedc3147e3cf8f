package dev.kiln.opengl;

import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.Objects;

/** A cursor over a sequence of instructions. Word indices count from the instruction's first. */
final class CodeCursor {
  static final int RESULT_TYPE = 1;
  static final int RESULT = 2;

  /** The first operand of an instruction that has a typed result. */
  static final int OPERAND = 3;

  /** The number of an extended instruction, which its operands follow. */
  static final int EXTENDED_NUMBER = 4;

  private final int[] words;
  private int start;
  private int wordCount;

  CodeCursor(int[] words, int start) {
    this.words = words;
    this.start = start;
  }

  /** Moves to the next instruction, and returns whether there is one. */
  boolean advance() {
    start += wordCount;
    if (start == words.length) {
      wordCount = 0;
      return false;
    }
    wordCount = words[start] >>> Words.WORD_COUNT_SHIFT;
    if (wordCount == 0 || wordCount > words.length - start) {
      throw ProgramException.ofMalformedModule(
          "the instruction at word " + start + " has a word count of " + wordCount);
    }
    return true;
  }

  SpirvOpcode opcode() {
    return Words.decodeOpcode(words[start]);
  }

  int wordCount() {
    return wordCount;
  }

  int word(int index) {
    return words[start + Objects.checkIndex(index, wordCount)];
  }

  void setWord(int index, int value) {
    words[start + Objects.checkIndex(index, wordCount)] = value;
  }

  int[] copyWords(int firstIndex) {
    return Arrays.copyOfRange(words, start + firstIndex, start + wordCount);
  }

  /** Copies this instruction and all that follow it. */
  int[] copyRemainingWords() {
    return Arrays.copyOfRange(words, start, words.length);
  }

  void appendTo(IntArrayList output) {
    output.addElements(output.size(), words, start, wordCount);
  }

  boolean isAccessChain() {
    return opcode() == SpirvOpcode.OpAccessChain || opcode() == SpirvOpcode.OpInBoundsAccessChain;
  }

  /** The index of the first word that may be a pointer. */
  int findPointersStart() {
    return switch (opcode()) {
      case OpStore, OpCopyMemory, OpAtomicStore -> 1;
      case OpFunctionCall -> OPERAND + 1;
      case OpExtInst -> EXTENDED_NUMBER + 1;
      default -> OPERAND;
    };
  }

  /** The index after the last word that may be a pointer. All words in that range are IDs. */
  int findPointersEnd() {
    return switch (opcode()) {
      case OpStore, OpAtomicStore -> 2;
      case OpCopyMemory -> 3;
      case OpFunctionCall, OpExtInst -> wordCount;
      case OpLoad, OpCopyObject, OpArrayLength, OpImageTexelPointer -> OPERAND + 1;
      default -> isAccessChain() || opcode().opcodeClass == OpcodeClass.ATOMIC ? OPERAND + 1 : 0;
    };
  }

  /** Returns whether the instruction may store through the pointer at word {@code index}. */
  boolean mayWriteThrough(int index) {
    return switch (opcode()) {
      case OpStore, OpCopyMemory -> index == 1;
      case OpExtInst -> GlslStd450.writesThroughPointer(word(EXTENDED_NUMBER));
      default -> opcode() == SpirvOpcode.OpFunctionCall;
    };
  }
}
