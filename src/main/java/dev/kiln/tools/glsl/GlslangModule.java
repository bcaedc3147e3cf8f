package dev.kiln.tools.glsl;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;

import dev.kiln.opengl.Words;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A module that glslang wrote, and which is therefore well formed, as an editable list. */
final class GlslangModule {
  private static final int ID_BOUND = 3;

  /** At four bytes each, this many code points still fit in one instruction. */
  private static final int MAX_CHUNK_CODE_POINTS = 60_000;

  private final int[] header;
  private final List<int[]> instructions = new ArrayList<>();

  GlslangModule(byte[] bytes) {
    int[] words = Words.fromBytes(bytes);
    header = Arrays.copyOf(words, HEADER_WORD_COUNT);
    for (int start = HEADER_WORD_COUNT, end; start < words.length; start = end) {
      end = start + (words[start] >>> Words.WORD_COUNT_SHIFT);
      instructions.add(Arrays.copyOfRange(words, start, end));
    }
  }

  static SpirvOpcode getOpcode(int[] instruction) {
    return Words.decodeOpcode(instruction[0]);
  }

  /** Returns the modifiable list of all instructions. */
  List<int[]> instructions() {
    return instructions;
  }

  List<int[]> listInstructions(SpirvOpcode opcode) {
    return instructions.stream().filter(words -> getOpcode(words) == opcode).toList();
  }

  /** Inserts {@code added} before the first instruction with {@code opcode}. */
  void insertBefore(SpirvOpcode opcode, List<int[]> added) {
    instructions.addAll(instructions.indexOf(listInstructions(opcode).getFirst()), added);
  }

  /** Replaces the embedded source texts by {@code textsByFileName}. */
  void setSourceTexts(Map<String, String> textsByFileName) {
    int[] source = listInstructions(SpirvOpcode.OpSource).getFirst();
    List<int[]> added = new ArrayList<>();
    textsByFileName.forEach((name, text) -> {
      int id = header[ID_BOUND]++;
      added.add(Words.encodeWithString(SpirvOpcode.OpString, name, id));
      for (int start = 0, end; start < text.length(); start = end) {
        int count = Math.min(MAX_CHUNK_CODE_POINTS, text.codePointCount(start, text.length()));
        end = text.offsetByCodePoints(start, count);
        String chunk = text.substring(start, end);
        added.add(
            start == 0
                ? Words.encodeWithString(SpirvOpcode.OpSource, chunk, source[1], source[2], id)
                : Words.encodeWithString(SpirvOpcode.OpSourceContinued, chunk));
      }
    });
    int index = instructions.indexOf(source);
    instructions.removeIf(words ->
        getOpcode(words) == SpirvOpcode.OpSource
            || getOpcode(words) == SpirvOpcode.OpSourceContinued);
    instructions.addAll(index, added);
  }

  byte[] toBytes() {
    return Words.toBytes(
        Words.concatenate(instructions.stream().flatMapToInt(Arrays::stream).toArray(), header));
  }
}
