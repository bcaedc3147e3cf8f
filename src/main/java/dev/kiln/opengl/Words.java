package dev.kiln.opengl;

import static dev.kiln.spirv.grammar.BinaryFormat.OPCODE_MASK;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Encodes and decodes SPIR-V instructions that are arrays of words. */
public final class Words {
  public static final int WORD_COUNT_SHIFT = 16;
  static final int MAX_WORD_COUNT = 0xffff;

  private Words() {}

  /**
   * Returns the opcode in an instruction's {@code firstWord}, or OpNop if Kiln does not know it.
   */
  public static SpirvOpcode decodeOpcode(int firstWord) {
    int number = firstWord & OPCODE_MASK;
    return SpirvOpcode.isKnown(number) ? SpirvOpcode.of(number) : SpirvOpcode.OpNop;
  }

  static int[] encodeInstruction(SpirvOpcode opcode, int... operands) {
    if (operands.length >= MAX_WORD_COUNT) {
      throw ProgramException.ofLink(
          "an " + opcode + " needs " + operands.length + " operands, more than SPIR-V can encode");
    }
    return concatenate(operands, (operands.length + 1) << WORD_COUNT_SHIFT | opcode.number);
  }

  /** Encodes an instruction whose last operand is {@code text}. */
  public static int[] encodeWithString(SpirvOpcode opcode, String text, int... leadingOperands) {
    return encodeInstruction(opcode, concatenate(encodeString(text), leadingOperands));
  }

  /** Returns {@code prefix} followed by {@code suffix}. */
  public static int[] concatenate(int[] suffix, int... prefix) {
    IntArrayList words = new IntArrayList(prefix);
    words.addElements(words.size(), suffix);
    return words.toIntArray();
  }

  static int[] encodeString(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return fromBytes(Arrays.copyOf(bytes, (bytes.length / Integer.BYTES + 1) * Integer.BYTES));
  }

  public static String decodeString(int[] instruction, int start) {
    byte[] bytes = toBytes(Arrays.copyOfRange(instruction, start, instruction.length));
    int length = 0;
    while (length < bytes.length && bytes[length] != 0) {
      length++;
    }
    return new String(bytes, 0, length, UTF_8);
  }

  /** Returns the index of the word after the string at {@code start}. */
  static int skipString(int[] instruction, int start) {
    int index = start;
    while (instruction[index] >>> (Integer.SIZE - Byte.SIZE) != 0) {
      index++;
    }
    return index + 1;
  }

  public static int[] fromBytes(byte[] bytes) {
    int[] words = new int[bytes.length / Integer.BYTES];
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(words);
    return words;
  }

  public static byte[] toBytes(int[] words) {
    ByteBuffer bytes = ByteBuffer.allocate(words.length * Integer.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(words);
    return bytes.array();
  }
}
