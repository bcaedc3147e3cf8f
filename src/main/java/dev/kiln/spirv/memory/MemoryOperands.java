package dev.kiln.spirv.memory;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Parses the optional memory operands of loads, stores and copies: a mask, followed by one word for
 * some of its bits.
 */
final class MemoryOperands {
  private static final int VOLATILE = 1;
  private static final int ALIGNED = 1 << 1;
  private static final int MAKE_AVAILABLE = 1 << 3;
  private static final int MAKE_VISIBLE = 1 << 4;
  private static final int NON_PRIVATE = 1 << 5;

  private MemoryOperands() {}

  /**
   * Applies the qualifiers and alignment of the mask at index {@code operand} to {@code pointer}.
   */
  static void applyToPointer(InstructionCursor cursor, int operand, PointerCursor pointer) {
    if (!cursor.hasOperand(operand) || pointer.isScalarized()) {
      return;
    }
    int mask = cursor.literal(operand);
    pointer.qualifiers |= (mask & VOLATILE) != 0 ? MemoryAccessFlags.VOLATILE : 0;
    pointer.qualifiers |=
        (mask & (MAKE_AVAILABLE | MAKE_VISIBLE | NON_PRIVATE)) != 0
                && !MemoryAccessFlags.isWorkgroupSpace(pointer.space)
            ? MemoryAccessFlags.COHERENT
            : 0;
    if ((mask & ALIGNED) != 0 && pointer.space == MemoryAccessFlags.GLOBAL) {
      int alignment = cursor.literal(operand + 1);
      InstructionTranslator.require(
          alignment > 0 && Integer.bitCount(alignment) == 1,
          "alignment %s is not a power of two",
          alignment);
      pointer.step =
          Math.max(pointer.step, Integer.lowestOneBit(alignment | pointer.constantOffset));
    }
  }

  /**
   * Like {@link #applyToPointer}, for the {@code source} of a copy. If there are two masks, the
   * second applies.
   */
  static void applyToSource(InstructionCursor cursor, int operand, PointerCursor source) {
    if (cursor.hasOperand(operand)) {
      int second =
          operand
              + 1
              + Integer.bitCount(
                  cursor.literal(operand) & (ALIGNED | MAKE_AVAILABLE | MAKE_VISIBLE));
      applyToPointer(cursor, cursor.hasOperand(second) ? second : operand, source);
    }
  }
}
