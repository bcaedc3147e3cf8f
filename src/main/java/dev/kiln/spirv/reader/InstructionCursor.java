package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.OPCODE_MASK;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.nio.charset.StandardCharsets;

/**
 * A cursor over a module's instructions. Operand 0 is the word after the result id. Reading a
 * missing operand or an out-of-range id throws an invalid-input exception.
 */
public final class InstructionCursor {
  static final int COUNT_SHIFT = 16;

  private final IntColumn words;
  private final Watchdog watchdog;
  private final IdRemapper ids;
  private SpirvOpcode opcode = SpirvOpcode.OpNop;
  private int offset;
  private int firstOperandOffset;
  private int end;

  InstructionCursor(IntColumn words, IdRemapper ids, Watchdog watchdog) {
    this.watchdog = watchdog;
    this.words = words;
    this.ids = ids;
  }

  /**
   * Moves to {@code wordOffset}, where no instruction starts, so that an error at that offset names
   * no opcode.
   */
  void moveToNonInstruction(int wordOffset) {
    offset = wordOffset;
    opcode = SpirvOpcode.OpNop;
  }

  /** Moves to the instruction that starts at {@code wordOffset}. */
  public void moveTo(int wordOffset) {
    watchdog.poll();
    int header = words.get(wordOffset);
    offset = wordOffset;
    end = wordOffset + (header >>> COUNT_SHIFT);
    opcode = SpirvOpcode.of(header & OPCODE_MASK);
    firstOperandOffset = wordOffset + opcode.opcodeClass.leadingWordCount;
  }

  /** Returns the opcode of the instruction at {@code wordOffset} without moving the cursor. */
  SpirvOpcode readOpcodeAt(int wordOffset) {
    return SpirvOpcode.of(words.get(wordOffset) & OPCODE_MASK);
  }

  /** Views an OpSpecConstantOp as the instruction that it wraps. */
  public void unwrapSpecConstantOp() {
    opcode = SpirvOpcode.of(literal(0));
    firstOperandOffset++;
    if (opcode.operandCount != SpirvOpcode.VARIABLE_COUNT) {
      requireOperandCount(opcode.operandCount);
    }
  }

  /**
   * Skips {@code count} operands, so that operand 0 is, for example, the first argument of an
   * extended instruction.
   */
  public void skipOperands(int count) {
    firstOperandOffset += count;
  }

  public SpirvOpcode opcode() {
    return opcode;
  }

  public int offset() {
    return offset;
  }

  /** Returns the word offset of the next instruction. */
  public int end() {
    return end;
  }

  public int operandCount() {
    return end - firstOperandOffset;
  }

  /** The operand count without the trailing literals of the common instructions that have them. */
  int countLeadingIds() {
    return switch (opcode) {
      case OpLoad, OpCompositeExtract, OpArrayLength -> 1;
      case OpStore, OpCopyMemory, OpCompositeInsert, OpVectorShuffle -> 2;
      default -> operandCount();
    };
  }

  public boolean hasOperand(int operand) {
    return firstOperandOffset + operand < end;
  }

  public int resultTypeId() {
    return ids.toDenseId(words.get(offset + 1));
  }

  public int resultId() {
    return ids.toDenseId(words.get(offset + opcode.opcodeClass.leadingWordCount - 1));
  }

  public int literal(int operand) {
    if (firstOperandOffset + operand >= end) {
      throw ShaderException.ofInvalid(
          "operand "
              + operand
              + " is missing: the instruction has "
              + operandCount()
              + " operands");
    }
    return words.get(firstOperandOffset + operand);
  }

  /** Reads the literal of {@code wordCount} words, 1 or 2, at {@code operand}. */
  public long readWideLiteral(int operand, int wordCount) {
    long low = Integer.toUnsignedLong(literal(operand));
    return wordCount == 1 ? low : low | (long) literal(operand + 1) << Integer.SIZE;
  }

  /**
   * Reads element {@code index} of an array that is packed from {@code operand} on. {@code
   * byteCount}, the element size, is 1, 2, 4 or 8.
   */
  public long readPackedLiteral(int operand, int index, int byteCount) {
    int start = index * byteCount;
    long bits = readWideLiteral(operand + start / Integer.BYTES, byteCount == Long.BYTES ? 2 : 1);
    return bits >>> (start % Integer.BYTES * Byte.SIZE)
        & -1L >>> (Long.SIZE - byteCount * Byte.SIZE);
  }

  public int id(int operand) {
    return ids.toDenseId(literal(operand));
  }

  /** Throws if the word count does not cover the opcode word, the result type and the result id. */
  void requireLeadingWords() {
    if (operandCount() < 0) {
      throw ShaderException.ofInvalid(
          "the word count is too small: %d, but the minimum is %d"
              .formatted(end - offset, firstOperandOffset - offset));
    }
  }

  public void requireOperandCount(int count) {
    if (operandCount() != count) {
      throw ShaderException.ofInvalid("takes " + count + " operands, not " + operandCount());
    }
  }

  /**
   * Returns the length in bytes of the literal string at {@code operand}, without its terminator.
   */
  int computeStringLength(int operand) {
    int length = 0;
    while (!hasZeroByte(literal(operand + length / Integer.BYTES))) {
      length += Integer.BYTES;
    }
    while (readStringByte(operand, length) != 0) {
      length++;
    }
    return length;
  }

  /** Returns the index of the operand that follows the literal string at {@code operand}. */
  public int findOperandAfterString(int operand) {
    return operand + computeStringLength(operand) / Integer.BYTES + 1;
  }

  boolean stringStartsWith(int operand, String ascii) {
    for (int i = 0; i < ascii.length(); i++) {
      int actual = readStringByte(operand, i);
      if (actual == 0 || actual != ascii.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  public boolean stringEquals(int operand, String ascii) {
    return stringStartsWith(operand, ascii) && readStringByte(operand, ascii.length()) == 0;
  }

  public boolean isAscii(int operand) {
    for (int i = 0, length = computeStringLength(operand); i < length; i++) {
      if (readStringByte(operand, i) > Byte.MAX_VALUE) {
        return false;
      }
    }
    return true;
  }

  public void copyString(int operand, ByteColumn target) {
    for (int i = 0, length = computeStringLength(operand); i < length; i++) {
      target.add(readStringByte(operand, i));
    }
  }

  public String readString(int operand) {
    byte[] bytes = new byte[computeStringLength(operand)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) readStringByte(operand, i);
    }
    return new String(bytes, StandardCharsets.UTF_8);
  }

  /**
   * Reads the string at {@code operand}, replacing control characters and line separators so that
   * it is safe in a one-line message.
   */
  String readPrintableString(int operand) {
    return readString(operand).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
  }

  private static boolean hasZeroByte(int word) {
    return ((word - 0x01010101) & ~word & 0x80808080) != 0;
  }

  private int readStringByte(int operand, int index) {
    return literal(operand + index / Integer.BYTES) >>> (index * Byte.SIZE) & 0xff;
  }
}
