package dev.kiln.intel.mir;

import dev.kiln.intel.isa.Operand;
import dev.kiln.ir.Ir;
import java.util.Arrays;

/**
 * Caches the most recent payloads that were assembled by copies, for reuse by a message with the
 * same parameters. Reuse extends live ranges, so it is limited to nearby instructions.
 */
public final class PayloadCache {
  private static final int CAPACITY = 8;
  private static final int MAX_DISTANCE = 48;

  private final SelectionContext selection;
  // For each entry: the instruction, operand range and lane layout of its payload.
  private final int[] instructions = new int[CAPACITY];
  private final int[] firstOperands = new int[CAPACITY];
  private final int[] operandCounts = new int[CAPACITY];
  private final int[] layoutKeys = new int[CAPACITY];
  private final long[] payloads = new long[CAPACITY];
  private int nextEntry;

  public PayloadCache(SelectionContext selection) {
    this.selection = selection;
  }

  public void clear() {
    Arrays.fill(operandCounts, 0);
    nextEntry = 0;
  }

  /** Returns a key that is equal for payloads with the same register layout. */
  public static int computeLayoutKey(
      int firstLane, int laneCount, boolean uniform, boolean packs16Bits) {
    return (firstLane << Byte.SIZE | laneCount) << 2 | (uniform ? 2 : 0) | (packs16Bits ? 1 : 0);
  }

  /**
   * Returns the cached payload of {@code operandCount} operands of {@code inst}, or the null
   * operand.
   */
  public long findPayload(int inst, int firstOperand, int operandCount, int layoutKey) {
    for (int i = 0; i < CAPACITY; i++) {
      if (operandCounts[i] == operandCount
          && layoutKeys[i] == layoutKey
          && inst - instructions[i] <= MAX_DISTANCE
          && matchesEntry(i, inst, firstOperand)) {
        instructions[i] = inst;
        firstOperands[i] = firstOperand;
        return payloads[i];
      }
    }
    return Operand.NULL;
  }

  private boolean matchesEntry(int entry, int inst, int firstOperand) {
    Ir ir = selection.ir();
    for (int i = 0; i < operandCounts[entry]; i++) {
      if (ir.operand(inst, firstOperand + i)
          != ir.operand(instructions[entry], firstOperands[entry] + i)) {
        return false;
      }
    }
    // The two payloads of one send may not overlap.
    return instructions[entry] != inst && ir.region(instructions[entry]) == ir.region(inst);
  }

  public void add(int inst, int firstOperand, int operandCount, int layoutKey, long payload) {
    instructions[nextEntry] = inst;
    firstOperands[nextEntry] = firstOperand;
    operandCounts[nextEntry] = operandCount;
    layoutKeys[nextEntry] = layoutKey;
    payloads[nextEntry] = payload;
    nextEntry = (nextEntry + 1) % CAPACITY;
  }
}
